//! Checks a plan that comes from a class or a log, as the collector trusts every index and size in it.

use crate::{CallSite, ClassPlan, Detail, MethodPlan, Model, Operation, Source, Start, event, marker};
use difa_model::BlockInfo;

type Checked = Result<(), &'static str>;

fn require(holds: bool, problem: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(problem) }
}

impl ClassPlan {
    pub fn check(&self, detail: Detail) -> Checked {
        require(self.id_count < event::ID_LIMIT, "it has too many ids")?;
        require(self.methods.is_sorted_by(|a, b| a.first_id < b.first_id), "its methods are out of order")?;
        for method in &self.methods {
            let info = self.info.methods.get(method.index as usize).ok_or("a method is not in its class")?;
            let markers = u64::from(marker::FIRST_HANDLER) + method.handlers.len() as u64;
            require(u64::from(method.first_id) + markers <= self.id_count.into(), "a method's ids are out of range")?;
            method.check(detail, &info.blocks, self.fields.len())?;
        }
        Ok(())
    }
}

impl MethodPlan {
    pub fn check(&self, detail: Detail, blocks: &[BlockInfo], field_count: usize) -> Checked {
        for parameter in &self.parameters {
            self.check_local(parameter.slot, 1, parameter.variable)?;
        }
        if detail > Detail::Calls {
            self.check_steps(blocks, field_count)?;
            self.check_stack()?;
        }
        Ok(())
    }

    fn check_local(&self, slot: u16, size: u8, variable: Option<u32>) -> Checked {
        require(u32::from(slot) + u32::from(size.max(1)) <= self.max_locals.into(), "a local is out of range")?;
        require(variable.is_none_or(|name| (name as usize) < self.variables.len()), "a local has no name")
    }

    fn check_steps(&self, blocks: &[BlockInfo], field_count: usize) -> Checked {
        require((1..=0xFFFF).contains(&self.steps.len()), "a method must have 1 to 65,535 steps")?;
        require(blocks.is_sorted_by(|a, b| a.offset < b.offset), "blocks are out of order")?;
        require(self.starts.is_sorted_by_key(|start| start.first_id), "starts are out of order")?;
        let mut entries = self.handlers.iter().copied().chain(self.starts.iter().map(|start| start.step));
        require(entries.all(|step| (step as usize) < self.steps.len()), "a path starts outside its method")?;
        for call in &self.calls {
            let sizes_fit = call.arguments.iter().all(|argument| matches!(argument.size, 1 | 2));
            require(sizes_fit && call.arguments.len() <= 256 && call.result_size <= 2, "a call's sizes are wrong")?;
            let mut sources = call.arguments.iter().map(|argument| argument.source).chain([call.result]);
            let has_names = sources.any(|source| matches!(source, Source::Naming(_) | Source::Named(_)));
            require(!has_names, "a call's operand has a name")?;
            require(!call.arguments.is_empty() || !call.kind.has_receiver(), "a call has no receiver")?;
            require(call.model != Model::ArrayCopy || call.arguments.len() == 5, "a copy has the wrong operands")?;
        }
        self.steps.iter().try_for_each(|step| {
            require(usize::from(step.block) < blocks.len(), "a step is in no block")?;
            match step.operation {
                Operation::Load { slot, size, variable } | Operation::Store { slot, size, variable } => {
                    self.check_local(slot, size, variable)
                }
                Operation::Increment { slot, variable } => self.check_local(slot, 1, variable),
                Operation::GetField { field, .. } | Operation::PutField { field, .. } => {
                    require((field as usize) < field_count, "a field is not in the plan")
                }
                Operation::Call(call) => require((call as usize) < self.calls.len(), "a call is not in the plan"),
                _ => Ok(()),
            }
        })
    }

    /// Every step that a path can reach has one depth of stack, within the method's limit.
    fn check_stack(&self) -> Checked {
        let mut depths = vec![None; self.steps.len()];
        let entry = |start: &Start| (start.step, usize::from(start.stack_depth));
        let mut pending: Vec<_> = self.starts.iter().map(entry).collect();
        pending.extend(self.handlers.iter().map(|&step| (step, 1)));
        while let Some((index, depth)) = pending.pop() {
            let known = depths.get_mut(index as usize).ok_or("a path leaves its method")?;
            require(depth <= self.max_stack.into(), "the stack overflows")?;
            if let Some(known) = known.replace(depth) {
                require(known == depth, "the stack has two depths at one step")?;
                continue;
            }
            let operation = &self.steps[index as usize].operation;
            let (pops, pushes) = operation.stack_effect(&self.calls);
            let after = depth.checked_sub(pops).ok_or("the stack underflows")? + pushes;
            pending.extend(operation.successors(index).map(|next| (next, after)));
        }
        Ok(())
    }
}

impl Operation {
    /// How many stack slots it takes, and how many it gives.
    pub fn stack_effect(&self, calls: &[CallSite]) -> (usize, usize) {
        let slots_of = |object| usize::from(object != Source::None);
        match *self {
            Self::Compute { pops, pushes } => (pops.into(), pushes.into()),
            Self::Duplicate { copied, skipped } => {
                let moved = usize::from(copied) + usize::from(skipped);
                (moved, moved + usize::from(copied))
            }
            Self::Swap => (2, 2),
            Self::Load { size, .. } => (0, size.into()),
            Self::GetField { size, object, .. } => (slots_of(object), size.into()),
            Self::PutField { size, object, .. } => (slots_of(object) + usize::from(size), 0),
            Self::LoadElement { size } => (2, size.into()),
            Self::StoreElement { size } => (2 + usize::from(size), 0),
            Self::Call(call) => {
                let call = &calls[call as usize];
                (call.arguments.iter().map(|argument| usize::from(argument.size)).sum(), call.result_size.into())
            }
            Self::Store { size: pops, .. }
            | Self::Discard(pops)
            | Self::Branch { pops, .. }
            | Self::Return { size: pops } => (pops.into(), 0),
            Self::Switch(_) | Self::Throw | Self::ReturnObject { .. } => (1, 0),
            Self::Jsr(_) => (0, 1),
            Self::Increment { .. } | Self::Goto(_) | Self::Ret => (0, 0),
        }
    }
}

//! A data-flow analysis of which stack slots and locals hold `this`, a constant, or an object not yet constructed.

use difa_classfile::opcode::{ACONST_NULL, LDC, NEW};
use difa_classfile::{Code, Error, Result};
use difa_trace::{CallSite, Operation};

/// Each block keeps a copy of the locals.
const MAX_SLOTS: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Unknown,
    This,
    UninitializedThis,
    /// Null or a literal, neither of which has contents.
    Literal,
    /// From the `new` at this offset, and not constructed yet.
    Uninitialized(u16),
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub locals: Vec<Value>,
    pub stack: Vec<Value>,
    /// This is a constructor, and it has not called `super(...)` or `this(...)` yet.
    pub is_uninitialized: bool,
}

pub struct Method<'m, 'a> {
    pub code: &'m Code<'a>,
    pub operations: &'m [Operation],
    pub calls: &'m [CallSite],
    pub starts_block: &'m [bool],
    pub can_throw: &'m [bool],
    pub keeps_this: bool,
}

impl State {
    /// The position of the first of the top `slots` stack slots.
    pub fn below_top(&self, slots: usize) -> Result<usize> {
        self.stack.len().checked_sub(slots).ok_or(Error::Invalid("the operand stack underflows"))
    }

    fn local(&mut self, slot: u16) -> Result<&mut Value> {
        self.locals.get_mut(usize::from(slot)).ok_or(Error::Invalid("a local is out of range"))
    }

    /// Returns whether anything changed.
    fn merge(&mut self, other: &Self) -> Result<bool> {
        if self.stack.len() != other.stack.len() {
            return Err(Error::Invalid("the operand stack has two depths at one instruction"));
        }
        let mut has_changed = other.is_uninitialized && !self.is_uninitialized;
        self.is_uninitialized |= other.is_uninitialized;
        for (own, other) in self.locals.iter_mut().chain(&mut self.stack).zip(other.locals.iter().chain(&other.stack)) {
            if own != other && *own != Value::Unknown {
                *own = Value::Unknown;
                has_changed = true;
            }
        }
        Ok(has_changed)
    }
}

impl Method<'_, '_> {
    /// Calls `visit` with the state before each instruction that can run.
    pub fn analyse(&self, entry: State, mut visit: impl FnMut(usize, &State) -> Result<()>) -> Result<()> {
        if self.starts_block.iter().filter(|&&starts| starts).count() * entry.locals.len() > MAX_SLOTS {
            return Err(Error::TooLarge("it has too many blocks and locals to analyse"));
        }
        let mut on_entry: Vec<Option<State>> = vec![None; self.operations.len()];
        on_entry[0] = Some(entry);
        let mut pending = std::collections::BTreeSet::from([0u32]);
        while let Some(first) = pending.pop_first() {
            let state = on_entry[first as usize].clone().expect("a pending block has a state");
            self.run_block(
                first,
                state,
                |_, _| Ok(()),
                |target, state| {
                    let known = on_entry.get_mut(target as usize).ok_or(Error::Invalid("the code runs off its end"))?;
                    let has_changed = match known {
                        Some(known) => known.merge(state)?,
                        None => known.replace(state.clone()).is_none(),
                    };
                    pending.extend(has_changed.then_some(target));
                    Ok(())
                },
            )?;
        }
        for (first, state) in (0..).zip(on_entry) {
            state.map(|state| self.run_block(first, state, &mut visit, |_, _| Ok(()))).transpose()?;
        }
        Ok(())
    }

    fn run_block(
        &self,
        first: u32,
        mut state: State,
        mut visit: impl FnMut(usize, &State) -> Result<()>,
        mut flow_to: impl FnMut(u32, &State) -> Result<()>,
    ) -> Result<()> {
        let mut locals_may_have_changed = true;
        for step in first.. {
            let index = step as usize;
            visit(index, &state)?;
            let operation = &self.operations[index];
            for handler in self.code.handlers.iter().filter(|handler| handler.covers(step)) {
                if locals_may_have_changed || handler.start == step {
                    flow_to(handler.target, &State { stack: vec![Value::Unknown], ..state.clone() })?;
                }
            }
            if let Operation::Jsr(_) = operation {
                // The subroutine may store anything.
                let mut returned = state.clone();
                returned.locals.iter_mut().skip(self.keeps_this.into()).for_each(|local| *local = Value::Unknown);
                flow_to(step + 1, &returned)?;
            }
            self.apply(index, &mut state)?;
            locals_may_have_changed = matches!(operation, Operation::Store { .. } | Operation::Call(_));
            if self.starts_block.get(index + 1) != Some(&false) {
                return operation.successors(step).try_for_each(|next| flow_to(next, &state));
            }
        }
        Ok(())
    }

    fn apply(&self, index: usize, state: &mut State) -> Result<()> {
        let operation = &self.operations[index];
        let (pops, pushes) = operation.stack_effect(self.calls);
        let first = state.below_top(pops)?;
        if first + pushes > self.code.max_stack.into() {
            return Err(Error::Invalid("the operand stack overflows"));
        }
        let mut pushed = Value::Unknown;
        match *operation {
            Operation::Compute { .. } => match self.code.instructions[index].opcode {
                NEW => pushed = Value::Uninitialized(self.code.instructions[index].offset),
                ACONST_NULL => pushed = Value::Literal,
                // Other constants have to be resolved, which can throw.
                LDC if !self.can_throw[index] => pushed = Value::Literal,
                _ => {}
            },
            Operation::Duplicate { .. } | Operation::Swap => {
                operation.rearrange(&mut state.stack);
                return Ok(());
            }
            Operation::Load { slot, size, .. } => {
                state.local(slot.saturating_add(u16::from(size) - 1))?;
                pushed = *state.local(slot)?;
            }
            Operation::Store { slot, size, .. } => {
                *state.local(slot.saturating_add(u16::from(size) - 1))? = Value::Unknown;
                *state.local(slot)? = state.stack[first];
            }
            Operation::Increment { slot, .. } => *state.local(slot)? = Value::Unknown,
            Operation::Call(call) if self.calls[call as usize].kind.initialises() => {
                let uninitialized = state.stack[first];
                let born = if uninitialized == Value::UninitializedThis { Value::This } else { Value::Unknown };
                state.is_uninitialized &= born != Value::This;
                let copies = state.locals.iter_mut().chain(&mut state.stack).filter(|value| **value == uninitialized);
                copies.for_each(|value| *value = born);
            }
            _ => {}
        }
        state.stack.truncate(first);
        state.stack.resize(first + pushes, pushed);
        Ok(())
    }
}

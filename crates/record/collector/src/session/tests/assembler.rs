//! Puts a generated method's instructions together: keeps track of its stack, and resolves its jumps.

use super::program::{Call, Handler, Instruction, Method};
use az::StrictAs;
use difa_trace::{CallSite, Operation};

/// Stands for a step in a jump, until the method is finished.
pub type Label = u32;

pub struct Assembler {
    pub method: Method,
    pub line: Option<u16>,
    sites: Vec<CallSite>,
    steps_of_labels: Vec<u32>,
    stack_depth: u16,
}

impl Assembler {
    pub fn new(method: Method, line: Option<u16>) -> Self {
        Self { method, line, sites: Vec::new(), steps_of_labels: Vec::new(), stack_depth: 0 }
    }

    pub fn next_step(&self) -> u32 {
        self.method.instructions.len().strict_as()
    }

    pub fn stack_depth(&self) -> u16 {
        self.stack_depth
    }

    pub fn label(&mut self) -> Label {
        self.steps_of_labels.push(u32::MAX);
        (self.steps_of_labels.len() - 1).strict_as()
    }

    pub fn place(&mut self, label: Label, stack_depth: u16) {
        self.steps_of_labels[label as usize] = self.next_step();
        self.stack_depth = stack_depth;
    }

    /// The next instruction handles what those from `first` to here throw.
    pub fn place_handler(&mut self, first: u32) {
        self.method.handlers.push(Handler { covers: first..self.next_step(), start: self.next_step() });
        self.stack_depth = 1;
    }

    pub fn emit(&mut self, operation: Operation) -> &mut Instruction {
        use Operation::*;
        let (stack_depth, (pops, pushes)) = (self.stack_depth, operation.stack_effect(&self.sites));
        self.stack_depth = (usize::from(stack_depth) - pops + pushes).strict_as();
        self.method.instructions.push_mut(Instruction {
            can_fail: matches!(
                operation,
                GetField { .. } | PutField { .. } | LoadElement { .. } | StoreElement { .. } | Call(_)
            ),
            is_cut: matches!(operation, PutField { is_early: true, .. } | Call(_)),
            operation,
            line: self.line,
            stack_depth,
            starts_loop: false,
            ends_loop: false,
            needs_initializer: false,
        })
    }

    pub fn call(&mut self, call: Call) -> &mut Instruction {
        let index = self.sites.len().strict_as();
        self.sites.push(call.site.clone());
        self.method.calls.push(call);
        self.emit(Operation::Call(index))
    }

    pub fn finish(mut self) -> Method {
        for instruction in &mut self.method.instructions {
            let targets = match &mut instruction.operation {
                Operation::Branch { target, .. } | Operation::Goto(target) => std::slice::from_mut(target),
                Operation::Switch(targets) => targets,
                _ => continue,
            };
            targets.iter_mut().for_each(|target| *target = self.steps_of_labels[*target as usize]);
        }
        self.method
    }
}

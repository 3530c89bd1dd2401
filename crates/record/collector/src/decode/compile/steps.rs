//! Compiles one instruction that completes.

use super::{Compiler, field_operand_slots, local};
use crate::decode::compile::symbolic::{Counts, Symbolic};
use crate::decode::path::{Op, register};
use crate::sets::history::Role;
use crate::sets::sources::Taken;
use difa_trace::{Operation, Source, Step};

impl Compiler<'_> {
    pub(super) fn run(&mut self, step: &Step, is_resumed: bool) {
        let statement = self.statement(step);
        let action = Counts { action: Some(statement), written: None };
        match step.operation {
            Operation::Compute { pops, pushes } => {
                let value = self.out.consume(statement, pops.into());
                self.out.push(value, pushes);
            }
            Operation::Duplicate { .. } | Operation::Swap => step.operation.rearrange(&mut self.out.stack),
            Operation::Discard(slots) => drop(self.out.pop(slots.into())),
            Operation::Load { slot, size, variable } => {
                let value = self.read_local(statement, slot, variable);
                self.out.push(value, size);
            }
            Operation::Store { slot, size, variable } => {
                let value = self.out.consume(statement, size.into());
                self.write_local(statement, slot, variable, value);
            }
            Operation::Increment { slot, variable } => {
                let value = self.read_local(statement, slot, variable);
                self.write_local(statement, slot, variable, value);
            }
            Operation::GetField { field, size, object } => {
                let (slot, variable) = self.field(field, object == Source::None);
                let (read, holder, to) = (self.read(statement), self.field_holder(object), self.out.temporary());
                self.out.ops.push(Op::ReadField { read, holder, slot, to });
                self.out.stack.push(Symbolic::with_sources(to, Taken::Writer));
                let mut value = self.out.consume(statement, field_operand_slots(object, 1));
                value.add_variable(variable);
                self.out.push(value, size);
            }
            Operation::PutField { field, size, object, is_early } => {
                let (slot, variable) = self.field(field, object == Source::None);
                let value = self.out.consume(statement, field_operand_slots(object, size));
                if !is_early {
                    let from =
                        self.out.assign_temporary(value, Role::Written, Counts { written: Some(variable), ..action });
                    let holder = self.field_holder(object);
                    self.out.ops.push(Op::WriteField { holder, slot, from });
                } else if object == Source::None {
                    self.out.ops.push(Op::RewriteStaticIfUndone { slot, from: register::RESULT });
                }
            }
            Operation::LoadElement { size } => {
                let (read, operand) = (self.read(statement), self.take_operands(2));
                let (to, contents) = (self.out.temporary(), self.out.temporary());
                self.out.ops.push(Op::ReadElement { read, operand, to });
                self.out.stack.extend([Symbolic::with_sources(to, Taken::Writer), Symbolic::in_register(contents)]);
                let value = self.out.consume(statement, 4);
                self.out.push(value, size);
            }
            Operation::StoreElement { size } => {
                let value = self.out.consume(statement, 2 + usize::from(size));
                let (from, operand) = (self.out.assign_temporary(value, Role::Written, action), self.take_operands(2));
                self.out.ops.push(Op::WriteElement { operand, from });
            }
            Operation::Call(site) => self.finish_call(statement, &self.plan.calls[site as usize], is_resumed),
            Operation::Branch { pops, .. } => self.decide(statement, step, pops),
            Operation::Switch(_) => self.decide(statement, step, 1),
            Operation::Jsr(_) => {
                let address = self.out.consume(statement, 0);
                self.out.push(address, 1);
            }
            Operation::Return { size } => self.give_back(statement, size),
            Operation::ReturnObject { is_future } => {
                let object = self.holder(Source::Event);
                self.give_back(statement, 1);
                self.out.ops.extend(self.analyses.histories().then_some(Op::ReturnObject { object, is_future }));
            }
            Operation::Goto(_) | Operation::Ret | Operation::Throw => {}
        }
    }

    fn give_back(&mut self, statement: u32, size: u8) {
        let value = self.out.consume(statement, size.into());
        self.out.stack.clear();
        self.out.assign(register::RESULT, value, Role::Returned, Counts { action: Some(statement), written: None });
    }

    fn decide(&mut self, statement: u32, step: &Step, slots: u8) {
        match &self.method.control {
            Some(control) => self.out.decide(statement, slots.into(), control.decision(step.block)),
            None => {
                let operands = self.out.consume(statement, slots.into());
                self.out.count_context(statement, operands.sources);
            }
        }
    }

    fn read_local(&mut self, statement: u32, slot: u16, variable: Option<u32>) -> Symbolic {
        let place = match variable {
            Some(_) => Symbolic::with_sources(local(slot), Taken::Writer),
            None => Symbolic::in_register(local(slot)),
        };
        let mut value = self.out.instruction(statement, [place]);
        if let Some(variable) = variable {
            value.add_variable(self.local_variable(variable));
            match self.writers.get(&slot) {
                Some(_) if self.analyses.sources => {
                    let read = self.read(statement);
                    self.out.ops.push(Op::ReadLocal { read, from: local(slot) });
                }
                Some(&writer) => self.path.def_uses.push((writer, statement)),
                None if self.analyses.def_uses => {
                    let read = self.read(statement);
                    self.local_reads.push((read, local(slot)));
                }
                None => {}
            }
        }
        value
    }

    fn write_local(&mut self, statement: u32, slot: u16, variable: Option<u32>, value: Symbolic) {
        let counts =
            Counts { action: Some(statement), written: variable.map(|variable| self.local_variable(variable)) };
        self.out.assign(local(slot), value, Role::Written, counts);
        self.writers.insert(slot, statement);
    }
}

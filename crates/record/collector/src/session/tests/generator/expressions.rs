//! Values, and the reads and writes of locals, fields and elements.

use super::{Generator, Local, PLAIN_METHODS, THIS};
use crate::session::tests::program::{FIELDS, Field, LAZY, Style};
use difa_trace::Operation::*;
use difa_trace::Source;
use rand::Rng;

impl Generator<'_> {
    pub(super) fn local(&mut self, size: u8) -> Local {
        self.pick(&Vec::from_iter(self.locals.iter().copied().filter(|local| local.size == size)))
    }

    pub(super) fn increment(&mut self) {
        let Local { slot, variable, .. } = self.local(1);
        self.out.emit(Increment { slot, variable });
    }

    /// Pushes an object, and says how the collector learns which.
    pub(super) fn object(&mut self, depth: u32) -> Source {
        if self.may_use_this && self.one_in(2) {
            self.out.emit(THIS);
            Source::This
        } else {
            self.expression(1, depth);
            Source::Event
        }
    }

    /// Picks a field, and pushes its object if it needs one.
    fn field(&mut self, size: u8, depth: u32) -> (u32, Source) {
        let (class, may_be_foreign) = (self.out.method.class, self.may_disrupt());
        let is_at_hand = |field: &Field| may_be_foreign || !field.is_static || field.owner == class;
        let fitting = (0..).zip(&FIELDS).filter(|(_, field)| field.size == size && is_at_hand(field));
        let (index, field) = self.pick(&Vec::from_iter(fitting));
        (index, if field.is_static { Source::None } else { self.object(depth) })
    }

    /// Another class's field may be volatile, and a static one may set off an initialiser.
    pub(super) fn access_field(&mut self, (index, object): (u32, Source), writes: bool) {
        let (field, size) = (&FIELDS[index as usize], FIELDS[index as usize].size);
        let is_foreign = field.owner != self.out.method.class;
        let operation = match writes {
            true => PutField { field: index, size, object, is_early: is_foreign },
            false => GetField { field: index, size, object },
        };
        let instruction = self.out.emit(operation);
        instruction.is_cut |= is_foreign && field.is_static;
        instruction.needs_initializer = is_foreign && field.owner == LAZY;
    }

    fn read_field(&mut self, size: u8, depth: u32) {
        let field = self.field(size, depth);
        self.access_field(field, false);
    }

    fn read_element(&mut self, size: u8, depth: u32) {
        (0..2).for_each(|_| self.expression(1, depth));
        self.out.emit(LoadElement { size });
    }

    pub(super) fn assignment(&mut self, size: u8, depth: u32, keeps_value: bool) {
        let keep = |skipped| keeps_value.then_some(Duplicate { copied: size, skipped });
        let place = match self.random.random_range(0..4) {
            _ if self.favours(&[Style::Fields]) => 0,
            _ if self.favours(&[Style::Arrays]) => 1,
            any => any,
        };
        match place {
            0 => {
                let field = self.field(size, 0);
                self.expression(size, depth);
                self.emit_all(keep((field.1 != Source::None).into()));
                self.access_field(field, true);
            }
            1 => {
                (0..2).for_each(|_| self.expression(1, 0));
                let adds = self.one_in(3);
                self.emit_all([Duplicate { copied: 2, skipped: 0 }, LoadElement { size }].into_iter().filter(|_| adds));
                self.expression(size, depth);
                self.emit_all(adds.then_some(Compute { pops: 2 * size, pushes: size }));
                self.emit_all(keep(2).into_iter().chain([StoreElement { size }]));
            }
            _ => {
                let Local { slot, variable, .. } = self.local(size);
                self.expression(size, depth);
                self.emit_all(keep(0).into_iter().chain([Store { slot, size, variable }]));
            }
        }
    }

    pub(super) fn expression(&mut self, size: u8, depth: u32) {
        // So that values pass between statements on the operand stack.
        if self.one_in(10) {
            self.next_line();
        }
        let inner = depth.saturating_sub(1);
        match self.random.random_range(0..if depth == 0 { 4 } else { 19 }) {
            _ if depth > 0 && self.favours(&[Style::Fields, Style::Constructors]) => self.read_field(size, inner),
            _ if depth > 0 && self.favours(&[Style::Libraries]) => self.untraced_call(size, inner),
            _ if depth > 0 && self.favours(&[Style::Arrays]) => self.read_element(size, inner),
            0 => self.emit_all([Compute { pops: 0, pushes: size }]),
            choice @ 1..5 => {
                let Local { slot, variable, .. } = self.local(size);
                self.out.emit(Load { slot, size, variable });
                self.emit_all((choice == 4 && size == 1).then_some(Increment { slot, variable }));
            }
            8 | 9 => self.read_element(size, inner),
            choice @ 10..13 => {
                (0..2).for_each(|_| self.expression(size, inner));
                self.emit_all((choice == 10 && size == 1).then_some(Swap));
                self.out.emit(Compute { pops: 2 * size, pushes: size }).can_fail = choice == 11;
            }
            13 => {
                let (other, end, stack_depth) = (self.out.label(), self.out.label(), self.out.stack_depth());
                self.condition(other, inner);
                self.expression(size, inner);
                self.out.emit(Goto(end));
                self.out.place(other, stack_depth);
                self.expression(size, inner);
                self.out.place(end, stack_depth + u16::from(size));
            }
            14 => self.assignment(size, inner, true),
            15 | 16 if self.may_call() => self.traced_call(size, inner),
            17 if size == 1 && self.own < PLAIN_METHODS && self.one_in(2) => self.construct(inner),
            18 if self.may_disrupt() => self.untraced_call(size, inner),
            _ => self.read_field(size, inner),
        }
    }
}

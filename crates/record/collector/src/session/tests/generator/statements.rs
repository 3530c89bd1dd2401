//! Blocks, branches, loops and handlers.

use super::{Generator, Local, PLAIN_METHODS, size};
use crate::session::tests::assembler::Label;
use crate::session::tests::program::Style;
use difa_trace::Operation::*;
use rand::Rng;

impl Generator<'_> {
    pub(super) fn give_back(&mut self) {
        let size = self.declarations[self.own].result_size;
        if size > 0 {
            self.expression(size, 1);
        }
        self.out.emit(Return { size });
    }

    pub(super) fn block(&mut self, depth: u32) {
        for _ in 0..self.random.random_range(1..=depth + 2) {
            self.next_line();
            if depth > 0 && self.one_in(2) { self.compound_statement(depth - 1) } else { self.simple_statement() }
        }
    }

    fn simple_statement(&mut self) {
        let size = size(self.random);
        match self.random.random_range(0..10) {
            0 => self.increment(),
            1 if self.may_call() => self.traced_call(0, 1),
            2 if self.may_disrupt() => self.untraced_call(0, 1),
            3 => {
                self.expression(size, 2);
                self.out.emit(Discard(size));
            }
            4..8 if self.own < PLAIN_METHODS && self.favours(&[Style::Constructors]) => {
                self.construct(0);
                self.out.emit(Discard(1));
            }
            _ => self.assignment(size, if self.style == Style::Varied { 2 } else { 1 }, false),
        }
    }

    fn compound_statement(&mut self, depth: u32) {
        let (end, other) = (self.out.label(), self.out.label());
        match self.random.random_range(0..16) {
            0..3 => {
                self.condition(end, 1);
                self.block(depth);
            }
            3..5 => {
                self.condition(other, 1);
                self.block(depth);
                self.out.emit(Goto(end));
                self.out.place(other, 0);
                self.block(depth);
            }
            5..7 => self.loop_tested_first(depth),
            7 => self.loop_tested_last(depth),
            8 if self.may_disrupt() => self.endless_loop(depth),
            9 => self.switch(depth, end),
            10..13 => {
                let first = self.out.next_step();
                self.block(depth);
                self.out.emit(Goto(end));
                self.handler(first, depth);
            }
            _ => {
                self.condition(end, 1);
                self.jump_away();
            }
        }
        self.out.place(end, 0);
    }

    fn jump_away(&mut self) {
        match (self.random.random_range(0..4), self.loops.last().copied()) {
            (0 | 1, Some(targets)) => {
                let target = self.pick(&targets);
                self.out.emit(Goto(target));
            }
            (2, _) if self.may_disrupt() => {
                self.expression(1, 1);
                self.out.emit(Throw);
            }
            _ => self.give_back(),
        }
    }

    fn handler(&mut self, first: u32, depth: u32) {
        self.out.place_handler(first);
        self.next_line();
        let Local { slot, size, variable } = self.local(1);
        let take = self.pick(&[Store { slot, size, variable }, Discard(1)]);
        self.out.emit(take);
        self.block(depth);
    }

    fn switch(&mut self, depth: u32, end: Label) {
        let cases = [(); 3].map(|()| self.out.label());
        self.expression(1, 1);
        self.out.emit(Switch([cases[2], cases[0], cases[1]].into()));
        for case in cases {
            self.out.place(case, 0);
            self.block(depth);
            if self.one_in(2) {
                self.out.emit(Goto(end));
            }
        }
    }

    /// `emit` gets the labels of the loop's header and of what follows the loop.
    fn any_loop(&mut self, has_exit: bool, emit: impl FnOnce(&mut Self, Label, Label)) {
        let (header, end, first) = (self.out.label(), self.out.label(), self.out.next_step());
        self.out.place(header, 0);
        self.loops.push([if has_exit { end } else { header }, header]);
        emit(self, header, end);
        self.loops.pop();
        self.out.place(end, 0);
        let first = &mut self.out.method.instructions[first as usize];
        (first.starts_loop, first.is_cut) = (true, true);
    }

    pub(super) fn loop_tested_first(&mut self, depth: u32) {
        self.any_loop(true, |this, header, end| {
            this.expression(1, 1);
            this.out.emit(Branch { pops: 1, target: end }).ends_loop = true;
            this.block(depth);
            this.out.emit(Goto(header));
        });
    }

    fn loop_tested_last(&mut self, depth: u32) {
        self.any_loop(true, |this, header, _| {
            this.block(depth);
            this.expression(1, 1);
            this.out.emit(Branch { pops: 1, target: header }).ends_loop = true;
        });
    }

    fn endless_loop(&mut self, depth: u32) {
        let first = self.out.next_step();
        self.any_loop(false, |this, header, _| {
            this.block(depth + 1);
            this.expression(1, 0);
            let last = this.out.emit(Compute { pops: 1, pushes: 0 });
            (last.can_fail, last.ends_loop) = (true, true);
            this.out.emit(Goto(header));
        });
        self.handler(first, 0);
    }

    /// One or two tests, as in `a && b`.
    pub(super) fn condition(&mut self, otherwise: Label, depth: u32) {
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let pops = self.random.random_range(1..=2);
            (0..pops).for_each(|_| self.expression(1, depth));
            self.out.emit(Branch { pops, target: otherwise });
        }
    }
}

//! Random programs, made of the constructs that the rules tell apart.

use super::assembler::{Assembler, Label};
use super::program::{
    BASE, BASE_FIELD, Call, DERIVED, DERIVED_FIELD, FIELDS, Field, LAZY, LAZY_FIELD, Method, Program, Style, UNTRACED,
};
use az::StrictAs;
use difa_trace::Operation::{self, *};
use difa_trace::{Argument, CallKind, CallSite, Model, Parameter, Source};
use rand::{Rng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

/// Those that are no constructor or initialiser, which come after them.
const PLAIN_METHODS: usize = 5;
const BASE_CONSTRUCTOR: usize = PLAIN_METHODS;
const DERIVED_CONSTRUCTOR: usize = PLAIN_METHODS + 1;
const INITIALIZER: usize = PLAIN_METHODS + 2;

/// A long method uses its lines again.
const LINES: u16 = 40;

const THIS: Operation = Load { slot: 0, size: 1, variable: None };

#[derive(Clone)]
struct Declaration {
    class: &'static str,
    name: String,
    is_static: bool,
    parameter_sizes: Vec<u8>,
    result_size: u8,
}

impl Declaration {
    fn signature(&self) -> String {
        let letter = |&size: &u8| ["V", "I", "J"][usize::from(size)];
        let parameters: String = self.parameter_sizes.iter().map(letter).collect();
        format!("{}({parameters}){}", self.name, letter(&self.result_size))
    }
}

#[derive(Clone, Copy)]
struct Local {
    slot: u16,
    size: u8,
    variable: Option<u32>,
}

struct Generator<'g> {
    random: &'g mut ChaCha8Rng,
    style: Style,
    declarations: &'g [Declaration],
    own: usize,
    out: Assembler,
    /// Those that have been written.
    locals: Vec<Local>,
    may_use_this: bool,
    /// Where `break` and `continue` lead.
    loops: Vec<[Label; 2]>,
}

pub fn program(random: &mut ChaCha8Rng, style: Style) -> Program {
    let plain = |index| {
        let class = if index == PLAIN_METHODS - 1 { LAZY } else { [BASE, BASE, DERIVED][random.random_range(0..3)] };
        Declaration {
            class,
            name: format!("m{index}"),
            is_static: class == LAZY || random.random_ratio(1, 4),
            parameter_sizes: (0..random.random_range(0..=3)).map(|_| size(random)).collect(),
            result_size: if index == 1 { 0 } else { size(random) },
        }
    };
    let mut declarations: Vec<_> = (0..PLAIN_METHODS).map(plain).collect();
    for (class, name, is_static) in [(BASE, "<init>", false), (DERIVED, "<init>", false), (LAZY, "<clinit>", true)] {
        let parameter_sizes = if is_static { Vec::new() } else { vec![1] };
        declarations.push(Declaration { class, name: name.into(), is_static, parameter_sizes, result_size: 0 });
    }
    Program { style, methods: (0..declarations.len()).map(|own| method(random, style, &declarations, own)).collect() }
}

fn size(random: &mut ChaCha8Rng) -> u8 {
    1 + u8::from(random.random_ratio(1, 5))
}

fn method(random: &mut ChaCha8Rng, style: Style, declarations: &[Declaration], own: usize) -> Method {
    let declaration = &declarations[own];
    let method = Method {
        class: declaration.class,
        signature: declaration.signature(),
        parameters: Vec::from_iter((!declaration.is_static).then_some(Parameter { slot: 0, variable: None })),
        max_locals: (!declaration.is_static).into(),
        ..Method::default()
    };
    let out = Assembler::new(method, random.random_ratio(7, 8).then_some(1));
    let (locals, loops) = (Vec::new(), Vec::new());
    let mut generator = Generator { random, style, declarations, own, out, locals, may_use_this: false, loops };
    generator.body();
    generator.out.finish()
}

impl Generator<'_> {
    fn one_in(&mut self, count: u32) -> bool {
        self.random.random_ratio(1, count)
    }

    /// Whether to make something that ends a replay from memory, such as an untraced call or an exception.
    fn may_disrupt(&mut self) -> bool {
        self.style == Style::Varied || self.one_in(16)
    }

    /// Calls from the last methods go back to earlier ones.
    fn may_call(&mut self) -> bool {
        self.own + 1 < PLAIN_METHODS || self.may_disrupt()
    }

    fn favours(&mut self, styles: &[Style]) -> bool {
        styles.contains(&self.style) && self.one_in(2)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(self.random).unwrap().clone()
    }

    fn next_line(&mut self) {
        self.out.line = self.out.line.map(|line| line % LINES + 1);
    }

    fn emit_all(&mut self, operations: impl IntoIterator<Item = Operation>) {
        operations.into_iter().for_each(|operation| _ = self.out.emit(operation));
    }

    fn body(&mut self) {
        let declaration = &self.declarations[self.own];
        for &size in &declaration.parameter_sizes {
            let Local { slot, variable, .. } = self.declare(size);
            self.out.method.parameters.push(Parameter { slot, variable });
        }
        // Liveness is tracked for the first 64 locals only.
        self.out.method.max_locals += self.pick(&[0, 0, 0, 61]);
        for size in [1, 2, 1] {
            let Local { slot, variable, .. } = self.declare(size);
            self.emit_all([Compute { pops: 0, pushes: size }, Store { slot, size, variable }]);
            self.next_line();
        }
        if matches!(self.own, BASE_CONSTRUCTOR | DERIVED_CONSTRUCTOR) {
            self.call_super();
        }
        self.may_use_this = !declaration.is_static;
        let first = self.out.next_step();
        self.use_lazy_field_first();
        let most_depth = if self.style == Style::Varied { 2 } else { 1 };
        match self.own {
            0 => self.loop_tested_first(most_depth),
            1..PLAIN_METHODS => {
                let depth = self.random.random_range(0..=most_depth);
                self.block(depth);
            }
            _ => self.block(1),
        }
        self.give_back();
        if self.own == INITIALIZER {
            self.out.place_handler(first);
            self.emit_all([Discard(1), Return { size: 0 }]);
        }
    }

    /// So that a write sometimes sets off the initialiser, which must not see it.
    fn use_lazy_field_first(&mut self) {
        if self.own == INITIALIZER {
            self.access_field((LAZY_FIELD, Source::None), false);
            self.out.emit(Discard(1));
        } else if self.own == 0 && self.one_in(4) && self.may_disrupt() {
            self.expression(1, 0);
            self.access_field((LAZY_FIELD, Source::None), true);
        }
    }

    fn declare(&mut self, size: u8) -> Local {
        let shares_name = self.one_in(8);
        let method = &mut self.out.method;
        if method.variables.is_empty() || !shares_name {
            method.variables.push(format!("v{}", method.variables.len()));
        }
        let local = Local { slot: method.max_locals, size, variable: Some((method.variables.len() - 1).strict_as()) };
        method.max_locals += u16::from(size);
        *self.locals.push_mut(local)
    }

    fn call_super(&mut self) {
        let is_base = self.own == BASE_CONSTRUCTOR;
        if !self.one_in(4) {
            self.out.emit(THIS);
            self.expression(1, 1);
            let field = if is_base { BASE_FIELD } else { DERIVED_FIELD };
            self.out.emit(PutField { field, size: 1, object: Source::UninitializedThis, is_early: false });
        }
        // A path with such a write is never memoised, but the one after a cut may be.
        self.out.emit(THIS).is_cut = self.random.random_ratio(1, 2);
        let mut callee = self.declarations[BASE_CONSTRUCTOR].clone();
        if is_base {
            (callee.class, callee.parameter_sizes) = ("java.lang.Object", Vec::new());
        }
        let mut site = self.arguments(&callee, CallKind::Delegation, Some(Source::UninitializedThis), 1);
        site.model = if is_base { Model::Query } else { Model::Default };
        self.out.call(Call { site, target: (!is_base).then_some(BASE_CONSTRUCTOR), callback: None }).is_cut = !is_base;
        if is_base {
            // As an overriding method would, it sees what the subclass wrote before `super(...)`.
            self.emit_all([THIS, GetField { field: DERIVED_FIELD, size: 1, object: Source::This }, Discard(1)]);
        }
    }

    fn give_back(&mut self) {
        let size = self.declarations[self.own].result_size;
        if size > 0 {
            self.expression(size, 1);
        }
        self.out.emit(Return { size });
    }

    fn block(&mut self, depth: u32) {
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

    fn loop_tested_first(&mut self, depth: u32) {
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
    fn condition(&mut self, otherwise: Label, depth: u32) {
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let pops = self.random.random_range(1..=2);
            (0..pops).for_each(|_| self.expression(1, depth));
            self.out.emit(Branch { pops, target: otherwise });
        }
    }

    fn local(&mut self, size: u8) -> Local {
        self.pick(&Vec::from_iter(self.locals.iter().copied().filter(|local| local.size == size)))
    }

    fn increment(&mut self) {
        let Local { slot, variable, .. } = self.local(1);
        self.out.emit(Increment { slot, variable });
    }

    /// Pushes an object, and says how the collector learns which.
    fn object(&mut self, depth: u32) -> Source {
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
    fn access_field(&mut self, (index, object): (u32, Source), writes: bool) {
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

    fn assignment(&mut self, size: u8, depth: u32, keeps_value: bool) {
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

    fn expression(&mut self, size: u8, depth: u32) {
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

    /// Pushes the arguments of a call whose receiver, if it has one, is on the stack.
    fn arguments(&mut self, callee: &Declaration, kind: CallKind, receiver: Option<Source>, depth: u32) -> CallSite {
        let mut arguments = Vec::from_iter(receiver.map(|source| Argument { size: 1, source }));
        for &size in &callee.parameter_sizes {
            let source = if size == 1 && self.one_in(2) {
                self.object(depth)
            } else {
                self.expression(size, depth);
                Source::None
            };
            arguments.push(Argument { size, source });
        }
        CallSite {
            kind,
            owner: callee.class.into(),
            signature: callee.signature(),
            arguments,
            result_size: callee.result_size,
            result: if kind.initialises() { Source::Event } else { Source::None },
            model: Model::Default,
        }
    }

    /// Mostly a later method, so that only some programs recurse.
    fn callee(&mut self) -> usize {
        let first =
            if self.own + 1 >= PLAIN_METHODS || (self.one_in(8) && self.may_disrupt()) { 1 } else { self.own + 1 };
        self.random.random_range(first..PLAIN_METHODS)
    }

    fn traced_call(&mut self, size: u8, depth: u32) {
        let target = self.callee();
        let callee = &self.declarations[target];
        let receiver = (!callee.is_static).then(|| self.object(depth));
        let kind = match receiver {
            Some(_) => self.pick(&[CallKind::Virtual, CallKind::Virtual, CallKind::Special]),
            None => CallKind::Static,
        };
        let mut site = self.arguments(callee, kind, receiver, depth);
        if callee.class == BASE && self.one_in(3) {
            site.owner = DERIVED.into();
        }
        // An untraced wrapper passes the call on to another object.
        let callback = (kind == CallKind::Virtual).then_some(target);
        let needs_initializer = callee.class == LAZY && self.out.method.class != LAZY;
        self.out.call(Call { site, target: Some(target), callback }).needs_initializer = needs_initializer;
        if callee.result_size != size {
            self.out.emit(Compute { pops: callee.result_size, pushes: size });
        }
    }

    fn untraced_call(&mut self, size: u8, depth: u32) {
        let (like, is_leaf) = (self.callee(), self.one_in(2));
        let mut callee = Declaration { class: UNTRACED, result_size: size, ..self.declarations[like].clone() };
        // A static one keeps the name, which must not make its callback look like a direct call.
        if !callee.is_static {
            callee.name = "other".into();
        }
        let receiver = (!callee.is_static).then(|| self.object(depth));
        let kind = if callee.is_static { CallKind::Static } else { CallKind::Virtual };
        let model = self.pick(&[Model::Default, Model::Default, Model::Query, Model::Writes(0)]);
        let site = CallSite { model, ..self.arguments(&callee, kind, receiver, depth) };
        let callback = (!is_leaf && self.one_in(2)).then_some(like);
        self.out.call(Call { site, target: None, callback }).is_cut = !is_leaf;
    }

    fn construct(&mut self, depth: u32) {
        let target = self.pick(&[Some(BASE_CONSTRUCTOR), Some(DERIVED_CONSTRUCTOR), None]);
        let untraced = Declaration { class: UNTRACED, ..self.declarations[BASE_CONSTRUCTOR].clone() };
        let callee = target.map_or(&untraced, |target| &self.declarations[target]);
        self.out.emit(Compute { pops: 0, pushes: 1 }).can_fail = true;
        self.out.emit(Duplicate { copied: 1, skipped: 0 });
        let site = self.arguments(callee, CallKind::Constructor, Some(Source::None), depth);
        self.out.call(Call { site, target, callback: None });
    }
}

//! Random programs, made of the constructs that the rules tell apart. This file declares the methods and frames their bodies.

mod calls;
mod expressions;
mod statements;

use super::assembler::{Assembler, Label};
use super::program::{BASE, BASE_FIELD, Call, DERIVED, DERIVED_FIELD, LAZY, LAZY_FIELD, Method, Program, Style};
use az::StrictAs;
use difa_trace::Operation::{self, *};
use difa_trace::{CallKind, Model, Parameter, Source};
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
}

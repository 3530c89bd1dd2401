//! Calls of traced methods, untraced ones and constructors.

use super::{BASE_CONSTRUCTOR, DERIVED_CONSTRUCTOR, Declaration, Generator, PLAIN_METHODS};
use crate::session::tests::program::{BASE, Call, DERIVED, LAZY, UNTRACED};
use difa_trace::Operation::*;
use difa_trace::{Argument, CallKind, CallSite, Model, Source};
use rand::Rng;

impl Generator<'_> {
    /// Pushes the arguments of a call whose receiver, if it has one, is on the stack.
    pub(super) fn arguments(
        &mut self,
        callee: &Declaration,
        kind: CallKind,
        receiver: Option<Source>,
        depth: u32,
    ) -> CallSite {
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

    pub(super) fn traced_call(&mut self, size: u8, depth: u32) {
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

    pub(super) fn untraced_call(&mut self, size: u8, depth: u32) {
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

    pub(super) fn construct(&mut self, depth: u32) {
        let target = self.pick(&[Some(BASE_CONSTRUCTOR), Some(DERIVED_CONSTRUCTOR), None]);
        let untraced = Declaration { class: UNTRACED, ..self.declarations[BASE_CONSTRUCTOR].clone() };
        let callee = target.map_or(&untraced, |target| &self.declarations[target]);
        self.out.emit(Compute { pops: 0, pushes: 1 }).can_fail = true;
        self.out.emit(Duplicate { copied: 1, skipped: 0 });
        let site = self.arguments(callee, CallKind::Constructor, Some(Source::None), depth);
        self.out.call(Call { site, target, callback: None });
    }
}

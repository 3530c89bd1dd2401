//! References to untraced methods, such as `System.out::println`. Untraced code runs them with no event at all, so
//! each call that may run one counts as a call of its method, with that call's history.

use crate::decode::path::{Call, Parameter};
use crate::replay::execute::Executor;
use crate::sets::history::{History, Origin, Role, Value};
use crate::shadow::contents::{ContentsId, OnWrite, Reference};
use difa_trace::{Effect, Model};

impl Executor<'_> {
    /// The contents of the operands that are declared as one of `kinds`.
    pub(super) fn contents_declared_as(&self, call: &Call, kinds: &[Parameter]) -> Vec<ContentsId> {
        let operands = call.arguments.iter().zip(&call.parameters).filter(|(_, kind)| kinds.contains(kind));
        let contents = operands.map(|(&(_, holder), _)| self.test.heap.object(self.object(holder)).contents);
        contents.filter(|&contents| contents != 0).collect()
    }

    /// An untraced consumer, such as a `Stream.Builder`, keeps what it is given.
    #[cold]
    pub(super) fn mark_consumers(&mut self, call: &Call) {
        for (&(_, holder), &kind) in call.arguments.iter().zip(&call.parameters) {
            let object = self.object(holder);
            if kind == Parameter::Consumer && !self.test.heap.object(object).is_traced {
                self.mark_as_changed_by_use(object);
            }
        }
    }

    pub(super) fn mark_as_changed_by_use(&mut self, object: u32) {
        let Some(contents) = self.mutable_contents(object) else { return };
        if self.test.heap.contents[contents].on_write == OnWrite::Keeps {
            self.function(contents).reference = Some(Reference::ToItself);
            self.test.heap.contents[contents].has_references = true;
        }
    }

    /// An object such as a sorted map may keep the functions that it is given, and run them in any later call.
    #[inline]
    pub(super) fn keep_references(&mut self, keeper: u32, call: &Call) {
        if !self.pending().meets_references {
            return;
        }
        let Some(keeper) = self.mutable_contents(keeper) else { return };
        for function in self.contents_declared_as(call, &[Parameter::Object, Parameter::Consumer]) {
            let contents = &self.test.heap.contents;
            let is_function = contents[function].on_write != OnWrite::Keeps || contents[function].function.is_some();
            if is_function && contents[function].has_references && contents[keeper].on_write == OnWrite::Keeps {
                self.link(keeper, function);
            }
        }
    }

    /// Until the call `has_ended`, its references have their effects and are not counted.
    #[inline]
    pub fn run_references(&mut self, call: &Call, history: History, has_ended: bool) {
        if self.pending().meets_references {
            self.run_operands(call, Value { history, origin: Origin::new(call.statement, Role::Computed) }, has_ended);
        }
        self.run_listeners();
    }

    #[inline]
    pub fn run_listeners(&mut self) {
        while let Some(listener) = self.test.heap.contents.due.pop() {
            self.run_listener(listener);
        }
    }

    #[inline(never)]
    fn run_operands(&mut self, call: &Call, value: Value, has_ended: bool) {
        if matches!(call.model, Model::Composes | Model::Reference(_) | Model::MethodReference(_)) {
            return;
        }
        let source = self.test.heap.object(self.operand(call, 0)).contents;
        let (mut writes_arguments, map) = (false, self.map_of_entries(call).filter(|_| has_ended));
        for function in self.contents_declared_as(call, &[Parameter::Object, Parameter::Consumer]) {
            writes_arguments |= self.run_function(function, value, has_ended, map, source);
        }
        if writes_arguments && call.takes_consumer && call.kind.has_receiver() {
            // As in `lists.forEach(List::clear)`.
            self.test.heap.contents.write_members(source, value, &mut self.test.histories);
        }
        if writes_arguments {
            // As in `reduce(builder, StringBuilder::append)`.
            let arguments = call.arguments.iter().zip(&call.parameters).skip(call.kind.has_receiver().into());
            for (&(_, holder), _) in arguments.filter(|(_, kind)| **kind == Parameter::Data) {
                self.write_object(self.object(holder), Effect::Through, value);
            }
        }
    }

    #[inline(never)]
    fn run_listener(&mut self, id: ContentsId) {
        let test = &mut *self.test;
        let listener = &test.heap.contents.listeners[&id];
        let (functions, mut value) = (listener.functions.clone(), listener.handed_over);
        let mut origins = Vec::new();
        let read = test.heap.contents.read(id, &mut test.histories, &mut origins);
        test.histories.add(&mut value.history, read);
        if let Some(statement) = value.origin.statement().filter(|_| self.program.analyses.slices) {
            origins.into_iter().for_each(|origin| test.tally.tables.depend(origin, statement));
        }
        for function in functions {
            self.run_function(function, value, true, None, 0);
        }
    }

    /// Runs the references in or behind a function, on the members of `source` and perhaps on the entries of `map`.
    /// Returns whether any of them may write its arguments.
    fn run_function(
        &mut self,
        function: ContentsId,
        value: Value,
        counts: bool,
        map: Option<ContentsId>,
        source: ContentsId,
    ) -> bool {
        let (mut found, histories) = (Vec::new(), &mut self.test.histories);
        self.test.heap.contents.walk(function, |id, contents| {
            let node = &mut contents[id];
            if !node.has_references || node.reference().is_some() {
                found.extend(node.reference().map(|reference| (id, reference)));
                return node.has_references;
            }
            // Without this, each step of a long pipeline would run all the steps before it.
            let all = histories.union(node.ran_with.unwrap_or_default(), value.history);
            let is_new = node.ran_with != Some(all);
            node.ran_with = if counts { Some(all) } else { node.ran_with };
            is_new
        });
        let mut may_write_arguments = false;
        for (id, reference) in found {
            let Reference::ToMethod { statement, callee, may_be_traced, effect, writes_arguments, keeps_arguments } =
                reference
            else {
                self.write_contents(id, Effect::Through, value);
                continue;
            };
            may_write_arguments |= writes_arguments;
            for captured in self.test.heap.contents[id].backing().to_vec() {
                if self.test.heap.contents[captured].on_write != OnWrite::Ignores {
                    self.write_contents(captured, effect, value);
                    if keeps_arguments {
                        self.test.heap.contents.copy_members(source, captured, &mut self.test.histories);
                    }
                    map.filter(|_| effect == Effect::Through)
                        .into_iter()
                        .for_each(|map| self.hold_entries(captured, map));
                }
            }
            if counts {
                let body = self.function(id).made_for.filter(|_| may_be_traced).map(|(body, _)| body);
                self.test.tally.tables.count_reference(statement, callee, value.history.flow(), body);
            }
        }
        may_write_arguments
    }
}

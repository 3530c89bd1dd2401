//! Lambdas and tasks: how what they captured, and what they were handed over with, reaches their bodies.

use crate::calls::Inputs;
use crate::contents::{ContentsId, Function};
use crate::history::{History, Value};
use crate::path::Call;
use crate::program::Method;
use crate::run::Run;
use difa_trace::Model;

/// Older sources of one function are read once and let go, so that a loop does not keep every stream that it made.
const MAX_SOURCES: usize = 64;

impl Run<'_> {
    fn function(&mut self, contents: ContentsId) -> &mut Function {
        self.test.heap.contents[contents].function.get_or_insert_default()
    }

    pub fn make_function(&mut self, call: &Call, lambda: u32) {
        let Some(contents) = self.mutable_contents(lambda) else { return };
        let has_traced_body = matches!(call.model, Model::Lambda(_));
        let arguments = if has_traced_body { &call.arguments[..] } else { &[] };
        let captured: Vec<Value> = arguments.iter().map(|&(register, _)| *self.register(register)).collect();
        let nodes = &mut self.test.heap.contents;
        let family = nodes.functions.get(&call.function).copied().unwrap_or_else(|| {
            let family = nodes.create();
            nodes.functions.insert(call.function, family);
            family
        });
        // Only results are kept in the family's own contents, never what untraced calls write.
        self.function(family).has_traced_body = true;
        let mut all_captured = std::mem::take(&mut self.function(family).captured);
        all_captured.resize(captured.len(), Value::default());
        for (all, own) in all_captured.iter_mut().zip(&captured) {
            *all = Value { history: self.test.histories.union(all.history, own.history), origin: own.origin };
        }
        self.function(family).captured = all_captured;
        *self.function(contents) =
            Function { made_for: Some((call.function, family)), captured, has_traced_body, ..Function::default() };
        let backing = &mut self.test.heap.contents[contents].backing;
        if !backing.contains(&family) {
            backing.push(family);
        }
        self.test.heap.object_mut(lambda).into_iter().for_each(|object| object.is_traced = has_traced_body);
    }

    /// The operands of a call such as `submit` or `map` may be run later, fed by `source`.
    pub fn hand_over(&mut self, operands: &[ContentsId], source: Option<ContentsId>, value: Value) {
        for &operand in operands {
            let made_for = self.function(operand).made_for;
            if made_for.is_some() {
                // A reference to an untraced method, such as `list::add`, writes its receiver with no event at all.
                self.test.heap.contents.write(operand, value, &mut self.test.histories);
            }
            let holder = made_for.map_or(operand, |(_, family)| family);
            let function = self.function(holder);
            function.sources.extend(source.filter(|source| !function.sources.contains(source)));
            let evicted = (function.sources.len() > MAX_SOURCES).then(|| function.sources.remove(0));
            let earlier = function.handed_over.unwrap_or_default();
            let test = &mut *self.test;
            let mut history = test.histories.union(earlier.history, value.history);
            test.origins.clear();
            let evicted = test.heap.contents.read(evicted.unwrap_or(0), &mut test.histories, &mut test.origins);
            test.histories.add(&mut history, evicted);
            for &origin in test.origins.iter().chain([&earlier.origin]) {
                value.origin.statement().into_iter().for_each(|to| test.tally.tables.depend(origin, to));
            }
            self.function(holder).handed_over = Some(Value { history, origin: value.origin });
        }
    }

    /// Adds what models know of a method that untraced code is entering, from within `call` if there is one.
    pub fn find_function_inputs(&mut self, call: Option<&Call>, method: &Method, this: u32, inputs: &mut Inputs) {
        let nodes = &self.test.heap.contents;
        let function_at = |contents: ContentsId| nodes[contents].function.as_deref();
        let arguments = call.map_or(&[][..], |call| &call.arguments);
        let among_operands = arguments.iter().enumerate().find_map(|(position, &(_, holder))| {
            let function = function_at(self.test.heap.object(self.object(holder)).contents)?;
            function
                .made_for
                .filter(|&(body, _)| body == method.name || body == method.reference_name)
                .map(|_| (position, function))
        });
        let own_contents =
            Some(self.test.heap.object(this).contents).filter(|&contents| function_at(contents).is_some());
        let family = [method.name, method.reference_name].iter().find_map(|name| nodes.functions.get(name).copied());
        let holder = nodes.functions.get(&method.name).copied().or(own_contents).or(family).unwrap_or(0);
        let Some(function) = among_operands.map(|(_, function)| function).or(function_at(holder)) else { return };

        let tables = &mut self.test.tally.tables;
        function.captured.iter().for_each(|captured| tables.depend(captured.origin, method.entry_statement));
        inputs.own = function.captured.iter().map(|captured| captured.history).collect();
        let is_called_itself = call.is_some_and(|call| call.kind.has_receiver())
            && among_operands.is_some_and(|(position, _)| position == 0);
        if is_called_itself
            && function.has_traced_body
            && inputs.own.len() + arguments.len() - 1 == method.parameter_registers.len()
        {
            let first = self.top().first_register;
            inputs.own.extend(
                arguments[1..].iter().map(|&(register, _)| self.thread.registers[(first + register) as usize].history),
            );
        }
        // A stream that this thread is running already passes each stage's results to the next.
        let runs_later = among_operands.is_none() && !call.is_some_and(|call| call.is_stream);
        if let Some(handed_over) = function.handed_over.filter(|_| runs_later) {
            let sources = function.sources.clone();
            let history = self.read_sources(&sources, handed_over, method.entry_statement);
            self.test.histories.add(&mut inputs.shared, history);
            self.test.histories.add(&mut inputs.context, handed_over.history);
            inputs.results_to = holder;
        }
    }

    fn read_sources(&mut self, sources: &[ContentsId], handed_over: Value, entry_statement: u32) -> History {
        let test = &mut *self.test;
        let mut history = handed_over.history;
        test.origins.clear();
        test.origins.push(handed_over.origin);
        for &source in sources {
            let read = test.heap.contents.read(source, &mut test.histories, &mut test.origins);
            test.histories.add(&mut history, read);
        }
        test.origins.iter().for_each(|&origin| test.tally.tables.depend(origin, entry_statement));
        history
    }
}

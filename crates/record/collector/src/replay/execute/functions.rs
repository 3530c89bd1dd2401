//! Lambdas and tasks: how what they captured, and what they were handed over with, reaches their bodies.

use crate::decode::classes::Method;
use crate::decode::path::{Call, TargetCode, register};
use crate::replay::execute::Executor;
use crate::replay::execute::calls::Inputs;
use crate::replay::thread::{CallStage, Entered};
use crate::sets::history::{History, Value};
use crate::shadow::contents::{ContentsId, Function, OnWrite, Reference};
use difa_trace::{CallKind, Holding, Keeper, Model, returns_future};

/// Older sources of one function are read once and let go, so that a loop does not keep every stream that it made.
const MAX_SOURCES: usize = 64;

impl Executor<'_> {
    pub fn function(&mut self, contents: ContentsId) -> &mut Function {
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
        self.test.heap.contents[family].on_write = OnWrite::Ignores;
        let mut all_captured = std::mem::take(&mut self.function(family).captured);
        all_captured.resize(captured.len(), Value::default());
        for (all, own) in all_captured.iter_mut().zip(&captured) {
            *all = Value { history: self.test.histories.union(all.history, own.history), origin: own.origin };
        }
        self.function(family).captured = all_captured;
        let (code, reference) = self.reference_made_by(call);
        let reports_future =
            code == TargetCode::Traced && returns_future(self.program.symbols.method_name(call.function).1);
        let made_for = Some((call.function, family));
        *self.function(contents) =
            Function { made_for, captured, has_traced_body, reports_future, reference, ..Function::default() };
        let node = &mut self.test.heap.contents[contents];
        node.has_references |= reference.is_some();
        node.on_write =
            if matches!(call.model, Model::MethodReference(_)) { OnWrite::Passes } else { OnWrite::Ignores };
        for &(_, holder) in call.arguments.iter().filter(|_| !has_traced_body) {
            if let Some(captured) = self.mutable_contents(self.object(holder)) {
                self.link(contents, captured);
                self.test.heap.contents.share_members(contents, captured, false, &mut self.test.histories);
            }
        }
        self.link(contents, family);
        self.test.heap.object_mut(lambda).into_iter().for_each(|object| object.is_traced = has_traced_body);
    }

    fn reference_made_by(&self, call: &Call) -> (TargetCode, Option<Reference>) {
        let Model::Reference(target) = &call.model else { return (TargetCode::Traced, None) };
        let code = *call.target_code.get_or_init(|| self.program.code_of(call.target));
        let holding = Holding::of(&target.owner, &target.signature, &[], CallKind::Virtual, &Model::Default);
        let reference = Reference::ToMethod {
            keeps_arguments: holding.keeper == Keeper::FirstOperand,
            statement: call.statement,
            callee: call.target,
            may_be_traced: code == TargetCode::Either,
            effect: target.effect,
            writes_arguments: target.writes_arguments,
        };
        (code, (code != TargetCode::Traced).then_some(reference))
    }

    /// The operands of a call such as `submit` or `map` may be run later, fed by `sources`. If the call is on a
    /// future, their results may complete others.
    pub fn hand_over(&mut self, operands: &[ContentsId], sources: &[ContentsId], completes: bool, value: Value) {
        let mut holders = Vec::new();
        for &operand in operands {
            // A function that is made of others hands them over too.
            self.test.heap.contents.walk(operand, |id, contents| {
                let made_for = contents[id].function.as_ref().and_then(|function| function.made_for);
                let is_composed = made_for.is_none() && contents[id].on_write == OnWrite::Passes;
                holders.extend((!is_composed).then_some((id, made_for)));
                is_composed
            });
        }
        for (function, made_for) in holders {
            if made_for.is_some() {
                // In format 1, a reference such as `list::add` does not say what it does to its receiver.
                self.test.heap.contents.write(function, value, &mut self.test.histories);
            }
            self.add_sources(made_for.map_or(function, |(_, family)| family), sources, completes, value);
        }
    }

    fn add_sources(&mut self, holder: ContentsId, sources: &[ContentsId], completes: bool, value: Value) {
        let function = self.function(holder);
        function.completes |= completes;
        for source in sources {
            function.sources.extend(Some(source).filter(|source| !function.sources.contains(source)));
        }
        let evicted: Vec<_> = function.sources.drain(..function.sources.len().saturating_sub(MAX_SOURCES)).collect();
        let earlier = function.handed_over.unwrap_or_default();
        let test = &mut *self.test;
        let mut history = test.histories.union(earlier.history, value.history);
        test.origins.clear();
        for &source in &evicted {
            let read = test.heap.contents.read(source, &mut test.histories, &mut test.origins);
            test.histories.add(&mut history, read);
        }
        for &origin in test.origins.iter().chain([&earlier.origin]) {
            value.origin.statement().into_iter().for_each(|to| test.tally.tables.depend(origin, to));
        }
        let function = self.function(holder);
        function.handed_over = Some(Value { history, origin: value.origin });
        function.has_lost_futures |= completes && !evicted.is_empty();
    }

    /// The top frame is returning this object. Untraced code that gets it can read its contents too.
    pub fn return_object(&mut self, object: u32, is_future: bool) {
        let function = match self.top().entered {
            Entered::AsCallback(function) => function,
            Entered::Otherwise if self.thread.frames.len() == 1 => 0,
            _ => return,
        };
        let caller = self.thread.frames.iter().rev().nth(1).and_then(|frame| {
            let call = self.site(frame.call.filter(|pending| pending.stage == CallStage::Untraced)?);
            let receiver = call.arguments.first().filter(|_| call.kind.has_receiver());
            Some((call, receiver.map_or(0, |&(_, holder)| frame.object(holder, &self.thread.operands))))
        });
        if is_future {
            self.return_future(object, caller.map(|(call, _)| call), function);
        }
        // A call on the lambda itself hands the object straight to traced code.
        let heap = &self.test.heap;
        let is_lambda = |receiver| heap.contents[heap.object(receiver).contents].on_write == OnWrite::Ignores;
        let contents = heap.object(object).contents;
        if contents != 0 && !caller.is_some_and(|(_, receiver)| is_lambda(receiver)) {
            let mut result = *self.register(register::RESULT);
            let sources = [contents, self.test.heap.contents[contents].members];
            let returner = self.test.tally.tables.sources.plain(result.origin).statement();
            result.history = self.read_sources(&sources, result, returner.unwrap_or_default());
            *self.register(register::RESULT) = result;
        }
        self.keep_returned(object, function, caller);
    }

    /// Keeps what a function gave when it ran later, for whoever holds its future or its stream.
    pub fn keep_result(&mut self, holder: ContentsId, result: Value) {
        let completes = self.test.heap.contents[holder].function.as_ref().is_some_and(|function| function.completes);
        let test = &mut *self.test;
        for id in [Some(holder), completes.then(|| test.heap.contents.completions())].into_iter().flatten() {
            let earlier = test.heap.contents[id].value.origin;
            result.origin.statement().into_iter().for_each(|to| test.tally.tables.depend(earlier, to));
            test.heap.contents.add(id, result, &mut test.histories);
        }
        self.run_listeners();
    }

    /// Adds what a method gets as a task that was never handed over by name.
    pub fn find_task_inputs(&mut self, method: &Method, this: u32, inputs: &mut Inputs) {
        let awaited = &self.test.heap.contents.awaited_tasks;
        if awaited.open_calls > 0 && self.thread.frames.is_empty() && (inputs.results_to == 0 || awaited.feeds_back) {
            for given in [Some(awaited.given), awaited.feeds_back.then_some(awaited.results)].into_iter().flatten() {
                self.test.tally.tables.depend(given.origin, method.entry_statement);
                self.test.histories.add(&mut inputs.shared, given.history);
                self.test.histories.add(&mut inputs.context, given.history);
            }
        }
        if method.computes_task && inputs.results_to == 0 {
            inputs.results_to = self.mutable_contents(this).unwrap_or(0);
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
        if family.is_some() && nodes.functions.contains_key(&method.reference_name) {
            self.test.tally.tables.traced_references.insert(method.reference_name);
        }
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
            let mut sources = function.sources.clone();
            if function.has_lost_futures {
                sources.push(self.test.heap.contents.completions());
            }
            let history = self.read_sources(&sources, handed_over, method.entry_statement);
            self.test.histories.add(&mut inputs.shared, history);
            self.test.histories.add(&mut inputs.context, handed_over.history);
            inputs.results_to = holder;
        }
    }

    fn read_sources(&mut self, sources: &[ContentsId], given: Value, reader: u32) -> History {
        let test = &mut *self.test;
        let mut history = given.history;
        test.origins.clear();
        test.origins.push(given.origin);
        for &source in sources {
            let read = test.heap.contents.read(source, &mut test.histories, &mut test.origins);
            test.histories.add(&mut history, read);
        }
        test.origins.iter().for_each(|&origin| test.tally.tables.depend(origin, reader));
        history
    }
}

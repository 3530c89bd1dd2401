//! Calls: how a method's parameters and context are bound, and what its caller gets back.

use crate::decode::classes::{Method, MethodKind};
use crate::decode::path::{Call, ObjectSource, register};
use crate::replay::execute::Executor;
use crate::replay::thread::{CallStage, Entered, PendingCall};
use crate::sets::history::{History, Origin, Role, Value};
use crate::shadow::contents::ContentsId;
use crate::shadow::heap::id_of;
use difa_model::HandoverKind;
use difa_trace::{CallKind, Depth, Model};

impl<'r> Executor<'r> {
    #[inline]
    pub fn site(&self, pending: PendingCall) -> &'r Call {
        &self.program.paths[pending.path as usize].calls[pending.call as usize]
    }

    #[inline]
    pub fn object(&self, holder: ObjectSource) -> u32 {
        self.top().object(holder, &self.thread.operands)
    }

    #[inline]
    pub fn pending(&mut self) -> &mut PendingCall {
        self.top_mut().call.as_mut().expect("a call is pending")
    }

    #[inline]
    pub fn enter(&mut self, index: u32, this: u32) {
        let method = &self.program.methods[index as usize];
        let caller = self.thread.frames.last().filter(|_| method.kind != MethodKind::Initializer);
        let caller_method = caller.map(|frame| frame.method);
        if !self.program.analyses.values() {
            self.test.tally.enter(index, 0, caller_method.map(|caller| (caller, Origin::default())));
            self.thread.push(index, method, this, Entered::Otherwise);
            return;
        }
        let pending = caller
            .and_then(|frame| frame.call)
            .filter(|call| !matches!(call.stage, CallStage::Direct | CallStage::OutsideTest));
        let site = pending.map_or(Origin::default(), |call| Origin::new(self.site(call).statement, Role::Computed));
        self.test.tally.enter(index, method.entry_statement, caller_method.map(|caller| (caller, site)));
        match pending {
            Some(pending) if self.is_direct(self.site(pending), index, this) => {
                self.enter_directly(pending, index, this)
            }
            _ => self.enter_from_untraced_code(pending, index, this),
        }
    }

    /// Whether the JVM dispatched the call to this method, and not to untraced code that then called it.
    #[inline]
    pub fn is_direct(&self, call: &Call, index: u32, this: u32) -> bool {
        let method = &self.program.methods[index as usize];
        if call.signature != method.signature || call.kind.has_receiver() == (method.kind == MethodKind::Static) {
            return false;
        }
        match call.kind {
            CallKind::Virtual => {
                let receiver = call.receiver_to_compare();
                receiver == ObjectSource::Nothing || id_of(self.object(receiver)) == id_of(this)
            }
            CallKind::Dynamic => false,
            _ if call.known_target.get() == Some(index) => true,
            kind => {
                let (named, declaring) =
                    (self.program.symbols.method_name(call.callee).0, &self.program.class_of(index).info.name);
                let loader = self.program.class_of(self.top().method).loader;
                let is_target = named == declaring
                    || (!kind.initialises() && self.program.hierarchy.is_subtype(loader, named, declaring));
                call.known_target.set(is_target.then_some(index));
                is_target
            }
        }
    }

    #[inline]
    fn enter_directly(&mut self, pending: PendingCall, index: u32, this: u32) {
        // A class loader may have run first, and made the call look untraced.
        if std::mem::replace(&mut self.pending().stage, CallStage::Direct) != CallStage::Untraced
            && self.program.analyses.slices
        {
            let history = self.register(register::CALL).history.slice_only();
            self.count_call(pending, history, false);
        }
        self.push_direct_callee(self.site(pending), index, this);
    }

    #[inline]
    pub fn push_direct_callee(&mut self, call: &Call, index: u32, this: u32) {
        let method = &self.program.methods[index as usize];
        let (caller, first_field_before_super) =
            (self.top().first_register as usize, self.top().first_field_before_super);
        self.thread.push(index, method, this, Entered::Directly);
        if call.kind == CallKind::Delegation {
            self.top_mut().first_field_before_super = first_field_before_super;
        }
        let callee = self.top().first_register as usize;
        let origin = Origin::new(method.entry_statement, Role::Written);
        let registers = &mut self.thread.registers;
        for (&parameter, &(argument, _)) in method.parameter_registers.iter().zip(&call.arguments) {
            registers[callee + parameter as usize] =
                Value { history: registers[caller + argument as usize].history, origin };
        }
        if self.program.analyses.sources {
            // `this` is no variable, so nothing asks what it remembers.
            let parameters = method.parameter_registers.iter().zip(&call.arguments);
            for (&parameter, &(argument, _)) in parameters.skip(call.kind.has_receiver().into()) {
                let argument = registers[caller + argument as usize].origin;
                registers[callee + parameter as usize].origin =
                    self.test.tally.tables.sources.pass_on(argument, origin);
            }
        }
        let context = if call.kind == CallKind::Static { register::SITE } else { call.arguments[0].0 };
        let context = registers[caller + context as usize].history;
        self.set_context(method, context);
    }

    #[inline]
    fn set_context(&mut self, method: &Method, history: History) {
        let context =
            Value { history: history.slice_only(), origin: Origin::new(method.entry_statement, Role::Decided) };
        let first = self.top().first_register as usize;
        // In the order of `register::EMPTY`, `CONTROL` and `CONTEXT`.
        self.thread.registers[first..first + 3].copy_from_slice(&[Value::default(), context, context]);
    }

    fn enter_from_untraced_code(&mut self, pending: Option<PendingCall>, index: u32, this: u32) {
        let method = &self.program.methods[index as usize];
        let mut inputs = Inputs::default();
        if self.program.analyses.histories() && method.kind != MethodKind::Initializer {
            if let Some(pending) = pending {
                self.settle_untraced_call();
                // Workers may start on a stream or a task while this thread is deep in callbacks, and a callback
                // may read what the call's references have written.
                let starts_work = pending.stage == CallStage::Made && may_start_work(&self.site(pending).model);
                if starts_work || self.pending().meets_references {
                    self.publish_pending_call();
                }
                self.take_results_of_workers();
                let PendingCall { history, returned, .. } = *self.pending();
                inputs.context = history;
                inputs.shared = self.test.histories.union(history, returned);
            }
            self.find_function_inputs(pending.map(|pending| self.site(pending)), method, this, &mut inputs);
            self.find_task_inputs(method, this, &mut inputs);
        }
        if pending.is_some_and(|pending| self.site(pending).kind == CallKind::Delegation)
            && self.is_being_constructed(index, this)
        {
            self.bind_fields_before_super(this);
        }
        let entered = if pending.is_some() || inputs.results_to != 0 {
            Entered::AsCallback(inputs.results_to)
        } else {
            Entered::Otherwise
        };
        self.thread.push(index, method, this, entered);
        let origin = Origin::new(method.entry_statement, Role::Written);
        for (position, &parameter) in method.parameter_registers.iter().enumerate() {
            let own = inputs.own.get(position).map(|&own| self.test.histories.union(own, inputs.context.slice_only()));
            *self.register(parameter) = Value { history: own.unwrap_or(inputs.shared), origin };
        }
        self.set_context(method, inputs.context);
    }

    /// Whether an untraced superclass's constructor is calling a method on the object that the top frame constructs.
    fn is_being_constructed(&self, method: u32, this: u32) -> bool {
        let (constructing, called) = (self.program.class_of(self.top().method), self.program.class_of(method));
        !self.test.heap.object(this).is_traced
            && self.program.hierarchy.is_subtype(called.loader, &called.info.name, &constructing.info.name)
    }

    #[inline]
    fn bind_fields_before_super(&mut self, this: u32) {
        let first = self.top().first_field_before_super.min(self.thread.fields_before_super.len());
        self.thread
            .fields_before_super
            .drain(first..)
            .for_each(|(slot, value)| self.test.heap.write(this, slot, value));
        self.test.heap.object_mut(this).into_iter().for_each(|object| object.is_traced = true);
    }

    /// Hands what a frame returned, or threw into untraced code, to its caller, which is now the top frame.
    #[inline]
    pub fn pass_result_to_caller(&mut self, entered: Entered, result: Value) {
        if self.thread.frames.is_empty() {
            self.give_to_awaiting_calls(result);
        }
        match entered {
            Entered::Directly => *self.register(register::RESULT) = result,
            Entered::AsCallback(contents) => {
                if contents != 0 {
                    self.keep_result(contents, result);
                }
                let pending = self.thread.frames.last().and_then(|frame| frame.call);
                if let Some(pending) = pending.filter(|pending| pending.stage == CallStage::Untraced) {
                    let returned = self.test.histories.union(pending.returned, result.history);
                    self.pending().is_published &= returned == pending.returned;
                    self.pending().returned = returned;
                    self.test.tally.tables.depend(result.origin, self.site(pending).statement);
                    if self.program.class_of(self.top().method).is_test_code {
                        let site = self.site(pending).statement;
                        self.test.tally.course.hand_over(HandoverKind::Callback, Some(site), result);
                    }
                }
            }
            Entered::Otherwise => {}
        }
    }

    #[inline]
    pub fn finish_call(&mut self, result: ObjectSource, binds_this: bool) {
        let result = self.object(result);
        if binds_this {
            self.top_mut().this = result;
            self.bind_fields_before_super(result);
        }
        match self.top().call {
            Some(PendingCall { stage: CallStage::Direct, .. }) => {}
            Some(PendingCall { stage: CallStage::OutsideTest, .. }) | None => {
                *self.register(register::RESULT) = Value::default()
            }
            Some(pending) => {
                self.finish_untraced_call(self.site(pending), result);
                if self.program.analyses.sources {
                    self.give_sources_to_result(self.site(pending));
                }
            }
        }
        self.top_mut().call = None;
    }

    /// An untraced call's result has the sources of its operands.
    fn give_sources_to_result(&mut self, call: &Call) {
        let operands = self.register(register::CALL).origin;
        self.register(register::RESULT).origin = if self.program.analyses.histories() {
            self.test.tally.tables.sources.pass_on(operands, Origin::new(call.statement, Role::Computed))
        } else {
            operands
        };
    }

    fn finish_untraced_call(&mut self, call: &Call, result: u32) {
        let copies = matches!(call.model, Model::ArrayCopy | Model::Clone);
        if !self.program.analyses.histories() && !copies {
            return;
        }
        let history = self.outcome_of_untraced_call(call);
        self.apply_model(call, history, result);
        if self.program.analyses.histories() {
            let keeper = self.keep_operands(call, result);
            let value = Value { history, origin: Origin::new(call.statement, Role::Computed) };
            self.make_deferred_links(call, value, keeper, result);
        }
        if matches!(call.model, Model::UsesHandle { .. }) {
            self.count_write_through_handle(call, history);
        }
        self.run_references(call, history, true);
        // A copy's elements carry their own histories, so the reference to it need not carry them all.
        let history = if copies { self.register(register::CALL).history } else { history };
        *self.register(register::RESULT) = Value { history, origin: Origin::new(call.statement, Role::Computed) };
    }

    #[inline]
    fn outcome_of_untraced_call(&mut self, call: &Call) -> History {
        self.settle_untraced_call();
        let PendingCall { mut history, returned, switches, is_awaiting, .. } = *self.pending();
        self.count_later_flows(call, history, returned);
        if switches != self.switches {
            let written_meanwhile = self.read_operands(call);
            self.note_origins(call);
            self.test.histories.add(&mut history, written_meanwhile);
        }
        if is_awaiting {
            let results = self.end_awaiting(call);
            self.test.histories.add(&mut history, results);
        }
        self.test.histories.union(history, returned)
    }

    /// What reached a call after it began has flowed into it too, as an object's `toString` does into `println`.
    #[inline]
    fn count_later_flows(&mut self, call: &Call, counted: History, returned: History) {
        let inside = self.read_members(call, Depth::MembersIntoCall);
        let later = self.test.histories.flows.union(returned.flow(), inside.flow());
        let flow = self.test.histories.flows.union(counted.flow(), later);
        if flow != counted.flow() {
            self.test.tally.tables.recount_call(call.statement, call.callee, [counted.flow(), flow]);
        }
    }

    /// An exception has come out of the top frame's pending call.
    pub fn fail_call(&mut self) {
        match self.top().call {
            Some(PendingCall { stage: CallStage::Direct, .. }) => {}
            Some(PendingCall { stage: CallStage::OutsideTest, .. }) | None => self.thread.thrown = Value::default(),
            Some(pending) => {
                let call = self.site(pending);
                let history = self.outcome_of_untraced_call(call);
                self.run_references(call, history, true);
                self.thread.thrown = Value { history, origin: Origin::new(call.statement, Role::Computed) };
                self.make_deferred_links(call, self.thread.thrown, 0, 0);
            }
        }
    }

    /// Counts the top frame's pending call as one of untraced code, unless it is counted already.
    #[inline]
    pub fn settle_untraced_call(&mut self) {
        let Some(pending) = self.top().call.filter(|call| call.stage == CallStage::Made) else {
            return;
        };
        let call = self.site(pending);
        let history = self.read_operands(call);
        if self.count_call(pending, history, true) {
            self.note_origins(call);
        }
        *self.pending() =
            PendingCall { stage: CallStage::Untraced, history, switches: self.switches, ..*self.pending() };
    }

    #[inline]
    fn count_call(&mut self, pending: PendingCall, history: History, is_untraced: bool) -> bool {
        let state = self.test.tally.paths[pending.path as usize].first_call + pending.call;
        self.test.tally.call(state, self.site(pending), history, is_untraced)
    }

    /// Links a call to the statements that its last `read_operands` read from.
    pub fn note_origins(&mut self, call: &Call) {
        if self.program.analyses.slices {
            self.test.origins.iter().for_each(|&origin| self.test.tally.tables.depend(origin, call.statement));
        }
    }
}

fn may_start_work(model: &Model) -> bool {
    use Model::*;
    matches!(model, Stage | Task | Collects | Follows { .. } | Completes | Awaits | Parallel { .. })
}

/// What a method gets when untraced code calls it.
#[derive(Default)]
pub struct Inputs {
    pub context: History,
    /// For the first parameters, where a model knows each one's history.
    pub own: Vec<History>,
    /// For the others.
    pub shared: History,
    pub results_to: ContentsId,
}

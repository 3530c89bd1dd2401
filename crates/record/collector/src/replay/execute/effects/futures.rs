//! Futures that follow other futures, and calls that wait for tasks which they do not name.

use crate::decode::path::{Call, Parameter};
use crate::replay::execute::Executor;
use crate::sets::history::{History, Origin, Role, Value};
use crate::shadow::contents::{AwaitedTasks, ContentsId, Listener};
use difa_trace::Model;

impl Executor<'_> {
    pub(super) fn follow(&mut self, call: &Call, flattens: bool, result: u32, value: Value) {
        let mut backing = self.contents_of_arguments(&call.arguments);
        let sources = self.contents_declared_as(call, &[Parameter::Future]);
        let mut functions = self.contents_declared_as(call, &[Parameter::Object, Parameter::Consumer]);
        self.hand_over(&functions, &sources, true, value);
        let Some(future) = self.mutable_contents(result) else { return };
        if flattens {
            let returned = std::mem::take(&mut self.thread.returned_future);
            backing.extend(self.mutable_contents(returned));
            // An executor comes after the function.
            if !functions.first().is_some_and(|&function| self.function(function).reports_future) {
                backing.push(self.test.heap.contents.completions());
            }
        }
        self.share_members(call, future, &backing);
        let (contents, histories) = (&mut self.test.heap.contents, &mut self.test.histories);
        contents.add(future, value, histories);
        for backing in backing {
            contents.link(future, backing, histories);
        }
        functions.retain(|&function| contents[function].has_references);
        if !functions.is_empty() && !sources.is_empty() {
            contents.listen(&sources, Listener { functions, handed_over: value }, histories);
        }
    }

    pub(super) fn gather(&mut self, call: &Call, result: u32, value: Value) {
        let completions = self.test.heap.contents.completions();
        self.make_view(call, result, &[completions], value);
    }

    /// A function that `caller` runs, or that runs later, returns a future which a `thenCompose` may be waiting for.
    pub fn return_future(&mut self, future: u32, caller: Option<&Call>, function: ContentsId) {
        if caller.is_some_and(|call| call.model == Model::Follows { flattens: true }) {
            self.thread.returned_future = future;
        }
        if let Some(future) = self.mutable_contents(if function == 0 { 0 } else { future }) {
            self.test.heap.contents.link(function, future, &mut self.test.histories);
        }
    }

    /// From now on, a method that starts on an idle thread may be one of the pending call's tasks.
    pub(super) fn begin_awaiting(&mut self, call: &Call, history: History) {
        if matches!(call.model, Model::Awaits | Model::Parallel { .. }) {
            let is_new = !std::mem::replace(&mut self.pending().is_awaiting, true);
            let awaited = &mut self.test.heap.contents.awaited_tasks;
            awaited.open_calls += u32::from(is_new);
            awaited.feeds_back |= call.model != Model::Awaits;
            let history = self.test.histories.union(awaited.given.history, history);
            awaited.given = Value { history, origin: Origin::new(call.statement, Role::Computed) };
        }
    }

    /// In a parallel reduction, a callback on the calling thread may get what the other threads' callbacks gave.
    #[inline]
    pub fn take_results_of_workers(&mut self) {
        let pending = *self.pending();
        let call = self.site(pending);
        let mut returned = pending.returned;
        if pending.is_awaiting && self.test.heap.contents.awaited_tasks.feeds_back {
            self.test.histories.add(&mut returned, self.test.heap.contents.awaited_tasks.results.history);
        } else if call.is_terminal && pending.switches != self.switches {
            let written_meanwhile = self.read_operands(call);
            self.note_origins(call);
            self.test.histories.add(&mut returned, written_meanwhile);
            self.pending().switches = self.switches;
        }
        self.pending().returned = returned;
    }

    /// A thread's first frame has ended with this result.
    #[cold]
    pub fn give_to_awaiting_calls(&mut self, result: Value) {
        let awaited = &mut self.test.heap.contents.awaited_tasks;
        if awaited.open_calls > 0 {
            result
                .origin
                .statement()
                .into_iter()
                .for_each(|to| self.test.tally.tables.depend(awaited.results.origin, to));
            let history = self.test.histories.union(awaited.results.history, result.history);
            awaited.results = Value { history, origin: result.origin };
        }
    }

    /// Returns what the tasks gave.
    #[cold]
    pub fn end_awaiting(&mut self, call: &Call) -> History {
        let awaited = &mut self.test.heap.contents.awaited_tasks;
        let results = awaited.results;
        awaited.open_calls = awaited.open_calls.saturating_sub(1);
        if awaited.open_calls == 0 {
            *awaited = AwaitedTasks::default();
        }
        self.test.tally.tables.depend(results.origin, call.statement);
        results.history
    }
}

//! What untraced calls read and write, by their models.

mod copies;
mod fields;
mod futures;
mod members;
mod places;
mod references;
mod views;

use crate::decode::path::{Call, ObjectSource, register};
use crate::replay::execute::Executor;
use crate::replay::thread::{CallStage, PendingCall};
use crate::sets::history::{History, Origin, Role, Value};
use crate::shadow::contents::ContentsId;
use difa_trace::{Depth, Effect, Model, event};

impl Executor<'_> {
    /// The history of an untraced call: its operands, their contents, and all that was stored in its arrays.
    #[inline]
    pub fn read_operands(&mut self, call: &Call) -> History {
        let mut history = self.register(register::CALL).history;
        self.test.origins.clear();
        let objects = match call.model {
            Model::Lambda(_) => &[][..],
            Model::ArrayCopy => &call.arguments[..1],
            _ => &call.arguments[..],
        };
        if call.takes_consumer {
            self.mark_consumers(call);
        }
        for &(_, holder) in objects.iter().filter(|(_, holder)| *holder != ObjectSource::Nothing) {
            let object = self.object(holder);
            let contents = self.test.heap.object(object).contents;
            if self.test.heap.contents[contents].has_references {
                self.pending().meets_references = true;
            }
            let test = &mut *self.test;
            if contents != 0 {
                let read = test.heap.contents.read(contents, &mut test.histories, &mut test.origins);
                test.histories.add(&mut history, read);
            }
            if call.model == Model::ReadsFields {
                for field in test.heap.object(object).cells.values() {
                    test.histories.add(&mut history, field.history);
                    test.origins.push(field.origin);
                }
            }
        }
        let inside = self.read_members(call, Depth::Members);
        let hidden = match (call.shared_state, &call.model) {
            (Some(place), _) => self.read_place(place),
            (_, Model::UsesHandle { .. } | Model::UsesOffset { .. }) => self.read_through_handle(call),
            _ => History::EMPTY,
        };
        [inside, hidden].into_iter().fold(history, |all, more| self.test.histories.union(all, more))
    }

    /// 0 if the call has none at that position.
    #[inline]
    fn operand(&self, call: &Call, position: usize) -> u32 {
        call.arguments.get(position).map_or(0, |&(_, holder)| self.object(holder))
    }

    /// The contents of an operand that can be written: not null, nor an object that never changes.
    pub fn mutable_contents(&mut self, operand: u32) -> Option<ContentsId> {
        self.test.heap.contents_for_writing(if operand & event::FLAG == 0 { operand } else { 0 })
    }

    fn contents_of_arguments(&mut self, arguments: &[(u32, ObjectSource)]) -> Vec<ContentsId> {
        arguments.iter().filter_map(|&(_, holder)| self.mutable_contents(self.object(holder))).collect()
    }

    #[inline]
    fn write_object(&mut self, operand: u32, effect: Effect, value: Value) {
        if let Some(contents) = self.mutable_contents(operand) {
            self.write_contents(contents, effect, value);
        }
    }

    fn write_arguments(&mut self, arguments: &[(u32, ObjectSource)], value: Value) {
        arguments.iter().for_each(|&(_, holder)| self.write_object(self.object(holder), Effect::Through, value));
    }

    #[inline]
    fn write_contents(&mut self, id: ContentsId, effect: Effect, value: Value) {
        let (contents, histories) = (&mut self.test.heap.contents, &mut self.test.histories);
        match effect {
            Effect::Nothing => {}
            Effect::Through => contents.write(id, value, histories),
            Effect::Own => {
                contents.add(id, value, histories);
                if contents[id].moves != 0 {
                    contents.add(contents[id].moves, value, histories);
                }
            }
            Effect::Behind => {
                for link in 0..contents[id].backing().len() {
                    contents.write(contents[id].backing()[link], value, histories);
                }
            }
            Effect::Completion => {
                [id, contents.completions()].into_iter().for_each(|id| contents.add(id, value, histories));
            }
        }
    }

    /// `result` is what the call gave or constructed, or 0 if that is unknown or has not happened yet.
    #[inline]
    pub fn apply_model(&mut self, call: &Call, history: History, result: u32) {
        if call.model != Model::Query {
            self.apply_writes(call, Value { history, origin: Origin::new(call.statement, Role::Computed) }, result);
        }
    }

    fn apply_writes(&mut self, call: &Call, value: Value, result: u32) {
        let (receivers, others) = call.arguments.split_at(call.kind.has_receiver().into());
        let receiver = match receivers.first() {
            Some(_) if call.kind.initialises() => result,
            Some(&(_, holder)) => self.object(holder),
            None => 0,
        };
        match call.model {
            Model::Query | Model::ReadsFields | Model::Awaits | Model::Parallel { writes_first: false } => {}
            Model::UsesHandle { .. } if self.write_through_handle(call, value) => {}
            Model::Default
            | Model::Loads(_)
            | Model::Stores(_)
            | Model::UsesHandle { .. }
            | Model::UsesOffset { .. } => {
                self.write_object(receiver, Effect::Through, value);
                self.write_arguments(others, value);
                self.keep_references(if receivers.is_empty() { result } else { receiver }, call);
                if let (Model::Stores(_), Some(place)) = (&call.model, call.shared_state) {
                    let shared = self.test.heap.contents.place(place);
                    self.write_contents(shared, Effect::Own, value);
                } else if call.model == (Model::UsesOffset { writes: true }) {
                    self.write_by_offset(call, value);
                }
            }
            Model::AdaptsHandle => self.adapt_handle(call, result),
            Model::Writes(0) | Model::Reorders if call.kind.initialises() => {
                self.write_object(receiver, Effect::Through, value);
                self.keep_references(receiver, call);
                if let (Some(map), Some(copy)) = (self.map_of_entries(call), self.mutable_contents(receiver)) {
                    self.hold_entries(copy, map);
                }
                if call.model == Model::Reorders {
                    self.mark_as_changed_by_use(receiver);
                }
            }
            Model::Writes(position) => {
                self.write_arguments(call.arguments.get(position.into()..=position.into()).unwrap_or_default(), value)
            }
            Model::Parallel { .. } | Model::Reorders => {
                self.write_arguments(call.arguments.get(..1).unwrap_or(&[]), value)
            }
            Model::Advances => self.write_object(receiver, Effect::Own, value),
            Model::ReadsInto => {
                self.write_object(receiver, Effect::Own, value);
                self.write_arguments(others, value);
            }
            Model::Forwards => {
                let contents = self.test.heap.object(receiver).contents;
                self.write_contents(contents, Effect::Behind, value);
            }
            Model::View | Model::Composes | Model::Entries => self.make_view_of_operands(call, result, value),
            Model::Exposes => self.expose(receiver, result, value),
            Model::NextEntry => self.take_entry(receiver, result, value),
            Model::SetsEntry => self.set_entry(receiver, value),
            Model::Stage => self.add_stage(call, receiver, if call.is_terminal { 0 } else { result }, value),
            Model::Task => self.add_stage(call, 0, result, value),
            Model::Collects => {
                if call.is_stream {
                    self.add_stage(call, receiver, 0, value);
                }
                self.write_object(result, Effect::Through, value);
            }
            Model::Follows { flattens } => self.follow(call, flattens, result, value),
            Model::Completes => {
                // The stages that it sets off are callbacks, and what they give is no part of this future.
                let history = self.read_operands(call);
                self.write_object(receiver, Effect::Completion, Value { history, ..value });
            }
            Model::Gathers => self.gather(call, result, value),
            Model::Lambda(_) | Model::MethodReference(_) | Model::Reference(_) => self.make_function(call, result),
            Model::ArrayCopy => self.copy_elements(call, value),
            Model::Clone => self.copy_object(receiver, result),
        }
    }

    /// Another thread's events come next, or a callback's. If this thread is inside a library call, such as
    /// `queue.put`, they may already see what the call wrote.
    pub fn publish_pending_call(&mut self) {
        let pending = self.thread.frames.last().and_then(|frame| frame.call);
        let may_write = |call: &PendingCall| matches!(call.stage, CallStage::Made | CallStage::Untraced);
        let Some(pending) = pending.filter(|call| may_write(call) && !call.is_published) else { return };
        let call = self.site(pending);
        let receiver = call.arguments.first().filter(|_| call.kind.has_receiver());
        let may_be_direct = receiver.is_some_and(|&(_, holder)| self.test.heap.object(self.object(holder)).is_traced);
        if call.is_library && !may_be_direct && !matches!(call.model, Model::ArrayCopy | Model::Clone) {
            self.pending().is_published = true;
            let read = self.read_operands(call);
            let history = self.test.histories.union(read, pending.returned);
            self.note_origins(call);
            self.apply_model(call, history, 0);
            self.keep_operands(call, 0);
            self.begin_awaiting(call, history);
            self.run_references(call, history, false);
        }
    }
}

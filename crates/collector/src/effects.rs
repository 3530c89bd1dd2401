//! What untraced calls read and write, by their models.

use crate::contents::ContentsId;
use crate::heap::id_of;
use crate::history::{History, Origin, Role, Value};
use crate::path::{Call, Holder, register};
use crate::run::Run;
use crate::thread::{PendingCall, Progress};
use difa_trace::{Model, event};

/// A longer `System.arraycopy` writes the target's contents instead of a shadow for each element.
const LONGEST_EXACT_COPY: u32 = 1 << 16;

impl Run<'_> {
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
        for &(_, holder) in objects.iter().filter(|(_, holder)| *holder != Holder::Nothing) {
            let object = self.object(holder);
            let test = &mut *self.test;
            let contents = test.heap.object(object).contents;
            if contents != 0 {
                let read = test.heap.contents.read(contents, &mut test.histories, &mut test.origins);
                test.histories.add(&mut history, read);
            }
            if call.model == Model::ReadsFields {
                for (_, field) in test.heap.object_mut(object).into_iter().flat_map(|object| object.cells.values_mut())
                {
                    test.histories.add(&mut history, field.history);
                    test.origins.push(field.origin);
                }
            }
        }
        history
    }

    /// The contents of an operand that can be written: not null, a string or a box.
    pub fn mutable_contents(&mut self, operand: u32) -> Option<ContentsId> {
        self.test.heap.contents_for_writing(if operand & event::FLAG == 0 { operand } else { 0 })
    }

    pub fn contents_of_arguments(&mut self, arguments: &[(u32, Holder)]) -> Vec<ContentsId> {
        arguments.iter().filter_map(|&(_, holder)| self.mutable_contents(self.object(holder))).collect()
    }

    #[inline]
    fn write_through(&mut self, operand: u32, value: Value) {
        if let Some(contents) = self.mutable_contents(operand) {
            self.test.heap.contents.write(contents, value, &mut self.test.histories);
        }
    }

    fn write_own(&mut self, operand: u32, value: Value) {
        if let Some(contents) = self.mutable_contents(operand) {
            self.test.heap.contents[contents].add(value, &mut self.test.histories);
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
        let write_others =
            |run: &mut Self| others.iter().for_each(|&(_, holder)| run.write_through(run.object(holder), value));
        match call.model {
            Model::Query | Model::ReadsFields => {}
            Model::Default => {
                self.write_through(receiver, value);
                write_others(self);
            }
            Model::Writes(0) if !receivers.is_empty() => self.write_through(receiver, value),
            Model::Writes(position) => {
                let written = call.arguments.get(usize::from(position));
                written.into_iter().for_each(|&(_, holder)| self.write_through(self.object(holder), value));
            }
            Model::Advances => self.write_own(receiver, value),
            Model::ReadsInto => {
                // Queries of immutable values share this model, and a value that is shared must not gather history.
                if !self.test.heap.contents[self.test.heap.object(receiver).contents].backing.is_empty() {
                    self.write_own(receiver, value);
                }
                write_others(self);
            }
            Model::Forwards => {
                for backing in self.test.heap.contents[self.test.heap.object(receiver).contents].backing.clone() {
                    self.test.heap.contents.write(backing, value, &mut self.test.histories);
                }
            }
            Model::View | Model::MethodReference(_) => {
                let backing = self.contents_of_arguments(&call.arguments);
                self.make_view(result, backing, value);
                if call.model != Model::View {
                    self.make_function(call, result);
                }
            }
            Model::Stage | Model::Task => {
                let source = self.mutable_contents(if call.model == Model::Stage { receiver } else { 0 });
                source
                    .into_iter()
                    .for_each(|source| self.test.heap.contents[source].add(value, &mut self.test.histories));
                let mut backing = self.contents_of_arguments(others);
                self.hand_over(&backing, source, value);
                backing.extend(source);
                self.make_view(result, backing, value);
            }
            Model::Lambda(_) => self.make_function(call, result),
            Model::ArrayCopy => self.copy_elements(call, value),
            Model::Clone => self.copy_object(receiver, result),
        }
    }

    fn make_view(&mut self, view: u32, backing: Vec<ContentsId>, value: Value) {
        // Some calls give back their own operand, such as wrapping a list that is already wrapped.
        if let Some(contents) = self.mutable_contents(view).filter(|contents| !backing.contains(contents)) {
            let node = &mut self.test.heap.contents[contents];
            (node.backing, node.value) = (backing, value);
        }
    }

    fn copy_object(&mut self, original: u32, copy: u32) {
        let heap = &mut self.test.heap;
        let original = heap.object(original);
        let (mut cells, contents, is_traced) = (original.cells.clone(), original.contents, original.is_traced);
        cells.values_mut().for_each(|(_, value)| value.origin = value.origin.with_role(Role::Computed));
        let bytes = cells.bytes();
        let Some(object) = heap.object_mut(copy) else { return };
        object.is_traced = is_traced;
        let replaced_bytes = std::mem::replace(&mut object.cells, cells).bytes();
        heap.cell_bytes = heap.cell_bytes + bytes - replaced_bytes;
        if contents != 0
            && let Some(copied) = heap.contents_for_writing(copy)
        {
            heap.contents[copied] = heap.contents[contents].clone();
        }
    }

    fn copy_elements(&mut self, call: &Call, whole: Value) {
        let [source, from, target, to, length] =
            [0, 1, 2, 3, 4].map(|position| self.object(call.arguments[position].1));
        let [from, to, length] = [from, to, length].map(|number| number & !event::OPERAND);
        let operands = self.register(register::CALL).history;
        let Some(target_contents) = self.mutable_contents(target).filter(|_| length > 0) else { return };
        let test = &mut *self.test;
        let source_contents = &test.heap.contents[test.heap.object(source).contents];
        test.tally.tables.depend(source_contents.value.origin, call.statement);
        let common = match source_contents.backing.is_empty() {
            true => test.histories.union(operands, source_contents.value.history),
            false => whole.history,
        };
        if length > LONGEST_EXACT_COPY {
            test.heap.contents.write(target_contents, whole, &mut test.histories);
            let cells = test.heap.object_mut(target).into_iter().flat_map(|object| object.cells.values_mut());
            cells.filter(|(slot, _)| (to..to + length).contains(slot)).for_each(|(_, cell)| *cell = Value::default());
            return;
        }
        let (mut last_read, mut copied) = (None, Value::default());
        // Backward if the ranges could overlap that way.
        let is_backward = id_of(source) == id_of(target) && to > from;
        for step in 0..length {
            let offset = if is_backward { length - 1 - step } else { step };
            let element = test.heap.object(source).cells.get(from + offset).history;
            if last_read.replace(element) != Some(element) {
                copied = Value { history: test.histories.union(common, element), origin: whole.origin };
                test.heap.contents[target_contents].note_stored(copied, &mut test.histories);
            }
            test.heap.write(target, to + offset, copied);
        }
    }

    /// Another thread's events come next. If this one is inside a library call, such as `queue.put`, the other may
    /// already see what the call wrote.
    pub fn publish_pending_call(&mut self) {
        let pending = self.thread.frames.last().and_then(|frame| frame.call);
        let may_write = |call: &PendingCall| matches!(call.progress, Progress::Made | Progress::Untraced);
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
        }
    }
}

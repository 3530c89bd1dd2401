//! Fields that are read and written with no instruction: by reflection, through handles, and by `Unsafe`.

use crate::decode::path::Call;
use crate::decode::reflection::{Field, Handle};
use crate::replay::execute::Executor;
use crate::sets::history::{History, Value};
use crate::shadow::heap::id_of;
use difa_trace::Model;

impl Executor<'_> {
    fn cell(&self, object: u32, field: Field) -> Value {
        let cells = if field.is_static { self.test.heap.statics() } else { &self.test.heap.object(object).cells };
        cells.get(field.slot)
    }

    fn read_field(&mut self, object: u32, field: Field) -> History {
        let value = self.cell(object, field);
        self.test.origins.push(value.origin);
        let variable = self.test.histories.of(&[], &[field.variable][..usize::from(self.program.analyses.flows)]);
        self.test.histories.union(value.history, variable)
    }

    /// The last traced writer stays, so that `dup` is the same whichever other types are collected.
    fn write_field(&mut self, object: u32, field: Field, mut value: Value, is_certain: bool) {
        let old = self.cell(object, field);
        if !is_certain {
            self.test.histories.add(&mut value.history, old.history);
        }
        if let (Some(writer), true) = (self.test.tally.tables.sources.writer(old.origin), self.program.analyses.slices)
        {
            self.test.tally.tables.depend(value.origin, writer);
        }
        value.origin = if old.origin.is_written() { old.origin } else { value.origin };
        if field.is_static {
            self.test.heap.write_static(field.slot, value);
        } else {
            self.test.heap.write(object, field.slot, value);
        }
    }

    fn count_write(&mut self, field: Field, history: History) {
        self.test.tally.tables.count(None, Some(field.variable), history, 1);
    }

    /// The pending call uses a field through `java.lang.reflect`.
    pub fn reflect(&mut self, object: u32, field: Field, writes: bool) {
        if !writes {
            return self.read_for_pending_call(|executor| executor.read_field(object, field));
        }
        if let Some(value) = self.value_of_pending_call() {
            self.write_field(object, field, value, true);
            self.count_write(field, value.history);
        }
    }

    /// What the call's receiver stands for, and the object that it is bound to, or 0.
    fn handle(&self, call: &Call) -> Option<(Handle, u32)> {
        let receiver = self.operand(call, 0);
        let known = self.program.reflection.handles.get(&id_of(receiver)).map(|&handle| (handle, 0));
        known.or(self.test.adapted_handles.get(&id_of(receiver)).copied())
    }

    /// What the call does through its receiver, and to which object.
    fn access(&self, call: &Call) -> Option<(Handle, u32)> {
        let Model::UsesHandle { reads, writes } = call.model else { return None };
        let (handle, bound) = self.handle(call)?;
        let object = if bound == 0 { self.operand(call, 1) } else { bound };
        Some((Handle { reads: reads && handle.reads, writes: writes && handle.writes, ..handle }, object))
    }

    /// `Unsafe` takes a class in place of an object for a static field.
    fn fields_by_offset(&self, call: &Call) -> Vec<Field> {
        let is_static = self.operand(call, 1) & difa_trace::event::FLAG != 0;
        self.program.reflection.with_offsets.iter().copied().filter(|field| field.is_static == is_static).collect()
    }

    #[cold]
    pub(super) fn read_through_handle(&mut self, call: &Call) -> History {
        if let Some((handle, object)) = self.access(call).filter(|(handle, _)| handle.reads) {
            return self.read_field(object, handle.field);
        }
        let (mut history, object) = (History::EMPTY, self.operand(call, 1));
        if matches!(call.model, Model::UsesOffset { .. }) {
            for field in self.fields_by_offset(call) {
                let read = self.read_field(object, field);
                self.test.histories.add(&mut history, read);
            }
        }
        history
    }

    /// Returns whether the handle is known.
    pub(super) fn write_through_handle(&mut self, call: &Call, value: Value) -> bool {
        let Some((handle, object)) = self.access(call) else { return false };
        if handle.writes {
            // Once the write has shown, another thread may have written over it.
            let is_certain = !self.pending().is_published;
            self.write_field(object, handle.field, value, is_certain);
        }
        true
    }

    pub(super) fn write_by_offset(&mut self, call: &Call, value: Value) {
        let object = self.operand(call, 1);
        self.fields_by_offset(call).into_iter().for_each(|field| self.write_field(object, field, value, false));
    }

    #[cold]
    pub fn count_write_through_handle(&mut self, call: &Call, history: History) {
        if let Some((handle, _)) = self.access(call).filter(|(handle, _)| handle.writes) {
            self.count_write(handle.field, history);
        }
    }

    pub(super) fn adapt_handle(&mut self, call: &Call, result: u32) {
        let Some((handle, bound)) = self.handle(call) else { return };
        let binds = bound == 0 && self.program.symbols.texts[call.signature].starts_with("bindTo(");
        let bound = if binds { self.operand(call, 1) } else { bound };
        self.test.adapted_handles.extend((result != 0).then_some((id_of(result), (handle, bound))));
    }
}

//! `clone` and `System.arraycopy`, which copy histories place by place.

use crate::decode::path::{Call, register};
use crate::replay::execute::Executor;
use crate::sets::history::{Role, Value};
use crate::shadow::heap::id_of;
use difa_trace::event;

/// A longer `System.arraycopy` writes the target's contents instead of a shadow for each element.
const LONGEST_EXACT_COPY: u32 = 1 << 16;

impl Executor<'_> {
    pub(super) fn copy_object(&mut self, original: u32, copy: u32) {
        let heap = &mut self.test.heap;
        let original = heap.object(original);
        let (mut cells, contents, is_traced) = (original.cells.clone(), original.contents, original.is_traced);
        cells.change_all(|_, value| Value { origin: value.origin.with_role(Role::Computed), ..value });
        let bytes = cells.bytes();
        let Some(object) = heap.object_mut(copy) else { return };
        object.is_traced = is_traced;
        let replaced_bytes = std::mem::replace(&mut object.cells, cells).bytes();
        heap.cell_bytes = heap.cell_bytes + bytes - replaced_bytes;
        if contents != 0
            && let Some(copied) = heap.contents_for_writing(copy)
        {
            heap.contents.copy(contents, copied, &mut self.test.histories);
        }
    }

    pub(super) fn copy_elements(&mut self, call: &Call, whole: Value) {
        let [source, from, target, to, length] =
            [0, 1, 2, 3, 4].map(|position| self.object(call.arguments[position].1));
        let [from, to, length] = [from, to, length].map(|number| number & !event::OPERAND);
        let operands = self.register(register::CALL).history;
        let Some(target_contents) = self.mutable_contents(target).filter(|_| length > 0) else { return };
        let test = &mut *self.test;
        let source_contents = &test.heap.contents[test.heap.object(source).contents];
        test.tally.tables.depend(source_contents.value.origin, call.statement);
        let common = match source_contents.backing().is_empty() {
            true => test.histories.union(operands, source_contents.value.history),
            false => whole.history,
        };
        if length > LONGEST_EXACT_COPY {
            test.heap.contents.write(target_contents, whole, &mut test.histories);
            let erase = |slot, value| if (to..to + length).contains(&slot) { Value::default() } else { value };
            test.heap.object_mut(target).into_iter().for_each(|object| object.cells.change_all(erase));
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
                test.heap.contents.note_stored(target_contents, copied, &mut test.histories);
            }
            test.heap.write(target, to + offset, copied);
        }
    }
}

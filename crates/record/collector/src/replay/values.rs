//! The events of `values`, which may come in the middle of a path and change nothing else.

use crate::replay::events::ThreadReplay;
use difa_trace::event;

impl ThreadReplay<'_> {
    #[inline(never)]
    pub fn note_value(&mut self, word: u32, is_counting: bool) {
        let classes = self.thread.operands.pop().filter(|_| is_counting);
        let method = self.program.method_with_id(word & !event::VALUE);
        self.test.tally.tables.values.extend(method.zip(classes));
    }
}

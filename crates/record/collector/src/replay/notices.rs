//! The notices of what untraced code does out of the paths' sight. They may come in the middle of a path.

use crate::decode::reflection::{Field, Handle};
use crate::replay::events::ThreadReplay;
use crate::shadow::contents::Place;
use difa_trace::{event, notice};

impl ThreadReplay<'_> {
    #[inline(never)]
    pub fn take_notice(&mut self, is_counting: bool) {
        let [kind, low, high, object] = [(); 4].map(|()| self.thread.operands.pop().unwrap_or(0) & !event::OPERAND);
        if !self.program.analyses.histories() || self.thread.frames.is_empty() {
            return;
        }
        let key = [high, low];
        match kind {
            notice::MADE_GETTER | notice::MADE_SETTER | notice::MADE_HANDLE => {
                let (reads, writes) = (kind != notice::MADE_SETTER, kind != notice::MADE_GETTER);
                let handle = self.field(key).map(|field| (object, Handle { field, reads, writes }));
                self.program.reflection.handles.extend(handle);
            }
            notice::GAVE_OFFSET => {
                let field = self.field(key).filter(|field| !self.program.reflection.with_offsets.contains(field));
                self.program.reflection.with_offsets.extend(field);
            }
            _ if !is_counting => {}
            notice::HOLDS => self.executor().hold(object, high),
            notice::CONSUMES => self.executor().note_consumed(object),
            notice::READS_OBJECT => self.executor().read_noticed_object(object),
            notice::READS_FIELD | notice::WRITES_FIELD => {
                if let Some(field) = self.field(key) {
                    self.executor().reflect(object, field, kind == notice::WRITES_FIELD);
                }
            }
            notice::READS_PROPERTY => self.executor().read_property(object, Place::Property(key)),
            notice::WRITES_PROPERTY => self.executor().write_property(object, Place::Property(key)),
            notice::OPENS_INPUT | notice::OPENS_OUTPUT => {
                self.executor().open(Place::Stream(key), kind == notice::OPENS_OUTPUT)
            }
            _ => self.test.mark_incomplete("an event of an unknown kind came"),
        }
    }

    fn field(&mut self, hashes: [u32; 2]) -> Option<Field> {
        let loader = self.program.class_of(self.thread.frames.last()?.method).loader;
        self.program.reflection.field(&mut self.program.hierarchy, &mut self.program.symbols, loader, hashes)
    }
}

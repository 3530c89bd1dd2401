//! Keeps a probe in a handler from replacing the program's exception, as it would if it overflowed the stack.

use difa_classfile::opcode::{GOTO, POP};
use difa_classfile::{Assembler, Frame, Kind, Label, NewConstants, Range, VerificationType};

/// While it is open, the exception lies in a local.
pub struct Guard {
    start: Label,
    slot: u16,
    frame: Option<Frame>,
}

impl Guard {
    /// Places `label`, where an exception is on the stack.
    pub fn open(out: &mut Assembler, label: Label, frame: Option<Frame>, slot: u16) -> Self {
        let holding = frame.clone().map(|it| Frame { stack: Vec::new(), ..it.clone() }.with_locals_at(slot, &it.stack));
        out.place_with_frame(label, frame);
        out.store(Kind::Reference, slot);
        Self { start: out.here(), slot, frame: holding }
    }

    /// Leaves the exception on the stack again. The range must come before the method's own in the table.
    pub fn close(self, out: &mut Assembler, constants: &mut NewConstants) -> Range {
        let (end, failed, done) = (out.here(), out.new_label(), out.new_label());
        out.jump(GOTO, done);
        let stack = vec![VerificationType::object("java/lang/Throwable", constants)];
        out.place_with_frame(failed, self.frame.clone().map(|frame| Frame { stack, ..frame }));
        out.emit(&[POP]);
        out.place_with_frame(done, self.frame);
        out.load(Kind::Reference, self.slot);
        Range { start: self.start, end, handler: failed, catch_type: 0 }
    }
}

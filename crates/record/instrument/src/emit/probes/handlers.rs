//! The code that reports exceptions, and lets them go on as they would have.

use super::writer::{Local, Writer};
use crate::emit::guard::Guard;
use crate::plan::placement::UnwindHandler;
use difa_classfile::opcode::*;
use difa_classfile::{Frame, Kind, Label, VerificationType};
use difa_trace::marker;

const THROWN: &str = "(Ljava/lang/Throwable;Ljava/lang/DifaProbe;III)V";

impl Writer<'_, '_, '_> {
    /// Reports the exception and goes on to the handler at `index`, which comes next. If the probe itself overflows the
    /// stack, the handler still gets the program's own exception.
    pub fn handler_stub(&mut self, index: u32, number: u32, label: Label) {
        let start = self.out.here();
        let previous = index.checked_sub(1).map(|previous| &self.code.instructions[previous as usize]);
        if previous.is_none_or(|previous| previous.falls_through() || previous.opcode == JSR) {
            self.out.jump(GOTO, self.out.label_of(index));
        }
        let frame = self.frame_at(index);
        self.guarded_report(label, frame, |writer| {
            writer.push_id(marker::FIRST_HANDLER + number);
            writer.load_all(&[Local::Path, Local::Depth]);
            writer.start_path(writer.planned.plan.handlers[number as usize], false);
            writer.invoke(INVOKESTATIC, "caught", THROWN);
        });
        self.clear(self.slot(Local::FirstTemporary));
        self.out.uncover_from(start);
    }

    pub fn unwind_stub(&mut self, cover: UnwindHandler, at_exit: impl FnOnce(&mut Self)) -> Label {
        let locals =
            Vec::from_iter((cover == UnwindHandler::UninitializedThis).then_some(VerificationType::UninitializedThis));
        let frame = self.handler_frame(locals);
        let label = self.out.new_label();
        self.guarded_report(label, frame, |writer| {
            writer.push_id(marker::UNWIND);
            writer.load_all(&[Local::Path, Local::Depth]);
            writer.invoke(INVOKESTATIC, "unwind", THROWN);
            at_exit(writer);
        });
        self.out.emit(&[ATHROW]);
        label
    }

    /// At `label`, with an exception on the stack: runs `report` on it and the thread, ignores any failure of that, and
    /// leaves the exception on the stack again.
    fn guarded_report(&mut self, label: Label, frame: Option<Frame>, report: impl FnOnce(&mut Self)) {
        let exception = self.slot(Local::FirstTemporary);
        let guard = Guard::open(&mut self.out, label, frame, exception);
        self.out.load(Kind::Reference, exception);
        self.load_all(&[Local::Thread]);
        report(self);
        self.guards.push(guard.close(&mut self.out, self.constants));
    }

    pub fn unlock_stubs(&mut self, labels: &[Label]) {
        for &label in labels {
            let (monitor, object) =
                (self.slot(Local::FirstTemporary), VerificationType::object("java/lang/Object", self.constants));
            let frame = self.handler_frame(Vec::new()).map(|frame| frame.with_locals_at(monitor, &[object]));
            self.out.place_with_frame(label, frame);
            self.out.load(Kind::Reference, monitor);
            self.out.emit(&[MONITOREXIT, ATHROW]);
        }
    }
}

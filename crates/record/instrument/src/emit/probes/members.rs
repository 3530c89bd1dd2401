//! The probes that say which objects lie inside others, where no call's operands show it.

use super::writer::{Local, Writer};
use difa_classfile::Kind;
use difa_classfile::opcode::*;
use difa_trace::{CallSite, Model, Source};

impl Writer<'_, '_, '_> {
    pub fn report_consumed(&mut self) {
        for &slot in &self.planned.consumed {
            self.out.load(Kind::Reference, self.probed.slot(slot));
            self.load_all(&[Local::Thread]);
            self.invoke(INVOKESTATIC, "consumed", "(Ljava/lang/Object;Ljava/lang/DifaProbe;)V");
        }
    }

    /// A record's generated `toString` or `hashCode` looks into its components. The record is on top of the stack.
    pub fn report_components(&mut self, call: &CallSite) {
        let is_of_this = matches!(call.arguments[..], [only] if only.source == Source::This);
        if call.model != Model::ReadsFields || !is_of_this {
            return;
        }
        let class = self.probed.class;
        for field in
            class.fields.iter().filter(|field| !field.is_static() && Kind::of(field.descriptor) == Kind::Reference)
        {
            let constant = self.constants.member(class.name, field.name, field.descriptor);
            self.out.emit(&[DUP, DUP]);
            self.out.emit_with_constant(GETFIELD, constant);
            self.load_all(&[Local::Thread]);
            self.invoke(INVOKESTATIC, "member", "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/DifaProbe;)V");
        }
    }
}

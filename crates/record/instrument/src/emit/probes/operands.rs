//! The probes that say which objects a call or a field access works on.

use super::writer::{Local, Writer};
use crate::plan::placement::Probe;
use difa_classfile::Kind;
use difa_classfile::opcode::*;

impl Writer<'_, '_, '_> {
    /// Reports the operands that have a probe, deepest first. `spilled` temporary slots are in use.
    pub fn report_operands(&mut self, operands: &[(Kind, Option<Probe>)], spilled: u16) {
        let Some(deepest) = operands.iter().position(|(_, probe)| probe.is_some()) else { return };
        let (probe, above) = (operands[deepest].1.expect("it has a probe"), &operands[deepest + 1..]);
        match above.iter().map(|(kind, _)| usize::from(kind.slots())).sum() {
            0 => self.out.emit(&[DUP]),
            1 => self.out.emit(&[DUP2, POP]),
            // x, a, b -> a, b, x -> x, a, b, x
            2 => self.out.emit(&[DUP2_X1, POP2, DUP_X2]),
            _ => {
                let (below, top) = operands.split_at(operands.len() - 1);
                let (kind, slot) = (top[0].0, self.slot(Local::FirstTemporary) + spilled);
                let in_use = spilled + u16::from(kind.slots());
                self.temporary_slots = self.temporary_slots.max(in_use);
                self.out.store(kind, slot);
                self.report_operands(below, in_use);
                self.out.load(kind, slot);
                if kind == Kind::Reference {
                    self.clear(slot);
                }
                return self.report_operands(top, spilled);
            }
        }
        self.report(probe);
        self.report_operands(above, spilled);
    }

    pub fn report(&mut self, probe: Probe) {
        const OBJECT: &str = "(Ljava/lang/Object;Ljava/lang/DifaProbe;)V";
        let (name, descriptor) = match probe {
            Probe::Object => ("object", OBJECT),
            Probe::Argument => ("argument", OBJECT),
            Probe::Lookup => ("lookup", OBJECT),
            Probe::Array => ("array", OBJECT),
            Probe::ShortArray => ("shortArray", OBJECT),
            Probe::Presence => ("presence", OBJECT),
            Probe::Number => ("number", "(ILjava/lang/DifaProbe;)V"),
        };
        self.load_all(&[Local::Thread]);
        self.invoke(INVOKESTATIC, name, descriptor);
    }
}

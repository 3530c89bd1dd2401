//! The probes of the type `values`. Without that type, nothing here emits any code.

use super::{Emitter, Local};
use crate::plan::value_sites::{Classifier, Loop, Watch};
use az::StrictAs;
use difa_classfile::Kind;
use difa_classfile::opcode::*;
use difa_model::ValueSite;
use difa_trace::marker;
use rustc_hash::FxHashMap;

const CLASSES: &str = "java/lang/DifaValueClasses";

/// What one method's probes have added to the constant pool.
#[derive(Default)]
pub(super) struct ValueConstants {
    method_id: Option<u16>,
    probes: FxHashMap<(&'static str, String), u16>,
}

impl Emitter<'_, '_, '_> {
    /// The `int` locals that count visits to the headers of loops. They lie just below the temporaries.
    pub(super) fn loop_counters(&self) -> u16 {
        self.value_sites.map_or(0, |sites| sites.loops.len().strict_as())
    }

    pub(super) fn values_at_entry(&mut self) {
        let Some(sites) = self.value_sites else { return };
        (0..self.loop_counters()).for_each(|counter| self.reset_counter(counter));
        self.notify("entered");
        for &(site, slot, Classifier { name, kind }) in &sites.parameters {
            self.out.load(kind, slot);
            self.classify(name, &[kind], site);
        }
    }

    /// What a static initialiser has seen counts for no test, so it must not keep a test from reporting the same.
    pub(super) fn values_at_exit(&mut self) {
        if self.value_sites.is_some_and(|sites| sites.is_initializer) {
            self.notify("forget");
        }
    }

    pub(super) fn values_before(&mut self, index: u32, step: u32) {
        let Some(sites) = self.value_sites else { return };
        if let Some((entered, counter)) = sites.loops.iter().zip(0..).find(|(it, _)| it.header == step) {
            self.report_loops(|inner| inner.header > step && inner.last <= entered.last);
            self.out.increment(self.counter_slot(counter), 1);
        }
        match sites.instructions[step as usize] {
            (site, Some(Watch::Operand(classifier))) => self.classify_top(classifier, site),
            (site, Some(Watch::Comparison { kind, is_ordering })) => {
                self.classify_pair(if is_ordering { "ordering" } else { "equality" }, kind, site)
            }
            _ => {}
        }
        if matches!(self.code.instructions[index as usize].opcode, IRETURN..=RETURN) {
            self.report_loops(|earlier| earlier.header <= step);
            self.values_at_exit();
        }
    }

    pub(super) fn values_after(&mut self, step: u32) {
        if let Some((site, Some(Watch::Result(classifier)))) = self.value_sites.map(|it| it.instructions[step as usize])
        {
            self.classify_top(classifier, site);
        }
    }

    /// A loop's count is reported where the loop is known to be over, which spares a probe on each of its exits.
    fn report_loops(&mut self, has_ended: impl Fn(&Loop) -> bool) {
        let Some(sites) = self.value_sites else { return };
        for (ended, counter) in sites.loops.iter().zip(0..).filter(|(it, _)| has_ended(it)) {
            self.out.load(Kind::Int, self.counter_slot(counter));
            self.classify("visits", &[Kind::Int], sites.instructions[ended.header as usize].0);
            self.reset_counter(counter);
        }
    }

    fn counter_slot(&self, counter: u16) -> u16 {
        self.slot(Local::FirstTemporary) - self.loop_counters() + counter
    }

    fn reset_counter(&mut self, counter: u16) {
        self.out.emit(&[ICONST_0]);
        self.out.store(Kind::Int, self.counter_slot(counter));
    }

    fn classify_top(&mut self, Classifier { name, kind }: Classifier, site: ValueSite) {
        self.out.emit(&[if kind.slots() == 2 { DUP2 } else { DUP }]);
        self.classify(name, &[kind], site);
    }

    fn classify_pair(&mut self, name: &'static str, kind: Kind, site: ValueSite) {
        if kind.slots() == 1 {
            self.out.emit(&[DUP2]);
            return self.classify(name, &[kind, kind], site);
        }
        let right = self.slot(Local::FirstTemporary);
        self.temporary_slots = self.temporary_slots.max(2);
        self.out.store(kind, right);
        self.out.emit(&[DUP2]);
        self.out.load(kind, right);
        self.classify(name, &[kind, kind], site);
        self.out.load(kind, right);
    }

    /// Takes `operands` off the stack.
    fn classify(&mut self, name: &'static str, operands: &[Kind], site: ValueSite) {
        self.load_all(&[Local::Thread]);
        let method_id = *self.value_constants.method_id.get_or_insert_with(|| {
            let (constant, offset) = self.constants.integer((self.planned.plan.first_id + marker::ENTER).cast_signed());
            self.id_offsets.push(offset);
            constant
        });
        self.out.emit_with_constant(LDC_W, method_id);
        self.out.push_short(site.0.cast_signed());
        let types = operands.iter().map(|&kind| ["I", "J", "F", "D", "Ljava/lang/Object;"][kind as usize]);
        self.call_classes(name, format!("({}Ljava/lang/DifaProbe;II)V", types.collect::<String>()));
    }

    fn notify(&mut self, name: &'static str) {
        self.load_all(&[Local::Thread]);
        self.call_classes(name, "(Ljava/lang/DifaProbe;)V".into());
    }

    fn call_classes(&mut self, name: &'static str, descriptor: String) {
        let probe = self.value_constants.probes.entry((name, descriptor));
        let constant = *probe.or_insert_with_key(|(name, descriptor)| self.constants.member(CLASSES, name, descriptor));
        self.out.emit_with_constant(INVOKESTATIC, constant);
    }
}

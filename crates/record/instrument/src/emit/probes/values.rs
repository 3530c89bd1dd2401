//! The probes of the type `values`.

use super::writer::{Local, Writer};
use crate::plan::value_sites::{Classifier, Loop, ValueSites, Watch};
use difa_classfile::Kind;
use difa_classfile::opcode::*;
use difa_model::ValueSite;
use difa_trace::marker;
use rustc_hash::FxHashMap;

const CLASSES: &str = "java/lang/DifaValueClasses";

pub struct ValueProbes<'s> {
    sites: &'s ValueSites,
    /// What they have added to the constant pool.
    method_id: Option<u16>,
    probes: FxHashMap<(&'static str, String), u16>,
}

impl<'s> ValueProbes<'s> {
    pub fn new(sites: &'s ValueSites) -> Self {
        Self { sites, method_id: None, probes: FxHashMap::default() }
    }

    pub fn at_entry(&mut self, writer: &mut Writer) {
        let sites = self.sites;
        (0..writer.loop_counters).for_each(|counter| reset_counter(writer, counter));
        self.notify(writer, "entered");
        for &(site, slot, Classifier { name, kind }) in &sites.parameters {
            writer.out.load(kind, slot);
            self.classify(writer, name, &[kind], site);
        }
    }

    /// What a static initialiser has seen counts for no test, so it must not keep a test from reporting the same.
    pub fn at_exit(&mut self, writer: &mut Writer) {
        if self.sites.is_initializer {
            self.notify(writer, "forget");
        }
    }

    pub fn before(&mut self, writer: &mut Writer, index: u32, step: u32) {
        let sites = self.sites;
        if let Some((entered, counter)) = sites.loops.iter().zip(0..).find(|(it, _)| it.header == step) {
            self.report_loops(writer, |inner| inner.header > step && inner.last <= entered.last);
            writer.out.increment(counter_slot(writer, counter), 1);
        }
        match sites.instructions[step as usize] {
            (site, Some(Watch::Operand(classifier))) => self.classify_top(writer, classifier, site),
            (site, Some(Watch::Comparison { kind, is_ordering })) => {
                self.classify_pair(writer, if is_ordering { "ordering" } else { "equality" }, kind, site)
            }
            _ => {}
        }
        if matches!(writer.code.instructions[index as usize].opcode, IRETURN..=RETURN) {
            self.report_loops(writer, |earlier| earlier.header <= step);
            self.at_exit(writer);
        }
    }

    pub fn after(&mut self, writer: &mut Writer, step: u32) {
        if let (site, Some(Watch::Result(classifier))) = self.sites.instructions[step as usize] {
            self.classify_top(writer, classifier, site);
        }
    }

    /// A loop's count is reported where the loop is known to be over, which spares a probe on each of its exits.
    fn report_loops(&mut self, writer: &mut Writer, has_ended: impl Fn(&Loop) -> bool) {
        let sites = self.sites;
        for (ended, counter) in sites.loops.iter().zip(0..).filter(|(it, _)| has_ended(it)) {
            writer.out.load(Kind::Int, counter_slot(writer, counter));
            self.classify(writer, "visits", &[Kind::Int], sites.instructions[ended.header as usize].0);
            reset_counter(writer, counter);
        }
    }

    fn classify_top(&mut self, writer: &mut Writer, Classifier { name, kind }: Classifier, site: ValueSite) {
        writer.out.emit(&[if kind.slots() == 2 { DUP2 } else { DUP }]);
        self.classify(writer, name, &[kind], site);
    }

    fn classify_pair(&mut self, writer: &mut Writer, name: &'static str, kind: Kind, site: ValueSite) {
        if kind.slots() == 1 {
            writer.out.emit(&[DUP2]);
            return self.classify(writer, name, &[kind, kind], site);
        }
        let right = writer.slot(Local::FirstTemporary);
        writer.temporary_slots = writer.temporary_slots.max(2);
        writer.out.store(kind, right);
        writer.out.emit(&[DUP2]);
        writer.out.load(kind, right);
        self.classify(writer, name, &[kind, kind], site);
        writer.out.load(kind, right);
    }

    /// Takes `operands` off the stack.
    fn classify(&mut self, writer: &mut Writer, name: &'static str, operands: &[Kind], site: ValueSite) {
        writer.load_all(&[Local::Thread]);
        let method_id = *self.method_id.get_or_insert_with(|| writer.id_constant(marker::ENTER));
        writer.out.emit_with_constant(LDC_W, method_id);
        writer.out.push_short(site.0.cast_signed());
        let types = operands.iter().map(|&kind| ["I", "J", "F", "D", "Ljava/lang/Object;"][kind as usize]);
        self.call_classes(writer, name, format!("({}Ljava/lang/DifaProbe;II)V", types.collect::<String>()));
    }

    fn notify(&mut self, writer: &mut Writer, name: &'static str) {
        writer.load_all(&[Local::Thread]);
        self.call_classes(writer, name, "(Ljava/lang/DifaProbe;)V".into());
    }

    fn call_classes(&mut self, writer: &mut Writer, name: &'static str, descriptor: String) {
        let probe = self.probes.entry((name, descriptor));
        let constant =
            *probe.or_insert_with_key(|(name, descriptor)| writer.constants.member(CLASSES, name, descriptor));
        writer.out.emit_with_constant(INVOKESTATIC, constant);
    }
}

fn counter_slot(writer: &Writer, counter: u16) -> u16 {
    writer.slot(Local::FirstTemporary) - writer.loop_counters + counter
}

fn reset_counter(writer: &mut Writer, counter: u16) {
    writer.out.emit(&[ICONST_0]);
    writer.out.store(Kind::Int, counter_slot(writer, counter));
}

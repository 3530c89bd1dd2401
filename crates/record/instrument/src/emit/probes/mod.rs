//! Emits a planned method's code, with its probes.
//!
//! The probes leave every original value where it was on the stack, so that the JVM's messages for null pointers stay
//! the same, and they keep no reference in a local, so that objects die when they would have.

mod handlers;
mod members;
mod operands;
mod values;
mod writer;

pub use writer::PROBE;

use crate::emit::probed_code::ProbedCode;
use crate::plan::method::Planned;
use crate::plan::placement::{Placement, Probe, UnwindHandler};
use crate::plan::value_sites::ValueSites;
use crate::structure::blocks;
use az::{SaturatingAs, StrictAs};
use difa_classfile::opcode::*;
use difa_classfile::{Frame, Kind, Label, NewConstants, Range, Result};
use difa_trace::{CallKind, Detail, Operation, marker};
use rustc_hash::FxHashMap;
use values::ValueProbes;
use writer::{Local, Writer};

const EXTRA_STACK: usize = 6;

pub struct Emitted {
    pub code: Vec<u8>,
    /// Of the constants that hold ids, among the appended ones.
    pub id_offsets: Vec<usize>,
}

/// An `index` is that of an instruction of the probed code, and a `step` is the plan's.
struct Emitter<'e, 'c, 'a> {
    writer: Writer<'e, 'c, 'a>,
    values: Option<ValueProbes<'e>>,
    detail: Detail,
    /// An amount not yet added to the path register.
    path_lag: u32,
    /// Handlers of guarded `monitorexit` probes, to be placed at the end.
    unlockers: Vec<Label>,
}

pub fn emit(
    probed: &ProbedCode,
    planned: &Planned,
    value_sites: Option<&ValueSites>,
    detail: Detail,
    constants: &mut NewConstants,
) -> Result<Emitted> {
    let (class, code) = (probed.class, probed.code);
    let initial = Frame::initial(class, &class.methods[probed.method], constants)?;
    let frames = probed.frames(&initial)?;
    let loop_counters = value_sites.map_or(0, |sites| sites.loops.len().strict_as());
    let (writer, values) =
        (Writer::new(probed, planned, frames, loop_counters, constants), value_sites.map(ValueProbes::new));
    let mut emitter = Emitter { writer, values, detail, path_lag: 0, unlockers: Vec::new() };
    emitter.method();
    let locals = usize::from(emitter.writer.slot(Local::FirstTemporary) + emitter.writer.temporary_slots);
    let Writer { out, constants, id_offsets, .. } = emitter.writer;
    Ok(Emitted {
        code: out.finish(&initial, (usize::from(code.max_stack) + EXTRA_STACK, locals), constants)?,
        id_offsets,
    })
}

impl Emitter<'_, '_, '_> {
    fn method(&mut self) {
        let planned = self.writer.planned;
        self.prologue();
        self.writer.report_consumed();
        self.values.iter_mut().for_each(|values| values.at_entry(&mut self.writer));
        let numbers: FxHashMap<u32, u32> = planned.plan.handlers.iter().copied().zip(0..).collect();
        let mut stubs = FxHashMap::default();
        for handler in &self.writer.code.handlers {
            if let Some(&number) = numbers.get(&self.writer.probed.step_reached_from(handler.target)) {
                stubs.entry(handler.target).or_insert_with(|| (number, self.writer.out.new_label()));
            }
        }
        let mut covers: Vec<(Label, UnwindHandler)> = Vec::new();
        for index in 0..self.writer.code.instruction_count() {
            if let Some(&(number, label)) = stubs.get(&index) {
                self.writer.handler_stub(index, number, label);
            }
            let (label, frame) = (self.writer.out.label_of(index), self.writer.frame_at(index));
            self.writer.out.place_with_frame(label, frame);
            let placed = self.writer.probed.step(index).map(|step| (step, &planned.placements[step as usize]));
            let cover = placed.map_or(UnwindHandler::Nothing, |(_, placement)| placement.cover);
            if covers.last().is_none_or(|&(_, last)| last != cover) {
                covers.push((label, cover));
            }
            match placed.filter(|(_, placement)| placement.stack_depth.is_some()) {
                Some((step, placement)) => {
                    self.values.iter_mut().for_each(|values| values.before(&mut self.writer, index, step));
                    self.instruction(index, step, placement);
                    self.values.iter_mut().for_each(|values| values.after(&mut self.writer, step));
                }
                None => self.writer.out.copy(index, |_| None),
            }
        }
        let end = self.writer.out.label_of(self.writer.code.instruction_count());
        self.writer.out.place(end);
        covers.push((end, UnwindHandler::Nothing));

        let mut ranges = Vec::new();
        for handler in &self.writer.code.handlers {
            let (start, end) = (self.writer.out.label_of(handler.start), self.writer.out.label_of(handler.end));
            let target = stubs.get(&handler.target).map_or(self.writer.out.label_of(handler.target), |stub| stub.1);
            ranges.push(Range { start, end, handler: target, catch_type: handler.catch_type });
        }
        for cover in [UnwindHandler::Ordinary, UnwindHandler::UninitializedThis] {
            let mut runs = covers.windows(2).filter(|pair| pair[0].1 == cover).peekable();
            if runs.peek().is_some() {
                let at_exit = |writer: &mut Writer| self.values.iter_mut().for_each(|values| values.at_exit(writer));
                let handler = self.writer.unwind_stub(cover, at_exit);
                ranges.extend(runs.map(|pair| Range { start: pair[0].0, end: pair[1].0, handler, catch_type: 0 }));
            }
        }
        self.writer.unlock_stubs(&self.unlockers);
        self.writer.out.ranges = [std::mem::take(&mut self.writer.guards), ranges].concat();
    }

    fn prologue(&mut self) {
        if self.writer.planned.plan.reports_this {
            self.writer.out.load(Kind::Reference, 0);
            self.writer.push_id(marker::ENTER);
            self.writer.invoke(INVOKESTATIC, "enter", "(Ljava/lang/Object;I)Ljava/lang/DifaProbe;");
        } else {
            self.writer.push_id(marker::ENTER);
            self.writer.invoke(INVOKESTATIC, "enter", "(I)Ljava/lang/DifaProbe;");
        }
        self.writer.out.emit(&[DUP]);
        self.writer.out.store(Kind::Reference, self.writer.slot(Local::Thread));
        self.writer.invoke(GETFIELD, "depth", "I");
        self.writer.out.store(Kind::Int, self.writer.slot(Local::Depth));
        if self.detail == Detail::Calls {
            // Without paths, the register always holds the marker that a return sends.
            self.writer.push_id(marker::RETURN);
            self.writer.out.store(Kind::Int, self.writer.slot(Local::Path));
        }
        self.writer.start_path(0, false);
    }

    fn instruction(&mut self, index: u32, step_index: u32, placement: &Placement) {
        let plan = &self.writer.planned.plan;
        let step = &plan.steps[step_index as usize];
        let has_paths = self.detail > Detail::Calls;
        let marks_delegation = !has_paths
            && placement.cuts
            && matches!(step.operation, Operation::Call(call) if plan.calls[call as usize].kind == CallKind::Delegation);
        let ends_block = plan.steps.get(step_index as usize + 1).is_none_or(|next| next.starts_block);
        if placement.can_throw || step.is_cut || ends_block {
            self.catch_up_path();
        }
        // A path that ends before a call takes the call's operands with it; any other cut comes before them.
        let cut_takes_operands =
            matches!(step.operation, Operation::Call(_) | Operation::PutField { is_early: true, .. });
        if let (Operation::Call(call), Detail::Flows) = (&step.operation, self.detail) {
            self.writer.report_components(&plan.calls[*call as usize]);
        }
        if cut_takes_operands {
            self.writer.report_operands(&placement.operands, 0);
        }
        if step.is_cut && has_paths {
            self.cut(index, step_index, placement);
        }
        if !cut_takes_operands {
            self.writer.report_operands(&placement.operands, 0);
        }
        match step.operation {
            Operation::LoadElement { .. } => self.report_element(&[DUP2]),
            // array, index, value -> value, array, index -> array, index, value, array, index
            Operation::StoreElement { size: 1 } => self.report_element(&[DUP_X2, POP, DUP2_X1]),
            Operation::StoreElement { .. } => self.report_element(&[DUP2_X2, POP2, DUP2_X2]),
            Operation::Ret if has_paths => self.send_path("path"),
            Operation::Return { .. } | Operation::ReturnObject { .. } => return self.exit(index),
            Operation::Switch(ref targets) if has_paths => return self.switch(index, targets),
            Operation::Branch { target, .. } if has_paths && self.writer.probed.is_inverted(index) => {
                return self.inverted_branch(index, plan.steps[target as usize].paths);
            }
            _ if marks_delegation => self.mark_delegation(),
            _ => {}
        }
        self.writer.out.copy(index, |_| None);
        match step.operation {
            Operation::Jsr(_) => self.writer.start_path(step_index + 1, false),
            Operation::Branch { target, .. } if has_paths => self.path_lag += plan.steps[target as usize].paths,
            _ if marks_delegation => self.mark_delegation(),
            _ => self.path_lag += u32::from(step.can_fail && has_paths),
        }
        if let Some(local) = placement.result {
            self.catch_up_path();
            match local {
                Some(slot) => self.writer.out.load(Kind::Reference, self.writer.probed.slot(slot)),
                None => self.writer.out.emit(&[DUP]),
            }
            // Only its constructor can give contents to an object that never changes.
            let constructs =
                matches!(step.operation, Operation::Call(call) if plan.calls[call as usize].kind.initialises());
            self.writer.report(if constructs { Probe::Object } else { Probe::Argument });
        }
        if ends_block {
            self.catch_up_path();
        }
    }

    fn exit(&mut self, index: u32) {
        self.writer.load_all(&[Local::Thread, Local::Path, Local::Depth]);
        self.writer.invoke(INVOKEVIRTUAL, "exit", "(II)V");
        self.writer.out.copy(index, |_| None);
    }

    fn cut(&mut self, index: u32, step: u32, placement: &Placement) {
        let is_unlock = self.writer.code.instructions[index as usize].opcode == MONITOREXIT;
        // The JIT compilers refuse a method in which an exception could leave with a monitor held. javac's handler
        // covers its `monitorexit`; Kotlin's does not, so there the probe gets a handler that unlocks.
        let needs_guard = is_unlock
            && placement.cover == UnwindHandler::Ordinary
            && !self.writer.code.handlers.iter().any(|handler| handler.catch_type == 0 && handler.covers(index));
        if needs_guard {
            self.writer.out.emit(&[DUP]);
            self.writer.out.store(Kind::Reference, self.writer.slot(Local::FirstTemporary));
        }
        let start = self.writer.out.here();
        self.send_path(if placement.releases { "release" } else { "path" });
        self.writer.start_path(step, true);
        if needs_guard {
            let (end, handler) = (self.writer.out.here(), self.writer.out.new_label());
            self.writer.guards.push(Range { start, end, handler, catch_type: 0 });
            self.unlockers.push(handler);
            self.writer.clear(self.writer.slot(Local::FirstTemporary));
        }
    }

    /// The probed code jumps where the plan goes on to the next step, so it is the jump that must add `paths`.
    fn inverted_branch(&mut self, index: u32, paths: u32) {
        self.add_to_path(paths.into());
        self.writer.out.copy(index, |_| None);
        self.add_to_path(-i64::from(paths));
    }

    /// Each target but the first goes through a trampoline that adds to the path register.
    fn switch(&mut self, index: u32, steps: &[u32]) {
        let targets = blocks::distinct(self.writer.code.instructions[index as usize].targets());
        let trampolines: FxHashMap<_, _> =
            targets[1..].iter().map(|&target| (target, self.writer.out.new_label())).collect();
        self.writer.out.copy(index, |target| trampolines.get(&target).copied());
        let start = self.writer.out.here();
        let mut paths_before = 0;
        for (&previous_step, &target) in steps.iter().zip(&targets[1..]) {
            paths_before += self.writer.planned.plan.steps[previous_step as usize].paths;
            let frame = self.writer.frame_at(target);
            self.writer.out.place_with_frame(trampolines[&target], frame);
            self.add_to_path(paths_before.into());
            self.writer.out.jump(GOTO, self.writer.out.label_of(target));
        }
        self.writer.out.uncover_from(start);
    }

    fn report_element(&mut self, copy_array_and_index: &[u8]) {
        if self.detail >= Detail::Accesses {
            self.writer.out.emit(copy_array_and_index);
            self.writer.load_all(&[Local::Thread]);
            self.writer.invoke(INVOKESTATIC, "element", "(Ljava/lang/Object;ILjava/lang/DifaProbe;)V");
        }
    }

    fn mark_delegation(&mut self) {
        self.writer.load_all(&[Local::Thread]);
        self.writer.push_id(marker::DELEGATION);
        self.writer.invoke(INVOKEVIRTUAL, "path", "(I)V");
    }

    fn send_path(&mut self, probe: &'static str) {
        self.writer.load_all(&[Local::Thread, Local::Path]);
        self.writer.invoke(INVOKEVIRTUAL, probe, "(I)V");
    }

    fn catch_up_path(&mut self) {
        let lag = std::mem::take(&mut self.path_lag);
        self.add_to_path(lag.into());
    }

    fn add_to_path(&mut self, mut amount: i64) {
        while amount != 0 {
            let part = amount.saturating_as();
            self.writer.out.increment(self.writer.slot(Local::Path), part);
            amount -= i64::from(part);
        }
    }
}

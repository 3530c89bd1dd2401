//! Emits a planned method's code, with its probes.
//!
//! The probes leave every original value where it was on the stack, so that the JVM's messages for null pointers stay
//! the same, and they keep no reference in a local, so that objects die when they would have.

mod handlers;
mod members;
mod values;

use crate::emit::host::ProbedCode;
use crate::plan::method::Planned;
use crate::plan::placement::{Placement, Probe, UnwindHandler};
use crate::plan::value_sites::ValueSites;
use crate::structure::blocks;
use az::SaturatingAs;
use difa_classfile::opcode::*;
use difa_classfile::{Assembler, Code, Frame, Kind, Label, NewConstants, Range, Result, VerificationType};
use difa_trace::{CallKind, Detail, Operation, marker};
use rustc_hash::FxHashMap;

/// In `java.lang`, because every loader and module can see that package.
pub const PROBE: &str = "java/lang/DifaProbe";
const EXTRA_STACK: usize = 6;

pub struct Emitted {
    pub code: Vec<u8>,
    /// Of the constants that hold ids, among the appended ones.
    pub id_offsets: Vec<usize>,
}

/// The locals that we add, in this order, after the method's own.
#[derive(Clone, Copy)]
enum Local {
    Thread,
    Depth,
    Path,
    FirstTemporary,
}

/// An `index` is that of an instruction of the host's code, and a `step` is the plan's.
struct Emitter<'e, 'c, 'a> {
    out: Assembler<'c, 'a>,
    code: &'c Code<'a>,
    host: &'e ProbedCode<'c, 'a>,
    planned: &'e Planned,
    constants: &'e mut NewConstants,
    /// The original frames; `None` if the JVM verifies this method without frames.
    frames: Option<Vec<Option<Frame>>>,
    detail: Detail,
    first_ids: FxHashMap<(u32, bool), u32>,
    methods: Vec<((&'static str, &'static str), u16)>,
    /// An amount not yet added to the path register.
    path_lag: u32,
    temporary_slots: u16,
    id_offsets: Vec<usize>,
    /// Ranges that guard our own code, which must come before the method's in the table.
    guards: Vec<Range>,
    /// Handlers of guarded `monitorexit` probes, to be placed at the end.
    unlockers: Vec<Label>,
    value_sites: Option<&'e ValueSites>,
    value_constants: values::ValueConstants,
}

pub fn emit(
    host: &ProbedCode,
    planned: &Planned,
    value_sites: Option<&ValueSites>,
    detail: Detail,
    constants: &mut NewConstants,
) -> Result<Emitted> {
    let (class, code) = (host.class, host.code);
    let initial = Frame::initial(class, &class.methods[host.method], constants)?;
    let frames = host.frames(&initial)?;
    let mut emitter = Emitter {
        out: Assembler::new(code),
        code,
        host,
        planned,
        constants,
        frames,
        detail,
        first_ids: planned.plan.starts.iter().map(|start| ((start.step, start.resumes), start.first_id)).collect(),
        methods: Vec::new(),
        path_lag: 0,
        temporary_slots: 1,
        id_offsets: Vec::new(),
        guards: Vec::new(),
        unlockers: Vec::new(),
        value_sites,
        value_constants: Default::default(),
    };
    emitter.method();
    let locals = usize::from(emitter.slot(Local::FirstTemporary) + emitter.temporary_slots);
    let Emitter { out, constants, id_offsets, .. } = emitter;
    Ok(Emitted {
        code: out.finish(&initial, (usize::from(code.max_stack) + EXTRA_STACK, locals), constants)?,
        id_offsets,
    })
}

impl Emitter<'_, '_, '_> {
    fn method(&mut self) {
        let planned = self.planned;
        self.prologue();
        self.report_consumed();
        self.values_at_entry();
        let numbers: FxHashMap<u32, u32> = planned.plan.handlers.iter().copied().zip(0..).collect();
        let mut stubs = FxHashMap::default();
        for handler in &self.code.handlers {
            if let Some(&number) = numbers.get(&self.host.step_reached_from(handler.target)) {
                stubs.entry(handler.target).or_insert_with(|| (number, self.out.new_label()));
            }
        }
        let mut covers: Vec<(Label, UnwindHandler)> = Vec::new();
        for index in 0..self.code.instruction_count() {
            if let Some(&(number, label)) = stubs.get(&index) {
                self.handler_stub(index, number, label);
            }
            let (label, frame) = (self.out.label_of(index), self.frame_at(index));
            self.out.place_with_frame(label, frame);
            let placed = self.host.step(index).map(|step| (step, &planned.placements[step as usize]));
            let cover = placed.map_or(UnwindHandler::Nothing, |(_, placement)| placement.cover);
            if covers.last().is_none_or(|&(_, last)| last != cover) {
                covers.push((label, cover));
            }
            match placed.filter(|(_, placement)| placement.stack_depth.is_some()) {
                Some((step, placement)) => {
                    self.values_before(index, step);
                    self.instruction(index, step, placement);
                    self.values_after(step);
                }
                None => self.out.copy(index, |_| None),
            }
        }
        let end = self.out.label_of(self.code.instruction_count());
        self.out.place(end);
        covers.push((end, UnwindHandler::Nothing));

        let mut ranges = Vec::new();
        for handler in &self.code.handlers {
            let (start, end) = (self.out.label_of(handler.start), self.out.label_of(handler.end));
            let target = stubs.get(&handler.target).map_or(self.out.label_of(handler.target), |stub| stub.1);
            ranges.push(Range { start, end, handler: target, catch_type: handler.catch_type });
        }
        for cover in [UnwindHandler::Ordinary, UnwindHandler::UninitializedThis] {
            let mut runs = covers.windows(2).filter(|pair| pair[0].1 == cover).peekable();
            if runs.peek().is_some() {
                let handler = self.unwind_stub(cover);
                ranges.extend(runs.map(|pair| Range { start: pair[0].0, end: pair[1].0, handler, catch_type: 0 }));
            }
        }
        self.unlock_stubs();
        self.out.ranges = [std::mem::take(&mut self.guards), ranges].concat();
    }

    fn prologue(&mut self) {
        if self.planned.plan.reports_this {
            self.out.load(Kind::Reference, 0);
            self.push_id(marker::ENTER);
            self.invoke(INVOKESTATIC, "enter", "(Ljava/lang/Object;I)Ljava/lang/DifaProbe;");
        } else {
            self.push_id(marker::ENTER);
            self.invoke(INVOKESTATIC, "enter", "(I)Ljava/lang/DifaProbe;");
        }
        self.out.emit(&[DUP]);
        self.out.store(Kind::Reference, self.slot(Local::Thread));
        self.invoke(GETFIELD, "depth", "I");
        self.out.store(Kind::Int, self.slot(Local::Depth));
        if self.detail == Detail::Calls {
            // Without paths, the register always holds the marker that a return sends.
            self.push_id(marker::RETURN);
            self.out.store(Kind::Int, self.slot(Local::Path));
        }
        self.start_path(0, false);
    }

    fn instruction(&mut self, index: u32, step_index: u32, placement: &Placement) {
        let plan = &self.planned.plan;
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
        if let Operation::Call(call) = step.operation {
            self.report_components(&plan.calls[call as usize]);
        }
        if cut_takes_operands {
            self.report_operands(&placement.operands, 0);
        }
        if step.is_cut && has_paths {
            self.cut(index, step_index, placement);
        }
        if !cut_takes_operands {
            self.report_operands(&placement.operands, 0);
        }
        match step.operation {
            Operation::LoadElement { .. } => self.report_element(&[DUP2]),
            // array, index, value -> value, array, index -> array, index, value, array, index
            Operation::StoreElement { size: 1 } => self.report_element(&[DUP_X2, POP, DUP2_X1]),
            Operation::StoreElement { .. } => self.report_element(&[DUP2_X2, POP2, DUP2_X2]),
            Operation::Ret if has_paths => self.send_path("path"),
            Operation::Return { .. } | Operation::ReturnObject { .. } => return self.exit(index),
            Operation::Switch(ref targets) if has_paths => return self.switch(index, targets),
            Operation::Branch { target, .. } if has_paths && self.host.is_inverted(index) => {
                return self.inverted_branch(index, plan.steps[target as usize].paths);
            }
            _ if marks_delegation => self.mark_delegation(),
            _ => {}
        }
        self.out.copy(index, |_| None);
        match step.operation {
            Operation::Jsr(_) => self.start_path(step_index + 1, false),
            Operation::Branch { target, .. } if has_paths => self.path_lag += plan.steps[target as usize].paths,
            _ if marks_delegation => self.mark_delegation(),
            _ => self.path_lag += u32::from(step.can_fail && has_paths),
        }
        if let Some(local) = placement.result {
            self.catch_up_path();
            match local {
                Some(slot) => self.out.load(Kind::Reference, self.host.slot(slot)),
                None => self.out.emit(&[DUP]),
            }
            // Only its constructor can give contents to an object that never changes.
            let constructs =
                matches!(step.operation, Operation::Call(call) if plan.calls[call as usize].kind.initialises());
            self.report(if constructs { Probe::Object } else { Probe::Argument });
        }
        if ends_block {
            self.catch_up_path();
        }
    }

    fn exit(&mut self, index: u32) {
        self.load_all(&[Local::Thread, Local::Path, Local::Depth]);
        self.invoke(INVOKEVIRTUAL, "exit", "(II)V");
        self.out.copy(index, |_| None);
    }

    fn cut(&mut self, index: u32, step: u32, placement: &Placement) {
        let is_unlock = self.code.instructions[index as usize].opcode == MONITOREXIT;
        // The JIT compilers refuse a method in which an exception could leave with a monitor held. javac's handler
        // covers its `monitorexit`; Kotlin's does not, so there the probe gets a handler that unlocks.
        let needs_guard = is_unlock
            && placement.cover == UnwindHandler::Ordinary
            && !self.code.handlers.iter().any(|handler| handler.catch_type == 0 && handler.covers(index));
        if needs_guard {
            self.out.emit(&[DUP]);
            self.out.store(Kind::Reference, self.slot(Local::FirstTemporary));
        }
        let start = self.out.here();
        self.send_path(if placement.releases { "release" } else { "path" });
        self.start_path(step, true);
        if needs_guard {
            let (end, handler) = (self.out.here(), self.out.new_label());
            self.guards.push(Range { start, end, handler, catch_type: 0 });
            self.unlockers.push(handler);
            self.clear(self.slot(Local::FirstTemporary));
        }
    }

    /// The host jumps where the plan goes on to the next step, so it is the jump that must add `paths`.
    fn inverted_branch(&mut self, index: u32, paths: u32) {
        self.add_to_path(paths.into());
        self.out.copy(index, |_| None);
        self.add_to_path(-i64::from(paths));
    }

    /// Each target but the first goes through a trampoline that adds to the path register.
    fn switch(&mut self, index: u32, steps: &[u32]) {
        let targets = blocks::distinct(self.code.instructions[index as usize].targets());
        let trampolines: FxHashMap<_, _> = targets[1..].iter().map(|&target| (target, self.out.new_label())).collect();
        self.out.copy(index, |target| trampolines.get(&target).copied());
        let start = self.out.here();
        let mut paths_before = 0;
        for (&previous_step, &target) in steps.iter().zip(&targets[1..]) {
            paths_before += self.planned.plan.steps[previous_step as usize].paths;
            let frame = self.frame_at(target);
            self.out.place_with_frame(trampolines[&target], frame);
            self.add_to_path(paths_before.into());
            self.out.jump(GOTO, self.out.label_of(target));
        }
        self.out.uncover_from(start);
    }

    /// Reports the operands that have a probe, deepest first. `spilled` temporary slots are in use.
    fn report_operands(&mut self, operands: &[(Kind, Option<Probe>)], spilled: u16) {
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

    fn report(&mut self, probe: Probe) {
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

    fn report_element(&mut self, copy_array_and_index: &[u8]) {
        if self.detail >= Detail::Accesses {
            self.out.emit(copy_array_and_index);
            self.load_all(&[Local::Thread]);
            self.invoke(INVOKESTATIC, "element", "(Ljava/lang/Object;ILjava/lang/DifaProbe;)V");
        }
    }

    fn mark_delegation(&mut self) {
        self.load_all(&[Local::Thread]);
        self.push_id(marker::DELEGATION);
        self.invoke(INVOKEVIRTUAL, "path", "(I)V");
    }

    fn send_path(&mut self, probe: &'static str) {
        self.load_all(&[Local::Thread, Local::Path]);
        self.invoke(INVOKEVIRTUAL, probe, "(I)V");
    }

    fn start_path(&mut self, step: u32, resumes: bool) {
        if let Some(&id) = self.first_ids.get(&(step, resumes)) {
            self.push_id(id);
            self.out.store(Kind::Int, self.slot(Local::Path));
        }
    }

    fn catch_up_path(&mut self) {
        let lag = std::mem::take(&mut self.path_lag);
        self.add_to_path(lag.into());
    }

    fn add_to_path(&mut self, mut amount: i64) {
        while amount != 0 {
            let part = amount.saturating_as();
            self.out.increment(self.slot(Local::Path), part);
            amount -= i64::from(part);
        }
    }

    fn push_id(&mut self, id: u32) {
        let (constant, offset) = self.constants.integer((self.planned.plan.first_id + id).cast_signed());
        self.id_offsets.push(offset);
        self.out.emit_with_constant(LDC_W, constant);
    }

    fn invoke(&mut self, opcode: u8, name: &'static str, descriptor: &'static str) {
        let known = self.methods.iter().find(|(key, _)| *key == (name, descriptor)).map(|&(_, constant)| constant);
        let constant = known.unwrap_or_else(|| {
            let constant = self.constants.member(PROBE, name, descriptor);
            self.methods.push(((name, descriptor), constant));
            constant
        });
        self.out.emit_with_constant(opcode, constant);
    }

    fn slot(&self, local: Local) -> u16 {
        self.code.max_locals
            + local as u16
            + if matches!(local, Local::FirstTemporary) { self.loop_counters() } else { 0 }
    }

    fn load_all(&mut self, locals: &[Local]) {
        for &local in locals {
            self.out.load(if matches!(local, Local::Thread) { Kind::Reference } else { Kind::Int }, self.slot(local));
        }
    }

    fn clear(&mut self, slot: u16) {
        self.out.emit(&[ACONST_NULL]);
        self.out.store(Kind::Reference, slot);
    }

    fn object_type(&mut self, class: &str) -> VerificationType {
        VerificationType::Object(self.constants.class(class.as_bytes()))
    }

    fn with_our_locals(&mut self, frame: Frame) -> Frame {
        let mut ours = vec![self.object_type(PROBE), VerificationType::Integer, VerificationType::Integer];
        ours.extend((0..self.loop_counters()).map(|_| VerificationType::Integer));
        frame.with_locals_at(self.code.max_locals, &ours)
    }

    fn frame_at(&mut self, index: u32) -> Option<Frame> {
        let frame = self.frames.as_ref()?[index as usize].clone()?;
        Some(self.with_our_locals(frame))
    }
}

//! Emits a method's code with counters, which lie in an array that `DifaCounters` gives each thread.
//!
//! What counts a way into an instruction stands just before it, under the same handlers. So the JIT compilers find the
//! same monitors held on both sides.

use crate::emit::guard::Guard;
use crate::emit::probed_code::ProbedCode;
use crate::emit::probes::Emitted;
use crate::plan::counters::{CounterPlan, ExceptionCounters, Framing};
use crate::plan::method::Planned;
use crate::structure::blocks::distinct;
use az::StrictAs;
use difa_classfile::opcode::*;
use difa_classfile::{Assembler, Frame, Kind, Label, NewConstants, Range, Result, VerificationType};
use difa_trace::{BlockEdge, Operation};
use rustc_hash::FxHashMap;

pub const COUNTERS: &str = "java/lang/DifaCounters";
const EXTRA_STACK: usize = 6;

/// The locals that we add, in this order, after the method's own.
#[derive(Clone, Copy)]
enum Local {
    Counters,
    Block,
    Exception,
}

/// Code that counts a jump or an exception, and then goes on to its target.
enum Landing {
    Jump(usize),
    Exception(ExceptionCounters),
}

/// Which of our handlers covers an instruction.
#[derive(Clone, Copy, PartialEq)]
enum Cover {
    Counting,
    Reporting,
}

struct Emitter<'e, 'c, 'a> {
    out: Assembler<'c, 'a>,
    probed: &'e ProbedCode<'c, 'a>,
    planned: &'e Planned,
    plan: &'e CounterPlan,
    constants: &'e mut NewConstants,
    frames: Option<Vec<Option<Frame>>>,
    /// The constant with the method's id.
    id: u16,
    is_locating: bool,
    /// Ranges that guard our own code, which must come before the method's in the table.
    guards: Vec<Range>,
}

pub fn emit(
    probed: &ProbedCode,
    planned: &Planned,
    plan: &CounterPlan,
    constants: &mut NewConstants,
) -> Result<Emitted> {
    let initial = Frame::initial(probed.class, &probed.class.methods[probed.method], constants)?;
    let (frames, (id, id_offset)) = (probed.frames(&initial)?, constants.integer(planned.plan.first_id.cast_signed()));
    let (out, is_locating) = (Assembler::new(probed.code), plan.is_located.contains(&true));
    let mut emitter = Emitter { out, probed, planned, plan, constants, frames, id, is_locating, guards: Vec::new() };
    emitter.method();
    let limits = (usize::from(probed.code.max_stack) + EXTRA_STACK, usize::from(emitter.slot(Local::Exception)) + 1);
    Ok(Emitted { code: emitter.out.finish(&initial, limits, emitter.constants)?, id_offsets: vec![id_offset] })
}

impl Emitter<'_, '_, '_> {
    fn method(&mut self) {
        let code = self.probed.code;
        self.prologue();
        let (mut landings, mut detours) = (FxHashMap::<u32, Vec<_>>::default(), FxHashMap::default());
        for (index, instruction) in (0..).zip(&code.instructions).filter(|it| !matches!(it.1.opcode, GOTO | JSR)) {
            for target in distinct(instruction.targets()) {
                if let Some(counter) = self.counter_between(index, target) {
                    let label = *detours.entry((index, target)).or_insert(self.out.new_label());
                    landings.entry(target).or_default().push((label, Landing::Jump(counter)));
                }
            }
        }
        let mut stubs = FxHashMap::default();
        for target in distinct(code.handlers.iter().map(|handler| handler.target)) {
            if let Some(counters) = self.plan.caught.get(&self.probed.step_reached_from(target)) {
                let label = *stubs.entry(target).or_insert(self.out.new_label());
                landings.entry(target).or_default().push((label, Landing::Exception(counters.clone())));
            }
        }
        // By instruction: where its handlers begin to apply.
        let (mut starts, mut covers) = (Vec::new(), Vec::new());
        for index in 0..code.instruction_count() {
            starts.push(self.out.here());
            self.arrive(index, landings.remove(&index).unwrap_or_default());
            self.instruction(index, |target| detours.get(&(index, target)).copied());
            let is_counting = self.block_of(index).is_some_and(|it| self.plan.counts_failures[usize::from(it)]);
            covers.push(if is_counting { Cover::Counting } else { Cover::Reporting });
        }
        starts.push(self.out.label_of(code.instruction_count()));
        self.out.place(starts[code.instructions.len()]);
        let own = code.handlers.iter().map(|handler| Range {
            start: starts[handler.start as usize],
            end: starts[handler.end as usize],
            handler: stubs.get(&handler.target).copied().unwrap_or(self.out.label_of(handler.target)),
            catch_type: handler.catch_type,
        });
        let (own, outermost) = (own.collect(), self.unwinding(&starts, &covers));
        self.out.ranges = [std::mem::take(&mut self.guards), own, outermost].concat();
    }

    fn prologue(&mut self) {
        self.out.emit_with_constant(LDC_W, self.id);
        let probe = match self.plan.framing {
            Framing::Initializer => "enterInitializer",
            Framing::Caller => "enter",
            Framing::Unframed => "enterUnframed",
        };
        self.invoke(probe, "(I)[J");
        self.out.store(Kind::Reference, self.slot(Local::Counters));
        if self.is_locating {
            self.locate(0);
        }
        self.count(self.plan.on_way.get(&BlockEdge { from: None, to: Some(0) }).copied());
    }

    /// All that stands between the instruction before and this one's label.
    fn arrive(&mut self, index: u32, landings: Vec<(Label, Landing)>) {
        let previous =
            index.checked_sub(1).map(|previous| (previous, &self.probed.code.instructions[previous as usize]));
        match previous {
            Some((_, jsr)) if jsr.opcode == JSR => {
                // A subroutine has one `ret` (JVMS 4.9.2).
                let to = self.block_reached_from(index);
                self.count(
                    self.plan
                        .on_way
                        .iter()
                        .filter(|it| it.0.to == to && self.ends_in_ret(it.0.from))
                        .map(|it| *it.1)
                        .min(),
                );
            }
            Some((previous, instruction)) if instruction.falls_through() => {
                self.count(self.counter_between(previous, index))
            }
            _ => {}
        }
        let mut falls_through = previous.is_none_or(|(_, it)| it.falls_through() || it.opcode == JSR);
        for (label, landing) in landings {
            if std::mem::replace(&mut falls_through, true) {
                self.out.jump(GOTO, self.out.label_of(index));
            }
            let frame = self.frame_at(index);
            match landing {
                Landing::Jump(counter) => {
                    self.out.place_with_frame(label, frame);
                    self.count(Some(counter));
                }
                Landing::Exception(counters) => {
                    let start = self.out.here();
                    self.guarded(label, frame, |emitter| {
                        emitter.count_exception(&counters);
                        emitter.report_exception();
                    });
                    self.out.emit(&[ACONST_NULL]);
                    self.out.store(Kind::Reference, self.slot(Local::Exception));
                    self.out.uncover_from(start);
                }
            }
        }
        let frame = self.frame_at(index);
        self.out.place_with_frame(self.out.label_of(index), frame);
    }

    fn instruction(&mut self, index: u32, detour: impl Fn(u32) -> Option<Label>) {
        let instruction = &self.probed.code.instructions[index as usize];
        if let Some(step) = self.probed.step(index).map(|step| &self.planned.plan.steps[step as usize]) {
            if step.starts_block {
                if self.plan.is_located[usize::from(step.block)] {
                    self.locate(step.block);
                }
                self.count(self.plan.at_start[usize::from(step.block)]);
            }
            match instruction.opcode {
                GOTO | JSR => instruction.targets().for_each(|target| self.count(self.counter_between(index, target))),
                IRETURN..=RETURN => self.report_end(),
                _ => {}
            }
        }
        self.out.copy(index, detour);
    }

    /// The handlers for exceptions that leave the method, and their ranges.
    fn unwinding(&mut self, starts: &[Label], covers: &[Cover]) -> Vec<Range> {
        let (counting, reporting) = (self.out.new_label(), self.out.new_label());
        let (throwable, is_framed) =
            (VerificationType::object("java/lang/Throwable", self.constants), self.plan.framing != Framing::Unframed);
        let frame =
            self.frames.is_some().then(|| self.with_our_locals(Frame { locals: Vec::new(), stack: vec![throwable] }));
        if let Some(counters) = &self.plan.uncaught {
            self.out.place_with_frame(counting, frame.clone());
            self.count_exception(counters);
        }
        if is_framed {
            self.guarded(reporting, frame, |emitter| {
                emitter.report_end();
                emitter.report_exception();
            });
        }
        if is_framed || self.plan.uncaught.is_some() {
            self.out.emit(&[ATHROW]);
        }
        let (mut ranges, mut start) = (Vec::new(), 0);
        for run in covers.chunk_by(|one, other| one == other) {
            let handler = if run[0] == Cover::Counting { Some(counting) } else { is_framed.then_some(reporting) };
            ranges.extend(handler.map(|handler| Range {
                start: starts[start],
                end: starts[start + run.len()],
                handler,
                catch_type: 0,
            }));
            start += run.len();
        }
        ranges
    }

    /// At `label`, with an exception on the stack: runs `report`, ignores any failure of that, and leaves the exception
    /// on the stack again.
    fn guarded(&mut self, label: Label, frame: Option<Frame>, report: impl FnOnce(&mut Self)) {
        let guard = Guard::open(&mut self.out, label, frame, self.probed.code.max_locals + Local::Exception as u16);
        report(self);
        self.guards.push(guard.close(&mut self.out, self.constants));
    }

    fn report_exception(&mut self) {
        self.out.load(Kind::Reference, self.slot(Local::Exception));
        self.invoke("thrown", "(Ljava/lang/Throwable;)V");
    }

    fn report_end(&mut self) {
        match self.plan.framing {
            Framing::Initializer => {
                self.out.emit_with_constant(LDC_W, self.id);
                self.invoke("exitInitializer", "(I)V");
            }
            Framing::Caller => self.invoke("exit", "()V"),
            Framing::Unframed => {}
        }
    }

    /// `None` unless the instruction ends a block, and the way from there to `target` has a counter of its own.
    fn counter_between(&self, index: u32, target: u32) -> Option<usize> {
        let step = self.probed.step(index)?;
        self.planned.plan.steps.get(step as usize + 1).is_none_or(|next| next.starts_block).then_some(())?;
        self.plan
            .on_way
            .get(&BlockEdge { from: self.block_of(index), to: Some(self.block_reached_from(target)?) })
            .copied()
    }

    fn block_of(&self, index: u32) -> Option<u16> {
        Some(self.planned.plan.steps[self.probed.step(index)? as usize].block)
    }

    fn block_reached_from(&self, index: u32) -> Option<u16> {
        Some(self.planned.plan.steps.get(self.probed.step_reached_from(index) as usize)?.block)
    }

    fn ends_in_ret(&self, block: Option<u16>) -> bool {
        self.planned.plan.steps.iter().any(|step| Some(step.block) == block && step.operation == Operation::Ret)
    }

    fn count(&mut self, counter: Option<usize>) {
        if let Some(counter) = counter {
            self.out.load(Kind::Reference, self.slot(Local::Counters));
            self.out.push_int((self.plan.start + counter).strict_as());
            self.out.emit(&[DUP2, LALOAD, LCONST_1, LADD, LASTORE]);
        }
    }

    fn count_exception(&mut self, counters: &ExceptionCounters) {
        self.out.load(Kind::Reference, self.slot(Local::Counters));
        self.out.load(Kind::Int, self.slot(Local::Block));
        self.out
            .push_int((self.plan.start + counters.first).strict_as::<i16>() - counters.blocks.start().cast_signed());
        self.out.emit(&[IADD, DUP2, LALOAD, LCONST_1, LADD, LASTORE]);
    }

    fn locate(&mut self, block: u16) {
        self.out.push_int(block.cast_signed());
        self.out.store(Kind::Int, self.slot(Local::Block));
    }

    fn invoke(&mut self, name: &str, descriptor: &str) {
        self.out.emit_with_constant(INVOKESTATIC, self.constants.member(COUNTERS, name, descriptor));
    }

    fn slot(&self, local: Local) -> u16 {
        self.probed.code.max_locals + local as u16
    }

    fn with_our_locals(&mut self, frame: Frame) -> Frame {
        let block = self.is_locating.then_some(VerificationType::Integer);
        frame.with_locals_at(
            self.probed.code.max_locals,
            &Vec::from_iter([VerificationType::object("[J", self.constants)].into_iter().chain(block)),
        )
    }

    fn frame_at(&mut self, index: u32) -> Option<Frame> {
        let frame = self.frames.as_ref()?[index as usize].clone()?;
        Some(self.with_our_locals(frame))
    }
}

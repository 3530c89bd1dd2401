//! Cuts a hot path into segments: runs of operations whose whole effect follows from the frame's state and a few cells.

use crate::decode::analyses::Analyses;
use crate::decode::classes::Method;
use crate::decode::liveness::Liveness;
use crate::decode::path::{End, ObjectSource, Op, Path, Register, copies, register};
use crate::shadow::heap::{Slot, id_of};
use difa_trace::{CallKind, MethodPlan, Model, Operation, event};
use std::collections::BTreeSet;
use std::ops::Range;

pub const MOST_ACCESSES: usize = 9;

/// A cell that a segment reads or writes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Access {
    pub kind: AccessKind,
    /// Among the path's own.
    operand: u8,
    slot: u16,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum AccessKind {
    #[default]
    OwnField,
    Field,
    Element,
    Static,
    /// What untraced code wrote into an array.
    Contents,
}

/// A call that ends before a segment.
#[derive(Clone, Copy)]
pub struct EndingCall {
    /// Set if it also begins there.
    pub uncut: Option<u32>,
    pub result: ObjectSource,
    pub binds_this: bool,
    /// If it is untraced, there is something to count or write.
    pub has_effect: bool,
    /// It needs the history of each operand, and not only that of all together.
    pub reads_arguments: bool,
    pub is_result_used: bool,
}

/// No read of a segment can see one of its writes, so all its inputs can be fetched before it runs.
#[derive(Default)]
pub struct Segment {
    pub hot_path: u32,
    pub after_call: Option<EndingCall>,
    /// The reads, and then the writes.
    pub accesses: Vec<Access>,
    read_count: usize,
    pub is_first: bool,
    pub is_last: bool,
    pub ops: Range<u32>,
    pub live_after: Box<[Register]>,
}

pub struct HotPath {
    pub path: u32,
    pub inherited_operands: u32,
    pub own_operands: u32,
    pub end: End,
    pub first_segment: u32,
    pub live_before: Box<[Register]>,
}

impl Segment {
    #[inline(always)]
    pub fn reads(&self) -> &[Access] {
        &self.accesses[..self.read_count]
    }

    fn can_take(&self, reads: &[Access], write: Option<Access>) -> bool {
        self.accesses.len() + reads.len() + usize::from(write.is_some()) <= MOST_ACCESSES
            && !reads.iter().any(|read| self.accesses[self.read_count..].iter().any(|write| read.may_alias(*write)))
    }

    fn take(&mut self, reads: &[Access], write: Option<Access>) {
        for &read in reads {
            if !self.reads().contains(&read) {
                self.accesses.insert(self.read_count, read);
                self.read_count += 1;
            }
        }
        self.accesses.extend(write);
    }
}

impl Access {
    fn new(kind: AccessKind, operand: u32, slot: u32) -> Option<Self> {
        Some(Self { kind, operand: operand.try_into().ok()?, slot: slot.try_into().ok()? })
    }

    fn of_field(path: &Path, holder: ObjectSource, slot: u32) -> Option<Self> {
        match holder {
            ObjectSource::This => Self::new(AccessKind::OwnField, 0, slot),
            ObjectSource::Statics => Self::new(AccessKind::Static, 0, slot),
            ObjectSource::Operand(operand) => Self::new(AccessKind::Field, operand - path.inherited_operands, slot),
            ObjectSource::Nothing | ObjectSource::UninitializedThis => None,
        }
    }

    fn of_element(path: &Path, operand: u32) -> Option<Self> {
        Self::new(AccessKind::Element, operand - path.inherited_operands, 0)
    }

    pub fn operand(self) -> usize {
        self.operand.into()
    }

    /// `words` start with the event's operands.
    #[inline(always)]
    pub fn place(self, this: u32, words: &[u32]) -> Slot {
        let (operand, slot) = (usize::from(self.operand), self.slot.into());
        let (object, slot) = match self.kind {
            AccessKind::Static => return Slot { object: 0, slot, is_static: true },
            AccessKind::OwnField => (this, slot),
            AccessKind::Element => (words[operand], words[operand + 1] & !event::OPERAND),
            AccessKind::Field | AccessKind::Contents => (words[operand], slot),
        };
        Slot { object: id_of(object), slot, is_static: false }
    }

    fn may_alias(self, other: Self) -> bool {
        use AccessKind::*;
        match (self.kind, other.kind) {
            (Element, Element) => true,
            (OwnField | Field, OwnField | Field) | (Static, Static) => self.slot == other.slot,
            _ => false,
        }
    }
}

/// `None` for a path that only the general replay can run.
pub fn cut(path: &Path, analyses: Analyses) -> Option<Vec<Segment>> {
    if path.returns_to.is_some() || matches!(path.end, End::Ret(_) | End::Failure { .. }) {
        return None;
    }
    let (mut segments, mut open, mut uncut) = (Vec::new(), Segment::default(), None);
    for (position, &op) in (0..).zip(&path.ops) {
        let (mut reads, mut write, mut ending_call) = (Vec::new(), None, None);
        match op {
            Op::ReadField { holder, slot, .. } => reads.push(Access::of_field(path, holder, slot)?),
            Op::ReadElement { operand, .. } => {
                let element = Access::of_element(path, operand)?;
                let contents = Access { kind: AccessKind::Contents, ..element };
                reads.extend([element].into_iter().chain(analyses.histories().then_some(contents)));
            }
            Op::WriteField { holder, slot, .. } => write = Some(Access::of_field(path, holder, slot)?),
            Op::WriteElement { operand, .. } => write = Some(Access::of_element(path, operand)?),
            Op::BeginCall { call } => uncut = Some(call),
            Op::FinishCall { result, binds_this } => {
                let uncut = uncut.take();
                let model = uncut.map(|call| &path.calls[call as usize].model);
                let has_effect = analyses.histories() || model.map_or(path.resumes_after_copy, copies);
                let reads_arguments = analyses.histories() && matches!(model, Some(Model::Lambda(_)));
                let call = EndingCall { uncut, result, binds_this, has_effect, reads_arguments, is_result_used: false };
                ending_call = (has_effect || binds_this).then_some(call);
            }
            Op::WriteStaticEarly { .. } | Op::RewriteStaticIfUndone { .. } | Op::TakeBackWrite { .. } => return None,
            _ => {}
        }
        if ending_call.is_some() || !open.can_take(&reads, write) {
            let next = Segment { after_call: ending_call, ops: position..position, ..Segment::default() };
            segments.extend(Some(std::mem::replace(&mut open, next)).filter(|_| position > 0));
        }
        open.take(&reads, write);
        open.ops.end = position + 1;
    }
    segments.push(Segment { is_last: true, ..open });
    segments[0].is_first = true;
    Some(segments)
}

/// Fills in which registers matter after each segment, and describes the whole path.
pub fn link(
    (index, path): (u32, &Path),
    (method, plan, liveness): (&Method, &MethodPlan, &Liveness),
    analyses: Analyses,
    (first_segment, segments): (u32, &mut [Segment]),
) -> HotPath {
    let mut live = live_at_end(path, method, plan, liveness, analyses);
    for segment in segments.iter_mut().rev() {
        segment.live_after = live.iter().copied().collect();
        for &op in path.ops[segment.ops.start as usize..segment.ops.end as usize].iter().rev() {
            let (written, read) = registers_of(op, path, analyses);
            let is_used = written.iter().fold(false, |is_used, register| live.remove(register) | is_used);
            live.extend(read);
            if let (Op::FinishCall { .. }, Some(call)) = (op, &mut segment.after_call) {
                call.is_result_used |= is_used;
            }
        }
        live.extend(path.local_reads.iter().filter(|_| segment.is_first).map(|&(_, local)| local));
        live.extend((segment.is_first && path.resumes_after_call && analyses.sources).then_some(register::CALL));
        if let Some(call) = segment.after_call.filter(|_| analyses.histories()) {
            live.insert(register::CALL);
            let lambda = call.uncut.filter(|_| call.reads_arguments).map(|call| &path.calls[call as usize]);
            live.extend(lambda.iter().flat_map(|call| &call.arguments).map(|&(register, _)| register));
        }
    }
    HotPath {
        path: index,
        inherited_operands: path.inherited_operands,
        own_operands: path.operands - path.inherited_operands,
        end: path.end,
        first_segment,
        live_before: live.into_iter().collect(),
    }
}

/// All that any path from here may read, or the callee's entry, or an exception.
fn live_at_end(
    path: &Path,
    method: &Method,
    plan: &MethodPlan,
    liveness: &Liveness,
    analyses: Analyses,
) -> BTreeSet<Register> {
    let mut live = BTreeSet::new();
    if analyses.histories() {
        live.extend([register::EMPTY, register::CONTROL, register::CONTEXT]);
    }
    if let End::Return { has_value } = path.end {
        live.extend((has_value && analyses.operands()).then_some(register::RESULT));
        return live;
    }
    let locals = (0..plan.max_locals).filter(|&slot| liveness.is_live(slot, path.last_step));
    live.extend(locals.map(|slot| register::FIRST_LOCAL + u32::from(slot)));
    if analyses.operands() {
        let resumption = plan.starts.iter().find(|start| start.resumes && start.step == path.last_step);
        let depth = resumption.map_or(plan.max_stack, |start| start.stack_depth);
        let operation = &plan.steps[path.last_step as usize].operation;
        // An early write has taken its operands already.
        let is_early_write = matches!(operation, Operation::PutField { is_early: true, .. });
        let taken = if is_early_write { operation.stack_effect(&plan.calls).0 } else { 0 };
        live.extend((method.first_stack_register..).take(usize::from(depth).saturating_sub(taken)));
        match path.end {
            End::Call(call) => {
                let has_site = analyses.slices && path.calls[call as usize].kind == CallKind::Static;
                live.extend([register::CALL].into_iter().chain(has_site.then_some(register::SITE)));
            }
            _ => live.extend(is_early_write.then_some(register::RESULT)),
        }
    }
    live
}

/// Those that it always writes, and those that it reads. Those of decisions are live throughout.
fn registers_of(op: Op, path: &Path, analyses: Analyses) -> (Vec<Register>, Vec<Register>) {
    match op {
        Op::Join { inputs, to, .. } => (vec![to], inputs.to_vec()),
        Op::Gather { gather, to } => {
            (vec![to], path.gathers[gather as usize].inputs.iter().map(|&(register, _)| register).collect())
        }
        Op::Define { to, .. } | Op::ReadField { to, .. } => (vec![to], vec![]),
        Op::Move { from, to } => (vec![to], vec![from]),
        Op::ReadLocal { from, .. } => (vec![], vec![from]),
        Op::ReadElement { to, .. } => (vec![to, to + 1], vec![]),
        Op::WriteField { from, .. } | Op::WriteElement { from, .. } => (vec![], vec![from]),
        Op::Open { from, .. } if analyses.histories() => (vec![], vec![from]),
        Op::FinishCall { .. } => (vec![register::RESULT], vec![]),
        _ => (vec![], vec![]),
    }
}

//! One thread's stack, as the collector mirrors it.

use crate::decode::classes::{Method, MethodKind};
use crate::decode::path::ObjectSource;
use crate::decode::post_dominators::DominatorRange;
use crate::sets::history::{History, Value};
use crate::shadow::contents::{ContentsId, Place};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallStage {
    /// Nothing shows yet whether the callee is traced.
    #[default]
    Made,

    Direct,
    /// It has been counted as a call of untraced code.
    Untraced,
    /// It was made outside the thread's present test.
    OutsideTest,
}

#[derive(Clone, Copy, Default)]
pub struct PendingCall {
    pub path: u32,
    pub call: u32,
    pub stage: CallStage,
    /// Its writes so far already show, in case another thread sees them before it returns.
    pub is_published: bool,
    /// It may run a reference to untraced code.
    pub meets_references: bool,
    /// It is waiting for tasks on other threads.
    pub is_awaiting: bool,
    /// For an untraced call: its history, what its callbacks gave, and the count of thread switches at that time.
    pub history: History,
    pub returned: History,
    pub switches: u32,
}

/// A link that a pending call makes when it ends, as only then is its result known.
#[derive(Clone, Copy)]
pub struct DeferredLink {
    /// The call: the depth of its frame, its path, and its number there.
    pub call: (usize, u32, u32),
    pub target: LinkTarget,
}

#[derive(Clone, Copy)]
pub enum LinkTarget {
    Input(Place),
    Output(Place),
    /// The holder of the objects that its callbacks have returned.
    Returned(ContentsId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entered {
    Directly,
    /// By untraced code. The result also goes to these contents, if any.
    AsCallback(ContentsId),
    /// By the JVM, in the middle of an instruction; or outside the thread's present test.
    Otherwise,
}

pub type Decisions = Vec<(DominatorRange, Value)>;

pub struct Frame {
    pub method: u32,
    /// The number that `memo` has for its registers and decisions, or 0 once they have changed.
    pub state: u32,
    /// The transition that entered it, or 0.
    pub entry: u32,
    /// The thread's depth counter, which the probes report when an exception arrives.
    pub depth: u32,
    pub first_register: u32,
    pub end_register: u32,
    pub first_operand: usize,
    pub first_decision: usize,
    pub first_field_before_super: usize,
    pub this: u32,
    pub entered: Entered,
    pub call: Option<PendingCall>,
    /// It is in `super(...)` or `this(...)`, where an exception leaves it without an event.
    pub is_delegating: bool,
    pub is_initializer: bool,
    /// The block of the last `ret`.
    pub ret_block: u32,
}

#[derive(Default)]
pub struct Thread {
    pub frames: Vec<Frame>,
    pub registers: Vec<Value>,
    pub operands: Vec<u32>,
    pub decisions: Decisions,
    /// Fields written before `super(...)`, while the object has no id.
    pub fields_before_super: Vec<(u32, Value)>,
    /// Static fields written ahead of their instruction: the frame, the slot, and the old value until it is put back.
    pub early_writes: Vec<(usize, u32, Option<Value>)>,
    /// Oldest first.
    pub deferred_links: Vec<DeferredLink>,
    pub depth: u32,
    /// The exception that is leaving frames.
    pub thrown: Value,
    /// What the function of a pending `thenCompose` returned.
    pub returned_future: u32,
    pub initializers: u32,
    /// The test that its events count for, or 0.
    pub test: u32,
    /// The tests that began on it and are still running.
    pub own_tests: Vec<u32>,
    pub inherited_test: u32,
    /// Set if it runs a test framework or has begun a test: the text of what it works for between tests.
    pub scope: Option<u32>,
    pub runs_framework: bool,
}

impl Frame {
    #[inline]
    pub fn object(&self, holder: ObjectSource, operands: &[u32]) -> u32 {
        match holder {
            ObjectSource::This => self.this,
            ObjectSource::Operand(index) => operands[self.first_operand + index as usize],
            _ => 0,
        }
    }
}

impl Thread {
    #[inline(always)]
    pub fn push(&mut self, index: u32, method: &Method, this: u32, entered: Entered) -> &mut Frame {
        let first_register = self.frames.last().map_or(0, |caller| caller.end_register);
        let end_register = first_register + method.registers;
        self.reserve_registers(end_register);
        self.depth += 1;
        let is_initializer = method.kind == MethodKind::Initializer;
        self.initializers += u32::from(is_initializer);
        self.frames.push_mut(Frame {
            method: index,
            state: 0,
            entry: 0,
            depth: self.depth,
            first_register,
            end_register,
            first_operand: self.operands.len(),
            first_decision: self.decisions.len(),
            first_field_before_super: self.fields_before_super.len(),
            this,
            entered,
            call: None,
            is_delegating: false,
            is_initializer,
            ret_block: 0,
        })
    }

    #[inline]
    pub fn reserve_registers(&mut self, end: u32) {
        if self.registers.len() < end as usize {
            self.registers.resize(end as usize, Value::default());
        }
    }

    /// Leaves the depth counter alone: the probes set it only when they run.
    #[inline(always)]
    pub fn pop(&mut self) -> Frame {
        let frame = self.frames.pop().expect("a frame was checked to be there");
        self.operands.truncate(frame.first_operand);
        self.decisions.truncate(frame.first_decision);
        self.fields_before_super.truncate(frame.first_field_before_super);
        self.initializers -= u32::from(frame.is_initializer);
        frame
    }

    /// The top frame returns.
    #[inline(always)]
    pub fn leave(&mut self) -> Frame {
        let frame = self.pop();
        self.depth = frame.depth - 1;
        frame
    }

    /// Of the top frame's operands, which start at `first`.
    #[inline(always)]
    pub fn keep_last_operands(&mut self, first: usize, count: usize) {
        let from = self.operands.len() - count;
        for at in 0..count {
            self.operands[first + at] = self.operands[from + at];
        }
        self.operands.truncate(first + count);
    }

    /// A test starts with no history, even in frames that are already running.
    pub fn switch_to_test(&mut self, test: u32) {
        if std::mem::replace(&mut self.test, test) != test {
            self.forget_histories();
        }
    }

    pub fn forget_histories(&mut self) {
        self.registers.fill(Value::default());
        self.decisions.clear();
        self.fields_before_super.clear();
        self.early_writes.clear();
        self.deferred_links.clear();
        (self.thrown, self.returned_future) = (Value::default(), 0);
        for frame in &mut self.frames {
            (frame.first_decision, frame.first_field_before_super, frame.entered) = (0, 0, Entered::Otherwise);
            (frame.state, frame.entry) = (0, 0);
            frame
                .call
                .iter_mut()
                .for_each(|call| *call = PendingCall { path: call.path, call: call.call, ..CALL_OUTSIDE_TEST });
        }
    }

    pub fn for_each_history(&self, visit: impl FnMut(History)) {
        let values = self.registers.iter().chain(self.decisions.iter().map(|(_, value)| value));
        values.map(|value| value.history).for_each(visit);
    }
}

pub const CALL_OUTSIDE_TEST: PendingCall = PendingCall {
    path: 0,
    call: 0,
    stage: CallStage::OutsideTest,
    is_published: false,
    meets_references: false,
    is_awaiting: false,
    history: History::EMPTY,
    returned: History::EMPTY,
    switches: 0,
};

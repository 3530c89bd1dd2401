//! A path, compiled: what running it once does to histories, with the operand stack already taken away.

use crate::decode::post_dominators::DominatorRange;
use crate::sets::history::{Origin, Value};
use crate::sets::sources::Taken;
use crate::shadow::contents::Place;
use difa_trace::{CallKind, Holding, Model};
use std::cell::{Cell, OnceCell};

/// An index from the base of a frame's registers. Its locals follow these, then its stack, then a path's temporaries.
pub type Register = u32;

pub mod register {
    pub const EMPTY: u32 = 0;
    /// The innermost open decision, or else the context.
    pub const CONTROL: u32 = 1;
    pub const CONTEXT: u32 = 2;
    /// All the operands of the call being made, with its site.
    pub const CALL: u32 = 3;
    /// The site of a static call.
    pub const SITE: u32 = 4;
    /// What the last call gave, or what this frame returns or throws.
    pub const RESULT: u32 = 5;
    pub const FIRST_LOCAL: u32 = 6;
}

pub const JOIN_INPUTS: usize = 4;

/// Where an object's id is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectSource {
    Nothing,
    Statics,
    This,
    UninitializedThis,
    /// An index into the frame's operands.
    Operand(u32),
}

impl ObjectSource {
    /// Only for the sources of a receiver.
    pub fn to_bits(self) -> u32 {
        match self {
            Self::Nothing => 0,
            Self::This => 1,
            Self::Statics | Self::UninitializedThis => 2,
            Self::Operand(index) => 3 + index,
        }
    }

    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        match bits {
            0 => Self::Nothing,
            1 => Self::This,
            2 => Self::UninitializedThis,
            _ => Self::Operand(bits - 3),
        }
    }
}

/// `join`, `gather`, `read` and `call` count from the start of their path, and index both its tables and its state in a test.
#[derive(Clone, Copy, Debug)]
pub enum Op {
    Join {
        join: u32,
        inputs: [Register; JOIN_INPUTS],
        to: Register,
        origin: Origin,
    },
    /// Stands for `Join` when only `dup` is collected.
    Define {
        to: Register,
        origin: Origin,
    },
    /// Sets only the origin of `to`: to the gather's own, with the sources that it finds.
    Gather {
        gather: u32,
        to: Register,
    },
    /// A read of a local that the path has written itself, whose sources are not known beforehand.
    ReadLocal {
        read: u32,
        from: Register,
    },
    Move {
        from: Register,
        to: Register,
    },
    ReadField {
        read: u32,
        holder: ObjectSource,
        slot: u32,
        to: Register,
    },
    /// The array and the index are two operands. The element goes to `to`, and the array's contents to `to + 1`.
    ReadElement {
        read: u32,
        operand: u32,
        to: Register,
    },
    WriteField {
        holder: ObjectSource,
        slot: u32,
        from: Register,
    },
    /// Writes ahead of the instruction, but is undone if the field's class turns out to need initialising first.
    WriteStaticEarly {
        slot: u32,
        from: Register,
    },
    RewriteStaticIfUndone {
        slot: u32,
        from: Register,
    },
    WriteElement {
        operand: u32,
        from: Register,
    },
    Open {
        until: DominatorRange,
        from: Register,
    },
    Close {
        entered: DominatorRange,
    },
    /// An early write has failed after all. Its history is in `RESULT`.
    TakeBackWrite {
        statement: u32,
        variable: u32,
    },
    /// Makes a call that has no cut before it, and leaves it pending for `FinishCall`.
    BeginCall {
        call: u32,
    },
    /// Ends the frame's pending call. `result` holds the object that it gave or constructed.
    FinishCall {
        result: ObjectSource,
        binds_this: bool,
    },
    /// Follows the return's own operations.
    ReturnObject {
        object: ObjectSource,
        is_future: bool,
    },
}

/// What a join adds to its inputs, and what it counts as.
#[derive(Debug)]
pub struct Join {
    pub statements: Vec<u32>,
    pub variables: Vec<u32>,
    /// The statement that reads each input.
    pub readers: [Option<u32>; JOIN_INPUTS],
    pub action: Option<u32>,
    pub written: Option<u32>,
}

/// Finds the sources of an instruction's operands.
#[derive(Debug)]
pub struct Gather {
    pub inputs: Vec<(Register, Taken)>,
    pub origin: Origin,
    /// The statement whose context they are.
    pub action: Option<u32>,
}

impl Gather {
    pub fn operands(&self, registers: &[Value]) -> impl Iterator<Item = (Origin, Taken)> {
        self.inputs.iter().map(|&(register, taken)| (registers[register as usize].origin, taken))
    }
}

#[derive(Debug)]
pub struct Call {
    pub statement: u32,
    pub kind: CallKind,
    pub model: Model,
    pub holding: Holding,
    /// The hidden state that it loads or stores.
    pub shared_state: Option<Place>,
    /// A number in `Symbols::methods`, as is `function`.
    pub callee: u32,
    pub signature: u32,
    /// For a lambda, its body; for a method reference, its signature in the class with no name.
    pub function: u32,
    /// For a reference to a method that may be untraced: that method, and what is known of its code.
    pub target: u32,
    pub target_code: OnceCell<TargetCode>,
    pub is_library: bool,
    pub is_stream: bool,
    /// It runs a stream's pipeline.
    pub is_terminal: bool,
    /// Its result's elements are its receiver's, as those of `map` are not.
    pub passes_elements: bool,
    pub arguments: Vec<(Register, ObjectSource)>,
    /// By argument.
    pub parameters: Box<[Parameter]>,
    pub takes_consumer: bool,
    pub has_result: bool,
    /// The last method found to be a direct target.
    pub known_target: Cell<Option<u32>>,
}

impl Call {
    /// The object that must be a method's `this` if this call entered it.
    #[inline]
    pub fn receiver_to_compare(&self) -> ObjectSource {
        if self.kind == CallKind::Virtual { self.arguments[0].1 } else { ObjectSource::Nothing }
    }
}

pub fn copies(model: &Model) -> bool {
    matches!(model, Model::ArrayCopy | Model::Clone)
}

/// What runs when a method is called by its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetCode {
    Traced,
    /// A traced class declares it without code that takes probes.
    Either,
    Untraced,
}

/// What the declared type of an operand says of its use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// A primitive, an array or a plain `Object`, which the library may keep but cannot run.
    Data,
    Consumer,
    Future,
    /// Any other object, which may be a function or hold one.
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Cut,
    /// Cut before this call.
    Call(u32),
    Return {
        has_value: bool,
    },
    /// In this block.
    Ret(u32),
    /// The thrown value is in `RESULT`, unless it comes out of the pending call.
    Failure {
        in_call: bool,
    },
}

impl End {
    #[inline(always)]
    pub fn is_return(self) -> bool {
        matches!(self, Self::Return { .. })
    }
}

/// What every run reads comes first, in one cache line.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Path {
    pub ops: Box<[Op]>,
    /// The reads of locals that it has not written itself, which can all be counted before it starts.
    pub local_reads: Box<[(u32, Register)]>,
    pub end: End,
    /// The block that it starts in, if a `ret` leads there.
    pub returns_to: Option<u32>,
    /// How many operands the frame has when the path is reported.
    pub operands: u32,
    /// How many of the last of those the call at the end still needs.
    pub kept_operands: u32,
    pub registers: u32,
    /// Its first operation only finishes a call.
    pub resumes_after_call: bool,
    /// That call may copy places.
    pub resumes_after_copy: bool,
    /// It ends before `super(...)` or `this(...)`.
    pub delegates: bool,
    pub method: u32,
    /// How many of its first operands came with the path before, for the call that it goes on from.
    pub inherited_operands: u32,
    /// The method's block in which it ends.
    pub last_block: u16,
    /// The step at or before which it ends.
    pub last_step: u32,
    pub joins: Vec<Join>,
    pub gathers: Vec<Gather>,
    /// The statement of each read.
    pub reads: Vec<u32>,
    pub calls: Vec<Call>,
    /// What every run counts, as numbers in `Symbols`.
    pub blocks: Vec<u32>,
    pub edges: Vec<(u32, u32)>,
    pub def_uses: Vec<(u32, u32)>,
    pub dependences: Vec<(Origin, u32)>,
}

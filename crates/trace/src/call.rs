use crate::Source;
use serde::{Deserialize, Serialize};

/// A call instruction. Whether it reaches traced code shows only when it runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallSite {
    pub kind: CallKind,
    /// With dots. For `invokedynamic`, the class of the bootstrap method.
    pub owner: String,
    /// Name and descriptor.
    pub signature: String,
    /// The receiver first.
    pub arguments: Vec<Argument>,
    pub result_size: u8,
    /// How the result, or the object that a constructor made, is reported after the call.
    pub result: Source,
    /// What the call does if it turns out to be untraced.
    pub model: Model,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallKind {
    Static,
    Virtual,
    /// `super.m()` or a private method.
    Special,
    /// Of an object from `new`.
    Constructor,
    /// A constructor's `super(...)` or `this(...)`.
    Delegation,
    Dynamic,
}

impl CallKind {
    pub fn has_receiver(self) -> bool {
        !matches!(self, Self::Static | Self::Dynamic)
    }

    pub fn initialises(self) -> bool {
        matches!(self, Self::Constructor | Self::Delegation)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Argument {
    pub size: u8,
    pub source: Source,
}

/// Where an untraced call's history goes. Every call reads its operands and their contents, unless noted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Model {
    /// Writes the contents of every operand.
    Default,
    /// Writes nothing.
    Query,
    /// Writes the operand at this position (the receiver is 0), and whatever backs it.
    Writes(u8),
    /// Writes the receiver's own state, such as an iterator's position, and not what backs it.
    Advances,
    /// As `Advances`, and writes the other operands too.
    ReadsInto,
    /// Writes only what backs the receiver.
    Forwards,
    /// The result, or the new object, is backed by the operands.
    View,
    /// As `Advances`; the result is backed by the receiver. Functions among the operands may run later, anywhere.
    Stage,
    /// As `Stage`, but tasks stay apart: the receiver, an executor, is neither written nor backs anything.
    Task,
    /// `System.arraycopy`. The positions and the length are events too.
    ArrayCopy,
    /// The result gets the receiver's fields, elements and contents.
    Clone,
    /// A record's generated method, which reads every field of its operands.
    ReadsFields,
    /// Makes a lambda whose body is this traced method of the same class. The operands are kept for its parameters.
    Lambda(String),
    /// As `View`, for a reference to a method of this signature, which may be untraced.
    MethodReference(String),
}

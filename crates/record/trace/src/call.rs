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
    /// As `Advances`; the result, if it is reported, is backed by the operands and moves with the receiver. Functions
    /// among the operands may run later, anywhere.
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
    /// As `View`, for a reference to a method of this signature in the same class. In format 1, to any method.
    MethodReference(String),
    /// Makes a reference to a method that may be untraced. Whichever call may run it has that method's effect.
    Reference(Box<Target>),
    /// As `View`, for a function that is made of other functions and has no state of its own.
    Composes,
    /// The result is what backs the receiver, such as a buffer's array.
    Exposes,
    /// Writes the result, which a function may have supplied. On a stream, it is a `Stage` as well.
    Collects,
    /// As `View`, for a map's entries; or as `Writes(0)`, for the constructor of an entry that is in no map.
    Entries,
    /// As `Advances`; the result is an entry of the map that the receiver iterates over, if it is a map's.
    NextEntry,
    /// Writes an entry and its map.
    SetsEntry,
    /// Constructs a map that its own queries may reorder.
    Reorders,
    /// As `Task`, for a future that also follows the futures among the operands.
    Follows {
        /// It follows the future that its function returns, too.
        flattens: bool,
    },
    /// Writes a future's own state, and not the futures that it follows.
    Completes,
    /// The result follows futures that are in an array, and so unknown.
    Gathers,
    /// Waits for the tasks in a collection, which run on other threads.
    Awaits,
    /// As `Awaits`, for functions that feed each other.
    Parallel { writes_first: bool },
    /// As `Default`, and reads state that no operand stands for.
    Loads(Sharing),
    /// As `Loads`, and writes that state.
    Stores(Sharing),
    /// The receiver stands for a field of the next operand, or for a static one. If the field is unknown, as `Default`.
    UsesHandle { reads: bool, writes: bool },
    /// As `Default`; the result stands for the same field as the first operand, perhaps of a bound object.
    AdaptsHandle,
    /// As `Default`, and reads or writes any field of the first argument whose offset has been asked for.
    UsesOffset { writes: bool },
}

/// Which calls share hidden state: those that name one class, or any class of one package.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Sharing {
    Class,
    Package,
}

/// The method that a method reference names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// With dots.
    pub owner: String,
    pub signature: String,
    /// On what the reference captured.
    pub effect: Effect,
    /// Whether it may write what it is called with.
    pub writes_arguments: bool,
}

/// Which contents a write to an object reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Effect {
    Nothing,
    Own,
    /// Its own, and those of all that backs it.
    Through,
    /// Only those of what backs it.
    Behind,
    /// Its own, as a future's result.
    Completion,
}

/// Whether a method, given by its descriptor or signature, returns a future that another future can follow.
pub fn returns_future(descriptor: &str) -> bool {
    let result = descriptor.rsplit_once(")Ljava/util/concurrent/");
    matches!(result, Some((_, "CompletableFuture;" | "CompletionStage;")))
}

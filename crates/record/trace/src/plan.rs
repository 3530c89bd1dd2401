//! What the collector knows of a method before it runs.
//!
//! A probed method keeps a *path register*. The method's graph is cut (before calls, in loops, at large joins) so that
//! no cycle is left, and each way from a [`Start`] to a *stop* has its own number, as in Ball and Larus's path
//! profiling. A stop is a cut, a return, or an instruction that can fail. So one number, sent at a cut or return or
//! from a handler, says every instruction that ran.

use crate::{CallSite, Source};
use difa_model::ClassInfo;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClassPlan {
    pub info: ClassInfo,
    /// How many event ids its methods use.
    pub id_count: u32,
    pub methods: Vec<MethodPlan>,
    pub fields: Vec<FieldRef>,
}

/// A field as an instruction names it. `owner`, with dots, may have inherited it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FieldRef {
    pub owner: String,
    pub name: String,
    pub descriptor: String,
}

/// A method's first ids are markers, and the numbers of its paths follow.
pub mod marker {
    /// The method was entered. Its one operand is `this`, if [`reports_this`](super::MethodPlan::reports_this).
    pub const ENTER: u32 = 0;
    /// An exception is leaving the method. The operands are the path register and the frame's depth.
    pub const UNWIND: u32 = 1;
    /// Without paths: the method returns.
    pub const RETURN: u32 = 2;
    /// Without paths: a constructor's call of `super(...)` or `this(...)` begins or has ended.
    pub const DELEGATION: u32 = 3;
    /// Plus `i`: the handler at `handlers[i]` was entered. The operands are as for [`UNWIND`].
    pub const FIRST_HANDLER: u32 = 4;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MethodPlan {
    /// Its index in [`ClassInfo::methods`].
    pub index: u32,
    /// Its first id, counted from the class's first.
    pub first_id: u32,
    pub reports_this: bool,
    pub max_locals: u16,
    pub max_stack: u16,
    /// The receiver first.
    pub parameters: Vec<Parameter>,
    /// The names of locals.
    pub variables: Vec<String>,
    /// One for each instruction; none under [`Detail::Calls`].
    pub steps: Vec<Step>,
    pub calls: Vec<CallSite>,
    /// The step at which each handler starts.
    pub handlers: Vec<u32>,
    /// In order of id.
    pub starts: Vec<Start>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub slot: u16,
    /// `None` for `this`.
    pub variable: Option<u32>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Start {
    /// Counted from the method's first id.
    pub first_id: u32,
    pub step: u32,
    /// Whether it goes on from the cut before `step`, or arrives there from outside (entry, handler or `ret`).
    pub resumes: bool,
    pub stack_depth: u16,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    pub operation: Operation,
    /// An index into the method's blocks.
    pub block: u16,
    pub starts_block: bool,
    pub line: Option<u16>,
    /// A path that arrives here ends before this step.
    pub is_cut: bool,
    /// The next number stands for failing at this step.
    pub can_fail: bool,
    /// How many numbers a path that arrives here can still take. A branch deals them out in the order of its targets.
    pub paths: u32,
}

/// What an instruction does to histories. Sizes are in stack slots, and targets are steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Operation {
    Compute {
        pops: u8,
        pushes: u8,
    },
    /// The `dup` family: copies the top `copied` slots to below the `skipped` slots under them.
    Duplicate {
        copied: u8,
        skipped: u8,
    },
    Swap,
    Discard(u8),
    Load {
        slot: u16,
        size: u8,
        variable: Option<u32>,
    },
    Store {
        slot: u16,
        size: u8,
        variable: Option<u32>,
    },
    Increment {
        slot: u16,
        variable: Option<u32>,
    },
    /// `object` is `None` for a static field.
    GetField {
        field: u32,
        size: u8,
        object: Source,
    },
    /// If `is_early`, the step is cut, and the write shows at the cut so that no other thread can see it sooner.
    PutField {
        field: u32,
        size: u8,
        object: Source,
        is_early: bool,
    },
    /// The array and the index are events.
    LoadElement {
        size: u8,
    },
    StoreElement {
        size: u8,
    },
    Call(u32),
    /// The target comes before the next step.
    Branch {
        pops: u8,
        target: u32,
    },
    /// The distinct targets.
    Switch(Box<[u32]>),
    Goto(u32),
    Jsr(u32),
    /// Ends its path.
    Ret,
    Return {
        size: u8,
    },
    /// From [`Detail::Receivers`] on, an event says whether the exception is null.
    Throw,
    /// As `Return`, with an event that says which object it is, in case untraced code is the caller.
    ReturnObject {
        is_future: bool,
    },
}

impl Operation {
    /// The steps that a path can go on to from step `index`, in the order in which they are numbered.
    pub fn successors(&self, index: u32) -> impl Iterator<Item = u32> {
        let (targets, next) = match self {
            Self::Branch { target, .. } => (std::slice::from_ref(target), Some(index + 1)),
            Self::Switch(targets) => (&targets[..], None),
            Self::Goto(target) | Self::Jsr(target) => (std::slice::from_ref(target), None),
            Self::Ret | Self::Return { .. } | Self::ReturnObject { .. } | Self::Throw => (&[][..], None),
            _ => (&[][..], Some(index + 1)),
        };
        targets.iter().copied().chain(next)
    }

    /// Does to a stack what `Duplicate` or `Swap` does. The stack must hold the operands.
    pub fn rearrange<T: Clone>(&self, stack: &mut Vec<T>) {
        let depth = stack.len();
        match *self {
            Self::Duplicate { copied, skipped } => {
                let from = depth - usize::from(copied);
                stack.extend_from_within(from..);
                stack[from - usize::from(skipped)..].rotate_right(copied.into());
            }
            Self::Swap => stack.swap(depth - 2, depth - 1),
            _ => {}
        }
    }
}

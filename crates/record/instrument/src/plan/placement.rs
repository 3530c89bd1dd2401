//! What goes around each instruction.

use difa_classfile::Kind;

/// The methods of `DifaProbe` that report one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// Gives the object an id if it has none.
    Object,
    /// As `Object`, but as `Lookup` for objects that never change, such as strings and boxes.
    Argument,
    /// Never gives an id.
    Lookup,
    /// As `Argument`, after the objects in the array.
    Array,
    /// As `Array`, if the array is as short as a list of variable arguments.
    ShortArray,
    Presence,
    Number,
}

/// Which handler of ours may cover an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnwindHandler {
    /// Dead code; or a `super(...)` call, around which the verifier allows no handler.
    #[default]
    Nothing,
    Ordinary,
    UninitializedThis,
}

/// What goes around one instruction.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// `None` in dead code.
    pub stack_depth: Option<u16>,
    pub can_throw: bool,
    pub cuts: bool,
    /// Other threads may see this thread's work from here on. Implies a cut.
    pub releases: bool,
    /// The top of the stack, deepest first.
    pub operands: Vec<(Kind, Option<Probe>)>,
    /// The object to report afterwards: in this local, or else on top of the stack.
    pub result: Option<Option<u16>>,
    pub cover: UnwindHandler,
}

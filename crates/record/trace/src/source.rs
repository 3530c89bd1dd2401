use serde::{Deserialize, Serialize};

/// How the collector learns which object an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    /// It is not an object, or its identity does not matter.
    None,
    This,
    /// The receiver of a constructor before it has called `super(...)`, which no probe may touch.
    UninitializedThis,
    /// The next operand among the events.
    Event,
    /// As `Event`, for a field's object that later steps of the path may mean by this name.
    Naming(u16),
    /// The object that the path last gave this name. It has no event.
    Named(u16),
}

//! What the code of a class would do, whether or not it ran.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// The methods that took probes.
    pub methods: Vec<MethodOutline>,
    /// The class that an instruction names, with dots, and the field's name.
    pub fields: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MethodOutline {
    /// Its index in [`ClassInfo::methods`](crate::ClassInfo::methods).
    pub index: u32,
    pub locals: Vec<String>,
    /// As in [`Names::callees`](crate::Names::callees).
    pub callees: Vec<String>,
    /// In order of offset.
    pub parts: Vec<Part>,
}

/// Consecutive instructions of one block and one line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    /// An index into the method's blocks.
    pub block: u16,
    pub line: Option<u16>,
    pub starts_handler: bool,
    pub acts: Vec<Act>,
}

/// Numbers are indexes into the outline's locals, fields and callees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Act {
    ReadsLocal(u32),
    WritesLocal(u32),
    ReadsField(u32),
    WritesField(u32),
    ReadsElement,
    WritesElement,
    Calls(u32),
    /// A constant, or a new object.
    Makes,
    Computes,
    Decides,
    Returns {
        has_value: bool,
    },
    Throws,
}

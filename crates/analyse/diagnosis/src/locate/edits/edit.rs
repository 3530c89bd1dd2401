//! One edit since a test last passed.

use crate::locate::site::Site;
use difa_model::Checksum;

pub struct Edit {
    pub site: Site,
    pub kind: Kind,
    /// The build of the class that has the edit, or the state of the file.
    pub(super) version: Checksum,
    /// Empty for a file.
    pub(super) class: String,
    /// The code that differs because of it: a line itself, or the uses of a constant.
    pub(super) lines: Vec<Line>,
    /// Any of these in an exception points to the edit.
    pub(super) words: Vec<String>,
    pub(super) is_test_code: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    Line,
    /// The edit's line is the one that follows the gap.
    RemovedLines,
    /// Its annotations, flags or constant value, or that it exists. With the signature, for a method that has code.
    Declaration(Option<String>),
    File,
}

#[derive(Clone, PartialEq)]
pub(super) struct Line {
    pub(super) class: Checksum,
    pub(super) method: String,
    pub(super) number: u16,
}

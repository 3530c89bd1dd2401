//! A file from which a tool runs the chosen tests.

pub struct SelectionFile {
    pub text: String,
    /// How many of the known tests it runs.
    pub running: usize,
}

//! What a test's header says of its failure.

/// An exception as Java prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Its class and message.
    pub message: String,
    /// Lines that start with a tab and `at `, or with `Caused by: `.
    pub trace: String,
}

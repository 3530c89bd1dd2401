//! What a test's header says of its failure.

use crate::TestHeader;

/// An exception as Java prints it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// Its class and message.
    pub message: String,
    /// Lines that start with a tab and `at `, or with `Caused by: `.
    pub trace: String,
}

impl TestHeader {
    /// What the test framework reported.
    pub fn failure(&self) -> Option<Failure> {
        self.first_failure.clone().filter(|_| self.outcome.is_failure())
    }

    pub fn note_failure(&mut self, failure: Failure) {
        self.first_failure.get_or_insert(failure);
    }
}

//! What a test's header says of its failure. It lies in properties, which older stores simply lack.

use crate::{Checksum, TestHeader};

const MESSAGE: &str = "failure";
const TRACE: &str = "trace";
const PASSED_WITH: &str = "passedWith";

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
        let message = self.property(MESSAGE).filter(|_| self.outcome.is_failure())?.to_owned();
        Some(Failure { message, trace: self.property(TRACE).unwrap_or_default().to_owned() })
    }

    /// The first failure stays, as later ones tend to follow from it.
    pub fn note_failure(&mut self, failure: Failure) {
        if self.property(MESSAGE).is_none() {
            self.properties.extend([(MESSAGE.into(), failure.message), (TRACE.into(), failure.trace)]);
        }
    }

    /// The classes that have changed since the test last passed, each with the build that it ran then.
    pub fn passed_with(&self) -> impl Iterator<Item = (&str, Checksum)> {
        self.property(PASSED_WITH).unwrap_or_default().lines().filter_map(|line| {
            let (checksum, class) = line.split_once(' ')?;
            Some((class, Checksum::from_str_radix(checksum, 16).ok()?))
        })
    }

    pub fn set_passed_with<'a>(&mut self, builds: impl Iterator<Item = (&'a str, Checksum)>) {
        let lines: String = builds.map(|(class, checksum)| format!("{checksum:016x} {class}\n")).collect();
        self.properties.extend((!lines.is_empty()).then(|| (PASSED_WITH.into(), lines)));
    }
}

//! What a test's header says of its failure. It lies in properties, which older stores simply lack.

use crate::{Checksum, Outcome, TestHeader};

const MESSAGE: &str = "failure";
const TRACE: &str = "trace";
const PASSED_WITH: &str = "passedWith";
const PASSED_IN: &str = "passedIn";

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

    /// The JVM in which the test last passed. Its notes say what the classes and files were like then.
    pub fn passed_in(&self) -> Option<u64> {
        let earlier = || u64::from_str_radix(self.property(PASSED_IN)?, 16).ok();
        if self.outcome == Outcome::Pass { Some(self.jvm) } else { earlier() }
    }

    pub fn set_passed_in(&mut self, jvm: Option<u64>) {
        self.properties.extend(jvm.map(|jvm| (PASSED_IN.into(), format!("{jvm:016x}"))));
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

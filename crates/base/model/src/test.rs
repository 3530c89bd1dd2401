use crate::{Checksum, Failure, Identity, Method, Names, ProfileTypes, RULES_VERSION};
use serde::{Deserialize, Serialize};
use std::time::{Duration, SystemTime};

/// A reason for an incomplete profile. The test still ran to its end, and its inputs were noted.
pub const OUT_OF_STACK_OR_HEAP: &str = "a VirtualMachineError was thrown, so the rows after it may be inexact";

/// All that is known of a test apart from its counts.
#[derive(Clone, Debug, PartialEq)]
pub struct TestHeader {
    pub name: String,
    pub outcome: Outcome,
    pub duration: Duration,
    pub types: ProfileTypes,
    pub rules_version: u32,
    /// Since the Unix epoch.
    pub recorded_at: Duration,
    /// Equal for the tests that shared a JVM, and for the [`Setup`] that ran there.
    pub jvm: u64,
    /// Why the profile is partial or inexact.
    pub incomplete: Option<String>,
    /// Methods of the test's JVM that matched the includes but could not take probes.
    pub untraced: Vec<UntracedMethod>,
    pub identity: Identity,
    /// Later ones tend to follow from it.
    pub first_failure: Option<Failure>,
    /// The classes that have changed since the test last passed, each with the build that it ran then.
    pub passed_with: Vec<(String, Checksum)>,
    /// For a test that has not passed: the JVM in which it last did.
    pub passed_earlier_in: Option<u64>,
    /// For a test that has kept the rows of an earlier run: the JVM in which it failed before it could begin.
    pub failed_later_in: Option<u64>,
    /// Why its outcome does not show that its build passed, so that it must run again.
    pub doubt: Option<String>,
    /// For each of the project's rules that tied files to the test: what those files were like when it ran.
    pub tied_files: Vec<Checksum>,
    /// The other JVMs that worked for it, or were there to.
    pub helpers: Vec<u64>,
}

impl TestHeader {
    /// A header recorded now, with no outcome yet.
    pub fn new(name: impl Into<String>, types: ProfileTypes) -> Self {
        Self {
            name: name.into(),
            outcome: Outcome::Unknown,
            duration: Duration::ZERO,
            types,
            rules_version: RULES_VERSION,
            recorded_at: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            jvm: 0,
            incomplete: None,
            untraced: Vec::new(),
            identity: Identity::default(),
            first_failure: None,
            passed_with: Vec::new(),
            passed_earlier_in: None,
            failed_later_in: None,
            doubt: None,
            tied_files: Vec::new(),
            helpers: Vec::new(),
        }
    }

    /// What the test framework reported.
    pub fn failure(&self) -> Option<Failure> {
        self.first_failure.clone().filter(|_| self.outcome.is_failure())
    }

    pub fn note_failure(&mut self, failure: Failure) {
        self.first_failure.get_or_insert(failure);
    }

    /// Its own, and then its helpers.
    pub fn jvms(&self) -> impl Iterator<Item = u64> {
        [self.jvm].into_iter().chain(self.helpers.iter().copied())
    }

    /// The JVM that its outcome is from.
    pub fn last_jvm(&self) -> u64 {
        self.failed_later_in.unwrap_or(self.jvm)
    }

    /// The JVM in which the test last passed. Its notes say what the classes and files were like then.
    pub fn passed_in(&self) -> Option<u64> {
        if self.outcome == Outcome::Pass { Some(self.jvm) } else { self.passed_earlier_in }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Outcome {
    Pass,
    Fail,
    Timeout,
    Crash,
    Unknown,
}

impl Outcome {
    /// Of a test that is a whole process.
    pub fn of_status(status: i32) -> Self {
        if status == 0 { Self::Pass } else { Self::Fail }
    }

    pub fn name(self) -> &'static str {
        ["pass", "fail", "timeout", "crash", "unknown"][self as usize]
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Timeout | Self::Crash)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UntracedMethod {
    /// A method's full name, or a class's when all of it was left alone.
    pub name: String,
    pub reason: String,
}

/// Methods that ran in a shared JVM but in no test's profile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub jvm: u64,
    pub kind: SetupKind,
    /// The class being initialised, or else the class that the thread last named as its scope, or else empty. For
    /// an earlier run of a test that ran again, it is the test.
    pub scope: String,
    /// Class name, class checksum and method signature.
    pub methods: Vec<(String, Checksum, String)>,
}

impl Setup {
    /// Of all the methods of a profile.
    pub fn of_names(jvm: u64, scope: &str, names: &Names) -> Self {
        let named = |method: &Method| {
            let class = &names.classes[method.class as usize];
            (class.name.clone(), class.checksum, method.signature.clone())
        };
        let methods = names.methods.iter().map(named).collect();
        Self { jvm, kind: SetupKind::BetweenTests, scope: scope.to_owned(), methods }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum SetupKind {
    StaticInitializer,
    BetweenTests,
    /// On a thread that could not be tied to one of several running tests.
    Unattributed,
}

//! How a test JVM learns from `run` which tests to skip, and in what order to run the rest.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The lowest runs first.
pub type Rank = u32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ChoiceNotice {
    /// Comes before the questions about the tests of a module.
    Introduction(TestJvm),
    /// The framework has met every test of this candidate, and no filter hid one.
    MetAllOf(Candidate),
    /// The execution in this folder has ended without a failure.
    ExecutionPassed(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ChoiceQuestion {
    /// A test that gets no rank never gets one later, so its class's set-up can be skipped.
    Ranks(Vec<Candidate>),
    /// May this test begin now? One that has a rank may since have lost its room in the budget.
    Admits(String),
    /// Is there a reason to start its test JVM?
    HasWork(Execution),
    /// Were tests skipped in this folder?
    HasSkipped(PathBuf),
}

/// What a framework is about to run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Candidate {
    Test(String),
    /// A method, by its name without numbers, whose invocations are known only once it runs.
    Invocations(String),
    /// A method, named likewise, that the framework will skip whatever we say.
    Disabled(String),
    /// The tests whose names start with this. They are known only once they run, and all of them run or none.
    Whole(String),
    /// With the classes nested in it, to put it in order.
    Class(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestJvm {
    /// That of the module.
    pub folder: PathBuf,
    /// These two are as in the headers of its tests.
    pub module: Option<String>,
    pub plugin: Option<String>,
    /// Its class path, JDK and properties. Empty for items and a driver, whose tests have no one JVM.
    pub description: String,
    /// The process that started it.
    pub parent: Option<u32>,
    pub is_gradle_worker: bool,
}

/// One run of Surefire or Failsafe in one module, or of a test task of Gradle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Execution {
    pub folder: PathBuf,
    /// Where it writes JUnit XML, if it does.
    pub reports: Option<PathBuf>,
    /// All that decides which tests it finds and how it starts their JVM, apart from the contents of `files`.
    /// Empty if not all of that is known.
    pub settings: String,
    /// The class path, and the files that the settings name.
    pub files: Vec<PathBuf>,
}

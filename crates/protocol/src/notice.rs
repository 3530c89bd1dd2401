use difa_model::{Outcome, UntracedMethod};
use serde::{Deserialize, Serialize};

/// One line of JSON in a JVM's file under [`AgentOptions::notices`](crate::AgentOptions::notices).
///
/// The file's name starts with the JVM's process id and a hyphen. Lines are appended whole, as things happen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Notice {
    Started,
    /// The first class matched the includes.
    ClassMatched,
    /// The JVM belongs to a build or runs a test framework, so it is not itself a test.
    NotATest,
    /// A test within the JVM began; the whole process as a test sends none.
    TestBegan {
        name: String,
    },
    /// The test is in the store, or with `logonly` in the event log.
    TestSaved {
        name: String,
        outcome: Outcome,
        incomplete: Option<String>,
    },
    /// A test that began will not be saved: the store has it whole and this run resumes, or its framework skipped it.
    TestSkipped {
        name: String,
        is_stored: bool,
    },
    Untraced(UntracedMethod),
    /// How many methods ran on threads that could not be tied to one of several running tests.
    Unattributed {
        methods: u64,
    },
    /// Something of ours failed, such as a write to the store.
    Failure(String),
}

impl Notice {
    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("notices serialise") + "\n"
    }

    pub fn from_line(line: &str) -> Option<Self> {
        serde_json::from_str(line).ok()
    }
}

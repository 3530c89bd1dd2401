//! What a JVM tells `run`.

use crate::{ChoiceNotice, ChoiceQuestion, Mark, ProcessStart};
use difa_model::{Outcome, UntracedMethod};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Notice {
    /// The JVM waits for an [`Answer`](crate::Answer), and asks nothing else meanwhile.
    Question(Question),
    /// In reply to [`Order::RollCall`](crate::Order::RollCall).
    Present,
    /// The first class matched the includes.
    ClassMatched,
    /// The JVM belongs to a build or runs a test framework, so it is not itself a test.
    NotATest,
    /// The agent has started, or the first test is near. The class path is known if inputs are noted.
    Ready {
        class_path: Option<Vec<PathBuf>>,
    },
    /// It may be a server.
    Listens,
    /// A helper has saved a window. It is whole unless something has failed since its start.
    WindowSaved {
        is_whole: bool,
        is_last: bool,
    },
    /// The test is in the store, or with `logonly` in the event log.
    TestSaved {
        name: String,
        outcome: Outcome,
        incomplete: Option<String>,
    },
    /// A test that began is not to be saved: its framework skipped it, or the store has it whole and is to keep that.
    TestSkipped {
        name: String,
        is_stored: bool,
    },
    /// The store has what it had before the test ran.
    TestUnsaved {
        name: String,
        cause: String,
    },
    Choice(ChoiceNotice),
    Untraced(UntracedMethod),
    /// How many methods ran on threads that could not be tied to one of several running tests.
    Unattributed {
        methods: u64,
    },
    /// The JVM was given this flag for a class-data archive, which it cannot use beside an agent.
    ArchiveFlag(String),
    /// Something of ours failed, such as a write to the store.
    Failure(String),
    /// Under `--reuse-jvm`, once the item's test is saved.
    ItemDone {
        outcome: Outcome,
        is_jvm_fit: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
    /// The first from each JVM.
    Hello(Hello),
    /// For the test that is the whole process, since another JVM may have taken this name.
    ClaimName(String),
    /// A test within the JVM begins; the whole process as a test asks nothing. Here and below, the answer waits for the
    /// helpers, and `setups` are the scopes whose set-up is under way from now on.
    TestBegins {
        name: String,
        setups: Vec<String>,
    },
    SetupChanges {
        setups: Vec<String>,
    },
    /// This test has ended, and will be saved next.
    TestEnded {
        name: String,
        setups: Vec<String>,
    },
    /// Likewise for the JVM, and so for all that is running in it.
    Exiting,
    /// Under `--reuse-jvm`.
    NextItem,
    Choice(ChoiceQuestion),
    StartProcess(ProcessStart),
    /// The only one on its connection.
    Mark(Mark),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hello {
    pub pid: u32,
    pub parent: Option<u32>,
    /// As in the headers of the tests that it saves.
    pub jvm: u64,
    /// The number of the process that it runs under, if a test started that.
    pub process: Option<u64>,
    /// It is one of a build tool's own.
    pub is_tool: bool,
}

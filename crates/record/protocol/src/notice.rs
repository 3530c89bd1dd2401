//! What a JVM tells `run`.

use crate::{ChoiceNotice, ChoiceQuestion};
use difa_model::{Outcome, UntracedMethod};
use serde::{Deserialize, Serialize};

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
    /// The first on each connection. `jvm` is as in the headers of the tests that it saves.
    Hello {
        pid: u32,
        jvm: u64,
    },
    /// For the test that is the whole process, since another JVM may have taken this name.
    ClaimName(String),
    /// This test has ended, and will be saved next. Was the run interrupted first?
    TestEnded(String),
    /// Likewise for the JVM, and so for all that is running in it.
    Exiting,
    /// Under `--reuse-jvm`.
    NextItem,
    Choice(ChoiceQuestion),
}

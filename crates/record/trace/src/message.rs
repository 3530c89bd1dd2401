use crate::{ClassPlan, Counts, Detail};
use difa_model::{Outcome, ProfileTypes, Served, UntracedMethod};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The words of [`Message::Events`]. `DifaProbe.java` writes them.
pub mod event {
    /// The next word is the number of the thread whose events follow. No other word is zero.
    pub const SWITCH_THREAD: u32 = 0;
    /// Marks an operand, which belongs to the next word without it: the id of a marker or a path.
    pub const OPERAND: u32 = 1 << 31;
    /// In an object operand: one that never changes, such as a string. In a depth operand: the exception is a `VirtualMachineError`.
    pub const FLAG: u32 = 1 << 30;
    /// With the id that marks a method's entry: the operand before it has a site in that method, and classes of values
    /// that it saw. Such a pair may come anywhere in a path, and takes no other operand.
    pub const VALUE: u32 = 1 << 30;
    /// Takes the four operands before it, which are a [`notice`](super::notice). It too may come anywhere in a path.
    pub const NOTICE: u32 = VALUE;
    /// Object ids start here. Null is 0, and 1 is an object that was never given an id.
    pub const FIRST_OBJECT: u32 = 2;
    /// Ids of markers and paths stay below this.
    pub const ID_LIMIT: u32 = 1 << 28;
}

/// What the JVM tells beside the paths: three operands, then one of these kinds. `DifaNotices.java` writes them.
///
/// A field is the `String.hashCode` of its class's name and of its own, in 31 bits each. A key is a hash in two halves.
pub mod notice {
    /// An array or a record, and an object in it.
    pub const HOLDS: u32 = 0;
    /// An object that the consumer which has just been entered is given.
    pub const CONSUMES: u32 = 1;
    /// An object that the pending call has come upon and may look into.
    pub const READS_OBJECT: u32 = 2;
    /// An object, or 0 if the field is static; and a field that the pending call uses by reflection.
    pub const READS_FIELD: u32 = 3;
    pub const WRITES_FIELD: u32 = 4;
    /// The table of system properties, and a key.
    pub const READS_PROPERTY: u32 = 5;
    pub const WRITES_PROPERTY: u32 = 6;
    /// Nothing, and the key of a file or of one direction of a connection.
    pub const OPENS_INPUT: u32 = 7;
    pub const OPENS_OUTPUT: u32 = 8;
    /// A handle, and the field that it reads, writes, or does either to.
    pub const MADE_GETTER: u32 = 9;
    pub const MADE_SETTER: u32 = 10;
    pub const MADE_HANDLE: u32 = 11;
    /// Nothing, and a field whose offset `Unsafe` has given out.
    pub const GAVE_OFFSET: u32 = 12;
}

/// What holds for a whole JVM.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Session {
    pub jvm: u64,
    /// Since the Unix epoch. The times in messages count from here.
    pub started_at: Duration,
    pub types: ProfileTypes,
    pub detail: Detail,
    /// The process is never itself a test, even if no test begins in it.
    pub is_shared: bool,
    /// Of the library models in its plans. A log stores it beside the session, from format 3 on.
    #[serde(skip)]
    pub rules_version: u32,
}

/// One JVM's messages form one sequence, in which everything comes after what happened before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    Events(Vec<u32>),
    /// Loader 0 is the boot loader.
    Loader {
        id: u32,
        parent: u32,
    },
    /// Sent for untraced classes too, which may declare fields that traced code uses.
    Shape(ClassShape),
    /// Follows the class's shape.
    Class {
        loader: u32,
        first_id: u32,
        is_test_code: bool,
        plan: Box<ClassPlan>,
    },
    Untraced(UntracedMethod),
    /// The name that the process has if it is a test. One that traces no class gets no name, and is not recorded.
    ProcessNamed(String),
    /// These objects are gone, and their ids will be used again.
    Dead(Vec<u32>),
    /// `inherited_test` was running where the thread was made; 0 is none.
    ThreadStarted {
        thread: u32,
        inherited_test: u32,
    },
    ThreadEnded {
        thread: u32,
    },
    /// The thread runs a test framework: between tests it works for `scope`, and for no test.
    Scope {
        thread: u32,
        scope: String,
    },
    TestBegan {
        thread: u32,
        test: u32,
        name: String,
        at: Duration,
    },
    TestProperty {
        test: u32,
        key: String,
        value: String,
    },
    /// Without an outcome the test was skipped, and is not recorded.
    TestEnded {
        test: u32,
        outcome: Option<Outcome>,
        at: Duration,
    },
    /// Events were lost: the tests that are running are incomplete.
    Fault(String),
    /// The JVM is ending.
    Exit {
        at: Duration,
    },
    /// The process's exit status, which is known only after `Exit`.
    Status(i32),
    TestIncomplete {
        test: u32,
        reason: String,
    },
    /// The test has turned out to hold others: what it has run was set-up for its thread's scope.
    TestWasSetup {
        test: u32,
    },
    /// A tear-down that the test shares with others has failed.
    EndedTestFailed {
        name: String,
    },
    /// Until `SetupEnded` the thread works for `scope`, which many tests share, and the test that it was in stands still.
    SetupBegan {
        thread: u32,
        scope: String,
        at: Duration,
    },
    SetupEnded {
        thread: u32,
        at: Duration,
    },
    /// The exception with which a test that has ended failed.
    FailureDescribed {
        name: String,
        message: String,
        trace: String,
    },
    /// From `run`, once the JVM is dead: how a test that has ended turned out, as when it was stopped for taking too long.
    TestCorrected {
        name: String,
        outcome: Outcome,
        incomplete: Option<String>,
    },
    /// From `run`, once the JVM is dead: a test that left no profile, because the JVM died or, if it is not
    /// `incomplete`, because it ran no traced class.
    TestWithoutRows {
        name: String,
        outcome: Outcome,
        incomplete: Option<String>,
        duration: Duration,
    },
    /// Never in a log, which has events.
    Counts(Counts),
    /// The JVM is a helper, and its work since the last such message, or since its start, was for these.
    WindowEnded {
        served: Served,
        /// All its work so far was start-up, which serves every test that uses the JVM.
        ends_start_up: bool,
        at: Duration,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ClassShape {
    pub loader: u32,
    /// With dots, as are its supertypes.
    pub name: String,
    pub superclass: Option<String>,
    pub interfaces: Vec<String>,
    pub fields: Vec<FieldShape>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FieldShape {
    pub name: String,
    pub descriptor: String,
    pub is_static: bool,
}

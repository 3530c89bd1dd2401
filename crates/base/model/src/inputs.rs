//! What tests depend on besides the code that they ran.
//!
//! Paths have slashes, and start from the project's root if they lie under it.

use crate::Checksum;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What is unseen of a process that could not be followed.
pub const STARTS_PROCESS: &str = "starts a process";
/// Likewise where no step is known to have written a file.
pub const UNKNOWN_WRITER: &str = "reads a file that another process wrote";

/// What a JVM was given to run one module's tests.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Surroundings {
    /// As in its tests' identities.
    pub module: Option<String>,
    pub jdk: String,
    /// The version of the JDK that a build would start with. A toolchain may run the tests on another.
    pub default_jdk: Option<String>,
    /// Those of the JVM and of the build tool, with digests for values that may be secret.
    pub options: Vec<String>,
    /// Each has its value's digest if the JDK may read it, and else 0.
    pub properties: BTreeMap<String, Checksum>,
    pub configuration_files: BTreeMap<String, Checksum>,
    /// The jars that the build did not make, in the order of the class path.
    pub dependencies: Vec<(String, Checksum)>,
    pub roots: Vec<ClassRoot>,
}

/// A folder of the class path, or a jar that the build made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassRoot {
    pub path: String,
    pub classes: Vec<(String, Checksum)>,
    /// A jar's other files. Who reads them is not seen.
    pub packed: BTreeMap<String, Checksum>,
}

impl ClassRoot {
    pub fn is_archive(&self) -> bool {
        self.path.ends_with(".jar") || !self.packed.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Read {
    pub input: Input,
    /// What a file, a property or a variable was like.
    pub state: Checksum,
    pub reader: Reader,
    /// The class and the name of the innermost traced method.
    pub site: Option<(String, String)>,
    /// Whether a library did the reading for that method, and may have kept it for later tests.
    pub is_by_library: bool,
}

impl Read {
    /// For one of which no stack is known.
    pub fn by(reader: Reader, (input, state): (Input, Checksum)) -> Self {
        Self { input, state, reader, site: None, is_by_library: false }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Input {
    File(Access, String),
    /// By its name in whichever folders of the class path have it.
    Resource(Access, String),
    Property(String),
    AllProperties,
    Variable(String),
    /// Of this class, by reflection.
    Fields(String),
    Methods(String),
    VariableNames,
    AllVariables,
    /// The line numbers of a class's methods of one name, from a stack trace.
    Lines(String, String),
    /// Something that no hook can follow, in words that follow "it".
    Unseen(String),
    /// Another process, which the build may have started. What that is like is taken from the build files.
    Connection,
    /// A file of properties in any folder or jar that the build made: the lines that have this key, or all of them.
    Entries(String, String),
    /// One that `run` has given this number. A [`Note::Process`](crate::Note::Process) says what it did.
    Process(u64),
    /// As the system would find it by this name or path.
    Program(String),
    /// That of `run`, from which every process under it has its own.
    Environment,
    /// What `run` was told to run.
    Command,
    /// One of the project that was loaded and not traced.
    Class(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Access {
    Opened,
    LookedFor,
    Listed,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Reader {
    Test(String),
    /// Set-up, with a scope as in [`Setup`](crate::Setup). An empty one serves every test.
    Setup(String),
    /// The static initialiser of this class.
    Initializer(String),
    /// A library that keeps the classes which it scanned for this reader, by the first two parts of its package.
    Library(String, Box<Reader>),
}

impl Reader {
    pub const EVERY_TEST: Self = Self::Setup(String::new());
}

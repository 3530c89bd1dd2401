//! What the tests and set-ups of one JVM left for later ones.

use crate::{Checksum, Input};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::Duration;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Steps {
    /// In the order in which they ended.
    pub steps: Vec<Step>,
    /// Too large to read at each step. A field named `*` stands for all of its class.
    pub unwatched: Vec<Shared>,
    /// The classes of which tests shared an instance.
    pub shared_instances: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub actor: Actor,
    pub writes: Vec<(Shared, Vec<Change>)>,
    /// What it used of files, folders and the database. Its profile tells the fields.
    pub uses: Vec<Shared>,
    /// The numbers of the keys that it looked up in maps, sorted. `None` if they are not known.
    pub keys: Option<Vec<u16>>,
}

/// A set-up has a scope as in [`Setup`](crate::Setup).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Actor {
    Test(String),
    BeforeTests(String),
    AfterTests(String),
    /// Such as the start of a Spring context, which runs whenever a test needs it.
    SharedSetup,
}

/// Something that outlives a test.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Shared {
    /// A class and one of its fields, static or of a shared instance, with all that it leads to.
    Field(String, String),
    /// A system property, an opened file or a listed folder.
    Input(Input),
    /// Of the JVM, such as its time zone.
    Default(String),
    Database,
    /// The caches of the set-up of this scope.
    Caches(String),
}

/// Of one place in something shared, such as a map's entry. The values are digests, and 0 is none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub place: Checksum,
    pub before: Checksum,
    pub after: Checksum,
    /// The number of the entry's key, where the field holds a map.
    pub key: Option<u16>,
}

/// A step has left something otherwise than when it was last recorded, so earlier recordings of its readers are outdated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Divergence {
    pub jvm: u64,
    pub module: Option<String>,
    /// Since the Unix epoch.
    pub at: Duration,
    pub actor: Actor,
    /// Each with the key of the entry, if it is only that.
    pub targets: Vec<(Shared, Option<u16>)>,
}

impl fmt::Display for Shared {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Field(class, field) => write!(out, "{class}.{field}"),
            Self::Input(Input::Property(name)) => write!(out, "the system property {name}"),
            Self::Input(Input::File(_, name) | Input::Resource(_, name)) => write!(out, "{name}"),
            Self::Input(other) => write!(out, "{other:?}"),
            Self::Default(what) => write!(out, "the JVM's {what}"),
            Self::Database => write!(out, "the database"),
            Self::Caches(scope) => write!(out, "the caches of {scope}"),
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Test(name) => write!(out, "{name}"),
            Self::BeforeTests(scope) | Self::AfterTests(scope) if !scope.is_empty() => {
                write!(out, "the set-up of {scope}")
            }
            _ => write!(out, "a shared set-up"),
        }
    }
}

//! What a store keeps of a JVM, beside its tests.

use crate::{Checksum, Coverage, Input, Read, Steps, Surroundings};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Something that is known of one JVM.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Note {
    /// From a release that noted too little for a test to be skipped on it.
    EarlierSurroundings(Surroundings),
    Reads(Vec<Read>),
    /// By class: the signatures of the methods that any of its tests ran.
    Ran(BTreeMap<Checksum, BTreeSet<String>>),
    /// With the salt of the slow digests in it and in the JVM's reads.
    Surroundings(u64, Surroundings),
    Steps(Steps),
    Coverage(Coverage),
    /// Names notes that many JVMs have alike, and that the store keeps once. Only a *launched* JVM has them: a helper or
    /// an item's, which is judged by the files that it was started with, since the gate cannot ask another like it.
    Shared(Checksum),
    /// Those from this position on. A helper may be killed at any time, so it saves them as it goes.
    LaterSteps(usize, Steps),
    /// The JVMs under a process that this one started, and what the rest of that process read.
    Process {
        number: u64,
        helpers: Vec<u64>,
        reads: Vec<(Input, Checksum)>,
    },
    /// What an item or a driver's test used outside any JVM. It is gone once its `file` is.
    Launch {
        test: String,
        file: Option<String>,
        reads: Vec<(Input, Checksum)>,
    },
}

//! What a store keeps of a JVM, beside its tests.

use crate::{Checksum, Coverage, Read, Steps, Surroundings};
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
}

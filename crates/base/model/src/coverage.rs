//! Which of JaCoCo's probes each test and set-up of a JVM has hit.

use crate::Reader;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// Those of the project.
    pub classes: Vec<CoveredClass>,
    pub steps: Vec<CoveredStep>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CoveredClass {
    /// With dots.
    pub name: String,
    /// JaCoCo's checksum of the class file.
    pub id: u64,
    pub probe_count: u32,
}

/// What was hit between two moments at which a test or a set-up began or ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CoveredStep {
    /// There are several if they ran side by side.
    pub runners: Vec<Reader>,
    /// A position among the classes, and the numbers of its probes, each as its distance from the one before.
    pub hits: Vec<(u32, Vec<u32>)>,
}

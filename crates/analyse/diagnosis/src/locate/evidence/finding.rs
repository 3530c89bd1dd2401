//! What one failing test says of one statement.

use crate::checks::Omission;
use crate::locate::candidates::Candidate;
use crate::locate::features::Key;
use crate::locate::signals::Signals;

pub struct Finding {
    pub candidate: Candidate,
    pub key: Key,
    /// Its number in the profile. A line that only jumps has none, nor has any without `dup` or slices.
    pub number: Option<u32>,
    pub signals: Signals,
    /// How many passing tests ran it.
    pub passing: u32,
    pub omission: Option<Omission>,
}

pub fn by_method(findings: &mut [Finding]) -> impl Iterator<Item = (u32, &mut [Finding])> {
    let methods = findings.chunk_by_mut(|a, b| a.candidate.statement.method == b.candidate.statement.method);
    methods.map(|findings| (findings[0].candidate.statement.method, findings))
}

pub fn log_of_count(count: usize) -> f32 {
    (count as f32).ln_1p()
}

//! Which analyses a run needs.

use difa_trace::Detail;

/// What the probes report, and what is to be computed from it.
#[derive(Clone, Copy)]
pub struct Analyses {
    pub detail: Detail,
    pub def_uses: bool,
    /// Needs `def_uses`.
    pub sources: bool,
    pub flows: bool,
    pub slices: bool,
}

/// When code is replayed from memory. No count depends on it, which tests check by trying the extremes.
#[derive(Clone, Copy)]
pub struct MemoPolicy {
    /// Of a path, within one test.
    pub runs_to_be_hot: u64,
    pub first_credit: i64,
    pub runs_before_a_superblock: u32,
    /// At least 1.
    pub attempts_in_a_trial: u32,
}

impl MemoPolicy {
    pub const USUAL: Self =
        Self { runs_to_be_hot: 256, first_credit: 0, runs_before_a_superblock: 512, attempts_in_a_trial: 256 };
}

impl Analyses {
    pub fn histories(self) -> bool {
        self.flows || self.slices
    }

    /// Whether anything is known of values on the stack, and so of arguments and results.
    pub fn operands(self) -> bool {
        self.sources || self.histories()
    }

    pub fn values(self) -> bool {
        self.def_uses || self.histories()
    }
}

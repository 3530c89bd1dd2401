//! Which analyses a run needs.

use difa_trace::Detail;

/// What the probes report, and what is to be computed from it.
#[derive(Clone, Copy)]
pub struct Analyses {
    pub detail: Detail,
    pub def_uses: bool,
    pub flows: bool,
    pub slices: bool,
}

impl Analyses {
    pub fn histories(self) -> bool {
        self.flows || self.slices
    }

    pub fn values(self) -> bool {
        self.def_uses || self.histories()
    }
}

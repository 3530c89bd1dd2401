//! Decides where probes go. For each `method`: `translate` says what its instructions do, `dataflow` finds which operands
//! need no probe, and `paths` cuts and numbers its graph. `counters` does that job where only blocks
//! and edges are wanted.

pub mod context;
pub mod counters;
mod dataflow;
pub mod method;
pub mod models;
mod paths;
pub mod placement;
mod translate;
pub mod value_sites;

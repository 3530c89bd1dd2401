//! Decides where probes go. For each `method`: `translate` says what its instructions do, `dataflow` finds which operands
//! need no probe, `paths` cuts and numbers its graph, and `object_names` drops the probes that a path would repeat.
//! `counters` does that job where only blocks and edges are wanted.

pub mod context;
pub mod counters;
mod dataflow;
pub mod method;
pub mod models;
mod object_names;
mod paths;
pub mod placement;
mod translate;
pub mod value_sites;

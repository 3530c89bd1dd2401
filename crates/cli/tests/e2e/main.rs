//! End-to-end tests: the real binary on real JVMs. One module for each topic.

mod basics;
mod conformance;
mod exchange;
mod filtering;
mod merging;
mod running;
mod signatures;
mod stopping;
mod support;

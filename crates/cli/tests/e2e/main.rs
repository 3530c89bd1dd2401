//! End-to-end tests: the real binary on real JVMs. One module for each topic.

mod affected;
mod basics;
mod builds;
mod conformance;
mod dependences;
mod example;
mod exchange;
mod filtering;
mod merging;
mod mutations;
mod offline;
mod other_agents;
mod reference;
mod running;
mod signatures;
mod stopping;
mod support;
mod unchanged;
mod why;

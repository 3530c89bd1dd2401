//! End-to-end tests: the real binary on real JVMs, in a folder for each thing that a user does.

mod builds;
mod exchanging;
mod explaining;
mod getting_started;
mod helping;
mod profiles;
mod recording;
mod safety;
mod selecting;
mod support;
mod team;

//! Recording and selecting in Maven and Gradle builds.

mod affected;
mod failing_setup;
mod frameworks;
mod gate;
mod gate_builds;
mod guilty_edits;
mod reports;
mod secrets;
mod shop;
mod skipping;
mod stamps;
mod time_limits;

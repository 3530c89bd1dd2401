//! Recording and selecting in Maven and Gradle builds.

mod affected;
mod failing_setup;
mod frameworks;
mod project;
mod shop;
mod skipping;

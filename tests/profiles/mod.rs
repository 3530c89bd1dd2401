//! What a profile counts.

mod conformance;
mod dependences;
mod reference;

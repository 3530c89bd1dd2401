//! What a profile counts.

mod conformance;
mod dependences;
mod library_models;
mod reference;
mod values;

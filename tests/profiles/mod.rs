//! What a profile counts.

mod conformance;
mod dependences;
mod hidden_flows;
mod hot_code;
mod library_models;
mod reference;
mod values;

//! What a profile counts.

mod chains;
mod conformance;
mod counters;
mod dependences;
mod hidden_flows;
mod hot_code;
mod library_models;
mod object_names;
mod reference;
mod values;

//! `difa.toml`: the defaults of `run`'s options, and a team's rules for the gate.

mod defaults;
mod file;

pub use defaults::with_defaults;
pub use file::Settings;

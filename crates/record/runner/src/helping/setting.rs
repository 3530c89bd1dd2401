//! What all the commands of one run share for following other processes.

use crate::helping::scripts::Scripts;
use crate::launch::agent::Agent;
use difa_model::{Checksum, Input};
use difa_project::slow_digest;
use difa_protocol::{FileTimes, Origin};
use difa_store::Store;
use std::path::PathBuf;
use std::time::SystemTime;

pub struct Setting {
    pub store: Option<Store>,
    pub agent: Agent,
    pub scripts: Scripts,
    /// That of the build, if the command is one.
    pub project: Option<PathBuf>,
    /// Items and a driver's tests are recorded for the gate.
    pub is_for_gate: bool,
    pub signature: String,
    pub began: SystemTime,
}

/// All that decides how a command starts its JVMs, apart from files and the environment. `details` are of how it is run.
pub fn command_signature(command: &[String], details: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let within = here.strip_prefix(difa_project::Layout::root_around(&here)).unwrap_or(&here);
    format!("{command:?} {within:?} {details}")
}

impl Setting {
    pub fn origin(&self, times: FileTimes) -> Origin {
        Origin { root: self.scripts.places.root.clone(), suite: self.scripts.places.suite.clone(), times }
    }

    pub fn command_read(&self) -> (Input, Checksum) {
        (Input::Command, slow_digest(self.scripts.salt, "", self.signature.as_bytes()))
    }
}

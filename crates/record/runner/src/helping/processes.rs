//! The processes that tests start: how their JVMs get the agent, and what is noted of each.

use crate::helping::scripts::{Start, is_java};
use crate::helping::setting::Setting;
use crate::launch::agent::TOOL_OPTIONS;
use crate::launch::archive_flags;
use anyhow::Result;
use difa_model::{Note, Served};
use difa_protocol::{
    ARGUMENTS_VARIABLE, AgentOptions, FileTimes, ProcessPlan, ProcessStart, VM_VARIABLE, rules_out_agent,
};
use std::path::{Path, PathBuf};

pub struct Process {
    /// The JVM that has started it: the number of its connection, and its id.
    pub owner: (usize, u64),
    pub starters: Served,
    times: FileTimes,
    /// The ids of the JVMs under it.
    helpers: Vec<u64>,
    is_script: bool,
    /// Until its tests or its set-up have ended.
    open: Option<Start>,
}

impl Process {
    /// `options` are the owner's own. Without `notes_inputs` only the profiles are of use.
    pub fn plan(
        setting: &Setting,
        (number, options): (u64, &AgentOptions),
        owner: (usize, u64),
        (start, starters): (ProcessStart, Served),
        notes_inputs: bool,
    ) -> (Self, ProcessPlan) {
        let ours = setting.agent.quoted_arguments(options);
        let theirs = start.tool_options.map(|given| match given.contains(&ours) {
            true => Some(given.replace(&ours, "").trim().to_owned()).filter(|rest| !rest.is_empty()),
            false => Some(given),
        });
        let mut variables = vec![(TOOL_OPTIONS.to_owned(), theirs.flatten())];
        let own = AgentOptions {
            process: Some(number),
            test: None,
            shared: false,
            choose: false,
            resume: false,
            ..options.clone()
        };
        let mut arguments = Vec::from(setting.agent.jvm_arguments(&own));
        let is_script = !is_java(&start.words);
        if options.discard || !is_script && !takes_agent(&start.words) {
            arguments.clear();
        } else if is_script {
            let folder = setting.agent.vm_folder().filter(|_| std::env::var_os(VM_VARIABLE).is_none());
            let lines = std::mem::take(&mut arguments).join("\n");
            let both = folder.map(|folder| [(VM_VARIABLE, folder), (ARGUMENTS_VARIABLE, lines)]);
            variables.extend(both.into_iter().flatten().map(|(name, value)| (name.to_owned(), Some(value))));
        }
        let open = notes_inputs.then(|| setting.scripts.begin(&start.words, &start.folder, start.times.clone()));
        let process = Self { owner, starters, times: start.times, helpers: Vec::new(), is_script, open };
        (process, ProcessPlan { number, arguments, variables })
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Returns the times by which the JVM tells its inputs.
    pub fn add_jvm(&mut self, jvm: u64) -> FileTimes {
        self.helpers.push(jvm);
        self.times.clone()
    }

    /// Without a note, as where no JVM has shown up, its starters are always due.
    pub fn close(&mut self, setting: &Setting, number: u64, class_paths: &[&PathBuf]) -> Result<()> {
        let Some((start, store)) = self.open.take().zip(setting.store.as_ref()) else { return Ok(()) };
        let reads = setting.scripts.end(start, class_paths, &|_| true);
        if self.helpers.is_empty() {
            return Ok(());
        }
        Ok(store.save_note(self.owner.1, &Note::Process { number, helpers: self.helpers.clone(), reads })?)
    }

    /// Nothing is missed if `java` takes until after its set-up to show up.
    pub fn may_wait(&self) -> bool {
        !self.is_script && self.helpers.is_empty()
    }
}

/// A runtime that `jlink` has made may lack the module for agents.
fn takes_agent(words: &[String]) -> bool {
    let release = difa_project::java_home_of(Path::new(&words[0])).map(|home| home.join("release"));
    let release = release.and_then(|file| std::fs::read_to_string(file).ok()).unwrap_or_default();
    !release.lines().any(|line| line.starts_with("MODULES=") && !line.contains("java.instrument"))
        && !words.iter().any(|word| rules_out_agent(word))
        && archive_flags::advice(words).is_none()
}

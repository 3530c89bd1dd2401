//! The surroundings that both kinds of run share.

use crate::helping::driver::Driver;
use crate::helping::scripts::Scripts;
use crate::helping::setting::Setting;
use crate::launch::agent::{Agent, TOOL_OPTIONS};
use crate::supervise::interrupt::Interrupt;
use crate::supervise::jvms::Jvms;
use anyhow::{Context, Result};
use difa_project::{Layout, Places, resolved};
use difa_protocol::{ADDRESS_VARIABLE, AgentOptions, FileTimes};
use difa_store::Store;
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

const NO_TEMPORARY_FOLDER: &str = if cfg!(windows) {
    "cannot use the temporary folder (set TMP to one that you can write to)"
} else {
    "cannot use the temporary folder (set TMPDIR to one that you can write to)"
};

pub struct Plan {
    pub agent: Agent,
    /// With absolute paths.
    pub options: AgentOptions,
    /// `None` when only logs are kept, or nothing.
    pub store: Option<Store>,
    /// The program and its arguments.
    pub command: Vec<String>,
    /// See [`command_signature`](crate::command_signature).
    pub signature: String,
    pub is_for_gate: bool,
    pub resume: bool,
    pub fresh: bool,
    /// Standard output is for results of our own, so the command writes to standard error.
    pub keeps_stdout: bool,
}

impl Plan {
    /// Whether it traces nothing, and only runs tests.
    pub fn is_untraced(&self) -> bool {
        self.options.discard
    }
}

pub struct Session<'a> {
    pub plan: &'a Plan,
    pub setting: Setting,
    pub interrupt: Interrupt,
    pub scratch: tempfile::TempDir,
}

impl<'a> Session<'a> {
    /// `suite` is the folder of the items.
    pub fn start(plan: &'a Plan, suite: Option<PathBuf>) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("difa-run").tempdir().context(NO_TEMPORARY_FOLDER)?;
        let agent = plan.agent.for_any_locale(scratch.path()).context(NO_TEMPORARY_FOLDER)?;
        let here = dunce::canonicalize(".")?;
        let project = difa_project::project_root(&plan.command, &here);
        let root = project.clone().unwrap_or_else(|| Layout::root_around(&here).to_owned());
        let outputs = plan.options.store.iter().chain(&plan.options.log).map(|folder| resolved(folder)).collect();
        let salt = plan.store.as_ref().map_or(0, Store::salt);
        let setting = Setting {
            store: plan.store.clone(),
            agent,
            scripts: Scripts::new(Places { root, suite, ..Places::default() }, salt, outputs),
            project,
            is_for_gate: plan.is_for_gate,
            signature: plan.signature.clone(),
            began: SystemTime::now(),
        };
        Ok(Self { plan, setting, interrupt: Interrupt::listen()?, scratch })
    }

    /// Listens for the JVMs of the run's one command.
    pub fn listen(&self, options: AgentOptions) -> Result<Jvms<'_>> {
        let command = &self.plan.command[..];
        let options = AgentOptions { project: self.setting.project.clone(), ..options };
        let may_be_driver = self.setting.project.is_none() && !crate::helping::scripts::is_java(command);
        self.listen_with(options, (None, Driver::new(&self.setting, may_be_driver.then_some(command))))
    }

    /// Likewise for the command of an item, or of the items that begin from now on.
    pub fn listen_for_items(&self, words: &[String], options: AgentOptions) -> Result<Jvms<'_>> {
        let options = AgentOptions { project: difa_project::project_root(words, &std::env::current_dir()?), ..options };
        self.listen_with(options, (Some(self.item_times()), Driver::new(&self.setting, None)))
    }

    /// For an item that begins now.
    pub fn item_times(&self) -> FileTimes {
        let mut times = FileTimes::since(self.setting.began);
        times.add_test(self.setting.began);
        times
    }

    fn listen_with(&self, options: AgentOptions, kind: (Option<FileTimes>, Driver)) -> Result<Jvms<'_>> {
        Jvms::listen(&self.interrupt, &self.setting, options, kind).context(NO_TEMPORARY_FOLDER)
    }

    /// A command whose every JVM gets the agent.
    pub fn attached(&self, words: &[String], jvms: &Jvms) -> Result<Command> {
        let options = &jvms.roles.options;
        let mut command = difa_project::command(words, self.scratch.path(), options.choose)?;
        command.env(TOOL_OPTIONS, self.setting.agent.tool_options(options));
        command.env(ADDRESS_VARIABLE, options.channel.clone().unwrap_or_default());
        if self.plan.keeps_stdout {
            command.stdout(std::io::stderr());
        }
        Ok(command)
    }
}

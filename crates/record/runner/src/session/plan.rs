//! The surroundings that both kinds of run share.

use crate::launch::agent::{Agent, TOOL_OPTIONS};
use crate::supervise::interrupt::Interrupt;
use crate::supervise::jvms::Jvms;
use anyhow::{Context, Result};
use difa_protocol::AgentOptions;
use difa_store::Store;
use std::process::Command;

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
    pub agent: Agent,
    pub interrupt: Interrupt,
    pub scratch: tempfile::TempDir,
}

impl<'a> Session<'a> {
    pub fn start(plan: &'a Plan) -> Result<Self> {
        let scratch = tempfile::Builder::new().prefix("difa-run").tempdir().context(NO_TEMPORARY_FOLDER)?;
        let agent = plan.agent.for_any_locale(scratch.path()).context(NO_TEMPORARY_FOLDER)?;
        Ok(Self { plan, agent, interrupt: Interrupt::listen()?, scratch })
    }

    /// Listens for the JVMs of one more command, and gives the options that lead them here.
    pub fn listen(&self) -> Result<(Jvms<'_>, AgentOptions)> {
        let jvms = Jvms::listen(&self.interrupt).context(NO_TEMPORARY_FOLDER)?;
        let options = AgentOptions { channel: Some(jvms.address().to_owned()), ..self.plan.options.clone() };
        Ok((jvms, options))
    }

    /// A command whose every JVM gets the agent.
    pub fn attached(&self, words: &[String], options: AgentOptions) -> Result<Command> {
        let project = difa_project::project_root(words, &std::env::current_dir()?);
        let mut command = difa_project::command(words, self.scratch.path(), options.choose)?;
        command.env(TOOL_OPTIONS, self.agent.tool_options(&AgentOptions { project, ..options }));
        if self.plan.keeps_stdout {
            command.stdout(std::io::stderr());
        }
        Ok(command)
    }
}

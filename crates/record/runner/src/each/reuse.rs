//! A long-lived JVM that calls `main` once for each item. `difa.agent.Reuse` is the other side.
//!
//! Items and outcomes go over the agent's connection, so that the standard streams stay the program's own.

use crate::each::attempt::{Attempt, Watch};
use crate::each::items::Item;
use crate::each::java_command::JavaCommand;
use crate::each::launch::Launch;
use crate::each::settings::Each;
use crate::report::JvmReports;
use crate::session::plan::Session;
use crate::supervise::command::{Mode, Supervised};
use crate::supervise::jvm::Jvm;
use anyhow::{Context, Result, bail};
use difa_model::Outcome;
use difa_protocol::{AgentOptions, Answer, Order};
use std::fs::File;
use std::io::Seek;
use std::process::Command;
use std::time::{Duration, Instant};

const HARNESS: &str = "difa.agent.Reuse";
const START_LIMIT: Duration = Duration::from_secs(120);

pub struct ReusedJvm<'a> {
    session: &'a Session<'a>,
    each: &'a Each,
    java: &'a JavaCommand,
    running: Supervised<'a>,
    /// The JVM's standard input. We share its position, and fill it anew for each item.
    input: File,
    is_fit: bool,
}

impl<'a> ReusedJvm<'a> {
    /// `None` if the run is interrupted meanwhile.
    pub fn start(session: &'a Session, each: &'a Each, java: &'a JavaCommand) -> Result<Option<Self>> {
        let options = AgentOptions { shared: true, ..session.plan.options.clone() };
        let jvms = session.listen_for_items(&session.plan.command, options)?;
        let input = tempfile::tempfile_in(session.scratch.path())?;
        let mut command = Command::new(&java.launcher);
        command.args(session.setting.agent.jvm_arguments(&jvms.roles.options)).args(&java.options);
        command.arg(HARNESS).arg(each.timeout.as_millis().to_string()).args(&java.main);
        command.stdin(input.try_clone()?);
        let running = Supervised::spawn(command, Mode::Captured, jvms)?;
        let mut jvm = Self { session, each, java, running, input, is_fit: true };
        let is_usable = jvm.is_usable()?;
        let output = jvm.running.take_output();
        if !is_usable && session.interrupt.signal().is_none() {
            let (output, hint) =
                (String::from_utf8_lossy(&output), crate::launch::archive_flags::advice(&session.plan.command));
            let hint = hint.map(|hint| format!("\n{hint}")).unwrap_or_default();
            bail!("the JVM for --reuse-jvm did not start. It printed:\n{}{hint}", output.trim_end())
        }
        Ok(is_usable.then_some(jvm))
    }

    /// Waits until the JVM asks for an item.
    pub fn is_usable(&mut self) -> Result<bool> {
        let start = Instant::now();
        while self.is_fit && self.running.status()?.is_none() {
            if self.jvm().is_some_and(|jvm| jvm.wants_item) {
                return Ok(true);
            }
            self.is_fit = start.elapsed() < START_LIMIT && self.session.interrupt.signal().is_none();
            self.running.pause();
        }
        Ok(false)
    }

    pub fn run(&mut self, item: &Item) -> Result<Attempt> {
        self.fill_input(item)?;
        let launch = Launch::begin(self.session, item);
        let arguments = item.fill(&self.java.arguments);
        self.running.capture.iter_mut().for_each(|capture| capture.secrets.add_words(&arguments));
        self.give(Some(std::iter::once(item.name.clone()).chain(arguments).collect()));
        let mut watch = Watch::start(self.session.plan, item);
        // The harness enforces the limit itself. Ours is for a JVM that is too far gone to do so.
        let limit = self.each.timeout.saturating_add(self.each.grace());
        let (outcome, is_reported) = loop {
            let jvm = self.jvm().expect("it has asked for an item");
            match (jvm.done_item.take(), jvm.is_alive()) {
                (Some((outcome, is_fit)), _) => {
                    self.is_fit = is_fit;
                    break (Some(outcome), true);
                }
                _ if self.session.interrupt.signal().is_some() => break (None, false),
                (None, false) => break (Some(Outcome::Crash), false),
                (None, true) if watch.elapsed() >= limit => break (Some(Outcome::Timeout), false),
                (None, true) => watch.pause(&mut self.running)?,
            }
        };
        let duration = watch.elapsed();
        self.is_fit &= is_reported;
        match outcome {
            _ if is_reported => {}
            Some(Outcome::Timeout) => self.running.stop(self.each.grace())?,
            _ => self.running.kill()?,
        }
        Attempt::conclude(self.session, (item, launch), &mut self.running, outcome, duration)
    }

    /// Lets the JVM end, as it then saves what ran outside the tests.
    pub fn finish(mut self) -> Result<JvmReports> {
        let start = Instant::now();
        while self.running.status()?.is_none() && start.elapsed() < self.each.grace() {
            self.give(None);
            self.running.pause();
        }
        self.running.kill()?;
        self.running.jvms.finish(None);
        Ok(self.running.jvms.take_reports())
    }

    fn jvm(&mut self) -> Option<&mut Jvm> {
        self.running.jvms.all.first_mut()
    }

    fn give(&mut self, item: Option<Vec<String>>) {
        if let Some(jvm) = self.jvm().filter(|jvm| jvm.wants_item) {
            jvm.wants_item = false;
            jvm.order(&Order::Answer(Answer::Item(item)));
        }
    }

    fn fill_input(&mut self, item: &Item) -> Result<()> {
        let Some(mut file) = self.each.input(item)? else { return Ok(()) };
        let mut fill = || {
            self.input.set_len(0)?;
            self.input.rewind()?;
            std::io::copy(&mut file, &mut self.input)?;
            self.input.rewind()
        };
        fill().with_context(|| format!("cannot copy `{}` to the temporary folder", item.text))
    }
}

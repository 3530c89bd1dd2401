use crate::collecting::{CollectOptions, unpack_agent};
use crate::options::{StoreOption, UsageError};
use crate::output::require_folder_of;
use crate::recording::Recording;
use crate::run_summary;
use crate::skipping::SkipOptions;
use crate::terminal::progress_bar;
use anyhow::{Context, Result, bail};
use difa_gate::Skipper;
use difa_impact::Rules;
use difa_model::{ProfileType, ProfileTypes, parse_duration};
use difa_protocol::OWN_FAILURE;
use difa_runner::{Each, Item, JavaCommand, PLACEHOLDER, Plan, Progress, Report};
use difa_store::Store;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

/// After this many items, a user who has traced nothing would want to know.
const ITEMS_BEFORE_WARNING: usize = 20;

/// Run a command, and record a profile of each test in every JVM under it
///
/// Exits with the command's status, or with 125 for a failure of its own. With --each or --each-line, it exits with 0
/// when every item was profiled, whether it passed or not, and with 1 when some were not. With --affected too, it
/// exits with 1 if an item has failed.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("items").multiple(false).conflicts_with("test"), after_help = "Examples:
  difa-profile run -- mvn test
  difa-profile run --affected --budget 10% -- ./gradlew test
  difa-profile run --affected --audit -- mvn verify
  difa-profile run --affected --shard 2/4 --fail-fast --summary gate.md -- mvn verify
  difa-profile select | difa-profile run --only - --no-record -- mvn test
  difa-profile run --test smoke -- java -jar app.jar input.txt
  difa-profile run --each 'inputs/**/*.xml' --reuse-jvm -- java -cp app.jar org.example.Main {}
  difa-profile run --affected --each 'inputs/*.txt' -- ./check.sh {}
  difa-profile run --each-line queries.txt --shard 2/8 --resume -- ./query.sh {}

The nearest difa.toml may hold defaults for these options. --NAME=false turns off a switch that it sets.")]
pub struct Run {
    /// The command and its arguments. It runs without a shell
    #[arg(last = true, required = true)]
    command: Vec<String>,
    /// Skip the tests that the store has in state `ok`
    #[arg(long, conflicts_with = "log_only")]
    resume: bool,
    /// Once the run has finished, drop the tests that it did not record
    #[arg(long, conflicts_with = "log_only")]
    fresh: bool,
    /// Write what ran, why, and where a failure may lie, for reviewers: JSON if the name ends in .json, else Markdown
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    #[command(flatten)]
    skip: SkipOptions,
    #[command(flatten)]
    items: ItemOptions,
    #[command(flatten)]
    collect: CollectOptions,
}

#[derive(clap::Args)]
#[command(next_help_heading = "One test for each item")]
struct ItemOptions {
    /// Run the command once for each matching file, with {} replaced by its path
    #[arg(long, value_name = "GLOB", group = "items", num_args = 1..)]
    each: Vec<String>,
    /// Run the command once for each line of a file, with {} replaced by the line
    #[arg(long, value_name = "FILE", group = "items")]
    each_line: Option<PathBuf>,
    /// How many items run at once; raise it if they share no file, port or database [default: 1]
    #[arg(long, value_name = "N", requires = "items")]
    jobs: Option<NonZero<usize>>,
    /// The limit for each item
    #[arg(long, value_name = "SECONDS", requires = "items", default_value = "300", value_parser = parse_timeout)]
    timeout: Duration,
    /// Give the item's file to the command as its standard input
    #[arg(long, requires = "items")]
    stdin: bool,
    /// With a `java` command: call `main` once for each item, in long-lived JVMs
    #[arg(long, requires = "items")]
    reuse_jvm: bool,
}

impl Run {
    pub fn description() -> clap::Command {
        // The store is an option of the whole program, which may also stand here.
        <Self as clap::Args>::augment_args(clap::Command::new("run").arg(clap::Arg::new("store").long("store")))
    }

    pub fn execute(self, store: &StoreOption, rules: &Arc<Rules>) -> Result<ExitCode> {
        match self.run(store, rules, false).map(ExitCode::from) {
            Err(error) if !error.is::<UsageError>() => {
                eprintln!("error: {error:#}");
                Ok(ExitCode::from(OWN_FAILURE))
            }
            status => status,
        }
    }

    /// `keeps_stdout` is as in the plan.
    pub fn run(self, store: &StoreOption, rules: &Arc<Rules>, keeps_stdout: bool) -> Result<u8> {
        self.summary.as_deref().map_or(Ok(()), require_folder_of)?;
        let mut options = self.collect.agent_options(store)?;
        let mut each = self.items.resolve(&self.command)?;
        if !self.collect.has_profile() && !self.skip.affected {
            options.profile = default_types(store);
        }
        if self.resume && self.fresh && each.is_none() {
            bail!(UsageError("--fresh would drop the tests that --resume skips: give one, or add --each".into()));
        }
        if self.skip.shard.is_some() && each.is_none() && (self.fresh || options.log_only) {
            bail!(UsageError(
                "the shards of a build go by its store, so they take neither --fresh nor --log-only".into()
            ));
        }
        let mut choice = self.skip.resolve(store, &mut options, self.collect.has_profile(), each.is_some())?;
        if let Some(each) = &mut each {
            choice = choice.map(|choice| choice.keep_items(&mut each.items)).transpose()?.flatten();
            each.items.retain(|item| self.skip.affected || self.skip.shard.is_none_or(|shard| shard.holds(item)));
        }
        let agent = unpack_agent()?;
        if let Some(folder) = &options.log {
            std::fs::create_dir_all(folder).with_context(|| format!("cannot make the folder {}", folder.display()))?;
        }
        let store = options.store.as_deref().map(Store::open_or_create).transpose()?;
        let signature =
            difa_runner::command_signature(&self.command, &each.as_ref().map(Each::details).unwrap_or_default());
        let Self { command, resume, fresh, .. } = self;
        let is_for_gate = self.skip.affected;
        let mut plan = Plan { agent, options, store, command, signature, is_for_gate, resume, fresh, keeps_stdout };
        let recording = Recording::begin(&plan, rules, self.summary)?;
        let scratch = choice.as_mut().and_then(|choice| choice.scratch.take());
        let items = each.as_ref().map(|each| &each.items[..]);
        let mut skipper = choice.map(|choice| choice.skipper(&plan, items, rules.clone())).transpose()?;
        let report = match &each {
            Some(each) => run_with_progress(&plan, each, skipper.as_mut())?,
            None => difa_runner::run_whole(&plan, skipper.as_mut().map(Skipper::chooser))?,
        };
        let skips = recording.finish(&plan, &report, skipper)?;
        plan.store.iter().try_for_each(Store::compact)?;
        if scratch.is_some() {
            plan.options.store = None;
        }
        let has_work = each.is_none_or(|each| each.items.len() > report.skipped);
        let status = run_summary::conclude(&plan, &report, skips.as_ref(), has_work, recording.began.elapsed());
        recording.write_summary(&plan, &report, skips.as_ref(), status)?;
        Ok(status)
    }
}

/// Flows and slices do not help to select, so `run` leaves them out, unless its tests must match a store that has them.
fn default_types(store: &StoreOption) -> ProfileTypes {
    // What is wrong with a store is said when it is opened for the run.
    let tests = Store::open(&store.path()).and_then(|store| store.list()).map(|it| it.tests).unwrap_or_default();
    let common = tests.iter().map(|test| test.header.types).reduce(ProfileTypes::intersection);
    let of_store = common.filter(|&types| ProfileTypes::BASIC.without(types).is_empty());
    of_store.map_or(ProfileTypes::BASIC.union(ProfileType::Values.into()), |it| {
        it.intersection(ProfileTypes::collectable())
    })
}

impl ItemOptions {
    fn resolve(&self, command: &[String]) -> Result<Option<Each>> {
        if self.each.is_empty() && self.each_line.is_none() {
            return Ok(None);
        }
        if !self.stdin && !command.iter().any(|word| word.contains(PLACEHOLDER)) {
            bail!(UsageError("the command would not get the item: put {} where it goes, or add --stdin".into()));
        }
        let reuse = self.reuse_jvm.then(|| JavaCommand::parse(command)).transpose();
        let reuse = reuse.map_err(|reason| UsageError(format!("--reuse-jvm cannot run this command: {reason}")))?;
        let mut items = self.read_items()?;
        difa_runner::mask_names(&mut items, command);
        let jobs = self.jobs.map_or(1, NonZero::get);
        Ok(Some(Each { items, jobs, timeout: self.timeout, stdin: self.stdin, reuse }))
    }

    fn read_items(&self) -> Result<Vec<Item>> {
        let Some(path) = &self.each_line else { return difa_runner::items_of_globs(&self.each) };
        Ok(difa_runner::items_of_lines(difa_exchange::read_items(path)?))
    }
}

fn run_with_progress(plan: &Plan, each: &Each, skipper: Option<&mut Skipper>) -> Result<Report> {
    let bar = progress_bar("Profiling", each.items.len() as u64);
    let report = difa_runner::run_each(
        plan,
        each,
        skipper.map(Skipper::chooser),
        &|Progress { done, total, failed, class_matched }| {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.set_message(format!("Profiled {done} of {total}, {failed} failed"));
            if done == ITEMS_BEFORE_WARNING && done < total && !class_matched && !plan.is_untraced() {
                bar.suspend(|| {
                    eprintln!("warning: {done} items have run no traced class: check the command and --include")
                });
            }
        },
    );
    bar.finish_and_clear();
    report
}

fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    // A longer one could overflow the clock.
    const YEAR: Duration = Duration::from_secs(365 * 86_400);
    let time = parse_duration(text).filter(|time| time.as_millis() > 0);
    time.map(|time| time.min(YEAR)).ok_or("give a positive number of seconds, such as 60")
}

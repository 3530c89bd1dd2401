use crate::listing::print_list;
use crate::options::{StoreOption, UsageError, profile_help};
use crate::terminal::progress_bar;
use anyhow::{Result, bail};
use difa_model::{ProfileType, ProfileTypes, counted};
use difa_protocol::parse_memory;
use difa_recorder::{Replayer, logs_in};
use std::path::PathBuf;
use std::process::ExitCode;

/// Turn event logs into profiles, without a JVM
///
/// Logs come from `run --log DIR`. Those of a folder are replayed oldest first, so each test's last run stays.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile run --log logs --log-only -- mvn test
  difa-profile replay logs
  difa-profile replay logs --profile bb,dup --store small")]
pub struct Replay {
    /// Log files, or folders that hold them
    #[arg(value_name = "LOG", required = true)]
    logs: Vec<PathBuf>,
    #[arg(long, value_name = "LIST", help = profile_help(ProfileTypes::collectable(), " [default: as the log's run asked]"))]
    profile: Option<ProfileTypes>,
    /// The collector's memory limit, such as 2g
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
}

impl Replay {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        if self.profile.is_some_and(|types| types.contains(ProfileType::Imported)) {
            bail!(UsageError("`imported` cannot be replayed: such profiles come from `difa-profile import`".into()));
        }
        let logs = self.logs.iter().map(|path| logs_in(path)).collect::<Result<Vec<_>>>()?.concat();
        let store = store.path();
        // The recorder catches a fault of the collector, which is then reported as an error.
        std::panic::set_hook(Box::new(|_| {}));
        let (mut replayer, mut failures) = (Replayer::new(store.clone(), self.profile, self.memory), 0);
        let bar = progress_bar("Replaying", logs.len() as u64);
        for log in &logs {
            match replayer.replay(log) {
                Ok(None) => {}
                Ok(Some(warning)) => bar.suspend(|| eprintln!("warning: {} {warning}", log.display())),
                Err(error) => {
                    bar.suspend(|| eprintln!("error: cannot replay {}: {error:#}", log.display()));
                    failures += 1;
                }
            }
            bar.inc(1);
        }
        bar.finish_and_clear();
        drop(std::panic::take_hook());
        replayer.finish()?;
        difa_store::Store::open(&store).iter().try_for_each(difa_store::Store::compact)?;

        if failures < logs.len() || !replayer.tests.is_empty() {
            let (tests, logs) = (counted(replayer.tests.len(), "test"), counted(logs.len(), "log"));
            eprintln!("Recorded {tests} from {logs}, into {}.", store.display());
        }
        let incomplete = replayer.tests.iter().filter_map(|(name, reason)| Some((name, reason.as_deref()?)));
        print_list("warning: incomplete", incomplete);
        print_list("warning: not traced", replayer.untraced.iter().map(|method| (&method.name, &*method.reason)));
        Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

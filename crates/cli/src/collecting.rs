//! The options that say what the agent collects, which `run` and `agent` share.

use crate::embedded::{AGENT_JAR, AGENT_LIBRARY};
use crate::options::{StoreOption, UsageError, profile_help};
use anyhow::{Context, Result, bail};
use clap::builder::NonEmptyStringValueParser;
use difa_model::{ProfileType, ProfileTypes, Secrets};
use difa_protocol::{AgentOptions, parse_memory};
use difa_runner::Agent;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "What to collect")]
pub struct CollectOptions {
    #[arg(long, value_name = "LIST", help = profile_help(ProfileTypes::collectable(), " [default: for `run`, those of the store or basic,values; for `agent`, full]"))]
    profile: Option<ProfileTypes>,
    /// Classes to trace, such as 'org.example.*'; repeatable [default: a Maven or Gradle build's own modules, else
    /// all but the JDK, test frameworks and the libraries inside a jar]
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,
    /// Classes not to trace; repeatable
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// The name of the test that is a whole JVM [default: $DIFA_TEST, else the JVM's arguments]
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    test: Option<String>,
    /// Keep event logs too, for `replay`
    #[arg(long, value_name = "DIR")]
    log: Option<PathBuf>,
    /// Keep only the event logs, and leave the analysis to `replay`
    #[arg(long, requires = "log")]
    log_only: bool,
    /// The collector's memory limit in each JVM, such as 2g
    #[arg(long, value_name = "SIZE", value_parser = parse_memory)]
    memory: Option<u64>,
}

impl CollectOptions {
    pub fn has_profile(&self) -> bool {
        self.profile.is_some()
    }

    /// With absolute paths, as a JVM may run in another folder.
    pub fn agent_options(&self, store: &StoreOption) -> Result<AgentOptions> {
        let profile = self.profile.unwrap_or(ProfileTypes::FULL);
        if profile.contains(ProfileType::Imported) {
            bail!(UsageError("`imported` cannot be collected: such profiles come from `difa-profile import`".into()));
        }
        Ok(AgentOptions {
            store: (!self.log_only).then(|| absolute(&store.path())).transpose()?,
            profile,
            includes: patterns(&self.include),
            excludes: patterns(&self.exclude),
            test: self.test.as_ref().map(|name| Secrets::of_process().mask_name(name)),
            log: self.log.as_deref().map(absolute).transpose()?,
            log_only: self.log_only,
            memory: self.memory,
            ..AgentOptions::default()
        })
    }
}

pub fn unpack_agent() -> Result<Agent> {
    Agent::unpack(AGENT_JAR, AGENT_LIBRARY)
}

/// Also takes a list in one value, and slashes for dots, as JaCoCo's users write them.
fn patterns(values: &[String]) -> Vec<String> {
    let patterns = values.iter().flat_map(|value| value.split([',', ':'])).map(str::trim);
    patterns.filter(|pattern| !pattern.is_empty()).map(|pattern| pattern.replace('/', ".")).collect()
}

fn absolute(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    path.to_str()
        .with_context(|| format!("a JVM cannot be told the path {path:?}, which is not UTF-8: choose another"))?;
    Ok(path)
}

use crate::collecting::{CollectOptions, unpack_agent};
use crate::embedded::AGENT_JAR;
use crate::options::StoreOption;
use anyhow::{Context, Result};
use difa_runner::JAR_NAME;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

/// Print the JVM arguments that do what `run` does, or write the agent's jar
#[derive(clap::Args)]
#[command(after_help = "Examples:
  java $(difa-profile agent --profile basic --test smoke) -jar app.jar
  export JAVA_TOOL_OPTIONS=\"$(difa-profile agent --include 'org.example.*')\"
  difa-profile agent --output lib")]
pub struct Agent {
    /// Write difa-agent.jar into this folder. It works alone with -javaagent, and holds the class difa.Difa
    #[arg(long, value_name = "DIR", conflicts_with = "CollectOptions")]
    output: Option<PathBuf>,
    #[command(flatten)]
    collect: CollectOptions,
}

impl Agent {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        let line = match self.output {
            Some(folder) => {
                let jar = folder.join(JAR_NAME);
                let written = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&jar, AGENT_JAR));
                written.with_context(|| format!("cannot write {}", jar.display()))?;
                jar.display().to_string()
            }
            None => unpack_agent()?.quoted_arguments(&self.collect.agent_options(store)?),
        };
        writeln!(std::io::stdout(), "{line}")?;
        Ok(ExitCode::SUCCESS)
    }
}

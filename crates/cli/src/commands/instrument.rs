use crate::listing::print_list;
use crate::options::UsageError;
use anyhow::{Context, Result, bail};
use difa_instrument::Packager;
use difa_model::{ProfileTypes, counted};
use difa_trace::Detail;
use std::path::PathBuf;
use std::process::ExitCode;

/// Put probes into a class, folder or jar ahead of time
///
/// The result runs as the original does without the agent. Under `run` it gives the same profiles, and the agent has
/// nothing left to rewrite. Resources are kept, and signatures are dropped.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile instrument app.jar --output app-probed.jar
  difa-profile instrument target/classes --output probed --profile basic
  difa-profile run -- java -jar app-probed.jar")]
pub struct Instrument {
    /// A class file, a folder or a jar
    input: PathBuf,
    /// The file or folder to write
    #[arg(long)]
    output: PathBuf,
    /// The profile types that will be collected; for others, the agent rewrites the classes as they load
    #[arg(long, value_name = "LIST", default_value = "full")]
    profile: ProfileTypes,
}

impl Instrument {
    pub fn execute(self) -> Result<ExitCode> {
        let input =
            dunce::canonicalize(&self.input).with_context(|| format!("cannot read {}", self.input.display()))?;
        let output = std::path::absolute(&self.output)?;
        if output
            .ancestors()
            .find_map(|path| dunce::canonicalize(path).ok())
            .is_some_and(|path| path.starts_with(&input))
        {
            bail!(UsageError("--output must lie outside the input, which is never changed".into()));
        }
        let mut packager = Packager::new(Detail::needed_for(self.profile));
        packager.path(&self.input, &self.output)?;
        eprintln!("Instrumented {}, into {}.", counted(packager.classes, "class file"), self.output.display());
        if packager.has_dropped_signatures {
            eprintln!("note: signatures were dropped, as they do not match the new classes");
        }
        print_list("warning: not traced", packager.untraced.iter().map(|method| (&method.name, &*method.reason)));
        Ok(ExitCode::SUCCESS)
    }
}

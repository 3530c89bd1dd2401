use crate::filtering::counted;
use crate::options::UsageError;
use crate::run_summary::print_list;
use anyhow::{Context, Result, bail};
use difa_instrument::{FileKind, Packager};
use difa_model::ProfileTypes;
use difa_trace::Detail;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use walkdir::WalkDir;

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
        let input = self.input.canonicalize().with_context(|| format!("cannot read {}", self.input.display()))?;
        let output = std::path::absolute(&self.output)?;
        if output.ancestors().find_map(|path| path.canonicalize().ok()).is_some_and(|path| path.starts_with(&input)) {
            bail!(UsageError("--output must lie outside the input, which is never changed".into()));
        }
        let mut packager = Packager::new(Detail::needed_for(self.profile));
        let cannot_write = || format!("cannot write {}", self.output.display());
        // Nothing reaches the output until all of the input has been accepted.
        let beside = output.parent().with_context(cannot_write)?;
        let staging =
            fs::create_dir_all(beside).and_then(|()| tempfile::tempdir_in(beside)).with_context(cannot_write)?;
        let mut staged = Vec::new();
        for entry in WalkDir::new(&self.input).follow_links(true).sort_by_file_name() {
            let entry = entry?;
            let relative = entry.path().strip_prefix(&self.input)?;
            let (target, kind) = match entry.depth() {
                0 if FileKind::of(&input.to_string_lossy()) == FileKind::Class => (output.clone(), FileKind::Class),
                0 => (output.clone(), FileKind::Jar),
                _ => (output.join(relative), FileKind::of(&relative.to_string_lossy())),
            };
            let file = (!entry.file_type().is_dir()).then(|| staging.path().join(staged.len().to_string()));
            if let Some(file) = &file {
                convert(&mut packager, kind, entry.path(), file)
                    .with_context(|| format!("cannot instrument {}", entry.path().display()))?;
            }
            staged.push((file, target));
        }
        if packager.classes == 0 && packager.untraced.is_empty() {
            bail!("{} holds no class files: name the compiler's output, or a jar", self.input.display());
        }
        for (file, target) in staged {
            let placed = file.map_or_else(|| fs::create_dir_all(&target), |file| fs::rename(file, &target));
            placed.with_context(|| format!("cannot write {}", target.display()))?;
        }

        eprintln!("Instrumented {}, into {}.", counted(packager.classes, "class file"), self.output.display());
        if packager.has_dropped_signatures {
            eprintln!("note: signatures were dropped, as they do not match the new classes");
        }
        print_list("warning: not traced", packager.untraced.iter().map(|method| (&method.name, &*method.reason)));
        Ok(ExitCode::SUCCESS)
    }
}

fn convert(packager: &mut Packager, kind: FileKind, from: &Path, to: &Path) -> Result<()> {
    // Reading a pipe or a device might never end.
    if !from.is_file() {
        bail!("it is not a regular file");
    }
    match kind {
        FileKind::Class => fs::write(to, packager.class(File::open(from)?)?)?,
        FileKind::Jar => packager.jar(BufReader::new(File::open(from)?), BufWriter::new(File::create(to)?))?,
        FileKind::Signature | FileKind::Resource => drop(fs::copy(from, to)?),
    }
    Ok(())
}

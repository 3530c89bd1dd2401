//! What git knows of the sources.

use anyhow::{Context, Result, ensure};
use difa_model::one_line;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Repository {
    pub top: PathBuf,
    /// The commit that changes are counted from.
    base: String,
}

pub struct ChangedFile {
    /// From the top, with slashes.
    pub path: String,
    /// `None` for a new file.
    earlier_path: Option<String>,
}

/// `None` outside a repository, or without git.
pub fn head_commit() -> Option<String> {
    Some(text(git(Path::new("."), &["rev-parse", "--short=12", "HEAD"]).ok()?).trim().to_owned())
}

impl Repository {
    /// Where the revision has moved on since the work branched from it, only the work's own changes count.
    pub fn since(here: &Path, revision: &str) -> Result<Self> {
        let top = text(git(here, &["rev-parse", "--show-toplevel"]).context("--since needs git, and a repository")?);
        let top = dunce::canonicalize(top.trim_end_matches(['\r', '\n']))?;
        let commit =
            git(&top, &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")]);
        let commit = text(commit.ok().with_context(|| {
            format!("git knows no revision `{}`: fetch it first, as a CI job's clone may lack it", one_line(revision))
        })?);
        let base = git(&top, &["merge-base", commit.trim(), "HEAD"]).ok().with_context(|| {
            format!("`{}` and HEAD share no commit: if the clone is shallow, fetch its history", one_line(revision))
        })?;
        Ok(Self { base: text(base).trim().to_owned(), top })
    }

    /// In the working tree, with those that git does not track yet.
    pub fn changed_files(&self) -> Result<Vec<ChangedFile>> {
        let tracked =
            ["diff", "--name-status", "-z", "--find-renames", "--no-relative", "--diff-filter=AMRT", &self.base, "--"];
        let tracked = text(git(&self.top, &tracked)?);
        let (mut words, mut files) = (tracked.split_terminator('\0'), Vec::new());
        while let Some((status, first)) = words.next().zip(words.next()) {
            let path = if status.starts_with('R') { words.next().unwrap_or(first) } else { first };
            files.push(ChangedFile { path: path.into(), earlier_path: (status != "A").then(|| first.into()) });
        }
        let untracked = text(git(&self.top, &["ls-files", "-z", "--others", "--exclude-standard"])?);
        files
            .extend(untracked.split_terminator('\0').map(|path| ChangedFile { path: path.into(), earlier_path: None }));
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// The numbers of the lines that are new or edited. Indentation and line ends do not count.
    pub fn changed_lines(&self, file: &ChangedFile) -> Result<BTreeSet<usize>> {
        let earlier = file
            .earlier_path
            .as_ref()
            .map(|path| git(&self.top, &["cat-file", "blob", &format!("{}:{path}", self.base)]));
        let now = std::fs::read(self.top.join(&file.path)).with_context(|| format!("cannot read {}", file.path))?;
        let texts = [earlier.transpose()?.unwrap_or_default(), now].map(text);
        let [earlier, now] = texts.each_ref().map(|text| Vec::from_iter(text.lines().map(str::trim)));
        let differences = capture_diff_slices(Algorithm::Patience, &earlier, &now);
        let changed = differences.iter().filter(|it| it.tag() != DiffTag::Equal).flat_map(|it| it.new_range());
        Ok(changed.map(|index| index + 1).collect())
    }
}

fn git(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let mut git = Command::new("git");
    let output = git
        .arg("--no-optional-locks")
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()
        .context("cannot run git")?;
    ensure!(output.status.success(), "git {}: {}", arguments[0], one_line(text(output.stderr).trim()));
    Ok(output.stdout)
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).into_owned()
}

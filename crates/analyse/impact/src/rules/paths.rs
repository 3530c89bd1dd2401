//! Patterns of paths, which read as those of `.gitignore`.

use anyhow::{Context, Result, ensure};
use difa_model::{Checksum, one_line, with_slashes};
use difa_project::{digest_of_file, is_output_folder};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use std::hash::Hash;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::Xxh3;

#[derive(Default)]
pub struct Paths {
    pub patterns: Vec<String>,
    globs: GlobSet,
}

impl Paths {
    /// One without a slash matches at any depth, and one that matches a folder takes in all below it.
    pub fn new(patterns: Vec<String>) -> Result<Self> {
        let mut globs = GlobSetBuilder::new();
        for typed in &patterns {
            let pattern = typed.trim().replace('\\', "/");
            let pattern = pattern.trim_end_matches('/');
            let is_inside = !pattern.is_empty() && !pattern.split('/').any(|part| part == "..");
            ensure!(is_inside, "`{}` is no path below the folder of this file", one_line(typed));
            ensure!(!pattern.starts_with('!'), "`{}`: a pattern cannot be negated", one_line(typed));
            let depth = if pattern.contains('/') { "" } else { "**/" };
            let pattern = format!("{depth}{}", pattern.trim_start_matches("./").trim_start_matches('/'));
            for glob in [format!("{pattern}/**"), pattern] {
                let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                globs.add(glob.with_context(|| format!("`{}` is no pattern of paths", one_line(typed)))?);
            }
        }
        Ok(Self { patterns, globs: globs.build()? })
    }

    pub fn matches(&self, folder: &Path, path: &Path) -> bool {
        path.strip_prefix(folder).is_ok_and(|path| self.globs.is_match(path))
    }

    /// A digest of the names and contents of the files that match, and how many they are. What builds write counts
    /// only where a pattern names its folder, as it comes and goes.
    pub fn state(&self, folder: &Path) -> (Checksum, usize) {
        let is_searched = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_output =
                is_output_folder(&name) && !entry.path().ancestors().take(entry.depth()).any(|it| it.ends_with("src"));
            let is_made = is_output || [".git", ".difa", ".gradle", "node_modules"].contains(&&*name);
            let is_named = || self.patterns.iter().any(|pattern| pattern.split(['/', '\\']).any(|part| part == name));
            entry.depth() == 0 || !(is_made && entry.file_type().is_dir()) || is_named()
        };
        let (mut digest, mut count) = (Xxh3::new(), 0);
        let files =
            WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_searched).flatten();
        for file in files.filter(|entry| entry.file_type().is_file() && self.matches(folder, entry.path())) {
            (with_slashes(file.path().strip_prefix(folder).unwrap_or(file.path())), digest_of_file(file.path()))
                .hash(&mut digest);
            count += 1;
        }
        (digest.digest(), count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_read_as_in_gitignore() {
        let matches = |pattern: &str, path: &str| {
            Paths::new(vec![pattern.into()]).unwrap().matches(Path::new("top"), &Path::new("top").join(path))
        };
        for pattern in ["*.md", "docs", "docs/", "./docs/**", "/docs/*/b.md", r"docs\a"] {
            assert!(matches(pattern, "docs/a/b.md"), "{pattern}");
        }
        for pattern in ["docs/*.md", "/b.md", "doc", "a/b.md"] {
            assert!(!matches(pattern, "docs/a/b.md"), "{pattern}");
        }
        assert!(["", "../x", "!docs", "a[b"].iter().all(|it| Paths::new(vec![it.to_string()]).is_err()));
    }
}

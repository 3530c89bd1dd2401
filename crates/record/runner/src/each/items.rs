//! The items of `--each` and `--each-line`, and their division into shards.

use crate::shard::Shard;
use anyhow::{Context, Result, bail};
use difa_model::{Secrets, with_slashes};
use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

/// What stands for the item in a command.
pub const PLACEHOLDER: &str = "{}";
const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

#[derive(Clone, Debug)]
pub struct Item {
    /// The test's name.
    pub name: String,
    /// What the command gets: `./-x` must not become the option `-x`.
    pub(crate) text: String,
}

impl Item {
    pub(crate) fn fill(&self, words: &[String]) -> Vec<String> {
        words.iter().map(|word| word.replace(PLACEHOLDER, &self.text)).collect()
    }
}

/// A path that exists is taken as it is, since a shell may have expanded the glob already.
pub fn items_of_globs(globs: &[String]) -> Result<Vec<Item>> {
    let mut items = Vec::new();
    for glob in globs {
        let paths = if Path::new(glob).exists() { vec![glob.clone()] } else { matching_paths(&with_slashes(glob))? };
        if paths.is_empty() {
            let here = std::env::current_dir()?;
            bail!("`{glob}` matches no file from {}: check the path (`**` reaches into subfolders)", here.display());
        }
        items.extend(paths.into_iter().map(|path| Item { name: normalised(&path), text: path }));
    }
    Ok(distinct(items))
}

pub fn items_of_lines(lines: Vec<String>) -> Vec<Item> {
    let name = |line: &str| if Path::new(line).exists() { normalised(line) } else { line.to_owned() };
    distinct(lines.into_iter().map(|line| Item { name: name(&line), text: line }).collect())
}

/// Takes the secrets out of the names of items that are no files. Names that then are equal are numbered.
pub fn mask_names(items: &mut [Item], command: &[String]) {
    let (of_process, mut counts) = (Secrets::of_process(), HashMap::<_, usize>::new());
    for item in items.iter_mut().filter(|item| !Path::new(&item.text).exists()) {
        let mut secrets = of_process.clone();
        secrets.add_words(&item.fill(command));
        let name = secrets.mask_name(&item.name);
        let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        item.name = if *count == 1 { name } else { format!("{name} ({count})") };
    }
}

/// Keeps the items that are named, in the order of `names`, and returns the names that no item has.
pub fn keep_named(items: &mut Vec<Item>, names: &[String]) -> Vec<String> {
    let mut by_name: HashMap<_, _> = items.drain(..).map(|item| (item.name.clone(), Some(item))).collect();
    let mut missing = Vec::new();
    for name in names {
        let key = if by_name.contains_key(name) { name.clone() } else { normalised(name) };
        match by_name.get_mut(&key) {
            Some(item) => items.extend(item.take()),
            None => missing.push(name.clone()),
        }
    }
    missing
}

fn distinct(mut items: Vec<Item>) -> Vec<Item> {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.name.clone()));
    items
}

/// As in a shell, hidden files match only a pattern that spells their dot. `**` finds files, and no folders.
fn matching_paths(glob: &str) -> Result<Vec<String>> {
    let Some(first_wildcard) = glob.find(WILDCARDS) else { return Ok(Vec::new()) };
    let (base, pattern) = glob.split_at(glob[..first_wildcard].rfind('/').map_or(0, |slash| slash + 1));
    let (wants_folders, pattern) = (pattern.ends_with('/'), pattern.trim_end_matches('/'));
    let matcher = globset::GlobBuilder::new(pattern).literal_separator(true).build()?.compile_matcher();
    let is_recursive = pattern.contains("**");
    let wants_hidden = pattern.split('/').any(|part| part.starts_with('.'));
    let root = Path::new(if base.is_empty() { "." } else { base });
    if !root.is_dir() {
        return Ok(Vec::new());
    }
    let depth = if is_recursive { usize::MAX } else { pattern.split('/').count() };
    let walk = walkdir::WalkDir::new(root).min_depth(1).max_depth(depth).follow_links(!is_recursive && depth > 1);
    let is_visible =
        |entry: &walkdir::DirEntry| wants_hidden || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut paths = Vec::new();
    for entry in walk.sort_by_file_name().into_iter().filter_entry(is_visible) {
        let entry = entry.with_context(|| format!("cannot list `{glob}`"))?;
        let relative = entry.path().strip_prefix(root)?;
        let is_right_kind = || if entry.path().is_dir() { wants_folders || !is_recursive } else { !wants_folders };
        if matcher.is_match(relative) && is_right_kind() {
            let relative =
                relative.to_str().with_context(|| format!("the name of {:?} is not UTF-8: rename it", entry.path()))?;
            paths.push(format!("{base}{}", with_slashes(relative)));
        }
    }
    Ok(paths)
}

fn normalised(path: &str) -> String {
    let mut normal = PathBuf::new();
    for part in Path::new(path).components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() && !normal.is_symlink() => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    if normal.as_os_str().is_empty() { ".".to_owned() } else { with_slashes(normal) }
}

impl Shard {
    /// Depends on the name alone, so that every machine and release agrees.
    pub fn holds(self, item: &Item) -> bool {
        xxh3_64(item.name.as_bytes()) % self.count == self.index - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_as_in_a_shell() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_str().unwrap();
        std::fs::create_dir(folder.path().join("sub")).unwrap();
        for file in ["a.xml", "b.txt", "[1].xml", ".hidden.xml", "sub/c.xml"] {
            std::fs::write(folder.path().join(file), "").unwrap();
        }
        let names = |glob: &str| {
            let items = items_of_globs(&[format!("{root}/{glob}")]).unwrap();
            items.iter().map(|item| &item.name[root.len() + 1..]).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(names("*"), "[1].xml a.xml b.txt sub");
        assert_eq!(names("**/*"), "[1].xml a.xml b.txt sub/c.xml");
        assert_eq!(names(".//sub/../?.{xml,txt}"), "a.xml b.txt");
        assert_eq!(names("*/"), "sub");
        assert_eq!(names("*/*.xml"), "sub/c.xml");
        assert_eq!(names(".*"), ".hidden.xml");
        assert_eq!(names("[1].xml"), "[1].xml");
    }

    #[test]
    fn an_item_is_in_exactly_one_shard() {
        let shards = ["1/3", "2/3", "3/3"].map(|text| text.parse::<Shard>().unwrap());
        for item in items_of_lines((0..50).map(|number| format!("item {number}")).collect()) {
            assert_eq!(shards.iter().filter(|shard| shard.holds(&item)).count(), 1);
        }
        assert!(["0/3", "4/3", "1/0", "2"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}

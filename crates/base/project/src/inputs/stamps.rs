//! Files of properties that say when and from which commit a project was built, and so differ in each build.

use super::nesting::{CLASS_FOLDERS, INSIDE};
use crate::{Files, Places};
use difa_model::Checksum;
use xxhash_rust::xxh3::xxh3_64;

/// Stands for the contents of such a file in a jar. Whoever reads it there is seen, and depends on what it holds.
pub const STAMPS: Checksum = 1;

pub fn holds_only_stamps(name: &str, bytes: &[u8]) -> bool {
    let is_stamp = |line: &str| line.is_empty() || ["#", "git.", "build."].iter().any(|start| line.starts_with(start));
    name.ends_with(".properties") && String::from_utf8_lossy(bytes).lines().all(is_stamp)
}

/// The plug-in that writes `git.properties` also gives its entries to the tests as system properties.
pub fn is_stamp_property(name: &str) -> bool {
    name.starts_with("git.")
}

/// Of the lines whose keys start with `key`, in each file of that name that the build made.
pub fn state_of_entries(places: &Places, name: &str, key: &str) -> Checksum {
    let in_folders = places.folders.iter().flat_map(|folder| std::fs::read(folder.join(name)));
    let in_jars = places.jars.iter().filter_map(|jar| {
        let mut jar = Files::open(jar, "class").ok()?;
        let is_it = |entry: &&String| {
            let in_own = CLASS_FOLDERS.iter().find_map(|folder| entry.strip_prefix(folder));
            in_own.or(entry.rsplit(INSIDE).next()) == Some(name)
        };
        let entries: Vec<_> = jar.names.iter().filter(is_it).cloned().collect();
        (!entries.is_empty()).then(|| entries.iter().flat_map(|entry| jar.read(entry)).flatten().collect())
    });
    let kept = in_folders.chain(in_jars).map(|bytes| match key.is_empty() || !holds_only_stamps(name, &bytes) {
        true => bytes,
        false => bytes
            .split(|&byte| byte == b'\n')
            .filter(|line| line.starts_with(key.as_bytes()))
            .collect::<Vec<_>>()
            .join(&b'\n'),
    });
    xxh3_64(&kept.collect::<Vec<_>>().join(&0))
}

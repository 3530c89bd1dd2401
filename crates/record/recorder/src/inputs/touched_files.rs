//! Which files a step has changed, and which it has read that earlier steps left.

use super::Use;
use difa_model::{Access, Change, Checksum, Shared};
use difa_project::{Places, digest_of_file};
use difa_protocol::FileTimes;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use xxhash_rust::xxh3::xxh3_64;

/// A larger file, such as a log, is taken to differ whenever it is written.
const MOST_DIGESTED_BYTES: u64 = 1 << 20;

/// Its length and time, which are nothing for a folder. `None` if it does not exist.
type Stamp = Option<(u64, Option<SystemTime>)>;

pub struct TouchedFiles {
    pub times: FileTimes,
    /// From then on this JVM's hooks see what is written.
    watched_since: SystemTime,
    step_began: SystemTime,
    /// In this step: each as it was at first, and whether it was named by a relative path.
    touched: FxHashMap<PathBuf, (Stamp, bool)>,
    used: BTreeSet<Shared>,
    /// By earlier steps.
    written: FxHashSet<PathBuf>,
}

impl Default for TouchedFiles {
    fn default() -> Self {
        let (now, (touched, used, written)) = (SystemTime::now(), Default::default());
        Self { times: FileTimes::since(now), watched_since: now, step_began: now, touched, used, written }
    }
}

impl TouchedFiles {
    /// Says that what exists by now was given to the tests.
    pub fn start_anew(&mut self) {
        self.watched_since = SystemTime::now();
        self.times = FileTimes::since(self.watched_since);
    }

    pub fn is_given_at(&self, time: SystemTime) -> bool {
        time < self.times.since
    }

    /// To be called before the use.
    pub fn touch(&mut self, path: &Path, was_relative: bool) {
        self.touched.entry(path.to_owned()).or_insert_with(|| (stamp(path), was_relative));
    }

    /// For a use on a test's behalf, and not the build tool's.
    pub fn note_use(&mut self, places: &Places, used: Use, path: &Path, was_relative: bool) {
        let access = match used {
            Use::Listed => Access::Listed,
            Use::Opened | Use::LookedFor if self.written.contains(path) => Access::Opened,
            _ => return,
        };
        self.used.extend(places.input(access, path, was_relative).map(Shared::Input));
    }

    pub fn is_made_by_tests(&self, path: &Path) -> bool {
        path.metadata().map_or(self.written.contains(path), |file| self.times.is_made_by_tests(&file))
    }

    /// Whether something that no hook saw, such as another process, wrote it during an earlier step.
    pub fn has_unknown_writer(&self, path: &Path) -> bool {
        let Some(&(Some((1.., Some(time))), _)) = self.touched.get(path) else { return false };
        let is_earlier = (self.watched_since..self.step_began - FileTimes::CLOCK_LAG).contains(&time);
        !self.written.contains(path) && (is_earlier || self.times.is_in_earlier_test(time))
    }

    /// What the step has written, and what it has used of earlier steps' work.
    pub fn end_step(&mut self, places: &Places, is_test: bool) -> (Vec<(Shared, Vec<Change>)>, Vec<Shared>) {
        let mut writes = Vec::new();
        for (path, (before, was_relative)) in std::mem::take(&mut self.touched) {
            let after = stamp(&path);
            if after == before {
                continue;
            }
            let mut add = |access, target: &Path, place, after| {
                let change = Change { place, before: before.is_some().into(), after, key: None };
                writes.extend(places.input(access, target, was_relative).map(|it| (Shared::Input(it), vec![change])));
            };
            add(Access::Opened, &path, 0, contents(&path, after));
            if let Some((folder, name)) =
                path.parent().zip(path.file_name()).filter(|_| before.is_some() != after.is_some())
            {
                add(Access::Listed, folder, xxh3_64(name.as_encoded_bytes()), after.is_some().into());
            }
            self.written.insert(path);
        }
        let began = std::mem::replace(&mut self.step_began, SystemTime::now());
        if is_test {
            self.times.add_test(began);
        }
        (writes, std::mem::take(&mut self.used).into_iter().collect())
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|it| if it.is_dir() { (0, None) } else { (it.len(), it.modified().ok()) })
}

fn contents(path: &Path, stamp: Stamp) -> Checksum {
    match stamp {
        None => 0,
        Some((..=MOST_DIGESTED_BYTES, _)) => digest_of_file(path) | 1,
        Some(large) => xxh3_64(format!("{large:?}").as_bytes()),
    }
}

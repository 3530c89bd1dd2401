//! A store's entries, each with a name in a folder. A small one lies in the pack that its name hashes to, and a large one
//! is a file of that name, as all are in format 1. If it is in both, a writer was killed, and the pack's counts.
//!
//! Writers hold the store's lock. Readers need none.

use crate::container::Container;
use crate::error::InFile;
use crate::files::{files_in, name_of, prepared, remove_if_present, replace};
use crate::pack::{Pack, Record};
use crate::{Result, marker};
use az::WrappingAs;
use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};
use xxhash_rust::xxh3::xxh3_64;

const LOCK: &str = ".lock";
const PACK_PREFIX: &str = "pack-";
/// A process reads through a pack to find one entry, so more packs mean less to read.
const PACKS_IN_FOLDER: usize = 16;
const LARGEST_PACKED: usize = 32 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Folder {
    Tests,
    Classes,
    Outlines,
    Setup,
    Notes,
    Code,
    Output,
    Parts,
}

impl Folder {
    pub const ALL: [Self; 8] =
        [Self::Tests, Self::Classes, Self::Outlines, Self::Setup, Self::Notes, Self::Code, Self::Output, Self::Parts];

    pub fn name(self) -> &'static str {
        ["tests", "classes", "outlines", "setup", "notes", "code", "output", "parts"][self as usize]
    }
}

pub struct Entries {
    root: PathBuf,
    /// By folder, and then by hash.
    packs: Vec<Mutex<Pack>>,
    has_marked_format: OnceLock<()>,
    /// Taken before the store's lock, which is taken before a pack's.
    writer: Mutex<()>,
}

/// A child process may share the open file for a moment, so closing it would not do.
struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

impl Entries {
    pub fn new(root: &Path) -> Self {
        let pack = |folder: Folder, hash| Pack::new(root.join(folder.name()).join(format!("{PACK_PREFIX}{hash:x}")));
        let packs = Folder::ALL.into_iter().flat_map(|it| (0..PACKS_IN_FOLDER).map(move |hash| pack(it, hash).into()));
        Self { root: root.to_owned(), packs: packs.collect(), has_marked_format: OnceLock::new(), writer: ().into() }
    }

    /// Its file, if it has one; and else what stands for it in messages.
    pub fn path(&self, folder: Folder, name: &str) -> PathBuf {
        self.root.join(folder.name()).join(name)
    }

    pub fn has(&self, folder: Folder, name: &str) -> bool {
        matches!(self.find(folder, name), Ok(Some(_))) || self.path(folder, name).exists()
    }

    pub fn open(&self, folder: Folder, name: &str) -> Result<Option<Container>> {
        let path = self.path(folder, name);
        match self.packed(folder, name)? {
            Some(bytes) => Container::of_bytes(&path, bytes).map(Some),
            None => path.exists().then(|| Container::open(&path)).transpose(),
        }
    }

    pub fn packed(&self, folder: Folder, name: &str) -> Result<Option<Vec<u8>>> {
        self.find(folder, name)?.map(|(file, record)| record.value(&file).in_file(&self.path(folder, name))).transpose()
    }

    /// `None` if it cannot be told.
    pub fn age(&self, folder: Folder, name: &str) -> Option<Duration> {
        match self.find(folder, name).ok()? {
            Some((_, record)) => Some(Duration::from_secs(now().checked_sub(record.saved_at)?)),
            None => self.path(folder, name).metadata().ok()?.modified().ok()?.elapsed().ok(),
        }
    }

    /// Sorted.
    pub fn names(&self, folder: Folder) -> Result<Vec<String>> {
        let files = files_in(&self.root.join(folder.name()))?;
        let mut names: BTreeSet<_> = files.iter().filter(|it| !is_pack(it)).map(|it| name_of(it)).collect();
        for hash in 0..PACKS_IN_FOLDER {
            let (pack, _) = self.refreshed(folder, hash)?;
            names.extend(pack.records().keys().cloned());
        }
        Ok(names.into_iter().collect())
    }

    pub fn is_empty(&self, folder: Folder) -> bool {
        let mut files = std::fs::read_dir(self.root.join(folder.name())).into_iter().flatten().flatten();
        files.all(|file| is_pack(&file.path()))
            && (0..PACKS_IN_FOLDER).all(|hash| self.refreshed(folder, hash).is_ok_and(|it| it.0.records().is_empty()))
    }

    pub fn write(&self, folder: Folder, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path(folder, name);
        let large = (bytes.len() > LARGEST_PACKED).then(|| prepared(&path, bytes)).transpose()?;
        let _lock = self.lock()?;
        match large {
            Some(written) => replace(written, &path).and_then(|()| self.unpack(folder, [hash_of(name)], name)),
            None => self.pack(folder, hash_of(name)).add(name, bytes, now()).and_then(|()| remove_if_present(&path)),
        }
    }

    /// What was packed stays on the disk until [`Self::compact`].
    pub fn remove(&self, folder: Folder, name: &str) -> Result<()> {
        let is_unreadable = crate::pack::is_unreadable(name);
        if !is_unreadable && !self.has(folder, name) {
            return Ok(());
        }
        let _lock = self.lock()?;
        remove_if_present(&self.path(folder, name))?;
        self.unpack(folder, (0..PACKS_IN_FOLDER).filter(|&hash| is_unreadable || hash == hash_of(name)), name)
    }

    pub fn compact(&self) -> Result<()> {
        for (folder, hash) in Folder::ALL.into_iter().flat_map(|it| (0..PACKS_IN_FOLDER).map(move |hash| (it, hash))) {
            if self.refreshed(folder, hash)?.0.has_replaced_records() {
                let _lock = self.lock()?;
                self.pack(folder, hash).compact()?;
            }
        }
        Ok(())
    }

    fn unpack(&self, folder: Folder, hashes: impl IntoIterator<Item = usize>, name: &str) -> Result<()> {
        hashes.into_iter().try_for_each(|hash| {
            let mut pack = self.pack(folder, hash);
            pack.refresh(true)?;
            if pack.records().contains_key(name) { pack.add(name, &[], 0) } else { Ok(()) }
        })
    }

    fn find(&self, folder: Folder, name: &str) -> Result<Option<(File, Record)>> {
        let is_unreadable = crate::pack::is_unreadable(name);
        for hash in (0..PACKS_IN_FOLDER).filter(|&hash| is_unreadable || hash == hash_of(name)) {
            let (pack, file) = self.refreshed(folder, hash)?;
            if let Some(found) = file.zip(pack.records().get(name).copied()) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn refreshed(&self, folder: Folder, hash: usize) -> Result<(MutexGuard<'_, Pack>, Option<File>)> {
        let mut pack = self.pack(folder, hash);
        if let Ok(file) = pack.refresh(false) {
            return Ok((pack, file));
        }
        drop(pack);
        // A store without the lock's file has no writer.
        let _lock = File::open(self.root.join(LOCK)).and_then(|file| file.lock_shared().map(|()| Lock(file)));
        let mut pack = self.pack(folder, hash);
        pack.refresh(true).map(|file| (pack, file))
    }

    fn pack(&self, folder: Folder, hash: usize) -> MutexGuard<'_, Pack> {
        let pack = &self.packs[folder as usize * PACKS_IN_FOLDER + hash];
        pack.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock(&self) -> Result<(Lock, MutexGuard<'_, ()>)> {
        let (own, path) = (self.writer.lock().unwrap_or_else(PoisonError::into_inner), self.root.join(LOCK));
        let file = File::options().create(true).write(true).truncate(false).open(&path).in_file(&path)?;
        let lock = file.lock().map(|()| Lock(file)).in_file(&path)?;
        if self.has_marked_format.get().is_none() {
            marker::raise(&self.root)?;
            self.has_marked_format.get_or_init(|| ());
        }
        Ok((lock, own))
    }
}

pub fn is_pack(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PACK_PREFIX.as_bytes()))
}

fn hash_of(name: &str) -> usize {
    xxh3_64(name.as_bytes()).wrapping_as::<usize>() % PACKS_IN_FOLDER
}

fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

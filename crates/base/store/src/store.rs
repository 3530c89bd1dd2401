//! Opens a store, and saves and reads its tests and classes.

use crate::container::Container;
use crate::entries::{Entries, Folder};
use crate::error::InFile;
use crate::files::{files_in, name_of_test, remove_if_present, write_atomically};
use crate::{Result, StoreError, container, marker, sections};
use difa_model::{Checksum, ClassInfo, Factored, Outline, Profile, ProfileType, ProfileTypes, Setup, TestHeader};
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_128;

pub const DIVERGENCES: &str = "divergences";
pub const CACHE: &str = "cache";
pub const EARLIER: &str = "cache/earlier";

#[derive(Clone)]
pub struct Store {
    pub(crate) root: PathBuf,
    pub(crate) entries: Arc<Entries>,
}

impl Store {
    /// Where the store is when none is named: `$DIFA_STORE`, else the nearest `.difa` here or above, else `.difa` here.
    pub fn default_path() -> PathBuf {
        let named = std::env::var_os("DIFA_STORE").filter(|path| !path.is_empty()).map(PathBuf::from);
        let nearest =
            || std::env::current_dir().ok()?.ancestors().map(|dir| dir.join(".difa")).find(|dir| dir.is_dir());
        named.or_else(nearest).unwrap_or_else(|| ".difa".into())
    }

    pub fn open(path: &Path) -> Result<Self> {
        let root = std::path::absolute(path).in_file(path)?;
        marker::version(&root)?;
        Ok(Self { entries: Entries::new(&root).into(), root })
    }

    /// Opens the store, or makes one if `path` is new or an empty folder.
    pub fn open_or_create(path: &Path) -> Result<Self> {
        let root = match Self::open(path) {
            Err(StoreError::Missing(root)) => root,
            opened => return opened,
        };
        std::fs::create_dir_all(&root).in_file(&root)?;
        // Another process may be making the same store, so its files do not count as foreign.
        let ours = [&Folder::ALL.map(Folder::name)[..], &[marker::NAME, DIVERGENCES, CACHE]].concat();
        if files_in(&root)?.iter().any(|file| !ours.iter().any(|name| file.ends_with(name))) {
            return Self::open(&root).map_err(|_| StoreError::NotAStore(root));
        }
        write_atomically(&root.join(".gitignore"), b"*\n")?;
        marker::raise(&root)?;
        Self::open(&root)
    }

    /// As [`Self::open`], but it writes a damaged marker anew. Each file says its own format too.
    pub fn open_repairing(path: &Path) -> Result<Self> {
        match Self::open(path) {
            Err(StoreError::DamagedMarker(marker)) => {
                remove_if_present(&marker).and_then(|()| Self::open_or_create(path))
            }
            Err(StoreError::Missing(root)) if root.join(Folder::Tests.name()).is_dir() => Self::open_or_create(path),
            opened => opened,
        }
    }

    /// Absolute.
    pub fn path(&self) -> &Path {
        &self.root
    }

    /// Saves a test, replacing any of the same name. Save the classes that it names first.
    pub fn save_test(&self, header: &TestHeader, profile: &Profile) -> Result<()> {
        self.set_aside(&header.name);
        self.entries.write(Folder::Tests, &self.entry_of(&header.name), &sections::encode_test(header, profile))
    }

    /// Saves an incomplete test of which nothing was counted. If the store has rows for it, they stay, with the new
    /// outcome. Returns why the test is incomplete now.
    pub fn save_without_rows(&self, header: &TestHeader) -> Result<Option<String>> {
        let classes = self.open_test(&header.name).and_then(|mut file| sections::read_classes(&mut file));
        if !classes.is_ok_and(|classes| !classes.is_empty()) || !self.is_intact(&header.name) {
            return self.save_test(header, &Profile::default()).map(|()| header.incomplete.clone());
        }
        let reason = header.incomplete.as_ref().map(|reason| format!("{reason}; the rows are those of an earlier run"));
        self.update_header(&header.name, |old| {
            (old.passed_earlier_in, old.failed_later_in) = (old.passed_in(), Some(header.jvm));
            (old.outcome, old.incomplete) = (header.outcome, reason.clone());
        })?;
        Ok(reason)
    }

    /// Changes a saved test's header and leaves its counts as they are. The name must stay.
    pub fn update_header(&self, name: &str, change: impl FnOnce(&mut TestHeader)) -> Result<()> {
        let mut file = self.open_test(name)?;
        let mut header = sections::read_header(&mut file)?;
        change(&mut header);
        let bytes = sections::replace_header(&mut file, &header)?;
        // Windows may not replace a file that is open.
        drop(file);
        self.entries.write(Folder::Tests, &self.entry_of(name), &bytes)
    }

    /// Damaged ones too.
    pub fn test_count(&self) -> Result<usize> {
        Ok(self.entries.names(Folder::Tests)?.len())
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty(Folder::Tests)
    }

    pub fn has_test(&self, name: &str) -> bool {
        self.entries.has(Folder::Tests, &self.entry_of(name))
    }

    /// Whether the test is there, and all that it needs passes its checksums.
    pub fn is_intact(&self, name: &str) -> bool {
        let check = || {
            let mut file = self.open_test(name)?;
            file.check()?;
            self.entries.open(Folder::Output, &self.entry_of(name))?.map_or(Ok(()), |mut output| output.check())?;
            let classes = sections::read_classes(&mut file)?;
            classes.iter().try_for_each(|class| self.open_entry(Folder::Classes, &numbered(class.checksum))?.check())
        };
        check().is_ok()
    }

    pub fn header(&self, name: &str) -> Result<TestHeader> {
        sections::read_header(&mut self.open_test(name)?)
    }

    /// Reads a test's names and its tables of the given types. The other tables come back empty.
    pub fn profile(&self, name: &str, types: ProfileTypes) -> Result<Profile> {
        sections::read_profile(&mut self.open_test(name)?, types)
    }

    /// As [`Self::profile`], for a reader that comes back to a listed test and must find the same recording.
    pub fn listed_profile(&self, header: &TestHeader, types: ProfileTypes) -> Result<Profile> {
        sections::read_profile(&mut self.open_listed_test(header)?, types)
    }

    /// Reads a listed test's `ifp` or `slicep` alone, which is much faster than with its names.
    pub fn listed_factored(&self, header: &TestHeader, kind: ProfileType) -> Result<Factored> {
        sections::read_factored(&mut self.open_listed_test(header)?, kind)
    }

    /// The builds of the classes that a test ran, which are much quicker to read than its names.
    pub fn classes_of(&self, name: &str) -> Result<Vec<difa_model::ClassRef>> {
        sections::read_classes(&mut self.open_test(name)?)
    }

    pub fn remove_test(&self, name: &str) -> Result<()> {
        self.remove_output(name)?;
        self.set_aside(name);
        self.entries.remove(Folder::Tests, &self.entry_of(name))
    }

    pub fn remove_output(&self, name: &str) -> Result<()> {
        self.entries.remove(Folder::Output, &self.entry_of(name))
    }

    /// Takes what has been replaced or removed off the disk. For the end of a command that changes the store.
    pub fn compact(&self) -> Result<()> {
        self.entries.compact()
    }

    /// Keeps what a test printed.
    /// For a small file at the store's top, whose contents are the caller's business.
    pub fn save_file(&self, name: &str, bytes: &[u8]) -> Result<()> {
        write_atomically(&self.root.join(name), bytes)
    }

    pub fn save_output(&self, name: &str, output: &[u8]) -> Result<()> {
        self.entries.write(Folder::Output, &self.entry_of(name), &container::single(&output))
    }

    pub fn output(&self, name: &str) -> Result<Option<Vec<u8>>> {
        self.read_if_present(Folder::Output, &self.entry_of(name))
    }

    /// A damaged one does not count, so that the next run replaces it.
    pub fn has_class(&self, checksum: Checksum) -> bool {
        self.has_sound(Folder::Classes, checksum)
    }

    pub fn save_class(&self, class: &ClassInfo) -> Result<()> {
        self.entries.write(Folder::Classes, &numbered(class.checksum), &container::single(class))
    }

    pub fn class(&self, checksum: Checksum) -> Result<ClassInfo> {
        self.read(Folder::Classes, &numbered(checksum))
    }

    /// A damaged one does not count, so that the next run replaces it.
    pub fn has_outline(&self, class: Checksum) -> bool {
        self.has_sound(Folder::Outlines, class)
    }

    pub fn save_outline(&self, class: Checksum, outline: &Outline) -> Result<()> {
        self.entries.write(Folder::Outlines, &numbered(class), &container::single(outline))
    }

    /// `None` unless the class was recorded with slices.
    pub fn outline(&self, class: Checksum) -> Result<Option<Outline>> {
        self.read_if_present(Folder::Outlines, &numbered(class))
    }

    pub fn save_setup(&self, setup: &[Setup]) -> Result<()> {
        let bytes = container::single(&setup);
        let jvm = setup.first().map_or(0, |setup| setup.jvm);
        self.entries.write(Folder::Setup, &format!("{jvm:016x}-{:032x}", xxh3_128(&bytes)), &bytes)
    }

    /// All that ran outside tests, in every JVM that the store has seen.
    pub fn setup(&self) -> Result<Vec<Setup>> {
        let mut all = Vec::new();
        for name in self.entries.names(Folder::Setup)? {
            all.extend(self.read::<Vec<Setup>>(Folder::Setup, &name)?);
        }
        Ok(all)
    }

    /// To be called before a test is replaced or dropped, as a cached result may count it.
    pub(crate) fn set_aside(&self, test: &str) {
        for folder in files_in(&self.root.join(EARLIER)).unwrap_or_default() {
            let name = self.entry_of(test);
            match self.entries.packed(Folder::Tests, &name) {
                _ if folder.join(&name).exists() => {}
                Ok(Some(bytes)) => drop(write_atomically(&folder.join(&name), &bytes)),
                _ => drop(std::fs::hard_link(self.entries.path(Folder::Tests, &name), folder.join(&name))),
            }
        }
    }

    pub(crate) fn open_test(&self, name: &str) -> Result<Container> {
        let file = self.entries.open(Folder::Tests, &self.entry_of(name))?;
        file.map(|file| file.of_test(name)).ok_or_else(|| StoreError::NoSuchTest(name.to_owned()))
    }

    fn open_listed_test(&self, header: &TestHeader) -> Result<Container> {
        let mut file = self.open_test(&header.name)?;
        let is_same = sections::read_header(&mut file)?.recorded_at == header.recorded_at;
        if is_same { Ok(file) } else { Err(StoreError::Replaced(header.name.clone())) }
    }

    /// The name of a test's entry, and of its output's.
    pub(crate) fn entry_of(&self, test: &str) -> String {
        name_of_test(&self.root.join(Folder::Tests.name()), test)
    }

    pub(crate) fn open_entry(&self, folder: Folder, name: &str) -> Result<Container> {
        let missing = || StoreError::Damaged { path: self.entries.path(folder, name), reason: "it is lost".into() };
        self.entries.open(folder, name)?.ok_or_else(missing)
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, folder: Folder, name: &str) -> Result<T> {
        self.open_entry(folder, name)?.read(0)
    }

    pub(crate) fn read_if_present<T: DeserializeOwned>(&self, folder: Folder, name: &str) -> Result<Option<T>> {
        self.entries.open(folder, name)?.map(|mut entry| entry.read(0)).transpose()
    }

    pub(crate) fn has_sound(&self, folder: Folder, checksum: Checksum) -> bool {
        self.open_entry(folder, &numbered(checksum)).and_then(|mut entry| entry.check()).is_ok()
    }
}

/// The name of a class's entry.
pub fn numbered(checksum: Checksum) -> String {
    format!("{checksum:016x}")
}

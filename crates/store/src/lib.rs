//! Profiles on disk. Every file is written whole and renamed into place, so any number of processes may share a store.
#![forbid(unsafe_code)]

mod cache;
mod container;
mod divergences;
mod error;
mod files;
mod listing;
mod merge;
mod notes;
mod pruning;
mod scratch;
mod sections;

pub use error::StoreError;
pub use listing::{Listing, State, StoredTest};
pub use merge::Merge;
pub use notes::JvmRecord;

use container::{Container, FORMAT_VERSION};
use difa_model::{Checksum, ClassInfo, Factored, Outline, Profile, ProfileType, ProfileTypes, Setup, TestHeader};
use error::InFile;
use files::{file_of_test, files_in, remove_if_present, write_atomically};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_128;

pub type Result<T> = std::result::Result<T, StoreError>;

const MARKER: &str = "format";
const MARKER_PREFIX: &str = "difa-profile store ";
const TESTS: &str = "tests";
const CLASSES: &str = "classes";
const OUTLINES: &str = "outlines";
const SETUP: &str = "setup";
const NOTES: &str = "notes";
const CODE: &str = "code";
const OUTPUT: &str = "output";
const DIVERGENCES: &str = "divergences";
const CACHE: &str = "cache";

#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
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
        let marker = root.join(MARKER);
        let text = match std::fs::read(&marker) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Err(StoreError::Missing(root));
            }
            text => text.in_file(&marker)?,
        };
        let text = String::from_utf8_lossy(&text);
        match text.strip_prefix(MARKER_PREFIX).and_then(|version| version.trim().parse::<u32>().ok()) {
            None => Err(StoreError::DamagedMarker(marker)),
            Some(version) if version > FORMAT_VERSION => Err(StoreError::Newer { path: root, version }),
            Some(_) => Ok(Self { root }),
        }
    }

    /// Opens the store, or makes one if `path` is new or an empty folder.
    pub fn open_or_create(path: &Path) -> Result<Self> {
        let root = match Self::open(path) {
            Err(StoreError::Missing(root)) => root,
            opened => return opened,
        };
        std::fs::create_dir_all(&root).in_file(&root)?;
        // Another process may be making the same store, so its files do not count as foreign.
        let ours = [MARKER, ".gitignore", TESTS, CLASSES, OUTLINES, SETUP, NOTES, CODE, OUTPUT, DIVERGENCES, CACHE];
        if files_in(&root)?.iter().any(|file| !ours.iter().any(|name| file.ends_with(name))) {
            return Self::open(&root).map_err(|_| StoreError::NotAStore(root));
        }
        write_atomically(&root.join(".gitignore"), b"*\n")?;
        write_atomically(&root.join(MARKER), format!("{MARKER_PREFIX}{FORMAT_VERSION}\n").as_bytes())?;
        Ok(Self { root })
    }

    /// As [`Self::open`], but it writes a damaged marker anew. Each file says its own format too.
    pub fn open_mending(path: &Path) -> Result<Self> {
        match Self::open(path) {
            Err(StoreError::DamagedMarker(marker)) => {
                remove_if_present(&marker).and_then(|()| Self::open_or_create(path))
            }
            Err(StoreError::Missing(root)) if root.join(TESTS).is_dir() => Self::open_or_create(path),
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
        write_atomically(&self.test_path(&header.name), &sections::encode_test(header, profile))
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
        write_atomically(&self.test_path(name), &bytes)
    }

    /// Damaged ones too.
    pub fn test_count(&self) -> Result<usize> {
        Ok(files_in(&self.root.join(TESTS))?.len())
    }

    pub fn is_empty(&self) -> bool {
        !std::fs::read_dir(self.root.join(TESTS)).is_ok_and(|mut tests| tests.next().is_some())
    }

    pub fn has_test(&self, name: &str) -> bool {
        self.test_path(name).exists()
    }

    /// Whether the test is there, and every file that it needs passes its checksums.
    pub fn is_intact(&self, name: &str) -> bool {
        let check = || {
            let mut file = self.open_test(name)?;
            file.check()?;
            let output = Some(self.output_path(name)).filter(|path| path.exists());
            let classes = sections::read_classes(&mut file)?.into_iter().map(|class| self.class_path(class.checksum));
            classes.chain(output).try_for_each(|path| Container::open(&path)?.check())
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
        remove_if_present(&self.test_path(name))
    }

    pub fn remove_output(&self, name: &str) -> Result<()> {
        remove_if_present(&self.output_path(name))
    }

    /// Removes the tests that `listing` found damaged, even those whose name cannot be read, and counts them.
    pub fn remove_damaged(&self, listing: &Listing) -> Result<usize> {
        let path = |error: &StoreError| match error {
            StoreError::DamagedTest { name, .. } => Some(self.test_path(name)),
            StoreError::Damaged { path, .. } => Some(path.clone()),
            _ => None,
        };
        let paths: Vec<_> = listing.damaged.iter().filter_map(path).collect();
        for file in paths.iter().filter_map(|path| path.file_name()) {
            [OUTPUT, TESTS].iter().try_for_each(|folder| remove_if_present(&self.root.join(folder).join(file)))?;
        }
        Ok(paths.len())
    }

    /// Keeps what a test printed.
    pub fn save_output(&self, name: &str, output: &[u8]) -> Result<()> {
        write_atomically(&self.output_path(name), &container::single(&output))
    }

    pub fn output(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.output_path(name);
        path.exists().then(|| Container::open(&path)?.read(0)).transpose()
    }

    /// A damaged file does not count, so that the next run replaces it.
    pub fn has_class(&self, checksum: Checksum) -> bool {
        Container::open(&self.class_path(checksum)).and_then(|mut file| file.check()).is_ok()
    }

    pub fn save_class(&self, class: &ClassInfo) -> Result<()> {
        write_atomically(&self.class_path(class.checksum), &container::single(class))
    }

    pub fn class(&self, checksum: Checksum) -> Result<ClassInfo> {
        Container::open(&self.class_path(checksum))?.read(0)
    }

    /// A damaged file does not count, so that the next run replaces it.
    pub fn has_outline(&self, class: Checksum) -> bool {
        Container::open(&self.outline_path(class)).and_then(|mut file| file.check()).is_ok()
    }

    pub fn save_outline(&self, class: Checksum, outline: &Outline) -> Result<()> {
        write_atomically(&self.outline_path(class), &container::single(outline))
    }

    /// `None` unless the class was recorded with slices.
    pub fn outline(&self, class: Checksum) -> Result<Option<Outline>> {
        let path = self.outline_path(class);
        path.exists().then(|| Container::open(&path)?.read(0)).transpose()
    }

    pub fn save_setup(&self, setup: &[Setup]) -> Result<()> {
        let bytes = container::single(&setup);
        let jvm = setup.first().map_or(0, |setup| setup.jvm);
        write_atomically(&self.root.join(SETUP).join(format!("{jvm:016x}-{:032x}", xxh3_128(&bytes))), &bytes)
    }

    /// All that ran outside tests, in every JVM that the store has seen.
    pub fn setup(&self) -> Result<Vec<Setup>> {
        let mut all = Vec::new();
        for path in files_in(&self.root.join(SETUP))? {
            all.extend(Container::open(&path)?.read::<Vec<Setup>>(0)?);
        }
        Ok(all)
    }

    fn open_test(&self, name: &str) -> Result<Container> {
        if !self.has_test(name) {
            return Err(StoreError::NoSuchTest(name.to_owned()));
        }
        Container::open(&self.test_path(name)).map(|file| file.of_test(name))
    }

    fn open_listed_test(&self, header: &TestHeader) -> Result<Container> {
        let mut file = self.open_test(&header.name)?;
        let is_same = sections::read_header(&mut file)?.recorded_at == header.recorded_at;
        if is_same { Ok(file) } else { Err(StoreError::Replaced(header.name.clone())) }
    }

    fn test_path(&self, name: &str) -> PathBuf {
        file_of_test(&self.root.join(TESTS), name)
    }

    fn output_path(&self, name: &str) -> PathBuf {
        file_of_test(&self.root.join(OUTPUT), name)
    }

    fn outline_path(&self, class: Checksum) -> PathBuf {
        self.root.join(OUTLINES).join(format!("{class:016x}"))
    }

    fn class_path(&self, checksum: Checksum) -> PathBuf {
        self.root.join(CLASSES).join(format!("{checksum:016x}"))
    }
}

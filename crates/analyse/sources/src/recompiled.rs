//! Whether the classes around the working folder are still those that the tests ran.

use crate::files::{Files, is_hidden, saved_at};
use crate::java_signature;
use difa_classfile::ClassFile;
use difa_model::{ClassInfo, ClassRef, ProfileTypes, TestHeader, counted, one_line};
use difa_project::Layout;
use difa_store::Store;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;
use walkdir::{DirEntry, WalkDir};

/// Outside a build, the working folder may hold anything.
const MAX_SEARCHED_FILES: usize = 20_000;

/// Tests that ran code which has been compiled since, with changes.
pub struct Recompiled {
    tests: usize,
    first_test: String,
    /// One that changed for that test.
    method: String,
}

impl std::fmt::Display for Recompiled {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (first, others) = (one_line(&self.first_test), if self.tests > 1 { " and others" } else { "" });
        write!(
            formatter,
            "the classes have changed since they were profiled, as in {}, so this answer is out of date for {} \
             (`{first}`{others}): record again with `difa-profile run`, and `forget` any test that no longer exists",
            one_line(&self.method),
            counted(self.tests, "test"),
        )
    }
}

/// Looks in the build that `here` lies in, or else under `here`. This only adds a warning to an answer, so a file
/// that cannot be read counts as unchanged.
pub fn recompiled(store: &Store, tests: &[&TestHeader], here: &Path) -> Option<Recompiled> {
    let files = compiled_after(tests.iter().map(|test| test.recorded_at).min()?, here);
    if files.is_empty() {
        return None;
    }
    let classes_of = |test: &TestHeader| store.classes_of(&test.name).unwrap_or_default();
    let profiled = (tests.par_iter().flat_map_iter(|test| classes_of(test)))
        .fold(FxHashSet::default, |known, class| with(known, [class]))
        .reduce(FxHashSet::default, with);
    let changes = changes(store, &profiled, &files);
    if changes.is_empty() {
        return None;
    }
    let changed_method = |test: &TestHeader| {
        let change = |class: &ClassRef| changes.get(class).filter(|change| change.saved_at > test.recorded_at);
        classes_of(test).iter().find_map(change)?;
        let names = store.profile(&test.name, ProfileTypes::NONE).ok()?.names;
        names.methods.iter().find_map(|method| {
            let class = &names.classes[method.class as usize];
            let Change { methods, for_all, .. } = change(class)?;
            Some(java_signature(&class.name, methods.get(&method.signature).or(for_all.as_ref())?))
        })
    };
    let changed: Vec<_> = tests.par_iter().filter_map(|test| Some((&test.name, changed_method(test)?))).collect();
    let (first_test, method) = changed.first()?.clone();
    Some(Recompiled { tests: changed.len(), first_test: first_test.clone(), method })
}

fn with(mut known: FxHashSet<ClassRef>, more: impl IntoIterator<Item = ClassRef>) -> FxHashSet<ClassRef> {
    known.extend(more);
    known
}

/// Class files and jars, each with when it was saved, oldest first.
fn compiled_after(time: Duration, here: &Path) -> Vec<(Duration, PathBuf)> {
    let folders = Layout::around(here).class_folders();
    let (folders, limit) =
        if folders.is_empty() { (vec![here.into()], MAX_SEARCHED_FILES) } else { (folders, usize::MAX) };
    let walk = |folder: &PathBuf| WalkDir::new(folder).into_iter().filter_entry(|it| it.depth() == 0 || !is_hidden(it));
    let is_compiled = |path: &PathBuf| path.extension().is_some_and(|end| end == "class" || end == "jar");
    let paths = folders.iter().flat_map(walk).take(limit).flatten().map(DirEntry::into_path).filter(is_compiled);
    let mut files: Vec<_> = paths.filter_map(|path| Some((saved_at(&path).filter(|&at| at > time)?, path))).collect();
    files.sort();
    files
}

struct Change {
    saved_at: Duration,
    /// Signatures.
    methods: FxHashSet<String>,
    /// A method that matters to every test of the class: a changed initialiser, or a new method among tests.
    for_all: Option<String>,
}

/// By profiled build, for the classes of which the `files` hold other builds alone.
fn changes(
    store: &Store,
    profiled: &FxHashSet<ClassRef>,
    files: &[(Duration, PathBuf)],
) -> FxHashMap<ClassRef, Change> {
    let file_names: FxHashSet<_> =
        profiled.iter().map(|class| format!("{}.class", class.name.rsplit('.').next().unwrap_or_default())).collect();
    let is_wanted = |name: &String| name.rsplit('/').next().is_some_and(|name| file_names.contains(name));
    let read = |(saved_at, path): &(Duration, PathBuf)| {
        let mut files = Files::open(path, "class").ok()?;
        let names = std::mem::take(&mut files.names).into_iter().filter(is_wanted);
        let describe = |name: String| difa_instrument::describe(&ClassFile::parse(&files.read(&name).ok()?).ok()?).ok();
        Some(names.filter_map(describe).map(|class| (*saved_at, class)).collect::<Vec<_>>())
    };
    let mut builds = FxHashMap::<_, Vec<_>>::default();
    for (saved_at, class) in files.par_iter().filter_map(read).flatten().collect::<Vec<_>>() {
        builds.entry(class.name.clone()).or_default().push((saved_at, class));
    }
    // A test of an older build than the store's newest is known to be stale, and modules may share a class's name.
    let checksums: FxHashSet<_> = profiled.iter().map(|class| class.checksum).collect();
    builds.retain(|_, builds| !builds.iter().any(|(_, class)| checksums.contains(&class.checksum)));
    let change = |class: &ClassRef| {
        let (saved_at, new) = builds.get(&class.name)?.last()?;
        let change = Change::between(&store.class(class.checksum).ok()?, new, class.is_test_code, *saved_at);
        (!change.methods.is_empty() || change.for_all.is_some()).then(|| (class.clone(), change))
    };
    profiled.iter().filter_map(change).collect()
}

impl Change {
    /// Lines that only moved change no answer.
    fn between(old: &ClassInfo, new: &ClassInfo, is_test_code: bool, saved_at: Duration) -> Self {
        let changed =
            old.methods.iter().filter(|it| new.method(&it.signature).is_none_or(|new| new.checksum != it.checksum));
        let methods: FxHashSet<_> = changed.map(|method| method.signature.clone()).collect();
        let added = new.methods.iter().map(|it| &it.signature).find(|it| is_test_code && old.method(it).is_none());
        Self { saved_at, for_all: methods.get("<clinit>()V").or(added).cloned(), methods }
    }
}

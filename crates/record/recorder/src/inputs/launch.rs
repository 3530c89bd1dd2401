//! Saves what a launched JVM was started with.

use anyhow::Result;
use difa_model::{ClassRoot, Input, Note, Read, Reader, Surroundings, with_slashes};
use difa_project::{TestJvm, class_root, digest_of_file};
use difa_store::Store;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

const HAS_JACOCO: &str = "uses another JVM whose coverage JaCoCo records";

pub fn save_launch(store: &Store, id: u64, jvm: &TestJvm, salt: u64) -> Result<Surroundings> {
    let surroundings = jvm.launched_surroundings(|root| cached_root(store, jvm, root))?;
    let java = jvm.places.java_home.iter().map(|home| Input::Program(with_slashes(home.join("bin/java"))));
    let states = java.filter_map(|input| Some((input.clone(), jvm.places.state(&input, salt, &|_| true)?)));
    // Only a test JVM's coverage is carried forward, and a report must stay whole.
    let coverage = jvm.has_jacoco().then(|| (Input::Unseen(HAS_JACOCO.into()), 0));
    let reads = states.chain(coverage).map(|it| Read::by(Reader::EVERY_TEST, it)).collect();
    store.save_shared_notes(id, &[Note::Surroundings(salt, surroundings.clone()), Note::Reads(reads)])?;
    Ok(surroundings)
}

/// Thousands of JVMs may start from one jar.
fn cached_root(store: &Store, jvm: &TestJvm, root: &Path) -> Result<ClassRoot> {
    let read = || class_root(root, &jvm.places, &mut |checksum, bytes| Ok(store.save_class_file(checksum, bytes)?));
    if !root.is_file() {
        return read();
    }
    let name = format!("root-{:016x}", xxh3_64(jvm.places.name(root).as_bytes()));
    let key = digest_of_file(root).into();
    // The classes of a jar that no test has used for a while have been dropped.
    let is_kept = |it: &ClassRoot| it.classes.last().is_none_or(|it| matches!(store.class_file(it.1), Ok(Some(_))));
    match store.cached(&name, key).filter(is_kept) {
        Some(known) => Ok(known),
        None => read().inspect(|found| _ = store.cache_value(&name, key, found)),
    }
}

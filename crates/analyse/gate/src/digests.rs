//! Digests by which to tell that nothing has changed.

use difa_impact::{Given, digest_of_declarations};
use difa_model::with_slashes;
use difa_project::{Files, describes_jar, digest_of_file, holds_only_stamps, holds_program, holds_tests};
use difa_project::{is_built_jar, location_of_folder, packed_files};
use difa_protocol::Execution;
use std::hash::Hash;
use std::path::Path;
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

pub fn digest(value: &(impl Hash + ?Sized)) -> u128 {
    let mut digest = Xxh3::new();
    value.hash(&mut digest);
    digest.digest128()
}

/// Its settings, and the names and contents of all its files. One that cannot be read counts as missing.
pub fn of_execution(execution: &Execution) -> Given {
    let (mut frame, mut program) = (Xxh3::new(), Xxh3::new());
    (&execution.settings, std::env::var_os("JAVA_TOOL_OPTIONS")).hash(&mut frame);
    for (_, path) in execution.files.iter().enumerate().filter(|(at, path)| !execution.files[..*at].contains(path)) {
        path.hash(&mut frame);
        let is_jar = path.extension().is_some_and(|end| end == "jar") && is_built_jar(path);
        let is_program = is_jar && !holds_tests(&with_slashes(path)) || holds_program(&location_of_folder(path));
        let mut add = |name: &str, bytes: Option<Vec<u8>>| {
            let is_class = is_program && name.ends_with(".class") && !name.ends_with("-info.class");
            let declarations = bytes.as_deref().filter(|_| is_class).and_then(digest_of_declarations);
            let has_stamps = bytes.as_ref().is_some_and(|bytes| holds_only_stamps(name, bytes));
            (name, &declarations).hash(&mut frame);
            bytes.hash(if declarations.is_some() || has_stamps { &mut program } else { &mut frame });
        };
        if path.is_dir() {
            for entry in WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().flatten() {
                add(
                    &with_slashes(entry.path()),
                    entry.file_type().is_file().then(|| std::fs::read(entry.path()).ok()).flatten(),
                );
            }
        } else if let Some(mut jar) = is_jar.then(|| Files::open(path, "class").ok()).flatten() {
            // It is made anew in each build, with other times in it.
            let names = std::mem::take(&mut jar.names);
            names.iter().filter(|name| !describes_jar(name)).for_each(|name| add(name, jar.read(name).ok()));
            descriptions(path).hash(&mut frame);
        } else {
            digest_of_file(path).hash(&mut frame);
        }
    }
    Given { frame: frame.digest128(), program: program.digest128() }
}

fn descriptions(jar: &Path) -> impl Hash {
    Vec::from_iter(packed_files(jar).unwrap_or_default().into_iter().filter(|(name, _)| describes_jar(name)))
}

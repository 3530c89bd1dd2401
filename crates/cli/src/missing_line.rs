//! What to tell someone who asks for the slice of a line that has none.

use crate::filtering::counted;
use crate::output::one_line;
use anyhow::Result;
use difa_model::{Checksum, Place, ProfileTypes, Statement};
use difa_query::{Lines, Location, source_path};
use difa_store::{Store, StoredTest};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const LISTED: usize = 5;

/// `usable` are the lines of the same file that do have a slice in this test.
pub fn explain_missing_line(
    store: &Store,
    test: &str,
    location: &Location,
    lines: &Lines,
    usable: BTreeSet<u16>,
) -> Result<String> {
    let (name, line) = (one_line(test), location.line);
    let file = location.files_among(lines.files()).first().copied();
    let place = one_line(file.unwrap_or(&location.file));
    let has_run = |file| lines.has_entered(file, line) || lines.statements_in(file).iter().any(|it| it.1 == line);
    let mut message = match file {
        None => format!("`{name}` ran no traced code of {place}"),
        Some(file) if lines.statements_in(file).is_empty() => {
            return Ok(format!("{place} has no line numbers: compile it with `javac -g`, and record the test again"));
        }
        Some(file) if has_run(file) => {
            format!("in `{name}`, nothing on {place}:{line} wrote, decided, called, returned or threw: it has no slice")
        }
        Some(_) => format!("`{name}` never ran {place}:{line}"),
    };
    let mut nearest = Vec::from_iter(usable);
    nearest.sort_by_key(|other| other.abs_diff(line));
    nearest.truncate(LISTED);
    nearest.sort_unstable();
    if !nearest.is_empty() {
        let nearest: Vec<_> = nearest.iter().map(u16::to_string).collect();
        message += &format!("\nThe nearest lines that it ran are {}.", nearest.join(", "));
    }
    let mut others = tests_that_ran(store, location)?;
    others.retain(|other| other != test);
    if others.is_empty() {
        return Ok(message + "\nNo other test has a slice there.");
    }
    message += &format!("\n{} ran that line:", counted(others.len(), "other test"));
    others.iter().take(LISTED).for_each(|other| message += &format!("\n  {}", one_line(other)));
    Ok(if others.len() > LISTED { format!("{message}\n  and {} more", others.len() - LISTED) } else { message })
}

fn tests_that_ran(store: &Store, location: &Location) -> Result<Vec<String>> {
    let tests = store.list()?.tests;
    let builds_with_the_line = |test: &StoredTest| {
        let names = store.listed_profile(&test.header, ProfileTypes::NONE)?.names;
        let on_line = |statement: &&Statement| statement.place == Place::Line(location.line);
        Ok(names.statements.iter().filter(on_line).map(|it| names.class_of(it.method).checksum).collect())
    };
    let builds: Vec<Vec<Checksum>> = tests.par_iter().map(builds_with_the_line).collect::<Result<_>>()?;
    let mut in_file = FxHashSet::default();
    for &build in BTreeSet::from_iter(builds.iter().flatten()) {
        if !location.files_among([source_path(&store.class(build)?).as_str()]).is_empty() {
            in_file.insert(build);
        }
    }
    let have_run = tests.into_iter().zip(builds).filter(|(_, builds)| builds.iter().any(|it| in_file.contains(it)));
    Ok(have_run.map(|(test, _)| test.header.name).collect())
}

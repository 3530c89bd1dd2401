//! Where a slice starts, and what to tell someone who asks for a line that has none.

use super::slice::{Direction, has_action};
use anyhow::{Result, bail};
use difa_model::{Checksum, Place, Profile, ProfileTypes, Statement, counted, one_line};
use difa_sources::{Location, StatementLines, source_path};
use difa_store::{Store, StoredTest};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const LISTED: usize = 5;

/// The statements to start from. A line has several statements if it is in several methods, as with a lambda.
pub fn slice_start(
    store: &Store,
    test: &str,
    profile: &Profile,
    lines: &StatementLines,
    location: &Location,
    direction: Direction,
) -> Result<Vec<u32>> {
    let files = location.files_among(lines.files());
    let has_slice = |statement| direction == Direction::Forward || has_action(profile, statement);
    let usable = |file| lines.statements_in(file).into_iter().filter(|&(statement, _)| has_slice(statement));
    let on_line = |file| usable(file).filter(|it| it.1 == location.line).map(|it| it.0).collect::<Vec<_>>();
    if files.len() > 1 {
        bail!("several files have that name: give enough of its path to tell {}", one_line(&files.join(" from ")));
    }
    let start: Vec<_> = files.iter().flat_map(|&file| on_line(file)).collect();
    if start.is_empty() {
        let others = files.iter().flat_map(|&file| usable(file)).map(|(_, line)| line).collect();
        bail!(explain_missing_line(store, test, location, lines, others)?);
    }
    Ok(start)
}

/// `usable` are the lines of the same file that do have a slice in this test.
fn explain_missing_line(
    store: &Store,
    test: &str,
    location: &Location,
    lines: &StatementLines,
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

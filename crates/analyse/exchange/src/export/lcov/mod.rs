//! The whole suite's line and branch coverage as an LCOV tracefile, from `bb` and `bbe`.

mod counts;
mod tracefile;

use super::project::Project;
use super::write_file;
use anyhow::{Result, ensure};
use counts::SuiteCounts;
use difa_diagnosis::checks::{SuiteChecks, Verdict};
use difa_model::{ProfileType, counted, one_line};
use difa_selection::suite::{Suite, require_types};
use difa_sources::{Sources, source_path};
use std::collections::BTreeMap;
use std::path::Path;
use tracefile::FileCoverage;

/// With `checks`, an unchecked line counts as not covered. Returns a summary.
pub fn write_lcov(suite: &Suite, checks: Option<&SuiteChecks>, path: &Path) -> Result<String> {
    let has_branches = suite.types.contains(ProfileType::Bbe);
    require_types(ProfileType::Bb.into(), suite.types)?;
    if !has_branches {
        suite.listener.warn("without the type bbe there is no branch coverage");
    }
    if let Some(first) = suite.tests.iter().find_map(|test| test.header.untraced.first()) {
        suite.listener.warn(&format!("code that could not be traced is left out, such as {}", one_line(&first.name)));
    }
    let (mut counts, project) = (SuiteCounts::read(suite)?, Project::around(std::env::current_dir()?));
    match project.classes_beside(&Vec::from_iter(counts.classes())) {
        Ok(classes) => classes.into_iter().for_each(|class| counts.add_class(class)),
        Err(error) => suite.listener.warn(&format!("classes that never ran are left out: {error:#}")),
    }
    let mut files = by_source_file(suite, &counts, has_branches)?;
    for statement in checks.iter().flat_map(|it| &it.statements).filter(|it| it.verdict == Verdict::Unchecked) {
        if let Some((file, line)) = files.get_mut(&statement.file).zip(statement.line()) {
            file.uncover(line);
        }
    }
    let files = locate(suite, &project, files)?;
    write_file(path, |out| files.iter().try_for_each(|(source, file)| file.write(source, out)))?;
    let lines = || files.iter().flat_map(|(_, file)| file.lines.values());
    let covered = lines().filter(|&&count| count > 0).count();
    let word = if checks.is_some() { "covered and not unchecked" } else { "covered" };
    Ok(format!("Source files: {}. Lines {word}: {covered} of {}.", files.len(), lines().count()))
}

/// By the path from the package.
fn by_source_file(suite: &Suite, counts: &SuiteCounts, has_branches: bool) -> Result<BTreeMap<String, FileCoverage>> {
    let mut files = BTreeMap::<String, FileCoverage>::new();
    let mut classes_without_lines = 0;
    for class in counts.classes() {
        let blocks = || class.methods.iter().flat_map(|method| &method.blocks);
        if blocks().all(|block| block.lines.is_empty()) {
            classes_without_lines += usize::from(blocks().next().is_some());
            continue;
        }
        let file = files.entry(source_path(class)).or_default();
        for method in &class.methods {
            file.add(method, counts.of(class, method), has_branches);
            if counts.is_partly_unseen(class, method) {
                file.doubt(method);
            }
        }
    }
    ensure!(
        classes_without_lines == 0 || !files.is_empty(),
        "no traced class has line numbers: compile with `javac -g` and record the tests again"
    );
    if classes_without_lines > 0 {
        suite.listener.warn(&format!("classes left out because they have no line numbers: {classes_without_lines}"));
    }
    Ok(files)
}

/// Gives each file the path of its source, and only lines that the source has.
fn locate(
    suite: &Suite,
    project: &Project,
    files: BTreeMap<String, FileCoverage>,
) -> Result<Vec<(String, FileCoverage)>> {
    let (mut located, mut missing) = (Vec::new(), Vec::new());
    for (from_package, mut file) in files {
        let source = project.source(&from_package);
        file.drop_inconsistencies(source.map_or(Ok(u16::MAX), Sources::line_count)?);
        if !file.lines.is_empty() {
            let path = source.map(difa_model::with_slashes);
            located.push((one_line(path.as_ref().unwrap_or(&from_package)), file));
            missing.extend(source.is_none().then_some(from_package));
        }
    }
    if let Some(first) = missing.first() {
        suite.listener.warn(&format!(
            "found no source for {}, such as {}, so such a path starts at the package: export from the project's folder",
            counted(missing.len(), "file"),
            one_line(first)
        ));
    }
    Ok(located)
}

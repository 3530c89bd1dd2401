//! Some lines of the present sources, held against the tests.

use super::runners::runners;
use crate::checks::{SuiteChecks, Verdict};
use anyhow::{Result, ensure};
use difa_model::{Checksum, with_slashes};
use difa_project::saved_at;
use difa_sources::{CompiledClass, Repository, compiled_program};
use difa_store::{Store, StoredTest};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapKind {
    NotRun,
    Unchecked,
}

#[derive(Clone)]
pub struct Gap {
    pub kind: GapKind,
    /// From the top of the repository or the build.
    pub path: String,
    /// From the root of the sources.
    pub file: String,
    pub line: u16,
    pub statement: String,
    pub text: String,
    pub tests: usize,
}

#[derive(Default)]
pub struct Review {
    lines: Vec<ChangedLine>,
    /// The changed sources that are newer than their classes, or have none.
    pub uncompiled: Vec<String>,
}

struct ChangedLine {
    gap: Gap,
    /// Of the classes that have code there.
    builds: Vec<Checksum>,
    tests: BTreeSet<usize>,
    is_run: bool,
}

impl Review {
    /// `here` has no links in it.
    pub fn since(store: &Store, tests: &[StoredTest], here: &Path, repository: &Repository) -> Result<Self> {
        let program = compiled_program(here)?;
        ensure!(
            !program.is_empty(),
            "no Maven or Gradle classes are here: compile first, or give the test command after --"
        );
        let (mut changed, mut uncompiled) = (BTreeMap::new(), Vec::new());
        for file in repository.changed_files()? {
            let source = repository.top.join(&file.path);
            let compiled =
                program.iter().filter(|it| it.source.as_ref() == Some(&source)).map(|it| saved_at(&it.file)).max();
            let may_have_code =
                file.path.contains("src/main/") && file.path.ends_with(".java") && !file.path.ends_with("-info.java");
            if compiled.map_or(may_have_code && source.starts_with(difa_project::Layout::root_around(here)), |at| {
                at < saved_at(&source)
            }) {
                uncompiled.push(file.path.clone());
            }
            if compiled.is_some() {
                changed.insert(source, repository.changed_lines(&file)?);
            }
        }
        let classes = program.iter().filter_map(|class| Some((class, changed.get(class.source.as_ref()?)?.clone())));
        Ok(Self { uncompiled, ..Self::of_lines(store, tests, &repository.top, classes.collect())? })
    }

    /// Each class comes with the lines of its source that count.
    pub(super) fn of_lines(
        store: &Store,
        tests: &[StoredTest],
        top: &Path,
        classes: Vec<(&CompiledClass, BTreeSet<usize>)>,
    ) -> Result<Self> {
        let by_class = runners(store, tests, &Vec::from_iter(classes.iter().map(|it| it.0)))?;
        let mut lines = BTreeMap::<_, ChangedLine>::new();
        for ((CompiledClass { info, source, .. }, changed), runners) in classes.iter().zip(by_class) {
            let Some(source) = source else { continue };
            let (path, bytes) = (with_slashes(source.strip_prefix(top).unwrap_or(source)), std::fs::read(source)?);
            let texts: Vec<_> = String::from_utf8_lossy(&bytes).lines().map(|it| it.trim().to_owned()).collect();
            for (line, runners) in runners.into_iter().filter(|it| changed.contains(&it.0.into())) {
                let text = usize::from(line).checked_sub(1).and_then(|index| texts.get(index));
                // A closing brace holds a method's last return.
                let Some(text) = text.filter(|text| text.contains(char::is_alphanumeric)) else { continue };
                let method = info.methods.iter().find(|it| it.blocks.iter().any(|block| block.lines.contains(&line)));
                let statement = format!("{}.{}:{line}", info.name, method.map_or("", |it| &it.signature));
                let gap = Gap {
                    kind: GapKind::NotRun,
                    path: path.clone(),
                    file: info.source_path(),
                    line,
                    statement,
                    text: text.clone(),
                    tests: 0,
                };
                let found = lines.entry((path.clone(), line)).or_insert(ChangedLine {
                    gap,
                    builds: Vec::new(),
                    tests: BTreeSet::new(),
                    is_run: false,
                });
                found.builds.push(info.checksum);
                found.is_run |= !runners.is_empty();
                found.tests.extend(runners.tests);
            }
        }
        Ok(Self { lines: lines.into_values().collect(), uncompiled: Vec::new() })
    }

    /// Of those that have code.
    pub fn line_count(&self) -> usize {
        self.lines.len()
    }

    /// The positions of the tests that run any of the lines.
    pub fn reaching_tests(&self) -> BTreeSet<usize> {
        self.lines.iter().flat_map(|line| &line.tests).copied().collect()
    }

    /// By file and line. With how many lines are run, and neither known to be checked nor known not to be.
    /// `checks` come with the positions of the tests that they are of.
    pub fn gaps(&self, checks: Option<&(SuiteChecks, BTreeSet<usize>)>) -> (Vec<Gap>, usize) {
        let statements = checks.iter().flat_map(|(checks, _)| &checks.statements);
        let verdicts: BTreeMap<_, _> = statements.filter_map(|it| Some(((it.build, it.line()?), it))).collect();
        let (mut gaps, mut unknown) = (Vec::new(), 0);
        for ChangedLine { gap, builds, tests, is_run } in &self.lines {
            let judged =
                builds.iter().filter_map(|&build| verdicts.get(&(build, gap.line))).max_by_key(|it| it.verdict);
            match judged.map(|it| (it.verdict, it)) {
                _ if !is_run => gaps.push(gap.clone()),
                // A test that was not traced may be the one that checks it.
                Some((Verdict::Unchecked, it)) if checks.is_some_and(|(_, judged)| tests.is_subset(judged)) => {
                    gaps.push(Gap { kind: GapKind::Unchecked, statement: it.name(), tests: tests.len(), ..gap.clone() })
                }
                Some((Verdict::Unknown | Verdict::Unchecked, _)) | None => unknown += 1,
                Some((Verdict::Checked | Verdict::Idle, _)) => {}
            }
        }
        (gaps, unknown)
    }
}

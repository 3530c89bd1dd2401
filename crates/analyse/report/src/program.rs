//! The program's files and methods, and what became of each line.

use crate::contents::{LineState, MethodRow, SourceFile};
use crate::test_sets::TestSets;
use anyhow::Result;
use difa_diagnosis::checks::{Checker, SuiteChecks, Verdict};
use difa_features::Source;
use difa_model::{ClassInfo, ProfileType};
use difa_project::Layout;
use difa_selection::explanation::Reach;
use difa_selection::suite::Suite;
use difa_sources::{Edit, Sources, classes_in, source_path};
use indexmap::IndexMap;
use roaring::RoaringBitmap;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Generated sources can have lines of any length.
const MAX_LINE_CHARS: usize = 400;

/// By path. Those of the program come first, in order.
pub struct Files(IndexMap<String, BTreeMap<u16, Line>>);

struct Line {
    state: LineState,
    runners: RoaringBitmap,
}

impl Files {
    /// With every line of the program as not run, or as not known.
    pub fn of_program(suite: &Suite, reach: &Reach) -> Result<Self> {
        let setups = suite.store.setup()?;
        let in_setups = setups.iter().flat_map(|setup| &setup.methods).map(|(class, _, it)| format!("{class}.{it}"));
        let untraced = suite.tests.iter().flat_map(|test| &test.header.untraced).map(|it| it.name.clone());
        let unseen: HashSet<_> = in_setups.chain(untraced).collect();
        let unloaded = unloaded_classes(reach);
        let loaded = reach.classes().filter(|(_, is_test_code)| !is_test_code).map(|(class, _)| class);
        let mut files = BTreeMap::<_, BTreeMap<_, _>>::new();
        for class in loaded.chain(&unloaded) {
            let lines = files.entry(source_path(class)).or_default();
            for method in class.methods.iter().filter(|_| reach.has_lines()) {
                let is_unseen =
                    unseen.contains(&class.name) || unseen.contains(&format!("{}.{}", class.name, method.signature));
                let state = if is_unseen { LineState::Unknown } else { LineState::Missed };
                for &line in method.blocks.iter().flat_map(|block| &block.lines) {
                    let line = lines.entry(line).or_insert(Line { state, runners: RoaringBitmap::new() });
                    line.state = line.state.max(state);
                }
            }
        }
        Ok(Self(files.into_iter().collect()))
    }

    /// Adds a file that is no part of the program, such as a test's.
    pub fn number(&mut self, path: &str) -> usize {
        let entry = self.0.entry(path.to_owned());
        let number = entry.index();
        entry.or_default();
        number
    }

    /// Marks the lines that ran, and returns the methods.
    pub fn add_runs(&mut self, reach: &Reach, sets: &mut TestSets) -> Vec<MethodRow> {
        let row = |method: &difa_selection::explanation::Method| MethodRow {
            signature: method.signature.clone(),
            file: method.file.as_ref().map(|path| self.number(path)),
            runners: None,
        };
        let mut methods: Vec<_> = reach.methods().iter().map(row).collect();
        for (method, line, runners) in reach.runners() {
            match (methods[method].file, line) {
                (Some(file), Some(line)) => {
                    if let Some(line) = self.0[file].get_mut(&line) {
                        line.state = LineState::Run;
                        line.runners |= runners;
                    }
                }
                (Some(_), None) => methods[method].runners = Some(sets.number(runners)),
                (None, _) => {}
            }
        }
        methods
    }

    /// Marks the lines that ran as checked or not, where slices tell. Returns a note for the head of the view.
    pub fn add_checks(&mut self, suite: &Suite, reach: &Reach, assertions: &[String]) -> String {
        if !reach.has_lines() {
            return "This view needs the type bb: record the tests with `--profile full`.".into();
        }
        if !suite.types.contains(ProfileType::Slicep) {
            return "Without the type slicep, it is not known which lines are checked.".into();
        }
        suite.progress("Following assertions", 0, 1);
        let checks = SuiteChecks::of(&Checker::new(&suite.store, assertions), &suite.tests);
        suite.progress("Following assertions", 1, 1);
        // Older stores do not show their assertions, and the rest of the page holds without.
        let statements = match checks {
            Ok(checks) => checks.statements,
            Err(error) => return format!("It is not known which lines are checked: {error:#}."),
        };
        for statement in statements {
            let state = match statement.verdict {
                Verdict::Checked => LineState::Checked,
                Verdict::Unchecked => LineState::Unchecked,
                Verdict::Idle | Verdict::Unknown => continue,
            };
            let line = self.0.get_mut(&statement.file).zip(statement.line()).and_then(|(it, line)| it.get_mut(&line));
            line.into_iter().for_each(|line| line.state = line.state.max(state));
        }
        "A line is checked if it reaches an assertion, or in a suite of inputs the output. `difa-profile unchecked` lists \
         those that run and never do."
            .into()
    }

    pub fn finish(self, sources: &mut Sources, edits: &[Edit], sets: &mut TestSets) -> Result<Vec<SourceFile>> {
        let file = |(path, lines): (String, BTreeMap<u16, Line>)| {
            let short = |line: &String| line.chars().take(MAX_LINE_CHARS).collect();
            let mark = |(number, Line { state, runners })| {
                (number, state, (!runners.is_empty()).then(|| sets.number(runners)))
            };
            Ok(SourceFile {
                text: sources.text(&path)?.map(|text| text.iter().map(short).collect()),
                doubt: edits.iter().find(|edit| edit.file == path).map(Edit::to_string),
                marks: lines.into_iter().map(mark).collect(),
                path,
            })
        };
        self.0.into_iter().map(file).collect()
    }

    pub fn has(&self, path: &str) -> bool {
        self.0.contains_key(path)
    }
}

/// The classes of the surrounding build of which no test ran a method. None if that is another program's build.
fn unloaded_classes(reach: &Reach) -> Vec<ClassInfo> {
    let folders = std::env::current_dir().map(|here| Layout::around(&here).main_class_folders()).unwrap_or_default();
    let built = folders.iter().flat_map(|folder| classes_in(folder).unwrap_or_default());
    let loaded = BTreeSet::from_iter(reach.classes().map(|(class, _)| &class.name));
    let (known, unloaded): (Vec<_>, Vec<_>) = built.partition(|class| loaded.contains(&class.name));
    if known.is_empty() { Vec::new() } else { unloaded }
}

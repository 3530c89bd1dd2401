//! What was edited since the failing tests last passed, and how likely each edit is to have broken them.
//!
//! `recorded` finds the classes and files that differ between two JVMs, and `class_edits` the lines and declarations
//! in a class. `reach` says how close a test came to an edit, and `guilt` weighs that with the failure itself.

mod class_edits;
mod guilt;
mod lines;
mod reach;
mod recorded;

pub use guilt::{Accused, accuse};
pub use reach::shared_setups;

use crate::checks::Code;
use crate::locate::evidence::Evidence;
use crate::locate::suspects::Site;
use anyhow::Result;
use difa_model::{Checksum, ProfileTypes, TestHeader};
use rayon::prelude::*;
use reach::{Reach, Test};
use recorded::Recorded;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Edit {
    pub site: Site,
    pub kind: Kind,
    /// The build of the class that has the edit, or the state of the file.
    version: Checksum,
    /// Empty for a file.
    class: String,
    /// The code that differs because of it: a line itself, or the uses of a constant.
    lines: Vec<Line>,
    /// Any of these in an exception points to the edit.
    words: Vec<String>,
    is_test_code: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Kind {
    Line,
    /// The edit's line is the one that follows the gap.
    RemovedLines,
    /// Its annotations, flags or constant value, or that it exists. With the signature, for a method that has code.
    Declaration(Option<String>),
    File,
}

#[derive(Clone, PartialEq)]
struct Line {
    class: Checksum,
    method: String,
    number: u16,
}

#[derive(Default)]
pub struct Edits {
    all: Vec<Edit>,
    /// By failing test, and then as `all`. A test is out of the reach of what was there when it last passed.
    reaches: FxHashMap<String, Vec<Reach>>,
    /// As `all`: how many passing tests can be expected to have met the edit.
    passing: Vec<f64>,
}

impl Edits {
    pub fn find(code: &Code, failing: &[Evidence], passing: &[&TestHeader]) -> Result<Self> {
        let span =
            |it: &Evidence| it.header.passed_in().map(|then| (then, it.header.last_jvm())).filter(|it| it.0 != it.1);
        let mut spans: Vec<_> = failing.iter().filter_map(span).collect::<FxHashSet<_>>().into_iter().collect();
        if spans.is_empty() {
            return Ok(Self::default());
        }
        spans.sort_unstable();
        let jvms = spans.iter().map(|it| it.0).chain(failing.iter().map(|it| it.header.last_jvm()));
        let recorded = Recorded::read(code.store, jvms.chain(passing.iter().map(|it| it.last_jvm())).collect())?;
        let (mut all, mut of_span) = (Vec::<Edit>::new(), FxHashMap::<_, FxHashSet<_>>::default());
        let (mut positions, mut compared) = (FxHashMap::default(), FxHashMap::default());
        for &(then, now) in &spans {
            let mut add = |edit: Edit| {
                let next = all.len();
                let position = *positions.entry((edit.site.clone(), edit.version)).or_insert(next);
                all.extend((position == next).then_some(edit));
                position
            };
            let classes = recorded.changed_classes(then, now);
            if !compared.contains_key(&classes) {
                let edits = class_edits::between(code.store, &classes)?;
                compared.insert(classes.clone(), Vec::from_iter(edits.into_iter().map(&mut add)));
            }
            let files = recorded.changed_files(then, now).into_iter().map(add);
            of_span.insert((then, now), files.chain(compared[&classes].iter().copied()).collect());
        }
        if all.is_empty() {
            return Ok(Self::default());
        }

        let of_failing = |evidence: &Evidence| {
            let test = Test::new(code, &recorded, evidence.header, &evidence.names)?;
            // A test that never passed may have been broken by what broke the others.
            let own = span(evidence).map(|span| &of_span[&span]);
            let reach = |(at, edit)| if own.is_none_or(|it| it.contains(&at)) { test.reach(edit) } else { Reach::None };
            Ok((evidence.header.name.clone(), all.iter().enumerate().map(reach).collect()))
        };
        let reaches = failing.iter().map(of_failing).collect::<Result<_>>()?;
        let of_passing = |header: &&TestHeader| {
            let names = code.store.listed_profile(header, ProfileTypes::NONE)?.names;
            let test = Test::new(code, &recorded, header, &names)?;
            anyhow::Ok(Vec::from_iter(all.iter().map(|edit| test.reach(edit).chance_if_passed())))
        };
        // Whole hundredths add up alike in any order.
        let add = |a: Vec<u64>, b: Vec<u64>| Ok(a.iter().zip(b).map(|(a, b)| a + b).collect());
        let hundredths = passing.par_iter().map(of_passing).try_reduce(|| vec![0; all.len()], add)?;
        Ok(Self { all, reaches, passing: hundredths.into_iter().map(|it| it as f64 / 100.0).collect() })
    }
}

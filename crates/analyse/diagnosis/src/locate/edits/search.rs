//! Finds the edits, and how near each test came to them.

use super::class_edits;
use super::edit::Edit;
use super::reach::{Reach, Test};
use super::recorded::Recorded;
use crate::checks::Code;
use crate::locate::evidence::Evidence;
use anyhow::Result;
use difa_model::{ProfileTypes, TestHeader};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Edits {
    pub(super) all: Vec<Edit>,
    /// By failing test, and then as `all`. A test is out of the reach of what was there when it last passed.
    pub(super) reaches: FxHashMap<String, Vec<Reach>>,
    /// As `all`: how many passing tests can be expected to have met the edit.
    pub(super) passing: Vec<f64>,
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

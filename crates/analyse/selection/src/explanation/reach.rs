//! Which methods, lines, branches and def-use pairs each test reaches.

use crate::explanation::builds::{Builds, Shape};
use crate::explanation::parts::{Kind, Method, Part, Parts, Site};
use crate::suite::Suite;
use anyhow::Result;
use az::StrictAs;
use difa_features::Source;
use difa_model::{ClassInfo, Place, Profile, ProfileType, ProfileTypes};
use indexmap::IndexSet;
use rayon::prelude::*;
use roaring::RoaringBitmap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Profiles are read in parallel this many at a time, and then numbered in order.
const BATCH_TESTS: usize = 32;
const READ_TYPES: [ProfileType; 4] = [ProfileType::Bb, ProfileType::Bbe, ProfileType::Dup, ProfileType::Imported];

/// Leaves out test code. Lines are those of the newest build of each class.
pub struct Reach {
    builds: Builds,
    parts: IndexSet<Part, FxBuildHasher>,
    /// Empty for a test that was not read.
    by_test: Vec<Parts>,
    /// All that the suite's tests have, whatever `--profile` says: a reader wants to know of a lost line in any case.
    types: ProfileTypes,
}

impl Reach {
    pub fn of_all(suite: &Suite) -> Result<Self> {
        Self::of(suite, 0..suite.tests.len())
    }

    /// Of every test, with no more than its lines need.
    pub fn of_lines(suite: &Suite) -> Result<Self> {
        Self::read(suite, 0..suite.tests.len(), [ProfileType::Bb, ProfileType::Bbe].into_iter().collect())
    }

    /// Reads each of `tests` once, and none of their flows or slices.
    pub fn of(suite: &Suite, tests: impl IntoIterator<Item = usize>) -> Result<Self> {
        Self::read(suite, tests, READ_TYPES.into_iter().collect())
    }

    fn read(suite: &Suite, tests: impl IntoIterator<Item = usize>, wanted: ProfileTypes) -> Result<Self> {
        let mut tests = Vec::from_iter(tests);
        tests.sort_by_key(|&test| Reverse(suite.tests[test].header.recorded_at));
        let types = suite.tests.iter().map(|it| it.header.types).fold(ProfileTypes::all(), ProfileTypes::intersection);
        let by_test = vec![Parts::new(); suite.tests.len()];
        let mut reach = Self { builds: Builds::default(), parts: IndexSet::default(), by_test, types };
        let read = |&test: &usize| suite.profile(test, types.intersection(wanted));
        for (done, batch) in (0..).step_by(BATCH_TESTS).zip(tests.chunks(BATCH_TESTS)) {
            suite.progress("Reading lines", done, tests.len() as u64);
            let profiles = batch.par_iter().map(read).collect::<Result<Vec<_>>>()?;
            profiles.iter().flat_map(|it| &it.names.classes).try_for_each(|class| reach.builds.add(class, suite))?;
            let parts: Vec<_> = profiles.par_iter().map(|profile| parts_of(profile, &reach.builds, types)).collect();
            for ((&test, profile), mut parts) in batch.iter().zip(&profiles).zip(parts) {
                let imported = profile.named(ProfileType::Imported).iter();
                parts.extend(imported.map(|(feature, _)| whole(reach.builds.add_imported(feature))));
                reach.by_test[test] =
                    parts.into_iter().map(|part| reach.parts.insert_full(part).0.strict_as::<u32>()).collect();
                reach.by_test[test].optimize();
            }
        }
        suite.progress("Reading lines", 0, 0);
        Ok(reach)
    }

    pub fn parts(&self, test: usize) -> &Parts {
        &self.by_test[test]
    }

    pub fn methods(&self) -> &[Method] {
        &self.builds.methods
    }

    /// The newest build of each class, with whether it is test code.
    pub fn classes(&self) -> impl Iterator<Item = (&ClassInfo, bool)> {
        self.builds.newest.values().map(|(class, is_test_code)| (class, *is_test_code))
    }

    pub fn has_lines(&self) -> bool {
        self.types.contains(ProfileType::Bb)
    }

    /// Each method that ran, and each of its lines that did, with the tests that ran it.
    pub fn runners(&self) -> impl Iterator<Item = (usize, Option<u16>, RoaringBitmap)> {
        let is_code = |&part: &u32| matches!(self.part(part).kind, Kind::Method | Kind::Line);
        let code: Parts = (0..self.parts.len().strict_as::<u32>()).filter(is_code).collect();
        let mut tests = vec![RoaringBitmap::new(); self.parts.len()];
        for (parts, test) in self.by_test.iter().zip(0..) {
            for part in parts & &code {
                tests[part as usize].insert(test);
            }
        }
        code.into_iter().map(move |part| {
            let Site { method, line } = self.part(part).site;
            (method as usize, line, std::mem::take(&mut tests[part as usize]))
        })
    }

    /// The tests that ran each line, in whichever method: a lambda shares its line with the method around it.
    pub fn line_runners(&self) -> BTreeMap<(&str, u16), RoaringBitmap> {
        let mut lines = BTreeMap::<_, RoaringBitmap>::new();
        for (method, line, tests) in self.runners() {
            if let Some(place) = self.methods()[method].file.as_deref().zip(line) {
                *lines.entry(place).or_default() |= tests;
            }
        }
        lines
    }

    /// What one test alone reaches, given the `frequencies` in the whole suite.
    pub(crate) fn sole_parts(&self, frequencies: &[u32]) -> Parts {
        let lines = self.line_runners();
        let is_sole = |&number: &u32| {
            let Part { site, kind } = self.part(number);
            let place = self.methods()[site.method as usize].file.as_deref().zip(site.line);
            let line = place.filter(|_| kind == Kind::Line).map(|place| lines[&place].len());
            line.unwrap_or(frequencies[number as usize].into()) == 1
        };
        (0..self.parts.len().strict_as::<u32>()).filter(is_sole).collect()
    }

    /// By part: how many of `tests` reach it.
    pub(crate) fn frequencies(&self, tests: impl IntoIterator<Item = usize>) -> Vec<u32> {
        let mut counts = vec![0; self.parts.len()];
        tests.into_iter().flat_map(|test| &self.by_test[test]).for_each(|part| counts[part as usize] += 1);
        counts
    }

    pub(crate) fn part(&self, number: u32) -> Part {
        self.parts[number as usize]
    }
}

fn whole(method: u32) -> Part {
    Part { site: Site { method, line: None }, kind: Kind::Method }
}

fn parts_of(profile: &Profile, builds: &Builds, types: ProfileTypes) -> Vec<Part> {
    let names = &profile.names;
    let shape = |method: &difa_model::Method| builds.shape(&names.classes[method.class as usize], &method.signature);
    let shapes: Vec<Option<&Shape>> = names.methods.iter().map(shape).collect();
    let site = |statement: &difa_model::Statement| {
        let shape = shapes[statement.method as usize]?;
        match statement.place {
            Place::Entry => Some(Site { method: shape.method, line: None }),
            Place::Line(line) => Some(Site { method: shape.method, line: Some(shape.line(line)?) }),
            Place::Block(_) => None,
        }
    };
    let sites: Vec<_> = names.statements.iter().map(site).collect();
    let mut parts: Vec<_> = shapes.iter().flatten().map(|shape| whole(shape.method)).collect();

    let mut has_ended = vec![false; names.blocks.len()];
    for edge in profile.pairs(ProfileType::Bbe) {
        let (from, to) = (names.blocks[edge.from as usize], names.blocks[edge.to as usize]);
        let Some(shape) = shapes[from.method as usize] else { continue };
        let branch = shape.branch(from.offset, to.offset);
        let jumps = |block: &difa_model::BlockInfo| block.end.targets().contains(&to.offset);
        has_ended[edge.from as usize] |= branch.is_some() || shape.block(from.offset).is_some_and(jumps);
        parts.extend(branch.map(|(line, kind)| Part { site: Site { method: shape.method, line: Some(line) }, kind }));
    }

    // An exception may cut a block short. Slices name every statement that ran, and so tell where.
    let knows_ends = types.contains(ProfileType::Slicep) && types.contains(ProfileType::Bbe);
    let statements: FxHashSet<_> = sites.iter().flatten().filter(|_| knows_ends).collect();
    for row in profile.singles(ProfileType::Bb) {
        let block = names.blocks[row.to as usize];
        let Some(shape) = shapes[block.method as usize] else { continue };
        let lines = shape.block(block.offset).into_iter().flat_map(|block| &block.lines);
        for (at, site) in lines.map(|&line| Site { method: shape.method, line: Some(line) }).enumerate() {
            if at == 0 || !knows_ends || has_ended[row.to as usize] || statements.contains(&site) {
                parts.push(Part { site, kind: Kind::Line });
            }
        }
    }

    let pair = |row: &difa_model::PairCount| {
        Some(Part { site: sites[row.to as usize]?, kind: Kind::Pair { written: sites[row.from as usize]? } })
    };
    parts.extend(profile.pairs(ProfileType::Dup).iter().filter_map(pair));
    parts
}

//! All that one failing test says of each statement that it ran. Each file measures some families of signals.

mod changes;
mod failure;
mod finding;
mod order;
mod rarity;
mod shape;

pub use finding::Finding;

use crate::checks::{Checker, Run};
use crate::locate::candidates::{Candidate, candidates};
use crate::locate::features::Keys;
use crate::locate::signals::Signals;
use crate::locate::spectrum::Spectrum;
use crate::locate::symptom::Symptom;
use crate::locate::trace::{failure_of, traced_frames};
use anyhow::Result;
use difa_model::{Failure, Names, ProfileType, ProfileTypes, Statement, TestHeader};
use rustc_hash::FxHashMap;

pub struct Evidence<'t> {
    pub header: &'t TestHeader,
    pub failure: Option<Failure>,
    pub names: Names,
    /// `None` without slices.
    pub symptom: Option<Symptom>,
    /// By method and place.
    pub findings: Vec<Finding>,
}

impl<'t> Evidence<'t> {
    pub fn of(checker: &Checker, header: &'t TestHeader, spectrum: &Spectrum) -> Result<Self> {
        let store = checker.code.store;
        let dependences = ProfileTypes::from(ProfileType::Ifp).union(ProfileType::Slicep.into());
        let profile = store.listed_profile(header, header.types.intersection(spectrum.types.union(dependences)))?;
        let (run, keys) = (Run::new(&checker.code, &profile)?, Keys::of(&profile));
        let numbers: FxHashMap<Statement, u32> = profile.names.statements.iter().copied().zip(0..).collect();
        let finding = |candidate: Candidate| Finding {
            key: keys.statement(candidate.statement),
            number: numbers.get(&candidate.statement).copied(),
            signals: Signals::NONE,
            passing: candidate.features.iter().map(|&key| spectrum.count(key)).min().unwrap_or(0),
            omission: None,
            candidate,
        };
        let mut findings: Vec<_> = candidates(&run, &keys, spectrum).into_iter().map(finding).collect();
        if profile.course.is_some() {
            // An exception may have ended a block before these lines.
            findings.retain(|it| it.number.is_some() || run.acts_of(it.candidate.statement).is_empty());
        }

        let failure = failure_of(store, header)?;
        let frames = failure.as_ref().map(|failure| traced_frames(failure, run.names)).unwrap_or_default();
        // A framework may fail a test that threw nothing, as when it expected an exception.
        let has_thrown = header.outcome.is_failure() && (failure.is_none() || !frames.is_empty());
        rarity::measure(&mut findings, &run, &keys, spectrum);
        shape::measure(&mut findings, &run);
        changes::measure(&mut findings, &run, &checker.code, header)?;
        failure::measure_stack(&mut findings, &run, &frames);
        let symptom = profile.course.as_ref().zip(checker.checks(header, &run)).map(|(course, checks)| {
            let symptom = Symptom::of(&run, course, &checks, &frames, has_thrown);
            failure::measure_slice(&mut findings, &run, &symptom, &checks);
            order::measure(&mut findings, &run, &symptom, course);
            symptom
        });
        Ok(Self { header, failure, names: profile.names.clone(), symptom, findings })
    }
}

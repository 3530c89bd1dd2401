//! Ranks the program's statements by how likely each is to be the fault behind failing tests.
//!
//! The passing tests are read once, into a `spectrum`. Each failing test then gives `evidence`: `signals` for each
//! statement that it ran. Tests whose evidence points the same way are one of the `causes`, and are ranked together.
//! Where the tests have passed before, the `edits` since then are the first suspects.
mod candidates;
mod causes;
mod edits;
mod evidence;
mod features;
mod joined;
mod ochiai;
mod reason;
mod runners;
mod signals;
mod site;
mod spectrum;
mod suspects;
mod symptom;
mod trace;
mod verdicts;

pub use runners::Runners;
pub use signals::SIGNALS;
pub use site::Site;
pub use suspects::Suspect;
pub use trace::{failure_of, root_cause};
pub use verdicts::Verdicts;

use crate::checks::{Checker, Code};
use anyhow::Result;
use difa_model::{Failure, ProfileType, ProfileTypes};
use difa_store::Store;
use edits::Edits;
use evidence::Evidence;
use rayon::prelude::*;
use spectrum::Spectrum;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ranking {
    /// By all the signals that the store's types allow.
    Evidence,
    Ochiai,
}

pub struct Located {
    /// The one with the most tests first.
    pub causes: Vec<Cause>,
    /// Limits of the answer, and what would improve it.
    pub notes: Vec<String>,
}

pub struct Cause {
    /// Each with its exception, where that is known.
    pub tests: Vec<(String, Option<Failure>)>,
    /// Best first. Empty if the tests ran none of the program, and met no edit.
    pub suspects: Vec<Suspect>,
}

/// Gives at most `top` suspects for each cause.
pub fn locate(store: &Store, mut verdicts: Verdicts, ranking: Ranking, top: usize) -> Result<Located> {
    let is_imported = verdicts.failing.iter().all(|header| header.types == ProfileType::Imported.into());
    if !verdicts.has_failures() {
        return Ok(Located { causes: Vec::new(), notes: verdicts.notes });
    }
    if is_imported || ranking == Ranking::Ochiai {
        let Verdicts { failing, passing, mut notes } = verdicts;
        let suspects = if is_imported {
            notes.extend((ranking != Ranking::Ochiai).then(|| "imported features can be ranked only by Ochiai".into()));
            ochiai::of_imported(store, [&failing, &passing], top)?
        } else {
            let spectrum = Spectrum::of(store, &failing, &passing, false)?;
            notes.extend(
                (!spectrum.has_blocks).then(|| "without the type bb, a line has the score of its method".into()),
            );
            ochiai::of_blocks(&Code::new(store), &failing, &spectrum, top)?
        };
        let tests = failing.iter().map(|it| Ok((it.name.clone(), failure_of(store, it)?))).collect::<Result<_>>()?;
        return Ok(Located { causes: vec![Cause { tests, suspects }], notes });
    }
    let checker = Checker::new(store, &[]);
    let (spectrum, evidence) = gather(&checker, &mut verdicts)?;
    let edits = Edits::find(&checker.code, &evidence, &verdicts.passing)?;
    let cause = |group: Vec<&Evidence>| {
        let tests = group.iter().map(|it| (it.header.name.clone(), it.failure.clone())).collect();
        Ok(Cause { tests, suspects: suspects::suspects(&checker.code, &group, &edits, spectrum.passing, top)? })
    };
    let causes = causes::by_cause(&evidence, &edits).into_iter().map(cause).collect::<Result<_>>()?;
    verdicts.notes.extend(advice(&spectrum, &evidence));
    Ok(Located { causes, notes: verdicts.notes })
}

/// For fitting weights: each statement's values of [`SIGNALS`], with all the failing tests taken as one cause.
pub fn signal_table(store: &Store, mut verdicts: Verdicts) -> Result<Vec<(Site, Vec<f32>)>> {
    let checker = Checker::new(store, &[]);
    let (_, evidence) = gather(&checker, &mut verdicts)?;
    let row = |it: joined::Joined| {
        Ok((
            suspects::site_in(&checker.code, &it.evidence.names, it.finding.candidate.statement)?,
            it.signals.0.to_vec(),
        ))
    };
    joined::join(&Vec::from_iter(&evidence)).into_iter().map(row).collect()
}

fn gather<'t>(checker: &Checker, verdicts: &mut Verdicts<'t>) -> Result<(Spectrum, Vec<Evidence<'t>>)> {
    verdicts.limit_failing();
    let spectrum = Spectrum::of(checker.code.store, &verdicts.failing, &verdicts.passing, true)?;
    let evidence =
        verdicts.failing.par_iter().map(|header| Evidence::of(checker, header, &spectrum)).collect::<Result<_>>()?;
    Ok((spectrum, evidence))
}

fn advice(spectrum: &Spectrum, evidence: &[Evidence]) -> Vec<String> {
    let mut notes = Vec::new();
    if evidence.iter().any(|it| it.symptom.is_none() && !it.findings.is_empty()) {
        notes.push("slices would help most: give the test command after --, to trace the failing tests in full".into());
    }
    let missing = ProfileTypes::from(ProfileType::Bbe).union(ProfileType::Dup.into()).without(spectrum.types);
    if spectrum.passing == 0 {
        notes.push("there is no passing test to compare with: record the whole suite".into());
    } else if !missing.is_empty() {
        notes.push(format!(
            "{missing} in the passing tests would help: record the suite with `--profile basic` or `full`"
        ));
    }
    notes
}

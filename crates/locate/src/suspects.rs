//! The best statements of a group of tests, named and explained.

use crate::causes::{Joined, join};
use crate::evidence::Evidence;
use crate::reason::reason;
use crate::signals::likelihoods;
use anyhow::Result;
use difa_checks::Code;
use difa_model::{ClassInfo, DependenceKind, Names, Place, Statement};
use rustc_hash::FxHashSet;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    /// From the root of the sources.
    pub file: String,
    /// `None` in a class without line numbers.
    pub line: Option<u16>,
    pub statement: String,
}

pub struct Suspect {
    pub site: Site,
    /// From 0 to 1.
    pub score: f64,
    pub reason: String,
    /// The statements from it to the assertion or exception that failed, each with how it depends on the one before.
    /// Empty if it is not in the slice.
    pub chain: Vec<(Site, DependenceKind)>,
}

impl Site {
    pub(crate) fn of(class: &ClassInfo, names: &Names, Statement { method, place }: Statement) -> Self {
        let line = if let Place::Line(line) = place { Some(line) } else { None };
        Self { file: class.source_path(), line, statement: format!("{}{place}", names.method(method)) }
    }
}

pub(crate) fn site_in(code: &Code, names: &Names, statement: Statement) -> Result<Site> {
    Ok(Site::of(&code.class(names.class_of(statement.method).checksum)?.info, names, statement))
}

pub(crate) fn suspects(code: &Code, group: &[&Evidence], passing: usize, top: usize) -> Result<Vec<Suspect>> {
    let joined = join(group);
    let scores = likelihoods(joined.iter().map(|it| it.signals.score()));
    let with_site = |(it, score)| {
        let Joined { evidence, finding, .. } = it;
        Ok((score, site_in(code, &evidence.names, finding.candidate.statement)?, it))
    };
    let all: Vec<(f64, Site, Joined)> = joined.into_iter().zip(scores).map(with_site).collect::<Result<_>>()?;
    let explain = |(score, site, joined)| {
        Ok(Suspect { site, score, reason: reason(&joined, group.len(), passing), chain: chain(code, &joined)? })
    };
    best_by_line(all, |it| (it.0, &it.1), top).into_iter().map(explain).collect()
}

/// A line that is in several methods, as with a lambda, stands once.
pub(crate) fn best_by_line<T>(mut all: Vec<T>, describe: impl Fn(&T) -> (f64, &Site), top: usize) -> Vec<T> {
    all.sort_by(|a, b| describe(b).0.total_cmp(&describe(a).0).then_with(|| describe(a).1.cmp(describe(b).1)));
    let mut seen = FxHashSet::default();
    let is_new = |it: &T| match describe(it).1 {
        Site { file, line: Some(line), .. } => seen.insert((file.clone(), *line)),
        Site { statement, .. } => seen.insert((statement.clone(), 0)),
    };
    all.into_iter().filter(is_new).take(top).collect()
}

fn chain(code: &Code, Joined { evidence, finding, .. }: &Joined) -> Result<Vec<(Site, DependenceKind)>> {
    let next = |statement: u32| evidence.symptom.as_ref()?.ways[statement as usize]?.next;
    let links = std::iter::successors(finding.number.and_then(next), |&(statement, _)| next(statement));
    let links = links.map(|(statement, kind)| (evidence.names.statements[statement as usize], kind));
    links
        .filter(|it| it.0.place != Place::Entry)
        .map(|(it, kind)| Ok((site_in(code, &evidence.names, it)?, kind)))
        .collect()
}

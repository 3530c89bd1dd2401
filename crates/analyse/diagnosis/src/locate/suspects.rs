//! The best statements of a group of tests, named and explained.

use crate::checks::Code;
use crate::locate::edits::{Edits, LikelyEdit, likely_edits};
use crate::locate::evidence::Evidence;
use crate::locate::joined::{Joined, join};
use crate::locate::reason::reason;
use crate::locate::signals::likelihoods;
use crate::locate::site::Site;
use anyhow::Result;
use difa_model::{DependenceKind, Names, Place, Statement};
use rustc_hash::FxHashSet;

pub struct Suspect {
    pub site: Site,
    /// From 0 to 1.
    pub score: f64,
    pub reason: String,
    /// The statements from it to the assertion or exception that failed, each with how it depends on the one before.
    /// Empty if it is not in the slice.
    pub chain: Vec<(Site, DependenceKind)>,
}

pub(crate) fn site_in(code: &Code, names: &Names, statement: Statement) -> Result<Site> {
    Ok(Site::of(&code.class(names.class_of(statement.method).checksum)?.info, names, statement))
}

pub(crate) fn suspects(
    code: &Code,
    group: &[&Evidence],
    edits: &Edits,
    passing: usize,
    top: usize,
) -> Result<Vec<Suspect>> {
    let joined = join(group);
    let likely = likely_edits(edits, group, &joined);
    let unedited = 1.0 - likely.iter().map(|it| it.share).sum::<f64>();
    let mut all: Vec<(f64, Site, Option<&Joined>, Option<&LikelyEdit>)> = Vec::new();
    for (it, share) in joined.iter().zip(likelihoods(joined.iter().map(|it| it.signals.score()))) {
        all.push((
            unedited * share,
            site_in(code, &it.evidence.names, it.finding.candidate.statement)?,
            Some(it),
            None,
        ));
    }
    for it in &likely {
        match it.joined {
            Some(at) => (all[at].0, all[at].3) = (all[at].0 + it.share, all[at].3.or(Some(it))),
            None => all.push((it.share, it.edit.site.clone(), None, Some(it))),
        }
    }
    let explain = |(score, site, joined, likely): (_, _, Option<&Joined>, Option<&LikelyEdit>)| {
        let reason = match joined {
            Some(joined) => reason(joined, likely.map(|it| &*it.reasons[0]), group.len(), passing),
            None => likely.map(|it| it.reasons.join("; ")).unwrap_or_default(),
        };
        Ok(Suspect { site, score, reason, chain: joined.map_or(Ok(Vec::new()), |it| chain(code, it))? })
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

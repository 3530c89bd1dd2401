//! Makes a ranking for each kind of JVM, such as a module's forks, and keeps it up to date.

use crate::context::{Context, Wanted};
use crate::digests::digest;
use crate::events::Events;
use crate::ranking::Ranking;
use anyhow::Result;
use difa_impact::{Due, Present, due};
use difa_store::Store;
use std::collections::{BTreeSet, HashMap};

/// Another JVM may replace a test while we read it.
const TRIES: usize = 3;

pub struct Rankings {
    /// For a list there is only one.
    pub all: Vec<Ranking>,
    by_kind: HashMap<u128, usize>,
}

impl Rankings {
    pub fn new(context: &Context) -> Self {
        let all = match &context.wanted {
            Wanted::Listed(list) => vec![Ranking::of_list(list, &context.known)],
            Wanted::Affected => Vec::new(),
        };
        Self { all, by_kind: HashMap::new() }
    }

    /// The number of the JVM's ranking, and if that is new, the positions of the known tests that it has judged.
    pub fn for_jvm(
        &mut self,
        context: &Context,
        events: &mut Events,
        jvm: &difa_protocol::TestJvm,
    ) -> (usize, Option<Vec<usize>>) {
        if context.is_for_list() {
            return (0, None);
        }
        let described = difa_project::TestJvm::parse(&jvm.description);
        let kind = digest(&(described.essentials(), &jvm.plugin));
        if let Some(&number) = self.by_kind.get(&kind) {
            return (number, None);
        }
        let headers = &context.known.headers;
        let own: Vec<_> = (0..headers.len()).filter(|&test| headers[test].identity.plugin == jvm.plugin).collect();
        let found = context.store.as_ref().filter(|_| !own.is_empty()).map(|store| {
            let ask = || due_among(context, events, store, &own, &jvm.description);
            (1..TRIES).fold(ask(), |found, _| found.or_else(|_| ask()))
        });
        let found = found.transpose().unwrap_or_else(|error| {
            events.warnings.insert(format!("every test is due, as the build cannot be compared: {error:#}"));
            None
        });
        let (due, present) = found.unzip();
        let Due { tests, removed, judged, gate, .. } = due.unwrap_or_default();
        events.gone.extend(removed.iter().map(|&test| headers[own[test]].name.clone()));
        let removed = BTreeSet::from_iter(removed);
        let judged: Vec<_> = judged.into_iter().filter(|test| !removed.contains(test)).map(|test| own[test]).collect();
        let due: Vec<_> = tests.into_iter().map(|test| test.name).collect();
        let mut ranking = Ranking::of_due(&due, gate, &judged, &context.known, context.budget.is_some());
        ranking.present = present.filter(|_| described.has_jacoco());
        self.by_kind.insert(kind, self.all.len());
        self.all.push(ranking);
        (self.all.len() - 1, Some(judged))
    }

    /// Adds the tests that are due for what the running ones have left.
    pub fn refresh(&mut self, context: &Context, events: &mut Events, number: usize) {
        let ranking = &mut self.all[number];
        let Some((gate, store)) = ranking.gate.as_mut().zip(context.store.as_ref()) else { return };
        match gate.refresh(store).map(|due| due.into_iter().map(str::to_owned).collect::<Vec<_>>()) {
            Ok(due) => due.iter().for_each(|test| ranking.push(test)),
            Err(error) => {
                events.warnings.insert(format!("every test is due, as the store cannot be read: {error:#}"));
                *ranking = Ranking::default();
            }
        }
    }
}

fn due_among(context: &Context, events: &Events, store: &Store, tests: &[usize], jvm: &str) -> Result<(Due, Present)> {
    let current = context.current_headers(&events.begun);
    let present = Present::of_jvm(jvm)?;
    Ok((due(store, &Vec::from_iter(tests.iter().map(|&test| &current[test])), &present)?, present))
}

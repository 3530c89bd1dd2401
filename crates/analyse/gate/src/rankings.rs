//! Makes a ranking for each kind of JVM, such as a module's forks, and keeps it up to date.

use crate::context::{Context, Wanted};
use crate::digests::digest;
use crate::events::Events;
use crate::ranking::Ranking;
use crate::shards::Shards;
use anyhow::Result;
use difa_impact::{Due, Present, changes_by_jvm, due};
use difa_model::Identity;
use difa_protocol::TestJvm;
use difa_store::Store;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// Another JVM may replace a test while we read it.
const TRIES: usize = 3;

pub struct Rankings {
    pub all: Vec<Ranking>,
    by_kind: HashMap<u128, usize>,
    shards: Option<Shards>,
    /// For an audit: what has changed since each earlier JVM.
    pub changes: BTreeMap<u64, Vec<String>>,
}

impl Rankings {
    /// A list has one ranking for all JVMs, unless it is sharded.
    pub fn new(context: &Context) -> Self {
        let shards = context.shard.map(|shard| Shards::new(context, shard));
        let all = Vec::from_iter(without_changes(context).filter(|_| shards.is_none()));
        Self { all, by_kind: HashMap::new(), shards, changes: BTreeMap::new() }
    }

    /// The number of the JVM's ranking, and if that is new, the positions of the known tests that it has judged.
    pub fn for_jvm(&mut self, context: &Context, events: &mut Events, jvm: &TestJvm) -> (usize, Option<Vec<usize>>) {
        if !context.is_gate() && self.shards.is_none() {
            return (0, None);
        }
        let described = difa_project::TestJvm::parse(&jvm.description);
        let kind = digest(&(described.essentials(), &jvm.plugin));
        if let Some(&number) = self.by_kind.get(&kind) {
            return (number, None);
        }
        let (mut ranking, judged) = match without_changes(context) {
            Some(ranking) => (ranking, Vec::from_iter(0..context.known.headers.len())),
            None => self.by_changes(context, events, jvm),
        };
        if let Some(shards) = &self.shards {
            let read = || Present::of_jvm(&jvm.description, context.rules.clone()).map(|it| it.test_classes());
            // A build that cannot be read fails alike in every shard, and its classes are then split by their names.
            let classes = ranking.present.as_ref().map_or_else(|| read().unwrap_or_default(), Present::test_classes);
            ranking.divide(shards, &classes, jvm.module.as_deref());
        }
        ranking.present.take_if(|_| !described.has_jacoco() || context.is_audit);
        self.by_kind.insert(kind, self.all.len());
        self.all.push(ranking);
        (self.all.len() - 1, Some(judged))
    }

    fn by_changes(&mut self, context: &Context, events: &mut Events, jvm: &TestJvm) -> (Ranking, Vec<usize>) {
        let headers = &context.known.headers;
        let is_own = |identity: &Identity| match jvm.description.is_empty() {
            true => *identity == Identity::default(),
            false => identity.plugin == jvm.plugin,
        };
        let own: Vec<_> = (0..headers.len()).filter(|&test| is_own(&headers[test].identity)).collect();
        let found = context.store.as_ref().filter(|_| !own.is_empty()).map(|store| {
            let mut ask = || self.due_among(context, events, store, &own, &jvm.description);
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
        let is_best_first = context.budget.is_some() || context.stops_at_failure;
        let mut ranking = Ranking::of_due(&due, gate, &judged, &context.known, is_best_first);
        ranking.present = present;
        (ranking, judged)
    }

    fn due_among(
        &mut self,
        context: &Context,
        events: &Events,
        store: &Store,
        tests: &[usize],
        jvm: &str,
    ) -> Result<(Due, Present)> {
        let current = context.current_headers(&events.begun);
        let tests = Vec::from_iter(tests.iter().map(|&test| &current[test]));
        let present = match jvm {
            "" => Present::of_command(&context.root, context.may_have_new_tests, context.rules.clone())?,
            _ => Present::of_jvm(jvm, context.rules.clone())?,
        };
        let present = present.under(&context.signature);
        if context.is_audit {
            self.changes.extend(changes_by_jvm(store, &tests, &present)?);
        }
        Ok((due(store, &tests, &present)?, present))
    }

    /// Adds the tests that are due for what the running ones have left.
    pub fn refresh(&mut self, context: &Context, events: &mut Events, number: usize) {
        let ranking = &mut self.all[number];
        let Some((gate, store)) = ranking.gate.as_mut().zip(context.store.as_ref()) else { return };
        match gate.refresh(store).map(|due| due.into_iter().map(str::to_owned).collect::<Vec<_>>()) {
            Ok(due) => due.iter().for_each(|test| ranking.push(test)),
            Err(error) => {
                events.warnings.insert(format!("every test is due, as the store cannot be read: {error:#}"));
                *ranking = Ranking::of_all(ranking.share.take());
            }
        }
    }
}

/// The ranking, where it does not depend on the build.
fn without_changes(context: &Context) -> Option<Ranking> {
    match &context.wanted {
        Wanted::Listed(list) => Some(Ranking::of_list(list, &context.known)),
        Wanted::All => Some(Ranking::of_all(None)),
        Wanted::Affected => None,
    }
}

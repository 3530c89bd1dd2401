//! Which tests need which, and which a change may reach through another.

use super::reading::{Reading, Target};
use super::tables::{Sharing, Test, is_read_by_all};
use super::writing::Write;
use crate::reason::Reason;
use crate::world::body::Member;
use difa_model::{Actor, Divergence, Input, Shared};
use std::collections::BTreeMap;

/// By the test's position among the headers.
pub type Reasons = BTreeMap<usize, Reason>;

impl Sharing {
    /// Says that changed code in the test may now read these too.
    pub fn add_reads(&mut self, test: usize, fields: impl Iterator<Item = Member>) {
        for target in fields.filter_map(|it| self.targets.find(&Shared::Field(it.owner, it.signature))) {
            self.tests
                .get_mut(&test)
                .into_iter()
                .for_each(|test| _ = test.readings.entry(target).or_insert(Reading::WHOLE));
        }
    }

    /// Adds to `due` all that must run if the `pending` tests do.
    pub fn add_companions(&self, due: &mut Reasons, mut pending: Vec<usize>) {
        while let Some(test) = pending.pop() {
            let (name, cause) = (&self.tests[&test].name, due[&test].cause.clone());
            let steps = self.scenario_of(test).iter().map(|&it| (it, format!("is a step of one scenario with {name}")));
            let needed = self.needs(test, self.tests[&test].has_failed).into_iter().filter_map(|write| {
                let text = format!("writes {}, which {name} reads", self.targets.all[write.target]);
                (!write.tests.iter().any(|it| due.contains_key(it))).then(|| (write.tests[0], text))
            });
            for (other, text) in steps.chain(needed).collect::<Vec<_>>() {
                due.entry(other).or_insert_with(|| {
                    pending.push(other);
                    Reason::new(&cause, text)
                });
            }
        }
    }

    /// The writes that the test may depend on. One that only fills a cache, which it reads in the same way, it would
    /// make itself; with `takes_all`, those count too.
    pub fn needs(&self, test: usize, takes_all: bool) -> Vec<&Write> {
        let is_needed = |write: &&Write| {
            let (writer, reading) = (&self.tests[&write.tests[0]], self.reading(test, write.target));
            let is_cache = |reading: Reading| {
                let own = writer.readings.get(&write.target).filter(|_| reading.through != 0);
                write.is_filling && own.is_some_and(|own| own.through == reading.through)
            };
            write.actor != Actor::SharedSetup
                && write.tests.iter().any(|it| self.tests[it].jvms.contains(&write.jvm))
                && !self.is_known_to_follow(write.tests[0], test)
                && (takes_all || reading.is_some_and(|it| !it.is_self_made && !is_cache(it)))
        };
        self.seen_writes(test).filter(is_needed).collect()
    }

    /// The tests that a test of this class which has never run may need, by the fields that its code names.
    pub fn needs_of_new(
        &self,
        class: &str,
        fields: impl Iterator<Item = Member>,
    ) -> impl Iterator<Item = (usize, String)> {
        let top_level = class.split('$').next().unwrap_or(class);
        let steps = self.steps_in(class).map(|it| (it, "is a step of one scenario with".to_owned()));
        let shares_database = self.targets.find(&Shared::Database).filter(|database| {
            self.readers.get(database).into_iter().flatten().any(|it| self.tests[it].name.contains(top_level))
        });
        let read = fields.filter_map(|it| self.targets.find(&Shared::Field(it.owner, it.signature)));
        let targets = read.chain(shares_database).chain(self.read_by_all.iter().copied());
        let writes = targets.flat_map(|target| self.writes_to.get(&target)).flatten().map(|&at| &self.writes[at]);
        let writes = writes
            .filter(|write| write.actor != Actor::SharedSetup && self.tests[&write.tests[0]].jvms.contains(&write.jvm));
        steps.chain(
            writes.map(|write| {
                (write.tests[0], format!("writes {}, which may be read by", self.targets.all[write.target]))
            }),
        )
    }

    /// The tests that the `changed` ones may reach through what they were seen to leave, and those in turn.
    pub fn readers_after(&self, changed: &Reasons) -> Reasons {
        let (mut reached, mut pending) = (Reasons::new(), Vec::from_iter(changed.keys().copied()));
        let mut followed = vec![false; self.writes.len()];
        while let Some(test) = pending.pop() {
            let cause = changed.get(&test).unwrap_or_else(|| &reached[&test]).cause.clone();
            for &at in self.writes_by.get(&test).into_iter().flatten() {
                let write = &self.writes[at];
                // A set-up that has changed makes all its tests due.
                let is_changed = write.tests.iter().all(|it| changed.contains_key(it) || reached.contains_key(it));
                if !is_changed || std::mem::replace(&mut followed[at], true) {
                    continue;
                }
                for reader in self.readers_of(&self.targets.all[write.target]) {
                    if !changed.contains_key(&reader)
                        && !reached.contains_key(&reader)
                        && self.came_after(reader, write)
                    {
                        let text = format!(
                            "reads {}, which {} may now leave otherwise",
                            self.targets.all[write.target], write.actor
                        );
                        reached.insert(reader, Reason::new(&cause, text));
                        pending.push(reader);
                    }
                }
            }
        }
        reached
    }

    /// The tests through which a change may reach this one.
    pub fn suppliers(&self, test: usize) -> impl Iterator<Item = usize> {
        let writes = self.seen_writes(test).filter(move |write| self.came_after(test, write));
        writes.flat_map(|write| &write.tests).copied().filter(move |it| !self.scenario_of(test).contains(it))
    }

    /// The readers of what `writer` may change, though no recording shows that it does.
    pub fn add_presumed_readers(&self, found: &mut Reasons, writer: usize, shared: &Shared, cause: &str) {
        for reader in self.readers_of(shared).filter(|&it| it != writer && !self.is_known_to_follow(writer, it)) {
            let text = || format!("reads {shared}, which {} may change", self.tests[&writer].name);
            found.entry(reader).or_insert_with(|| Reason::new(cause, text()));
        }
    }

    /// What the test uses that is too large to watch.
    pub fn unwatched_of(&self, test: usize) -> impl Iterator<Item = &Shared> {
        self.unwatched.iter().filter(move |&&it| self.reading(test, it).is_some()).map(|&it| &self.targets.all[it])
    }

    /// The tests whose recordings it outdates. A damaged one may outdate any.
    pub fn outdated_by(&self, divergence: Option<&Divergence>) -> Reasons {
        let Some(Divergence { jvm, module, at, actor, targets }) = divergence else {
            let reason = Reason::plain("a note of what tests left for others is damaged");
            return self.tests.keys().map(|&test| (test, reason.clone())).collect();
        };
        let mut outdated = Reasons::new();
        for (shared, key) in targets {
            let is_file = matches!(shared, Shared::Input(Input::File(..) | Input::Resource(..)) | Shared::Database);
            for (reader, test) in self.readers_of(shared).map(|it| (it, &self.tests[&it])) {
                let keys = key.as_ref().map(std::slice::from_ref);
                let reads_it = self.targets.find(shared).is_none_or(|target| self.sees_keys(reader, target, keys));
                // A helper is of no module.
                let is_near = is_file || module.is_none() || test.module == *module;
                let is_earlier = !test.jvm_ids.contains(jvm) && test.recorded_at < *at;
                if reads_it && is_earlier && is_near && !self.is_prepared_by(test, actor, shared) {
                    let text = || format!("reads {shared}, which {actor} has left otherwise than before");
                    outdated
                        .entry(reader)
                        .or_insert_with(|| Reason::new(format!("what tests left in {shared}"), text()));
                }
            }
        }
        outdated
    }

    /// Whatever can change a test's own set-up makes the test due. If that still leaves something else, such as a free
    /// port, it is by chance.
    fn is_prepared_by(&self, test: &Test, actor: &Actor, shared: &Shared) -> bool {
        let (Actor::BeforeTests(scope) | Actor::AfterTests(scope)) = actor else { return false };
        let target = self.targets.find(shared).filter(|_| scope.is_empty() || test.scopes.contains(scope));
        target.is_some_and(|target| test.jvms.iter().any(|&jvm| self.prepared[jvm].contains(&(scope.clone(), target))))
    }

    /// The steps of the scenario that a test of this class would belong to.
    pub fn steps_in(&self, class: &str) -> impl Iterator<Item = usize> {
        let around = class.match_indices('$').map(|(end, _)| &class[..end]).chain([class]);
        around.filter_map(|name| self.scenarios.get(name)).flatten().copied()
    }

    /// The steps of its scenario, itself among them; or none.
    pub fn scenario_of(&self, test: usize) -> &[usize] {
        self.tests[&test].scenario.as_ref().map_or(&[], |name| &self.scenarios[name])
    }

    fn readers_of(&self, shared: &Shared) -> impl Iterator<Item = usize> {
        let as_a_whole =
            matches!(shared, Shared::Input(Input::Property(_))).then_some(Shared::Input(Input::AllProperties));
        let targets = [self.targets.find(shared), as_a_whole.and_then(|it| self.targets.find(&it))];
        let all = is_read_by_all(shared).then(|| self.tests.keys()).into_iter().flatten();
        all.chain(targets.into_iter().flatten().filter_map(|target| self.readers.get(&target)).flatten()).copied()
    }

    /// The writes by others to what the test reads.
    fn seen_writes(&self, test: usize) -> impl Iterator<Item = &Write> {
        let readings = &self.tests[&test].readings;
        let targets = readings.keys().chain(self.read_by_all.iter().filter(|it| !readings.contains_key(it)));
        let writes = targets.filter_map(|target| self.writes_to.get(target)).flatten().map(|&at| &self.writes[at]);
        writes.filter(move |write| {
            !write.tests.contains(&test) && self.sees_keys(test, write.target, write.keys.as_deref())
        })
    }

    fn reading(&self, test: usize, target: Target) -> Option<Reading> {
        self.tests[&test]
            .readings
            .get(&target)
            .copied()
            .or(self.read_by_all.contains(&target).then_some(Reading::WHOLE))
    }

    fn sees_keys(&self, test: usize, target: Target, keys: Option<&[u16]>) -> bool {
        let own = self.tests[&test].keys.as_ref().filter(|_| self.reading(test, target).is_some_and(|it| it.is_keyed));
        own.zip(keys).is_none_or(|(own, keys)| keys.iter().any(|key| own.binary_search(key).is_ok()))
    }

    /// Whether the test's own recording saw the write.
    fn came_after(&self, test: usize, write: &Write) -> bool {
        self.tests[&test].jvms.contains(&write.jvm)
            && self.positions[write.jvm].get(&test).is_none_or(|&own| own > write.position)
            && !write.tests.contains(&test)
            && self.sees_keys(test, write.target, write.keys.as_deref())
    }

    /// Whether the recording of either shows that `one` runs after `other`.
    fn is_known_to_follow(&self, one: usize, other: usize) -> bool {
        let mut logs =
            [one, other].into_iter().flat_map(|test| &self.tests[&test].jvms).map(|&jvm| &self.positions[jvm]);
        logs.any(|positions| positions.get(&one).zip(positions.get(&other)).is_some_and(|(one, other)| one > other))
    }
}

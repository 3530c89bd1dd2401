//! Carries what skipped tests covered when they were recorded over to the present build, in JaCoCo's terms.
//!
//! Probes carry over method by method. Under JaCoCo a test is due if it ran a method whose code or probes differ at all.

use crate::Present;
use crate::differences::edit::ChangePoint;
use crate::world::class::{Class, INITIALIZER};
use crate::world::recorded::{Jvm, OldClasses, scopes_of};
use crate::world::run::Run;
use anyhow::Result;
use difa_classfile::opcode::{GETSTATIC, PUTSTATIC};
use difa_model::{Coverage, Reader, Setup, SetupKind, TestHeader};
use difa_store::Store;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// One class as JaCoCo's files have it.
pub struct CarriedClass {
    /// With dots.
    pub name: String,
    pub id: u64,
    pub probes: Vec<bool>,
}

/// A position among a recording's covered classes, and a probe.
type Hit = (u32, u32);

/// What `skipped` would have covered, with the set-ups and initialisers that serve them. `stored` are all the known tests.
pub fn carried_coverage(
    store: &Store,
    stored: &[&TestHeader],
    skipped: impl Iterator<Item = usize>,
    present: &Present,
) -> Result<Vec<CarriedClass>> {
    let jvms = Jvm::read_all(store, stored, skipped)?;
    let jvms: Vec<_> = jvms.into_iter().map(|jvm| jvm.checked_against(store, &present.build)).collect();
    let (old, mut carried) = (OldClasses::read(store, &jvms, &present.build)?, BTreeMap::new());
    let scopes: FxHashSet<_> = stored.iter().flat_map(|test| scopes_of(test)).collect();
    for jvm in &jvms {
        let Some(coverage) = &jvm.coverage else { continue };
        let recording = Recording::new(jvm, coverage, &old, present);
        for (class, probe) in recording.hits(store, stored, &scopes)? {
            let Some(old) = recording.classes[class as usize] else { continue };
            let (count, is_same) =
                (coverage.classes[class as usize].probe_count as usize, present.build.with_checksum(old.info.checksum));
            for new in is_same.map_or(present.build.named(&old.info.name), std::slice::from_ref) {
                let (Some(layout), Some((number, count))) = (new.probes(), renumbered(old, new, probe as usize, count))
                else {
                    continue;
                };
                let empty = || CarriedClass { name: new.info.name.clone(), id: layout.id, probes: vec![false; count] };
                carried
                    .entry(layout.id)
                    .or_insert_with(empty)
                    .probes
                    .get_mut(number)
                    .into_iter()
                    .for_each(|it| *it = true);
            }
        }
    }
    Ok(carried.into_values().collect())
}

/// The probe's number in `new`, and how many that has. `count` is how many JaCoCo gave `old`.
fn renumbered(old: &Class, new: &Class, probe: usize, count: usize) -> Option<(usize, usize)> {
    if old.info.checksum == new.info.checksum {
        return Some((probe, count));
    }
    let (method, own) = old.probes().filter(|it| it.count() == count)?.holder(probe)?;
    let layout = new.probes().filter(|_| old.has_same_probes(new, &method.signature))?;
    Some((layout.method(&method.signature)?.first + own, layout.count()))
}

/// One JVM, of whose tests only the skipped ones are listed.
struct Recording<'a> {
    jvm: &'a Jvm,
    coverage: &'a Coverage,
    present: &'a Present,
    /// By covered class.
    classes: Vec<Option<&'a Class>>,
}

impl<'a> Recording<'a> {
    fn new(jvm: &'a Jvm, coverage: &'a Coverage, old: &'a OldClasses, present: &'a Present) -> Self {
        let names: FxHashSet<_> = coverage.classes.iter().map(|class| &class.name).collect();
        let builds = jvm.classes().map(|class| old.get(class)).filter(|class| names.contains(&class.info.name));
        let by_id: FxHashMap<_, _> = builds.filter_map(|class| Some((class.probes()?.id, class))).collect();
        Self { jvm, coverage, present, classes: coverage.classes.iter().map(|it| by_id.get(&it.id).copied()).collect() }
    }

    /// `scopes` are those of all the known tests.
    fn hits(&self, store: &Store, stored: &[&TestHeader], scopes: &FxHashSet<&str>) -> Result<BTreeSet<Hit>> {
        let tests: FxHashMap<_, _> = self.jvm.tests.iter().map(|&test| (stored[test].name.as_str(), test)).collect();
        let served: FxHashSet<_> = tests.values().flat_map(|&test| scopes_of(stored[test])).collect();
        // Work for a scope that no test lies in, such as a suite class, may serve any of them.
        let is_needed = |scope: &str| {
            served.contains(scope)
                || !scopes.contains(scope) && (scope.is_empty() || !self.present.build.named(scope).is_empty())
        };
        let (mut hits, mut side_by_side) = (BTreeSet::new(), BTreeSet::new());
        for step in &self.coverage.steps {
            let is_carried = |runner: &Reader| match runner {
                Reader::Test(name) => tests.contains_key(name.as_str()),
                Reader::Setup(scope) => is_needed(scope),
                _ => false,
            };
            if step.runners.iter().all(is_carried) {
                hits.extend(unpacked(&step.hits));
            } else if step.runners.len() > 1 {
                side_by_side.extend(unpacked(&step.hits));
                for runner in &step.runners {
                    if let Reader::Test(name) = runner
                        && let Some(&test) = tests.get(name.as_str())
                    {
                        let run = Run::read(store, self.jvm, test, stored[test])?;
                        hits.extend(unpacked(&step.hits).filter(|&hit| self.is_in_run(hit, &run)));
                    }
                }
            }
        }
        for setup in &self.jvm.setups {
            let is_carried = setup.kind == SetupKind::Unattributed
                || setup.kind == SetupKind::BetweenTests && is_needed(&setup.scope);
            hits.extend(side_by_side.iter().filter(|&&hit| is_carried && self.is_in_setup(hit, setup)));
        }
        self.add_initializers(&mut hits);
        Ok(hits)
    }

    /// An initialiser ran for the first test that needed it, which may have gone or changed since.
    fn add_initializers(&self, hits: &mut BTreeSet<Hit>) {
        let mut waiting = FxHashMap::<&str, Vec<Hit>>::default();
        for step in self.coverage.steps.iter().filter(|step| !unpacked(&step.hits).all(|hit| hits.contains(&hit))) {
            let methods = unpacked(&step.hits).filter_map(|hit| self.method_of(hit));
            let initialized: FxHashSet<_> =
                methods.filter(|it| it.1 == INITIALIZER).map(|it| it.0.info.name.as_str()).collect();
            let setups =
                self.jvm.setups.iter().filter(|it| !initialized.is_empty() && it.kind == SetupKind::StaticInitializer);
            for setup in setups.filter(|setup| initialized.contains(setup.scope.as_str())) {
                waiting
                    .entry(&setup.scope)
                    .or_default()
                    .extend(unpacked(&step.hits).filter(|&hit| self.is_in_setup(hit, setup)));
            }
        }
        let mut pending = if waiting.is_empty() { Vec::new() } else { Vec::from_iter(hits.iter().copied()) };
        while let Some(hit) = pending.pop() {
            for class in self.classes_needed_by(hit).into_iter().flat_map(|class| self.present.build.ancestry(class)) {
                pending.extend(waiting.remove(class).into_iter().flatten().filter(|&hit| hits.insert(hit)));
            }
        }
    }

    /// Its own, and those whose static fields are used on the way to it since the probe before.
    fn classes_needed_by(&self, hit: Hit) -> Vec<&'a str> {
        let Some((class, (method, own))) =
            self.classes[hit.0 as usize].and_then(|it| Some((it, it.probes()?.holder(hit.1 as usize)?)))
        else {
            return Vec::new();
        };
        let start = own.checked_sub(1).map_or(0, |before| method.probes[before].from as usize + 1);
        let ops = class.body(&method.signature).and_then(|body| body.ops.get(start..=method.probes[own].from as usize));
        let statics = ops.into_iter().flatten().filter(|op| matches!(op.opcode(), GETSTATIC | PUTSTATIC));
        statics.flat_map(|op| &op.members).map(|field| field.owner.as_str()).chain([class.info.name.as_str()]).collect()
    }

    fn method_of(&self, (class, probe): Hit) -> Option<(&'a Class, &'a str)> {
        let class = self.classes[class as usize]?;
        Some((class, &class.probes()?.holder(probe as usize)?.0.signature))
    }

    fn is_in_setup(&self, hit: Hit, setup: &Setup) -> bool {
        self.method_of(hit).is_some_and(|(class, signature)| {
            setup.methods.iter().any(|it| it.1 == class.info.checksum && it.2 == signature)
        })
    }

    /// Whether a test's own profile has the probe's block, and its edge if it lies on one.
    fn is_in_run(&self, hit: Hit, run: &Run) -> bool {
        let passes = || {
            let class = self.classes[hit.0 as usize]?;
            let (method, own) = class.probes()?.holder(hit.1 as usize)?;
            let (.., counts) =
                run.each_method().find(|it| it.0.checksum == class.info.checksum && it.1 == method.signature)?;
            let (ops, probe) = (&class.body(&method.signature)?.ops, method.probes[own]);
            let from = ops[probe.from as usize].block;
            let to = probe.to.map(|to| &ops[to as usize]).filter(|op| op.instruction.offset == op.block);
            Some(
                counts
                    .may_have_passed(to.map_or(ChangePoint::Block(from), |op| ChangePoint::Edge(from, op.block)), None),
            )
        };
        passes().unwrap_or_default()
    }
}

fn unpacked(hits: &[(u32, Vec<u32>)]) -> impl Iterator<Item = Hit> {
    hits.iter().flat_map(|(class, distances)| {
        distances.iter().scan(0u32, |probe, distance| {
            *probe = probe.saturating_add(*distance);
            Some((*class, *probe))
        })
    })
}

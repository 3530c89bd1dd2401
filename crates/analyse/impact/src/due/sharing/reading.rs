//! What each test may have read of the state that outlives tests.

use crate::world::build::Build;
use crate::world::class::Class;
use crate::world::field_uses::{FieldUse, captured_uses, field_uses};
use crate::world::recorded::{Jvm, scopes_of};
use crate::world::run::Run;
use anyhow::Result;
use difa_model::{Access, Actor, Checksum, Input, Reader, SetupKind, Shared, TestHeader};
use difa_store::Store;
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::BuildHasher;

/// The scope of a helper's Spring context, as in `Spring.java`.
const OF_HELPER: &str = "the server";

/// The number of something shared.
pub type Target = usize;

#[derive(Default)]
pub struct Targets {
    pub all: Vec<Shared>,
    numbers: FxHashMap<Shared, Target>,
}

impl Targets {
    pub fn add(&mut self, shared: &Shared) -> Target {
        self.find(shared).unwrap_or_else(|| {
            self.all.push(shared.clone());
            self.numbers.insert(shared.clone(), self.all.len() - 1);
            self.all.len() - 1
        })
    }

    pub fn find(&self, shared: &Shared) -> Option<Target> {
        self.numbers.get(shared).copied()
    }
}

#[derive(Clone, Copy)]
pub struct Reading {
    /// Only of entries under the test's keys.
    pub is_keyed: bool,
    /// The test sets the field itself, or only an initialiser read it.
    pub is_self_made: bool,
    /// Equal for tests that came to the field in the same methods.
    pub through: u64,
}

impl Reading {
    pub const WHOLE: Self = Self { is_keyed: false, is_self_made: false, through: 0 };
}

pub type Readings = FxHashMap<Target, Reading>;

/// The uses of fields in each method that ran.
pub struct Methods<'a> {
    build: &'a Build,
    uses: FxHashMap<(Checksum, &'a str), Vec<(Target, FieldUse)>>,
}

impl<'a> Methods<'a> {
    pub fn new<'c>(
        jvms: &'a [Jvm],
        build: &'a Build,
        class: impl Fn(Checksum) -> &'c Class + Sync,
        targets: &mut Targets,
    ) -> Self {
        let shared: FxHashSet<_> =
            jvms.iter().flat_map(|jvm| &jvm.steps.shared_instances).map(String::as_str).collect();
        let classes =
            jvms.iter().filter(|jvm| jvm.surroundings.is_some() && jvm.sources.is_empty()).flat_map(|jvm| &jvm.ran);
        let ran: FxHashSet<_> =
            classes.flat_map(|(&class, all)| all.iter().map(move |it| (class, it.as_str()))).collect();
        let of_method = |method: (Checksum, &'a str)| {
            let (own, is_shared) = (class(method.0), |name: &str| shared.contains(name));
            let mut uses = field_uses(own.body(method.1)?, build, &is_shared);
            uses.extend(
                is_shared(&own.info.name).then(|| captured_uses(&own.info.name, method.1)).into_iter().flatten(),
            );
            Some((method, uses))
        };
        let found: Vec<_> = ran.into_par_iter().filter_map(of_method).filter(|it| !it.1.is_empty()).collect();
        let mut number =
            |it: FieldUse| (targets.add(&Shared::Field(it.field.owner.clone(), it.field.signature.clone())), it);
        Self {
            build,
            uses: found.into_iter().map(|(method, all)| (method, all.into_iter().map(&mut number).collect())).collect(),
        }
    }

    /// For each test of the JVM, in its order.
    pub fn readings(
        &self,
        store: &Store,
        headers: &[&TestHeader],
        jvm: &Jvm,
        targets: &mut Targets,
    ) -> Result<Vec<Readings>> {
        let (by_scope, by_initializer) = self.outside_profiles(jvm, targets);
        let targets = &*targets;
        let of_test = |&test: &usize| {
            let header = headers[test];
            if jvm.surroundings.is_none() {
                return Ok(Readings::default());
            }
            // Whole processes share no fields.
            let has_fields = jvm.shared.is_none() || !jvm.steps.steps.is_empty();
            let run = if has_fields { Run::read(store, jvm, test, header)? } else { Run::default() };
            let mut readings = self.in_profile(header, &run, jvm.is_helper);
            let contexts = header.identity.setups.iter().map(String::as_str).chain(jvm.is_helper.then_some(OF_HELPER));
            let caches = contexts.filter_map(|it| targets.find(&Shared::Caches(it.to_owned())));
            for &target in scopes_of(header).chain([""]).filter_map(|scope| by_scope.get(scope)).flatten() {
                readings.entry(target).or_insert(Reading::WHOLE).is_keyed = false;
            }
            let initializers = run.names.classes.iter().filter_map(|class| by_initializer.get(class.name.as_str()));
            for target in initializers.flatten().copied().chain(caches) {
                readings.entry(target).or_insert(Reading { is_self_made: true, ..Reading::WHOLE });
            }
            Ok(readings)
        };
        jvm.tests.par_iter().map(of_test).collect()
    }

    fn in_profile(&self, header: &TestHeader, run: &Run, is_helper: bool) -> Readings {
        // Any other test that names such a field has an instance of its own.
        let own = header.identity.class().map(|class| self.build.ancestry(class)).unwrap_or_default();
        let may_share = |it: &FieldUse| {
            it.is_static || is_helper || !header.identity.setups.is_empty() || own.contains(it.field.owner.as_str())
        };
        let (mut readings, mut read) = (Readings::default(), FxHashSet::default());
        for (class, signature, counts) in run.each_method() {
            let Some(uses) = self.uses.get(&(class.checksum, signature)) else { continue };
            let mut here = FxHashMap::<Target, (bool, bool)>::default();
            for (target, used) in uses.iter().filter(|(_, it)| counts.may_have_run(it.block) && may_share(it)) {
                let (is_read, is_keyed) = here.entry(*target).or_insert((false, true));
                *is_read |= !used.is_assignment;
                *is_keyed &= used.is_keyed;
            }
            for (target, (is_read, is_keyed)) in here {
                let reading = readings.entry(target).or_insert(Reading { is_keyed: true, ..Reading::WHOLE });
                reading.is_keyed &= is_keyed;
                reading.is_self_made |= !is_read;
                reading.through = reading.through.wrapping_add(FxBuildHasher.hash_one((&class.name, signature)));
                read.extend(is_read.then_some(target));
            }
        }
        readings.retain(|target, _| read.contains(target));
        readings
    }

    /// What set-ups read by their scopes, with each test's files and properties under its name; and what initialisers
    /// read of other classes.
    fn outside_profiles<'j>(&self, jvm: &'j Jvm, targets: &mut Targets) -> (ByName<'j>, ByName<'j>) {
        let (mut by_scope, mut by_initializer) = (ByName::default(), ByName::default());
        for setup in &jvm.setups {
            let uses =
                setup.methods.iter().filter_map(|(_, class, it)| self.uses.get(&(*class, it.as_str()))).flatten();
            let is_served = jvm.is_helper && setup.kind != SetupKind::StaticInitializer && !setup.scope.is_empty();
            let read = uses.filter(|(_, it)| (it.is_static || is_served) && !it.is_assignment);
            match setup.kind {
                SetupKind::StaticInitializer => {
                    let of_others = read.filter(|(_, it)| it.field.owner != setup.scope);
                    by_initializer.entry(&setup.scope).or_default().extend(of_others.map(|it| it.0))
                }
                _ => by_scope.entry(&setup.scope).or_default().extend(read.map(|it| it.0)),
            }
        }
        for step in &jvm.steps.steps {
            if let Actor::Test(name) | Actor::BeforeTests(name) | Actor::AfterTests(name) = &step.actor {
                by_scope.entry(name).or_default().extend(step.uses.iter().map(|it| targets.add(it)));
            }
        }
        for read in &jvm.reads {
            let input = match read.input.clone() {
                Input::File(Access::LookedFor, name) => Input::File(Access::Opened, name),
                Input::Resource(Access::LookedFor, name) => Input::Resource(Access::Opened, name),
                input @ (Input::File(..) | Input::Resource(..) | Input::Property(_) | Input::AllProperties) => input,
                _ => continue,
            };
            let readers = match &read.reader {
                Reader::Test(name) | Reader::Setup(name) => by_scope.entry(name),
                Reader::Initializer(class) => by_initializer.entry(class),
                Reader::Library(..) => continue,
            };
            readers.or_default().insert(targets.add(&Shared::Input(input)));
        }
        (by_scope, by_initializer)
    }
}

type ByName<'j> = FxHashMap<&'j str, FxHashSet<Target>>;

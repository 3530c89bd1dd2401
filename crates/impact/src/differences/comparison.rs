//! The classes of every recorded build, held against the present ones.

use super::changes::Changes;
use super::edit::Edit;
use crate::due::state::State;
use crate::world::body::{Member, Op};
use crate::world::build::Build;
use crate::world::class::Class;
use crate::world::present::Present;
use crate::world::recorded::{Jvm, OldClasses};
use anyhow::{Result, ensure};
use difa_model::Checksum;
use difa_store::Store;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::sync::OnceLock;

pub struct Comparison<'a> {
    pub present: &'a Present,
    pub build: &'a Build,
    pub jvms: &'a [Jvm],
    pub old: OldClasses<'a>,
    /// By old class. None of them is empty.
    pub changes: FxHashMap<Checksum, Changes>,
    /// Classes that ran and of which the build has not even the package, such as traced dependencies.
    pub uncompared: BTreeSet<String>,
    state: OnceLock<State<'a>>,
}

impl<'a> Comparison<'a> {
    pub fn new(store: &Store, jvms: &'a [Jvm], present: &'a Present) -> Result<Self> {
        let build = &present.build;
        let old = OldClasses::read(store, jvms, build)?;
        let (mut on_class_path, mut in_given_root) = (FxHashSet::default(), FxHashSet::default());
        for surroundings in jvms.iter().flat_map(|jvm| &jvm.surroundings) {
            for (root, successor) in surroundings.roots.iter().zip(present.view_of(surroundings).successors) {
                let classes = || root.classes.iter().map(|class| class.1);
                on_class_path.extend(classes());
                in_given_root.extend(classes().filter(|_| successor.is_some() || present.jvm.is_some()));
            }
        }
        // Tests usually share the program's packages, so each side must show for itself that it was given.
        let test_code: FxHashSet<_> = jvms.iter().flat_map(|jvm| &jvm.test_code).collect();
        let package = |class: &Class| {
            (
                class.info.name.rsplit_once('.').map(|(package, _)| package.to_owned()),
                test_code.contains(&class.info.checksum),
            )
        };
        let classes: Vec<_> = old.all.iter().map(|&checksum| old.get(checksum)).collect();
        let given: FxHashSet<_> =
            classes.iter().filter(|it| !build.named(&it.info.name).is_empty()).map(|it| package(it)).collect();
        let is_compared = |class: &&Class| match on_class_path.contains(&class.info.checksum) {
            true => in_given_root.contains(&class.info.checksum),
            false => given.contains(&package(class)),
        };
        let (compared, uncompared): (Vec<_>, Vec<_>) = classes.into_iter().partition(is_compared);
        let is_askable = present.jvm.is_some() || !compared.is_empty();
        ensure!(is_askable, "the build has none of the classes that the tests ran: name them with --classes");

        let compare = |it: &Class| (it.info.checksum, Changes::between(it, build, |it| old.all.contains(&it.checksum)));
        let changes = compared.into_par_iter().map(compare).filter(|(_, changes)| !changes.is_empty()).collect();
        let has_run = |class: &&Class| jvms.iter().any(|jvm| jvm.ran.contains_key(&class.info.checksum));
        let uncompared = uncompared.into_iter().filter(has_run).map(|class| class.info.name.clone()).collect();
        Ok(Self { present, build, jvms, old, changes, uncompared, state: OnceLock::new() })
    }

    pub fn edit(&self, class: Checksum, signature: &str) -> Option<&Edit> {
        self.changes.get(&class)?.methods.get(signature)
    }

    /// The methods that only one of the two builds of a method calls.
    pub fn calls_in_doubt(&self, class: Checksum, signature: &str) -> Vec<&Member> {
        let old = self.old.get(class);
        let before: BTreeSet<_> = old.body(signature).into_iter().flat_map(|body| calls(&body.ops)).collect();
        let after: BTreeSet<_> =
            self.build.bodies(&old.info.name, signature).flat_map(|body| calls(&body.ops)).collect();
        before.symmetric_difference(&after).copied().collect()
    }

    /// Of the methods that ran, and of those that changed code may now run.
    pub fn state(&self) -> &State<'a> {
        self.state.get_or_init(|| {
            let mut methods: BTreeSet<_> =
                self.jvms.iter().flat_map(|jvm| self.old.methods_of(jvm)).map(|it| it.1).collect();
            let edited =
                self.changes.iter().flat_map(|(&class, it)| it.methods.keys().map(move |signature| (class, signature)));
            let mut pending: Vec<_> =
                edited.flat_map(|(class, signature)| self.calls_in_doubt(class, signature)).cloned().collect();
            let changed = self.changes.keys().map(|&class| self.old.get(class).info.name.clone());
            pending.extend(changed.map(|owner| Member { owner, signature: crate::world::class::INITIALIZER.into() }));
            let mut seen = BTreeSet::new();
            while let Some(callee) = pending.pop() {
                for owner in self.build.ancestry(&callee.owner) {
                    let method = Member { owner: owner.to_owned(), signature: callee.signature.clone() };
                    if seen.insert(method.clone()) {
                        pending
                            .extend(self.build.bodies(owner, &method.signature).flat_map(|it| calls(&it.ops)).cloned());
                        methods.insert(method);
                    }
                }
            }
            State::new(self.build, &methods)
        })
    }
}

fn calls(ops: &[Op]) -> impl Iterator<Item = &Member> {
    ops.iter().filter(|op| op.is_call()).flat_map(|op| &op.members)
}

//! The classes of every recorded build, held against the present ones.

use super::changes::Changes;
use super::edit::Edit;
use crate::world::body::Member;
use crate::world::build::Build;
use crate::world::class::Class;
use crate::world::present::{Kind, Present};
use crate::world::recorded::{Jvm, OldClasses};
use anyhow::{Result, ensure};
use difa_model::Checksum;
use difa_store::Store;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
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
    ran: OnceLock<FxHashSet<Member>>,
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
        let is_askable = present.kind != Kind::Named || !compared.is_empty() || jvms.iter().any(Jvm::is_damaged);
        ensure!(is_askable, "the build has none of the classes that the tests ran: name them with --classes");

        let covered = jvms.iter().flat_map(|jvm| &jvm.coverage).flat_map(|coverage| &coverage.classes);
        let probe_counts: FxHashMap<_, _> = covered.map(|class| (class.id, class.probe_count)).collect();
        let compare = |class: &Class| {
            let mut changes = Changes::between(class, build, |it| old.all.contains(&it.checksum));
            let is_covered = !probe_counts.is_empty() && old.replaced.contains_key(&class.info.checksum);
            if let Some(&count) = is_covered.then(|| probe_counts.get(&class.probes()?.id)).flatten() {
                changes.compare_probes(class, build, count);
            }
            (class.info.checksum, changes)
        };
        let changes = compared.into_par_iter().map(compare).filter(|(_, changes)| !changes.is_empty()).collect();
        let has_run = |class: &&Class| jvms.iter().any(|jvm| jvm.ran.contains_key(&class.info.checksum));
        let uncompared = uncompared.into_iter().filter(has_run).map(|class| class.info.name.clone()).collect();
        Ok(Self { present, build, jvms, old, changes, uncompared, ran: OnceLock::new() })
    }

    /// By name: the classes of one JVM that have changed.
    pub fn changes_in(&self, jvm: &Jvm) -> BTreeMap<&str, &Changes> {
        jvm.classes().filter_map(|it| Some((self.old.get(it).info.name.as_str(), self.changes.get(&it)?))).collect()
    }

    pub fn edit(&self, class: Checksum, signature: &str) -> Option<&Edit> {
        self.changes.get(&class)?.methods.get(signature)
    }

    /// Whether any recording has run a method of this name.
    pub fn has_run(&self, method: &Member) -> bool {
        let names = self.ran.get_or_init(|| {
            let classes = self.jvms.iter().flat_map(|jvm| &jvm.ran);
            let methods = classes.flat_map(|(&class, signatures)| signatures.iter().map(move |it| (class, it)));
            methods
                .map(|(class, it)| Member { owner: self.old.get(class).info.name.clone(), signature: it.clone() })
                .collect()
        });
        names.contains(method)
    }
}

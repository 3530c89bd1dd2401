//! Which tests the build has gained and lost.

use super::comparison::Comparison;
use crate::world::body::name_of;
use crate::world::class::Class;
use crate::world::present::Present;
use crate::world::recorded::Jvm;
use crate::world::test_methods::{header_of, tests_of};
use anyhow::Result;
use difa_model::{MethodInfo, TestHeader};
use difa_store::Store;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// Whether a JVM that is about to run tests could run this one, or could have before its class was deleted.
fn is_on_class_path(header: &TestHeader, jvm: &Jvm, present: &Present) -> bool {
    let Some(class) = header.identity.class().filter(|_| present.jvm.is_some()) else { return true };
    let mut roots = jvm.surroundings.iter().flat_map(|old| &old.roots);
    let project = present.jvm.as_ref().map(|(jvm, _)| &jvm.places.root);
    let is_there = |path: &String| project.is_some_and(|project| present.roots.contains(&project.join(path)));
    !present.build.named(class).is_empty()
        || roots
            .find(|root| root.classes.iter().any(|it| it.0 == class))
            .map_or(jvm.surroundings.is_some() || jvm.flaw.is_some() && header.identity.module.is_some(), |it| {
                is_there(&it.path)
            })
}

/// A runner may refuse a whole selection that names a test which is gone.
pub fn removed_tests(comparison: &Comparison, headers: &[&TestHeader], jvm: &Jvm) -> Vec<usize> {
    let build = comparison.build;
    let changed =
        jvm.classes().filter(|class| comparison.changes.contains_key(class)).map(|class| comparison.old.get(class));
    let changed: FxHashMap<_, _> = changed.map(|class| (class.info.name.as_str(), class)).collect();
    let is_removed = |&test: &usize| {
        if let Some(file) = jvm.launches.get(&headers[test].name) {
            return file.as_ref().is_some_and(|file| !comparison.present.has_file(file));
        }
        let Some(class) = headers[test].identity.class().filter(|_| !changed.is_empty()) else { return false };
        if build.named(class).is_empty() {
            return changed.contains_key(class);
        }
        let Some(method) = headers[test].identity.method.as_deref() else { return false };
        let is_it = |it: &MethodInfo| name_of(&it.signature) == method;
        let ancestry = build.ancestry(class);
        let old: Vec<_> = ancestry.iter().filter_map(|class| changed.get(class)).collect();
        let declared = || ancestry.iter().flat_map(|class| build.named(class)).flat_map(|class| &class.info.methods);
        let was_marked = |old: &Class| tests_of(old, build).iter().any(|test| is_it(test.1));
        let is_marked = || build.named(class).iter().any(was_marked);
        (old.iter().any(|old| old.info.methods.iter().any(is_it)) && !declared().any(is_it))
            || (changed.get(class).is_some_and(|old| was_marked(old)) && !is_marked())
    };
    jvm.tests.iter().copied().filter(|_| !jvm.is_helper).filter(is_removed).collect()
}

/// The tests that the store lacks, less those that every recorded build had too: the build itself leaves those out.
pub fn new_tests(comparison: &Comparison, headers: &[&TestHeader]) -> Vec<TestHeader> {
    let known: FxHashSet<_> = headers.iter().filter_map(|it| it.identity.class_and_method()).collect();
    if known.is_empty() {
        return Vec::new();
    }
    let (build, mut found) = (comparison.build, Vec::new());
    let mut builds = Vec::new();
    for jvm in comparison.jvms {
        let view = jvm.surroundings.as_ref().map(|old| comparison.present.view_of(old).successors);
        let classes = jvm.classes().map(|class| comparison.old.get(class));
        builds.push((view, classes.map(|class| (class.info.name.as_str(), class)).collect::<FxHashMap<_, _>>()));
    }
    for class in build.classes() {
        // A store without class files knows only the classes that ran, so there any JVM's knowledge will do.
        let saw_root = builds.iter().filter(|(view, _)| view.as_ref().is_some_and(|it| it.contains(&Some(class.root))));
        let mut older: Vec<_> = saw_root.map(|(_, classes)| classes).collect();
        if older.is_empty() {
            older
                .extend(builds.iter().map(|(_, classes)| classes).find(|it| it.contains_key(class.info.name.as_str())));
        }
        let is_same = |class: &Class| {
            let has_it = |old: &&FxHashMap<&str, &Class>| {
                old.get(class.info.name.as_str()).is_some_and(|it| it.info.checksum == class.info.checksum)
            };
            !older.is_empty() && older.iter().all(has_it)
        };
        if build.ancestry(&class.info.name).into_iter().flat_map(|name| build.named(name)).all(is_same) {
            continue;
        }
        let tests = tests_of(class, build);
        for (declarer, method) in
            tests.iter().filter(|it| !known.contains(&(class.info.name.as_str(), name_of(&it.1.signature))))
        {
            let had_it = |old: &&FxHashMap<&str, &Class>| {
                let before = old.get(declarer.info.name.as_str()).and_then(|old| old.info.method(&method.signature));
                old.get(class.info.name.as_str())
                    .is_some_and(|it| it.info.declaration_checksum == class.info.declaration_checksum)
                    && before.is_some_and(|before| before.checksum == method.checksum)
            };
            if older.is_empty() || !older.iter().all(had_it) {
                let is_overloaded =
                    tests.iter().filter(|it| name_of(&it.1.signature) == name_of(&method.signature)).count() > 1;
                found.push(header_of(class, method, is_overloaded));
            }
        }
    }
    found.dedup_by(|one, other| one.name == other.name);
    found
}

/// The recorded JVMs, each with those of its tests that `present` can speak for.
pub fn judged_jvms(store: &Store, headers: &[&TestHeader], present: &Present) -> Result<Vec<Jvm>> {
    let module = present.jvm.as_ref().map(|(jvm, _)| jvm.module.as_deref());
    let may_be_own = |&test: &usize| {
        module.zip(headers[test].identity.module()).is_none_or(|(own, its)| own.is_none_or(|own| own == its))
    };
    let mut jvms = Jvm::read_all(store, headers, (0..headers.len()).filter(may_be_own))?;
    for jvm in &mut jvms {
        let is_other_module = module
            .zip(jvm.surroundings.as_ref())
            .is_some_and(|(own, old)| own.zip(old.module.as_deref()).is_some_and(|(own, its)| own != its));
        let is_own = |&test: &usize| !is_other_module && is_on_class_path(headers[test], jvm, present);
        jvm.tests = jvm.tests.iter().copied().filter(is_own).collect();
    }
    jvms.retain(|jvm| !jvm.tests.is_empty());
    Ok(jvms.into_par_iter().map(|jvm| jvm.checked_against(store, &present.build)).collect())
}

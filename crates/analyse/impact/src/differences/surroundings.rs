//! The differences in what a JVM is given, of which it is not known which tests they reach.

use crate::world::class::Class;
use crate::world::present::{Kind, Present, View};
use difa_model::{Checksum, ClassRoot, Input, Read, Surroundings};
use difa_project::{
    Files, STAMPS, TestJvm, configuration_files, describes_jar, digest_of_file, is_launch_known, is_read_by_jdk,
};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const MODULE: &str = "module-info";

/// The first of them, in words. `salt` is that of the old digests.
pub fn difference(present: &Present, view: &View, old: &Surroundings, salt: u64) -> Option<String> {
    let by_jvm = match &present.jvm {
        Some((jvm, dependencies)) => {
            by_jdk(old, jvm).or_else(|| by_jars(old, dependencies)).or_else(|| by_options(old, jvm, salt))
        }
        None if present.is_launched_alike => None,
        None => by_recorded_jars(present, view, old),
    };
    let mut roots = old.roots.iter().zip(&view.successors);
    by_jvm.or_else(|| {
        roots.find_map(|(root, &successor)| {
            by_module(present, root, successor?).or_else(|| by_packed_files(present, root, successor?))
        })
    })
}

/// A new class takes the place of a dependency's that has its name, also for the dependency's own code.
pub fn hidden_class(present: &Present, view: &View, old: &Surroundings, new_classes: &[&Class]) -> Option<String> {
    let names = new_classes.iter().map(|class| &class.info.name).filter(|name| *name != MODULE);
    let files: Vec<_> = names.map(|name| (name, format!("{}.class", name.replace('.', "/")))).collect();
    let jars = present.jvm.as_ref().map_or(&old.dependencies, |(_, jars)| jars);
    jars.iter().filter(|_| !files.is_empty()).find_map(|(jar, _)| {
        let names = Files::open(&view.places.root.join(jar), "class").ok()?.names;
        let (class, _) = files.iter().find(|(_, file)| names.binary_search(file).is_ok())?;
        Some(format!("the new class {class} hides that of {}", file_name(jar)))
    })
}

fn by_jdk(old: &Surroundings, jvm: &TestJvm) -> Option<String> {
    (old.jdk != jvm.jdk()).then(|| format!("the JDK has changed from {} to {}", old.jdk, jvm.jdk()))
}

fn by_jars(old: &Surroundings, new: &[(String, Checksum)]) -> Option<String> {
    let old = &old.dependencies;
    let digests = |jars: &[(String, Checksum)]| jars.iter().map(|jar| jar.1).collect::<Vec<_>>();
    let only_in = |one: &[(String, Checksum)], other| {
        let others = digests(other);
        one.iter().find(|jar| !others.contains(&jar.1)).map(|jar| file_name(&jar.0).to_owned())
    };
    (digests(old) != digests(new)).then(|| match (only_in(old, new), only_in(new, old)) {
        (Some(old), Some(new)) if old == new => format!("the dependency {old} has changed"),
        (Some(old), Some(new)) => format!("the dependency {old} has changed to {new}"),
        (Some(old), None) => format!("the dependency {old} is gone"),
        (None, Some(new)) => format!("the dependency {new} is new"),
        (None, None) => "the order of the dependencies has changed".into(),
    })
}

fn by_options(old: &Surroundings, jvm: &TestJvm, salt: u64) -> Option<String> {
    let (options, properties) = (jvm.options(salt), jvm.properties(salt));
    let property = differing(&old.properties, &properties).find(|name| is_read_by_jdk(name));
    let option = (options.iter().find(|it| !old.options.contains(it)).map(new_option))
        .or_else(|| old.options.iter().find(|it| !options.contains(it)).map(|it| format!("the setting {it} is gone")))
        .or_else(|| (options != old.options).then(|| "the order of the JVM's options has changed".into()));
    property.map(|name| format!("the system property {name} has changed")).or(option)
}

fn new_option(option: &String) -> String {
    match is_launch_known(std::slice::from_ref(option)) {
        true => "Surefire's version or settings have changed".into(),
        false => format!("the setting {option} is new"),
    }
}

/// A build file may change how the tests run in ways that their JVM cannot see, such as how many JVMs there are.
/// Where that is known otherwise, what remains is what the build may start for the tests to talk to.
pub fn by_build_files(present: &Present, view: &View, old: &Surroundings, reads: &[Read]) -> Option<String> {
    let is_launch_compared = (present.jvm.is_some() || present.is_launched_alike) && is_launch_known(&old.options);
    if is_launch_compared && !reads.iter().any(|read| read.input == Input::Connection) {
        return None;
    }
    let files =
        configuration_files(&view.places.root, old.module.as_deref(), old.roots.iter().map(|it| it.path.clone()));
    differing(&old.configuration_files, &files)
        .find(|file| !present.rules.ignores_file(&view.places.root.join(file)))
        .map(|file| format!("{file} has changed"))
}

/// Without a test JVM to ask.
fn by_recorded_jars(present: &Present, view: &View, old: &Surroundings) -> Option<String> {
    if let Some((old, new)) = old.default_jdk.as_ref().zip(difa_project::default_jdk()).filter(|it| *it.0 != it.1) {
        return Some(format!("the JDK has changed from {old} to {new}"));
    }
    let has_changed = |(name, checksum): &&(String, Checksum)| {
        let jar = view.places.root.join(name);
        let is_compared_by_class = present.roots.iter().any(|root| root.file_name() == jar.file_name());
        // A jar whose whole folder is missing has not been fetched to this machine.
        let is_known =
            present.kind == Kind::OfLaunches || !is_compared_by_class && jar.parent().is_some_and(Path::exists);
        is_known && digest_of_file(&jar) != *checksum
    };
    let (name, _) = old.dependencies.iter().find(has_changed)?;
    Some(format!("the dependency {} has changed", file_name(name)))
}

/// It says what the module opens, uses and provides.
fn by_module(present: &Present, old: &ClassRoot, successor: usize) -> Option<String> {
    let before: BTreeSet<_> = old.classes.iter().filter(|it| it.0 == MODULE).map(|it| it.1).collect();
    let after = present.build.named(MODULE).iter().filter(|it| it.root == successor).map(|it| it.info.checksum);
    (before != after.collect()).then(|| format!("the declaration of the module in {} has changed", old.path))
}

fn by_packed_files(present: &Present, old: &ClassRoot, successor: usize) -> Option<String> {
    let new = Some(&present.roots[successor]).filter(|_| old.is_archive())?;
    let changed = if new.is_file() {
        differing(&old.packed, &difa_project::packed_files(new).unwrap_or_default())
            .find(|name| !present.rules.ignores_resource(name))
            .cloned()
    } else if present.kind == Kind::OfLaunches {
        return Some(format!("{} is gone", old.path));
    } else {
        // The jar is not yet made again. Gradle keeps resources apart from classes until then.
        let folders = [new.clone(), new.join("../../../resources/main")];
        let is_intact = |name: &str, old| {
            describes_jar(name)
                || present.rules.ignores_resource(name)
                || old == STAMPS
                || folders.iter().any(|it| digest_of_file(&it.join(name)) == old)
        };
        old.packed.iter().find(|(name, checksum)| !is_intact(name, **checksum)).map(|(name, _)| name.clone())
    };
    Some(format!("{} in {} has changed", changed?, file_name(&old.path)))
}

pub fn differing<'a>(
    old: &'a BTreeMap<String, Checksum>,
    new: &'a BTreeMap<String, Checksum>,
) -> impl Iterator<Item = &'a String> {
    old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect::<BTreeSet<_>>().into_iter()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

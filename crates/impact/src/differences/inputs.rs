//! What has changed, of all that a JVM's tests depend on besides code.

use super::changes::Changes;
use crate::reason::Reason;
use crate::world::class::{Class, is_anonymous};
use crate::world::present::{Present, View};
use crate::world::test_methods::tests_of;
use difa_builds::{digest_of_file, goes_with_system, is_read_by_jdk};
use difa_model::{Access, Checksum, ClassRoot, Input, Read, Surroundings};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub struct Inputs<'a> {
    present: &'a Present,
    old: &'a Surroundings,
    view: View,
    /// By name.
    changes: &'a BTreeMap<&'a str, &'a Changes>,
    pub new_classes: Vec<&'a Class>,
}

impl<'a> Inputs<'a> {
    pub fn new(present: &'a Present, old: &'a Surroundings, changes: &'a BTreeMap<&'a str, &'a Changes>) -> Self {
        let view = present.view_of(old);
        let known: FxHashSet<_> = old.roots.iter().flat_map(|root| &root.classes).map(|class| &class.0).collect();
        let is_seen = |class: &&Class| present.jvm.is_some() || view.successors.contains(&Some(class.root));
        let new_classes = present.build.classes().filter(is_seen).filter(|it| !known.contains(&it.info.name)).collect();
        Self { present, old, view, changes, new_classes }
    }

    /// A change of which it is not known which tests it reaches.
    pub fn for_every_test(&self) -> Option<Reason> {
        let change = match &self.present.jvm {
            Some((_, new)) => self.by_jvm(new),
            None => self.by_files(),
        };
        let mut roots = self.old.roots.iter().zip(&self.view.successors);
        let change = change.or_else(|| roots.find_map(|(root, &successor)| self.by_packed_files(root, successor)))?;
        Some(Reason::new(&change, format!("{change}, and any test may depend on that")))
    }

    pub fn changed_reads<'r>(&self, reads: &'r [Read]) -> Vec<(&'r Read, Reason)> {
        let mut known = FxHashMap::default();
        let changed = |read: &'r Read| {
            let reason = known.entry((&read.input, read.state)).or_insert_with(|| self.change_of(read));
            Some((read, reason.clone()?))
        };
        reads.iter().filter_map(changed).collect()
    }

    fn by_jvm(&self, new: &Surroundings) -> Option<String> {
        let old = self.old;
        // Each system has vendors of its own.
        let is_same_version = old.jdk.rsplit(' ').next() == new.jdk.rsplit(' ').next();
        if old.jdk != new.jdk && !(is_same_version && self.present.is_on_another_system_than(old)) {
            return Some(format!("the JDK has changed from {} to {}", old.jdk, new.jdk));
        }
        let digests = |it: &Surroundings| it.dependencies.iter().map(|jar| jar.1).collect::<Vec<_>>();
        if digests(old) != digests(new) {
            let only_in = |one: &Surroundings, other| {
                let others = digests(other);
                one.dependencies.iter().find(|jar| !others.contains(&jar.1)).map(|jar| file_name(&jar.0).to_owned())
            };
            return Some(match (only_in(old, new), only_in(new, old)) {
                (Some(old), Some(new)) if old == new => format!("the dependency {old} has changed"),
                (Some(old), Some(new)) => format!("the dependency {old} has changed to {new}"),
                (Some(old), None) => format!("the dependency {old} is gone"),
                (None, Some(new)) => format!("the dependency {new} is new"),
                (None, None) => "the order of the dependencies has changed".into(),
            });
        }
        let option =
            old.options.iter().chain(&new.options).find(|it| old.options.contains(it) != new.options.contains(it));
        let property = self.changed_properties().find(|name| is_read_by_jdk(name));
        (option.map(|option| format!("the JVM's option {option} is new or gone")))
            .or(property.map(|name| format!("the system property {name} has changed")))
    }

    fn changed_properties(&self) -> impl Iterator<Item = &'a String> + use<'a> {
        let (old, is_elsewhere) = (self.old, self.present.is_on_another_system_than(self.old));
        let changed = self.present.jvm.iter().flat_map(|(_, new)| differing(&old.properties, &new.properties));
        changed.filter(move |name| !(is_elsewhere && goes_with_system(name)))
    }

    /// Only the build can say what it gives the tests, so any change to it counts.
    fn by_files(&self) -> Option<String> {
        let places = &self.view.places;
        if let Some((old, new)) =
            self.old.default_jdk.as_ref().zip(difa_builds::default_jdk()).filter(|it| *it.0 != it.1)
        {
            return Some(format!("the JDK has changed from {old} to {new}"));
        }
        let files = difa_builds::configuration_files(places);
        if let Some(file) = differing(&self.old.configuration_files, &files).next() {
            return Some(format!("{file} has changed, and with it perhaps a dependency or a system property"));
        }
        let has_changed = |(name, checksum): &&(String, Checksum)| {
            let jar = places.root.join(name);
            let is_compared_by_class = self.present.roots.iter().any(|root| root.file_name() == jar.file_name());
            // A jar whose whole folder is missing has not been fetched to this machine.
            !is_compared_by_class && jar.parent().is_some_and(Path::exists) && digest_of_file(&jar) != *checksum
        };
        let (name, _) = self.old.dependencies.iter().find(has_changed)?;
        Some(format!("the dependency {} has changed", file_name(name)))
    }

    fn by_packed_files(&self, old: &ClassRoot, successor: Option<usize>) -> Option<String> {
        let new = &self.present.roots[successor.filter(|_| old.path.ends_with(".jar"))?];
        let changed = if new.is_file() {
            differing(&old.packed, &difa_builds::packed_files(new).unwrap_or_default()).next().cloned()
        } else {
            // The jar is not yet made again. Gradle keeps resources apart from classes until then.
            let folders = [new.clone(), new.join("../../../resources/main")];
            let is_intact = |name: &str, old| folders.iter().any(|folder| digest_of_file(&folder.join(name)) == old);
            old.packed.iter().find(|(name, checksum)| !is_intact(name, **checksum)).map(|(name, _)| name.clone())
        };
        Some(format!("{} in {} has changed", changed?, file_name(&old.path)))
    }

    fn change_of(&self, read: &Read) -> Option<Reason> {
        let changed = |verb: &str, what: String| Reason::new(&what, format!("{verb} {what}, which has changed"));
        let jvm = self.present.jvm.as_ref();
        let mut properties = self.changed_properties();
        let property = |name| changed("read", format!("the system property {name}"));
        let reflected = |class: &str, what: String| Reason::new(class, format!("reflected on {class}, which {what}"));
        let changes = |class: &String| self.changes.get(class.as_str());
        match &read.input {
            Input::File(access, name) | Input::Resource(access, name) => {
                let (what, has_changed) = (
                    if name.is_empty() { ".".to_owned() } else { name.clone() },
                    self.view.places.state(&read.input, &|_| true) != Some(read.state),
                );
                match access {
                    Access::Opened if has_changed => Some(changed("read", what)),
                    Access::LookedFor if has_changed => {
                        Some(Reason::new(&what, format!("looked for {what}, which is new or gone")))
                    }
                    Access::Listed if has_changed => Some(changed("listed", what)),
                    Access::Listed if matches!(read.input, Input::Resource(..)) => {
                        self.scanned(&name.replace('/', "."))
                    }
                    _ => None,
                }
            }
            Input::Property(name) => properties.find(|it| *it == name).map(property),
            Input::AllProperties => properties.next().map(property),
            Input::Variable(name) => (jvm?.0.state_of_variable(name) != read.state)
                .then(|| changed("read", format!("the environment variable {name}"))),
            Input::Fields(class) => {
                let field = changes(class)?.fields.first().map(|field| format!("differs in the field {field}"));
                Some(reflected(class, changes(class)?.of_class.clone().or(field)?))
            }
            Input::Methods(class) => {
                let method = changes(class)?.declared_method.as_ref().map(|it| format!("differs in the method {it}"));
                Some(reflected(class, changes(class)?.of_class.clone().or(method)?))
            }
        }
    }

    /// A framework that lists a package finds classes that no code names.
    fn scanned(&self, package: &str) -> Option<Reason> {
        let build = &self.present.build;
        let new = self.new_classes.iter().filter(|class| tests_of(class, build).is_empty());
        let redeclared = self.changes.iter().filter(|(_, changes)| changes.is_redeclared);
        let candidates = new.map(|class| (class.info.name.as_str(), "is new"));
        let mut candidates =
            candidates.chain(redeclared.map(|(&name, it)| (name, it.of_class.as_deref().unwrap_or_default())));
        let is_found = |class: &str| !is_anonymous(class) && class.rsplit_once('.').map_or("", |it| it.0) == package;
        let (class, change) = candidates.find(|(class, _)| is_found(class))?;
        Some(Reason::new(class, format!("scanned the package of {class}, which {change}")))
    }
}

fn differing<'a>(
    old: &'a BTreeMap<String, Checksum>,
    new: &'a BTreeMap<String, Checksum>,
) -> impl Iterator<Item = &'a String> {
    old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect::<BTreeSet<_>>().into_iter()
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

//! Which of a JVM's reads of files, settings and classes would now give something else.

use super::changes::Changes;
use super::comparison::Comparison;
use super::surroundings;
use crate::reason::Reason;
use crate::world::body::name_of;
use crate::world::class::{Class, is_anonymous};
use crate::world::present::View;
use crate::world::recorded::Jvm;
use crate::world::test_methods::tests_of;
use difa_model::{Access, Input, Read, Surroundings};
use difa_project::slow_digest;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

pub struct Inputs<'a> {
    comparison: &'a Comparison<'a>,
    old: &'a Surroundings,
    salt: u64,
    view: View,
    /// By name.
    changes: &'a BTreeMap<&'a str, &'a Changes>,
    pub new_classes: Vec<&'a Class>,
    /// The classes that a scan would find otherwise than before, each with how.
    rescanned: Vec<(&'a str, &'a str)>,
}

impl<'a> Inputs<'a> {
    pub fn new(
        comparison: &'a Comparison,
        old: &'a Surroundings,
        salt: u64,
        changes: &'a BTreeMap<&'a str, &'a Changes>,
    ) -> Self {
        let present = comparison.present;
        let view = present.view_of(old);
        let known: FxHashSet<_> = old.roots.iter().flat_map(|root| &root.classes).map(|class| &class.0).collect();
        let is_seen = |class: &&Class| present.jvm.is_some() || view.successors.contains(&Some(class.root));
        let new_classes: Vec<_> =
            present.build.classes().filter(is_seen).filter(|it| !known.contains(&it.info.name)).collect();
        let new = new_classes.iter().filter(|class| tests_of(class, &present.build).is_empty());
        let redeclared = changes.iter().filter(|(_, changes)| changes.is_redeclared);
        let rescanned = (new.map(|class| (class.info.name.as_str(), "is new")))
            .chain(redeclared.map(|(&name, it)| (name, it.of_class.as_deref().unwrap_or_default())))
            .filter(|(class, _)| !is_anonymous(class))
            .collect();
        Self { comparison, old, salt, view, changes, new_classes, rescanned }
    }

    /// A change of which it is not known which tests it reaches.
    pub fn for_every_test(&self, jvm: &Jvm) -> Option<Reason> {
        // A launched JVM's command is compared instead.
        let by_build_files = || surroundings::by_build_files(self.comparison.present, &self.view, self.old, &jvm.reads);
        let change = surroundings::difference(self.comparison.present, &self.view, self.old, self.salt)
            .or_else(|| jvm.shared.is_none().then(by_build_files).flatten())
            .or_else(|| surroundings::hidden_class(self.comparison.present, &self.view, self.old, &self.new_classes))?;
        Some(Reason::new(&change, format!("{change}, and any test may depend on that")))
    }

    pub fn changed_reads<'r>(&self, reads: &'r [Read]) -> Vec<ChangedRead<'r>> {
        let mut known = FxHashMap::default();
        let changed = |read: &'r Read| {
            let found = known.entry((&read.input, read.state)).or_insert_with(|| {
                let is_class =
                    matches!(&read.input, Input::File(_, name) | Input::Resource(_, name) if name.ends_with(".class"));
                let by_value =
                    self.by_value(read).filter(|_| is_class || !self.is_ignored(read)).map(|reason| (reason, is_class));
                by_value.or_else(|| self.by_classes(&read.input).map(|reason| (reason, true)))
            });
            found.clone().map(|(reason, is_of_classes)| ChangedRead { read, reason, is_of_classes })
        };
        reads.iter().filter_map(changed).collect()
    }

    /// Those that have changed, and that the team says affect nothing.
    pub fn ignored_changes(&self, reads: &[Read]) -> BTreeSet<String> {
        reads.iter().filter(|read| self.is_ignored(read)).filter_map(|read| Some(self.by_value(read)?.cause)).collect()
    }

    fn is_ignored(&self, read: &Read) -> bool {
        self.comparison.present.rules.ignores(&self.view.places.root, &read.input)
    }

    fn by_value(&self, read: &Read) -> Option<Reason> {
        let changed = |verb: &str, what: &str| Reason::new(what, format!("{verb} {what}, which has changed"));
        let jvm = self.comparison.present.jvm.as_ref().map(|(jvm, _)| jvm);
        let command = self.comparison.present.command.as_ref().filter(|_| read.input == Input::Command);
        let now = (self.view.places.state_like(&read.input, self.salt, read.state))
            .or_else(|| Some(slow_digest(self.salt, "", command?.as_bytes())))
            .or_else(|| jvm?.state_of(&read.input, self.salt));
        Some(match &read.input {
            Input::Unseen(what) => Reason::new(format!("it {what}"), format!("{what}, which any change may reach")),
            _ if now? == read.state => return None,
            Input::File(access, name) | Input::Resource(access, name) => {
                match (access, if name.is_empty() { "." } else { name }) {
                    (Access::Opened, name) => changed("read", name),
                    (Access::LookedFor, name) => Reason::new(name, format!("looked for {name}, which is new or gone")),
                    (Access::Listed, name) => changed("listed", name),
                }
            }
            Input::Entries(name, key) => {
                changed("read", &if key.is_empty() { name.clone() } else { format!("{key}* in {name}") })
            }
            Input::Property(name) => changed("read", &format!("the system property {name}")),
            Input::Variable(name) => changed("read", &format!("the environment variable {name}")),
            Input::AllProperties => {
                let now = jvm?.properties(self.salt);
                let name = surroundings::differing(&self.old.properties, &now).next();
                changed("read", &name.map_or("a system property".into(), |name| format!("the system property {name}")))
            }
            Input::Program(name) => changed("ran", &format!("the program {name}")),
            Input::Command => changed("ran under", "the command"),
            _ => changed("read", "the environment as a whole"),
        })
    }

    fn by_classes(&self, input: &Input) -> Option<Reason> {
        let reflected = |class: &str, what: String| Reason::new(class, format!("reflected on {class}, which {what}"));
        let changes = |class: &String| self.changes.get(class.as_str());
        match input {
            Input::Resource(access, folder) => self.scanned(*access, &folder.replace('/', ".")),
            Input::Fields(class) => {
                let field = changes(class)?.fields.first().map(|field| format!("differs in the field {field}"));
                Some(reflected(class, changes(class)?.of_class.clone().or(field)?))
            }
            Input::Methods(class) => {
                let method = changes(class)?.declared_method.as_ref().map(|it| format!("differs in {it}"));
                Some(reflected(class, changes(class)?.of_class.clone().or(method)?))
            }
            Input::Class(class) => changes(class)
                .map(|_| Reason::new(class, format!("loaded {class}, which is not traced and has changed"))),
            Input::Lines(class, method) => self.has_moved(class, method).then(|| {
                Reason::new(
                    format!("the lines of {class}.{method}"),
                    format!("read a line number of {class}.{method}, which has moved"),
                )
            }),
            _ => None,
        }
    }

    fn has_moved(&self, class: &str, method: &str) -> bool {
        let lines = |class: &Class| {
            let named = class.info.methods.iter().filter(|it| name_of(&it.signature) == method);
            (class.info.source_file.clone(), named.map(|it| it.checksum_with_debug_data).collect::<Vec<_>>())
        };
        let mut builds = self.old.roots.iter().flat_map(|root| &root.classes).filter(|it| it.0 == class);
        builds.any(|old| {
            !self.comparison.build.named(class).iter().any(|new| lines(new) == lines(self.comparison.old.get(old.1)))
        })
    }

    /// A framework that lists a package finds classes that no code names. Listing a jar is not seen, but whatever scans
    /// a package also asks the class path's folders for it.
    fn scanned(&self, access: Access, package: &str) -> Option<Reason> {
        let is_in_jar = |class: &str| {
            let mut jars = self.old.roots.iter().zip(&self.view.successors).filter(|(old, _)| old.is_archive());
            let builds = self.comparison.build.named(class);
            jars.any(|(old, &now)| {
                old.classes.iter().any(|it| it.0 == class) || builds.iter().any(|it| Some(it.root) == now)
            })
        };
        let is_found = |class: &str| {
            let is_below = class.strip_prefix(package).is_some_and(|rest| rest.starts_with('.'));
            match access {
                Access::Listed if class.rsplit_once('.').map_or("", |it| it.0) == package => true,
                Access::Listed => (is_below || package.is_empty()) && is_in_jar(class),
                _ => is_below && is_in_jar(class),
            }
        };
        let (class, change) = self.rescanned.iter().find(|(class, _)| is_found(class))?;
        Some(Reason::new(*class, format!("scanned the package of {class}, which {change}")))
    }
}

pub struct ChangedRead<'r> {
    pub read: &'r Read,
    pub reason: Reason,
    /// Only classes differ, and no other file or setting.
    pub is_of_classes: bool,
}

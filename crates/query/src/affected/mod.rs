//! The tests that a new build can affect.
//!
//! `changes` compares each profiled class with the new one, `impact` spreads the changes through a JVM's static
//! initialisers, and this file holds each test against the result. JVMs are judged apart, because a store may hold tests
//! of several builds.

mod build;
mod changes;
mod impact;
mod observed;

pub use build::Build;

use anyhow::{Result, ensure};
use changes::{Changes, INITIALIZER};
use difa_classfile::access;
use difa_features::Source;
use difa_model::{Checksum, ClassInfo, Names, ProfileType, ProfileTypes, Setup, SetupKind, TestHeader, Variable};
use impact::{Impact, ran_changed};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// What a store holds.
pub struct Recording<'a> {
    pub profiles: &'a dyn Source,
    /// By test.
    pub headers: Vec<&'a TestHeader>,
    pub setups: Vec<Setup>,
    pub class: &'a (dyn Fn(Checksum) -> Result<ClassInfo> + Sync),
}

pub struct Affected {
    /// Ascending, each with its reason.
    pub tests: Vec<(usize, String)>,
    /// How many of the store's tests the build no longer has. They are not among `tests`.
    pub removed_tests: usize,
    pub changed_classes: usize,
    /// Profiled classes of packages that the build lacks altogether, such as traced dependencies.
    pub uncompared_classes: Vec<String>,
}

/// With `by_slice`, a changed method of the program counts only where a test observed its work. That needs `slicep`.
pub fn affected(recording: &Recording, build: &Build, by_slice: bool) -> Result<Affected> {
    let Profiled { jvms, test_code } = Profiled::read(recording)?;
    let checksums: BTreeSet<_> = jvms.iter().flat_map(|jvm| jvm.builds.iter().copied()).collect();
    let old = checksums.into_par_iter().map(|checksum| Ok((checksum, (recording.class)(checksum)?)));
    let old: FxHashMap<_, _> = old.collect::<Result<_>>()?;

    // Tests usually share the program's packages, so each side must show for itself that it was given.
    let package = |class: &ClassInfo| {
        (class.name.rsplit_once('.').map(|(package, _)| package.to_owned()), test_code.contains(&class.checksum))
    };
    let given: FxHashSet<_> = old.values().filter(|class| !build.named(&class.name).is_empty()).map(package).collect();
    ensure!(!given.is_empty(), "the build has none of the classes that the tests ran: name them with --classes");
    let (compared, uncompared): (Vec<_>, Vec<_>) = old.values().partition(|class| given.contains(&package(class)));
    let compare =
        |class: &ClassInfo| (class.checksum, Changes::between(class, build, |it| old.contains_key(&it.checksum)));
    let mut changes: FxHashMap<_, _> = compared.into_par_iter().map(compare).collect();
    changes.retain(|_, changes| changes.of_class.is_some() || !changes.methods.is_empty());

    let mut defaults = FxHashMap::<_, Vec<_>>::default();
    let profiled_names: FxHashSet<_> = old.values().map(|class| class.name.as_str()).collect();
    for class in build.classes().map(|class| &class.info).filter(|it| !profiled_names.contains(it.name.as_str())) {
        let inherited = class.methods.iter().filter(|it| !it.blocks.is_empty() && it.access & access::STATIC == 0);
        if !class.methods.iter().any(|method| method.signature.starts_with("<init>")) {
            inherited
                .for_each(|method| defaults.entry(method.signature.as_str()).or_default().push(class.name.as_str()));
        }
    }

    let comparison = Comparison { recording, build, old: &old, changes: &changes, defaults, by_slice };
    let judged = jvms.par_iter().map(|jvm| comparison.judge(jvm)).collect::<Result<Vec<_>>>()?;
    let (removed, mut tests): (Vec<_>, Vec<_>) =
        judged.into_iter().flatten().partition(|&(test, _)| comparison.is_removed(recording.headers[test]));
    tests.sort();
    let names = |classes: Vec<&ClassInfo>| classes.iter().map(|class| class.name.clone()).collect::<BTreeSet<_>>();
    Ok(Affected {
        tests,
        removed_tests: removed.len(),
        changed_classes: names(changes.keys().map(|checksum| &old[checksum]).collect()).len(),
        uncompared_classes: names(uncompared).into_iter().collect(),
    })
}

#[derive(Default)]
struct Jvm<'a> {
    tests: Vec<usize>,
    setups: Vec<&'a Setup>,
    /// Of which it ran a method, in a test or outside.
    builds: BTreeSet<Checksum>,
}

struct Profiled<'a> {
    jvms: Vec<Jvm<'a>>,
    test_code: FxHashSet<Checksum>,
}

impl<'a> Profiled<'a> {
    fn read(recording: &'a Recording) -> Result<Self> {
        let builds = |test| {
            let classes = recording.profiles.profile(test, ProfileTypes::NONE)?.names.classes;
            Ok(classes.iter().map(|class| (class.checksum, class.is_test_code)).collect::<Vec<_>>())
        };
        let builds = (0..recording.headers.len()).into_par_iter().map(builds).collect::<Result<Vec<_>>>()?;
        let test_code = builds.iter().flatten().filter(|build| build.1).map(|build| build.0).collect();
        let mut jvms = BTreeMap::<_, Jvm>::new();
        for (test, builds) in builds.into_iter().enumerate() {
            let jvm = jvms.entry(recording.headers[test].jvm).or_default();
            jvm.tests.push(test);
            jvm.builds.extend(builds.into_iter().map(|(checksum, _)| checksum));
        }
        for setup in &recording.setups {
            if let Some(jvm) = jvms.get_mut(&setup.jvm) {
                jvm.setups.push(setup);
                jvm.builds.extend(setup.methods.iter().map(|&(_, checksum, _)| checksum));
            }
        }
        Ok(Self { jvms: jvms.into_values().collect(), test_code })
    }
}

struct Comparison<'a> {
    recording: &'a Recording<'a>,
    build: &'a Build,
    old: &'a FxHashMap<Checksum, ClassInfo>,
    changes: &'a FxHashMap<Checksum, Changes>,
    /// By signature: the interfaces with such a default method of which nothing ran, so that it may be new.
    defaults: FxHashMap<&'a str, Vec<&'a str>>,
    by_slice: bool,
}

impl Comparison<'_> {
    fn judge(&self, jvm: &Jvm) -> Result<Vec<(usize, String)>> {
        let mut classes: Vec<_> = jvm.builds.iter().map(|build| (self.old[build].name.as_str(), *build)).collect();
        classes.sort_unstable();
        let impact = Impact::new(self.build, self.changes, &classes, &jvm.setups);
        let headers = &self.recording.headers;
        // Work for a scope that no test lies in, such as a suite class, may serve any of them.
        let affected_setup = |setup: &&Setup| {
            let reason = impact.of_setup(setup).filter(|_| setup.kind != SetupKind::StaticInitializer)?;
            let has_tests = jvm.tests.iter().any(|&test| is_in_scope(headers[test], &setup.scope));
            Some((has_tests.then(|| setup.scope.clone()), reason))
        };
        let setups: Vec<_> = jvm.setups.iter().filter_map(affected_setup).collect();
        let by_setup = |header| {
            setups.iter().find_map(|(scope, reason)| match scope {
                Some(scope) => is_in_scope(header, scope).then(|| format!("the set-up of {scope} {reason}")),
                None => Some(format!("work outside the tests of its JVM {reason}")),
            })
        };
        let judge = |&test: &usize| {
            let header = headers[test];
            let names = self.recording.profiles.profile(test, ProfileTypes::NONE)?.names;
            let reason = (self.by_changed_method(test, &names, &impact)?)
                .or_else(|| by_surroundings(header, &names, &impact))
                .or_else(|| by_setup(header))
                .or_else(|| self.by_unprofiled_class(&names, &classes))
                .or_else(|| self.by_gaps(header, &classes, &impact));
            Ok(reason.map(|reason| (test, reason)))
        };
        jvm.tests.par_iter().map(judge).filter_map(Result::transpose).collect()
    }

    fn by_changed_method(&self, test: usize, names: &Names, impact: &Impact) -> Result<Option<String>> {
        let signature = |method: u32| &names.methods[method as usize].signature;
        let has_changed = |&method: &u32| impact.has_changed(names.class_of(method).checksum, signature(method));
        let mut changed: Vec<_> = (0..names.methods.len() as u32).filter(has_changed).collect();
        if self.by_slice && !changed.is_empty() && self.recording.headers[test].incomplete.is_none() {
            let profile = self.recording.profiles.profile(test, ProfileType::Slicep.into())?;
            let is_observed = observed::observed_methods(&profile, self.build);
            changed.retain(|&method| is_observed[method as usize] || names.class_of(method).is_test_code);
        }
        Ok(changed.first().map(|&method| ran_changed(&names.class_of(method).name, signature(method))))
    }

    /// The store has nothing to compare a class with if none of its methods ran, but some of them would have had to.
    fn by_unprofiled_class(&self, names: &Names, classes: &[(&str, Checksum)]) -> Option<String> {
        let new_initializer = names.variables.iter().find_map(|variable| match variable {
            Variable::Field { class, .. } if builds_of(classes, class).next().is_none() => (self.build)
                .declares(class, INITIALIZER)
                .then(|| format!("uses {class}, whose static initialiser was not profiled")),
            _ => None,
        });
        new_initializer.or_else(|| {
            names.methods.iter().find_map(|method| {
                let (signature, declarer) = (&method.signature, names.classes[method.class as usize].name.as_str());
                let overrides = |interface: &&&str| {
                    self.build.ancestry(interface).contains(declarer)
                        && self.build.descendants(interface).iter().any(|it| builds_of(classes, it).next().is_some())
                };
                let interface = self.defaults.get(signature.as_str())?.iter().find(overrides)?;
                Some(format!("ran {declarer}.{signature}, which {interface} overrides"))
            })
        })
    }

    /// What the profile does not show, the test may have run.
    fn by_gaps(&self, header: &TestHeader, classes: &[(&str, Checksum)], impact: &Impact) -> Option<String> {
        if let Some(reason) = &header.incomplete {
            return Some(format!("its profile is incomplete: {reason}"));
        }
        if header.types.contains(ProfileType::Imported) {
            return Some("its profile is imported, and names no methods".into());
        }
        let may_differ = |name: &str| {
            let method = name.find('(').and_then(|descriptor| name[..descriptor].rfind('.'));
            let (class, signature) = method.map_or((name, ""), |dot| (&name[..dot], &name[dot + 1..]));
            let mut builds = builds_of(classes, class).peekable();
            if builds.peek().is_none() {
                return !self.build.named(class).is_empty();
            }
            builds.any(|build| impact.has_changed(build, signature))
                || impact.of_surroundings(class, signature).is_some()
        };
        let untraced = header.untraced.iter().find(|method| may_differ(&method.name))?;
        Some(format!("may have run {}, which could not be traced", untraced.name))
    }

    /// A runner may refuse a whole selection that names a test which is gone.
    fn is_removed(&self, header: &TestHeader) -> bool {
        let Some((class, (_, method))) = header.property("class").zip(header.name.split_once('#')) else {
            return false;
        };
        let method = method.split(['(', '[']).next().unwrap_or_default();
        let is_test = |signature: &String| signature.split('(').next() == Some(method);
        let had_it = |(build, changes): (&Checksum, &Changes)| {
            self.old[build].name == class && (self.build.named(class).is_empty() || changes.methods.iter().any(is_test))
        };
        let has_it = |class: &str| self.build.named(class).iter().any(|class| class.methods.keys().any(is_test));
        self.changes.iter().any(had_it) && !self.build.ancestry(class).into_iter().any(has_it)
    }
}

fn by_surroundings(header: &TestHeader, names: &Names, impact: &Impact) -> Option<String> {
    // A nested test class takes set-up and annotations from the classes around it.
    let class = header.property("class").unwrap_or_default();
    let mut enclosing = class.match_indices('$').map(|(end, _)| &class[..end]).chain([class]);
    enclosing.find_map(|class| impact.of_class(class)).or_else(|| {
        let mut methods = names.methods.iter();
        methods.find_map(|method| impact.of_surroundings(&names.classes[method.class as usize].name, &method.signature))
    })
}

/// A scope is a class, or a set-up that tests of several classes share, such as a Spring context.
fn is_in_scope(header: &TestHeader, scope: &str) -> bool {
    let rest = header.property("class").and_then(|class| class.strip_prefix(scope));
    let mut shared = header.properties.iter().filter(|(key, _)| key == "setups").flat_map(|(_, names)| names.lines());
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('$')) || shared.any(|name| name == scope)
}

/// `classes` is sorted.
fn builds_of(classes: &[(&str, Checksum)], class: &str) -> impl Iterator<Item = Checksum> {
    let from_first = &classes[classes.partition_point(|&(name, _)| name < class)..];
    from_first.iter().take_while(move |&&(name, _)| name == class).map(|&(_, checksum)| checksum)
}

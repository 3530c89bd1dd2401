//! Holds each test of one JVM against the changes.

use super::observed::observed_statements;
use super::ranking::Evidence;
use super::readers::Readers;
use crate::differences::comparison::Comparison;
use crate::differences::effects::Effects;
use crate::differences::inputs::{ChangedRead, Inputs};
use crate::differences::reach::Reach;
use crate::reason::Reason;
use crate::world::body::name_of;
use crate::world::class::{Class, INITIALIZER};
use crate::world::present::Kind;
use crate::world::recorded::{Jvm, is_in_scope};
use crate::world::run::Run;
use anyhow::Result;
use difa_classfile::access;
use difa_model::{Checksum, OUT_OF_STACK_OR_HEAP, Outcome, ProfileType, Reader, SetupKind, TestHeader, Variable};
use difa_store::Store;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

const WITHOUT_INPUTS: &str = "it was recorded without its files, jars and properties";

pub struct Verdict {
    pub test: usize,
    pub reason: Reason,
    pub evidence: Evidence,
    /// The changed methods in which it may have come to a change, each by its old class and its signature.
    pub reached: Vec<(Checksum, String)>,
}

#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub store: &'a Store,
    pub headers: &'a [&'a TestHeader],
    pub comparison: &'a Comparison<'a>,
}

struct Judge<'a> {
    question: Question<'a>,
    jvm: &'a Jvm,
    reach: Reach<'a>,
    /// By name: the builds that ran.
    builds: FxHashMap<&'a str, Vec<Checksum>>,
    reads: Vec<ChangedRead<'a>>,
    readers: Readers<'a>,
    /// Each with the scope that it serves, unless that is every test.
    setups: Vec<(Option<&'a str>, Reason)>,
    /// By signature: the interfaces with such a default method of which the store knows nothing, so that it may be new.
    defaults: FxHashMap<&'a str, Vec<&'a str>>,
    for_every_test: Option<Reason>,
    has_changes: bool,
}

impl<'a> Question<'a> {
    pub fn judge(self, jvm: &'a Jvm) -> Result<Vec<Verdict>> {
        if let Some(flaw) = jvm.flaw.filter(|_| jvm.is_damaged()) {
            let verdict = |&test| Verdict {
                test,
                reason: Reason::plain(flaw),
                evidence: Evidence::default(),
                reached: Vec::new(),
            };
            return Ok(jvm.tests.iter().map(verdict).collect());
        }
        let (comparison, old) = (self.comparison, &self.comparison.old);
        let changes = comparison.changes_in(jvm);
        let inputs = jvm.surroundings.as_ref().map(|old| Inputs::new(comparison, old, jvm.salt, &changes));
        let reads = inputs.as_ref().map(|inputs| inputs.changed_reads(&jvm.reads)).unwrap_or_default();
        let new_classes = inputs.as_ref().map_or(&[][..], |inputs| &inputs.new_classes);
        let unknown = || Reason::plain(WITHOUT_INPUTS);
        let for_every_test = jvm.flaw.map(Reason::plain).or_else(|| match &inputs {
            Some(inputs) => inputs.for_every_test(jvm),
            None => (comparison.present.jvm.is_some() || comparison.present.kind == Kind::OfLaunches).then(unknown),
        });
        let for_every_test = for_every_test
            .or_else(|| jvm.sources.is_empty().then(|| unseen_effect(comparison, jvm)).flatten())
            .or_else(|| without_coverage(comparison, jvm));
        let mut builds = FxHashMap::<_, Vec<_>>::default();
        jvm.ran.keys().for_each(|&class| builds.entry(old.get(class).info.name.as_str()).or_default().push(class));
        let mut judge = Judge {
            question: self,
            jvm,
            reach: Reach::new(comparison, jvm, &changes, new_classes, &reads),
            has_changes: inputs.is_none() || !changes.is_empty() || !new_classes.is_empty() || !reads.is_empty(),
            defaults: if inputs.is_none() { unprofiled_defaults(comparison) } else { FxHashMap::default() },
            setups: Vec::new(),
            builds,
            readers: Readers::new(jvm, &reads),
            reads,
            for_every_test,
        };
        judge.setups = judge.affected_setups();
        jvm.tests.par_iter().map(|&test| judge.verdict(test)).filter_map(Result::transpose).collect()
    }
}

impl<'a> Judge<'a> {
    fn verdict(&self, test: usize) -> Result<Option<Verdict>> {
        let Question { store, headers, comparison, .. } = self.question;
        let header = headers[test];
        let has_all_inputs =
            header.incomplete.as_deref() == Some(OUT_OF_STACK_OR_HEAP) && header.outcome == Outcome::Pass;
        let by_header = by_outcome(header)
            .or_else(|| by_gaps(header).filter(|_| self.has_changes || !has_all_inputs))
            .or_else(|| comparison.present.rules.reason(header))
            .or_else(|| self.without_launch(header));
        if !self.has_changes && by_header.is_none() && self.for_every_test.is_none() {
            return Ok(None);
        }
        let run = Run::read(store, self.jvm, test, header)?;
        let changed = self.reached_methods(&run);
        let observed = (header.types.contains(ProfileType::Slicep) && !changed.is_empty() && header.helpers.is_empty())
            .then(|| store.listed_profile(header, ProfileType::Slicep.into()))
            .transpose()?
            .map(|profile| observed_statements(&profile, comparison.build));
        let by_code = changed.first().map(|&method| {
            Reason::ran_changed(&run.names.class_of(method).name, &run.names.methods[method as usize].signature)
        });
        let reason = (by_outcome(header).or(by_code))
            .or_else(|| self.readers.reason(header, &run, comparison))
            .or_else(|| self.by_surroundings(header, &run))
            .or_else(|| self.by_setup(header))
            .or_else(|| self.by_unprofiled_class(&run))
            .or_else(|| self.by_untraced(header))
            .or(by_header)
            .or_else(|| self.for_every_test.clone());
        let evidence = |reason: &Reason| Evidence::of(comparison, &run, &changed, observed.as_deref(), &reason.cause);
        let name =
            |&method: &u32| (run.names.class_of(method).checksum, run.names.methods[method as usize].signature.clone());
        let reached = changed.iter().map(name).collect();
        Ok(reason.map(|reason| Verdict { test, evidence: evidence(&reason), reason, reached }))
    }

    /// `run` notes an item's command only after its JVM has saved it.
    fn without_launch(&self, header: &TestHeader) -> Option<Reason> {
        let is_launched = self.question.comparison.present.kind == Kind::OfLaunches && !self.jvm.is_helper;
        (is_launched && !self.jvm.launches.contains_key(&header.name)).then(|| Reason::plain(WITHOUT_INPUTS))
    }

    /// The changed methods in which the test may have come to a change.
    fn reached_methods(&self, run: &Run) -> Vec<u32> {
        let comparison = self.question.comparison;
        let reached = (0..).zip(run.each_method()).filter(|(_, (class, signature, counts))| {
            comparison.edit(class.checksum, signature).is_some_and(|edit| {
                let method = comparison.old.get(class.checksum).info.method(signature);
                edit.change_points.iter().any(|&point| counts.may_have_passed(point, method))
            })
        });
        reached.map(|(method, _)| method).collect()
    }

    fn by_surroundings(&self, header: &TestHeader, run: &Run) -> Option<Reason> {
        // A nested test class takes set-up and annotations from the classes around it.
        let class = header.identity.class().unwrap_or_default();
        let mut enclosing = class.match_indices('$').map(|(end, _)| &class[..end]).chain([class]);
        enclosing.find_map(|class| self.reach.of_class(class)).or_else(|| {
            run.each_method().find_map(|(class, signature, counts)| {
                self.reach.of_surroundings(class.checksum, signature, &|block| counts.may_have_run(block))
            })
        })
    }

    fn affected_setups(&self) -> Vec<(Option<&'a str>, Reason)> {
        let setups = self.jvm.setups.iter().filter(|setup| setup.kind != SetupKind::StaticInitializer);
        let by_code = setups.filter_map(|setup| Some((&setup.scope, self.reach.of_setup(setup)?)));
        let by_reads = self.reads.iter().filter_map(|ChangedRead { read, reason, .. }| match &read.reader {
            Reader::Setup(scope) => Some((scope, reason.clone())),
            _ => None,
        });
        let served = |scope: &'a String| {
            let has_tests = self.jvm.tests.iter().any(|&test| is_in_scope(self.question.headers[test], scope));
            // Its tests have since been recorded in other JVMs.
            let had_tests = || self.question.headers.iter().any(|header| is_in_scope(header, scope));
            // Work for a scope that no test lies in, such as a suite class, may serve any of them.
            (has_tests || had_tests()).then_some(scope.as_str())
        };
        by_code.chain(by_reads).map(|(scope, reason)| (served(scope), reason)).collect()
    }

    fn by_setup(&self, header: &TestHeader) -> Option<Reason> {
        self.setups.iter().find_map(|(scope, reason)| match scope {
            Some(scope) => is_in_scope(header, scope).then(|| reason.after(&format!("the set-up of {scope}"))),
            None if self.jvm.is_helper => Some(reason.after("the start-up of another JVM that it uses")),
            None if self.jvm.shared.is_some() => Some(reason.after("its command")),
            None => Some(reason.after("work outside the tests of its JVM")),
        })
    }

    /// A store without the class files has nothing to compare a class with if none of its methods ran.
    fn by_unprofiled_class(&self, run: &Run) -> Option<Reason> {
        let build = self.question.comparison.build;
        let new_initializer = run.names.variables.iter().find_map(|variable| match variable {
            Variable::Field { class, .. }
                if self.jvm.surroundings.is_none() && !self.builds.contains_key(class.as_str()) =>
            {
                build
                    .declares(class, INITIALIZER)
                    .then(|| Reason::new(class, format!("uses {class}, whose static initialiser was not profiled")))
            }
            _ => None,
        });
        new_initializer.or_else(|| {
            run.each_method().find_map(|(declarer, signature, _)| {
                let overrides = |interface: &&&str| {
                    build.ancestry(interface).contains(declarer.name.as_str())
                        && build.descendants(interface).iter().any(|class| self.builds.contains_key(class))
                };
                let interface = self.defaults.get(signature)?.iter().find(overrides)?;
                Some(Reason::new(*interface, format!("ran {}.{signature}, which {interface} overrides", declarer.name)))
            })
        })
    }

    /// What the profile does not show, the test may have run.
    fn by_untraced(&self, header: &TestHeader) -> Option<Reason> {
        let comparison = self.question.comparison;
        let may_differ = |name: &str| {
            let method = name.find('(').and_then(|descriptor| name[..descriptor].rfind('.'));
            let (class, signature) = method.map_or((name, ""), |dot| (&name[..dot], &name[dot + 1..]));
            let mut builds = self.jvm.classes().filter(|&it| comparison.old.get(it).info.name == class).peekable();
            if builds.peek().is_none() {
                return !comparison.build.named(class).is_empty();
            }
            builds.any(|build| {
                let has_changed = if signature.is_empty() {
                    comparison.changes.contains_key(&build)
                } else {
                    comparison.edit(build, signature).is_some()
                };
                has_changed || self.reach.of_surroundings(build, signature, &|_| true).is_some()
            })
        };
        let name = &header.untraced.iter().find(|method| may_differ(&method.name))?.name;
        Some(Reason::new(name, format!("may have run {name}, which could not be traced")))
    }
}

fn by_outcome(header: &TestHeader) -> Option<Reason> {
    header
        .outcome
        .is_failure()
        .then(|| Reason::plain("it failed last time"))
        .or(header.doubt.as_ref().map(Reason::plain))
}

/// Changed code that some test runs may now set a default of a library, which any later test may depend on.
fn unseen_effect(comparison: &Comparison, jvm: &Jvm) -> Option<Reason> {
    let mut methods = jvm.ran.iter().flat_map(|(&class, signatures)| signatures.iter().map(move |it| (class, it)));
    methods.find_map(|(class, signature)| {
        comparison.edit(class, signature)?;
        let setter = Effects::of_edit(comparison, class, signature).unseen?;
        Some(Reason::of_setter(&format!("{}.{}", comparison.old.get(class).info.name, name_of(signature)), &setter))
    })
}

fn without_coverage(comparison: &Comparison, jvm: &Jvm) -> Option<Reason> {
    let (present, _) = comparison.present.jvm.as_ref()?;
    (present.has_jacoco() && jvm.coverage.is_none())
        .then(|| Reason::plain("JaCoCo needs its coverage, which was not recorded"))
}

fn by_gaps(header: &TestHeader) -> Option<Reason> {
    match &header.incomplete {
        Some(why) => Some(Reason::new("its profile is incomplete", format!("its profile is incomplete: {why}"))),
        None if header.types.contains(ProfileType::Imported) => {
            Some(Reason::plain("its profile is imported, and names no methods"))
        }
        None => (header.outcome == Outcome::Unknown).then(|| Reason::plain("it had no verdict last time")),
    }
}

fn unprofiled_defaults<'a>(comparison: &'a Comparison) -> FxHashMap<&'a str, Vec<&'a str>> {
    let mut defaults = FxHashMap::<_, Vec<_>>::default();
    let is_interface = |class: &&Class| !class.info.methods.iter().any(|method| method.signature.starts_with("<init>"));
    let is_unprofiled = |class: &&Class| {
        !comparison.old.all.contains(&class.info.checksum)
            && !comparison.old.replaced.values().any(|old| old.info.name == class.info.name)
    };
    for class in comparison.build.classes().filter(is_interface).filter(is_unprofiled).map(|class| &class.info) {
        for method in class.methods.iter().filter(|it| !it.blocks.is_empty() && it.access & access::STATIC == 0) {
            defaults.entry(method.signature.as_str()).or_default().push(class.name.as_str());
        }
    }
    defaults
}

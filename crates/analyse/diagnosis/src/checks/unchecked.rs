//! The verdict of a whole suite on each statement of the program that it ran.

use crate::checks::callees::split;
use crate::checks::checker::{Checker, Checks};
use crate::checks::code::Code;
use crate::checks::doubts::doubts;
use crate::checks::run::Run;
use anyhow::{Result, ensure};
use difa_model::{Act, Checksum, Place, ProfileType, TestHeader, matches_wildcard};
use difa_store::{State, Store, StoredTest};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// The last that any test gives a statement counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It does nothing that could be checked, as with a closing brace or `super()`.
    Idle,
    Unchecked,
    /// Its effect left traced code or matters in a way that no slice shows, or it also ran where no slices were recorded.
    Unknown,
    Checked,
}

pub struct CheckedStatement {
    pub class: String,
    /// From the root of the sources.
    pub file: String,
    /// The newest build of its class that ran it.
    pub build: Checksum,
    pub signature: String,
    pub place: Place,
    pub verdict: Verdict,
    /// How many tests ran it.
    pub tests: usize,
}

impl CheckedStatement {
    pub fn line(&self) -> Option<u16> {
        if let Place::Line(line) = self.place { Some(line) } else { None }
    }

    pub fn name(&self) -> String {
        format!("{}.{}{}", self.class, self.signature, self.place)
    }
}

/// Why a test asserts nothing about the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Emptiness {
    NoAssertion,
    /// No statement of the program that it ran reaches its assertions.
    Unrelated,
}

pub struct SuiteChecks {
    /// By class and line.
    pub statements: Vec<CheckedStatement>,
    /// By name.
    pub empty_tests: Vec<(String, Emptiness)>,
    /// How many tests are incomplete or stale, or lack slices. What they ran is not known to be unchecked.
    pub unjudged_tests: usize,
}

struct Tally {
    verdict: Verdict,
    tests: usize,
}

#[derive(Default)]
struct MethodTally {
    statements: FxHashMap<Place, Tally>,
    /// The newest build of its class among the judged tests, with that test's time.
    build: (std::time::Duration, Checksum),
    /// It ran without slices, so any of its statements may be checked.
    is_unknown: bool,
}

/// By class and signature.
type Tallies = FxHashMap<String, FxHashMap<String, MethodTally>>;

impl SuiteChecks {
    pub fn of(checker: &Checker, tests: &[StoredTest]) -> Result<Self> {
        let (store, tallies) = (checker.code.store, Mutex::new(Tallies::default()));
        let judge = |test: &StoredTest| {
            let profile =
                store.listed_profile(&test.header, test.header.types.intersection(ProfileType::Slicep.into()))?;
            let run = Run::new(&checker.code, &profile)?;
            let checks = checker.checks(&test.header, &run).filter(|_| test.state == State::Ok);
            add(&tallies, &test.header, &run, checks.as_ref());
            Ok(checks.map(|checks| emptiness(&run, &checks)))
        };
        let judged: Vec<Option<Option<Emptiness>>> = tests.par_iter().map(judge).collect::<Result<_>>()?;
        ensure!(
            judged.iter().any(Option::is_some),
            "no test has whole, current slices (slicep) that show its assertions: give `unchecked` the test command \
             after --, or record the tests with `difa-profile run --profile full -- ...`"
        );
        let mut tallies = tallies.into_inner().expect("no reader panicked");
        // What set-up and static initialisers compute has no history in any test.
        let jvms: FxHashSet<_> = tests.iter().map(|test| test.header.jvm).collect();
        for (class, _, signature) in
            store.setup()?.iter().filter(|it| jvms.contains(&it.jvm)).flat_map(|it| &it.methods)
        {
            method_in(&mut tallies, class, signature).is_unknown = true;
        }
        let empty = tests.iter().zip(&judged).filter_map(|(test, it)| Some((test.header.name.clone(), (*it)??)));
        Ok(Self {
            statements: in_order(&checker.code, tallies)?,
            empty_tests: empty.collect(),
            unjudged_tests: judged.iter().filter(|it| it.is_none()).count(),
        })
    }

    pub fn keep_classes(&mut self, patterns: &[String]) {
        let is_named = class_filter(patterns);
        self.statements.retain(|statement| is_named(&statement.class));
    }

    /// The statements of each class that has unchecked ones. The class with the most comes first.
    pub fn worst_classes(&self) -> Vec<&[CheckedStatement]> {
        let unchecked = |class: &[CheckedStatement]| class.iter().filter(|it| it.verdict == Verdict::Unchecked).count();
        let mut classes: Vec<_> =
            self.statements.chunk_by(|a, b| a.class == b.class).filter(|it| unchecked(it) > 0).collect();
        classes.sort_by_cached_key(|class| (Reverse(unchecked(class)), class.len()));
        classes
    }
}

/// The positions of the tests that ran a class which a pattern names; without patterns, of all.
pub fn tests_of_classes(store: &Store, tests: &[StoredTest], patterns: &[String]) -> Result<Vec<usize>> {
    let (is_named, mut found) = (class_filter(patterns), Vec::new());
    for (position, test) in tests.iter().enumerate() {
        if patterns.is_empty() || store.classes_of(&test.header.name)?.iter().any(|class| is_named(&class.name)) {
            found.push(position);
        }
    }
    Ok(found)
}

/// A pattern that names a class takes in its nested classes.
fn class_filter(patterns: &[String]) -> impl Fn(&str) -> bool {
    let patterns: Vec<_> =
        patterns.iter().map(|it| it.trim().replace('/', ".")).flat_map(|it| [format!("{it}$*"), it]).collect();
    move |class| patterns.iter().any(|it| matches_wildcard(it, class))
}

fn method_in<'t>(tallies: &'t mut Tallies, class: &str, signature: &str) -> &'t mut MethodTally {
    tallies.entry(class.to_owned()).or_default().entry(signature.to_owned()).or_default()
}

fn add(tallies: &Mutex<Tallies>, header: &TestHeader, run: &Run, checks: Option<&Checks>) {
    let names = run.names;
    let mut verdicts = vec![Vec::new(); names.methods.len()];
    if let Some(checks) = checks {
        let doubts = doubts(run, checks);
        for (statement, name) in run.statements().zip(&names.statements).filter(|it| it.1.place != Place::Entry) {
            verdicts[name.method as usize].push((name.place, verdict(run, checks, &doubts, statement)));
        }
    }
    let mut tallies = tallies.lock().expect("no reader panicked");
    for (method, verdicts) in (0..).zip(verdicts).filter(|&(method, _)| !names.class_of(method).is_test_code) {
        let class = names.class_of(method);
        let tally = method_in(&mut tallies, &class.name, &names.methods[method as usize].signature);
        tally.is_unknown |= checks.is_none();
        tally.build = tally.build.max((header.recorded_at, class.checksum));
        for (place, verdict) in verdicts {
            let statement = tally.statements.entry(place).or_insert(Tally { verdict, tests: 0 });
            *statement = Tally { verdict: statement.verdict.max(verdict), tests: statement.tests + 1 };
        }
    }
}

fn verdict(run: &Run, checks: &Checks, doubts: &[bool], statement: u32) -> Verdict {
    match () {
        _ if checks.checked[statement as usize] => Verdict::Checked,
        _ if is_idle(run, statement) => Verdict::Idle,
        _ if checks.out_of_sight[statement as usize] || doubts[statement as usize] => Verdict::Unknown,
        _ => Verdict::Unchecked,
    }
}

fn is_idle(run: &Run, statement: u32) -> bool {
    let method = run.method_of(statement);
    let is_constructor = run.names.methods[method as usize].signature.starts_with("<init>");
    let superclass = run.class_of(method).info.superclass.as_deref();
    let is_implicit =
        |callee: &str| is_constructor && Some(split(callee).0) == superclass && callee.ends_with(".<init>()V");
    run.acts(statement).iter().all(|act| matches!(act, Act::Calls(_) | Act::Returns { has_value: false }))
        && run.callees(statement).all(is_implicit)
}

fn emptiness(run: &Run, checks: &Checks) -> Option<Emptiness> {
    // To verify a mock is to assert that the program made no other calls of it, too.
    let may_be_checked =
        |it: u32| checks.checked[it as usize] || checks.out_of_sight[it as usize] || !checks.verifications.is_empty();
    if checks.assertions.is_empty() {
        Some(Emptiness::NoAssertion)
    } else {
        (!run.statements().any(|it| run.is_program(it) && may_be_checked(it))).then_some(Emptiness::Unrelated)
    }
}

/// A source line stands once in its class, though it may be in several methods, as a field's initialiser is.
fn in_order(code: &Code, tallies: Tallies) -> Result<Vec<CheckedStatement>> {
    let mut statements = Vec::new();
    for (class, methods) in BTreeMap::from_iter(tallies) {
        let mut of_class = Vec::new();
        for (signature, method) in methods.into_iter().filter(|(_, method)| !method.statements.is_empty()) {
            let file = code.class(method.build.1)?.info.source_path();
            for (place, Tally { verdict, tests }) in method.statements {
                let verdict =
                    if method.is_unknown && verdict == Verdict::Unchecked { Verdict::Unknown } else { verdict };
                let (class, file, signature) = (class.clone(), file.clone(), signature.clone());
                of_class.push(CheckedStatement {
                    class,
                    file,
                    build: method.build.1,
                    signature,
                    place,
                    verdict,
                    tests,
                });
            }
        }
        of_class.sort_by_cached_key(|it| (it.line(), Reverse((it.verdict, it.tests)), it.signature.clone(), it.place));
        of_class.dedup_by(|a, b| a.line().is_some() && a.line() == b.line());
        statements.append(&mut of_class);
    }
    Ok(statements)
}

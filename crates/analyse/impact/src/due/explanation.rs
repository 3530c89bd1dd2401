//! What has changed since a test was recorded, and why each change leaves the test alone.

use crate::Present;
use crate::differences::changes::Changes;
use crate::differences::comparison::Comparison;
use crate::differences::inputs::{ChangedRead, Inputs};
use crate::differences::layers::Layers;
use crate::world::class::INITIALIZER;
use crate::world::recorded::Jvm;
use crate::world::run::Run;
use anyhow::Result;
use difa_model::{Reader, SetupKind, TestHeader};
use difa_store::Store;
use std::collections::{BTreeMap, BTreeSet};

pub struct Explanation {
    /// `None` if the test was recorded without its files, jars and properties.
    pub jdk: Option<String>,
    pub differences: Vec<Difference>,
}

pub struct Difference {
    pub what: String,
    /// Why it cannot reach the test. That holds only if the test is not due.
    pub why_not: String,
}

/// `None` if `present` cannot speak for the test.
pub fn explain(store: &Store, test: &TestHeader, present: &Present) -> Result<Option<Explanation>> {
    let layers = Layers::read(store, &[test], present)?;
    let Some(own) = layers.own_jvms().next() else { return Ok(None) };
    let mut found = Vec::<Difference>::new();
    for comparison in layers.compare(store)? {
        for jvm in comparison.jvms.iter().filter(|jvm| !jvm.is_damaged()) {
            let mut more = differences(&comparison, jvm, Some(&Run::read(store, jvm, 0, test)?));
            more.retain(|it| !found.iter().any(|known| known.what == it.what));
            found.append(&mut more);
        }
    }
    let jdk = own.surroundings.as_ref().map(|it| it.jdk.clone()).filter(|jdk| !jdk.is_empty());
    Ok(Some(Explanation { jdk, differences: found }))
}

/// For each JVM that recorded some of the tests: what has changed since, for it or for its helpers.
pub fn changes_by_jvm(store: &Store, tests: &[&TestHeader], present: &Present) -> Result<BTreeMap<u64, Vec<String>>> {
    let (layers, mut all) = (Layers::read(store, tests, present)?, BTreeMap::<_, Vec<_>>::new());
    for comparison in layers.compare(store)? {
        for jvm in comparison.jvms {
            let changes = differences(&comparison, jvm, None);
            for own in BTreeSet::from_iter(jvm.tests.iter().map(|&test| tests[test].jvm)) {
                let known = all.entry(own).or_default();
                known.extend(Vec::from_iter(changes.iter().map(|it| it.what.clone()).filter(|it| !known.contains(it))));
            }
        }
    }
    Ok(all)
}

fn differences(comparison: &Comparison, jvm: &Jvm, run: Option<&Run>) -> Vec<Difference> {
    let changes = comparison.changes_in(jvm);
    let mut found = Vec::new();
    for (class, changes) in &changes {
        found.extend(in_declarations(class, changes));
        let edited = changes.methods.keys().filter(|_| !comparison.build.named(class).is_empty());
        found.extend(edited.map(|method| {
            let name = difa_sources::java_signature(class, method);
            (format!("the code of {name} has changed"), why_not_method(jvm, run, class, method))
        }));
    }
    if let Some(old) = &jvm.surroundings {
        let inputs = Inputs::new(comparison, old, jvm.salt, &changes);
        let unscanned =
            "neither it nor its set-up lists that package, and no code that it runs has come to name the class";
        found.extend(
            inputs.new_classes.iter().map(|it| (format!("the class {} is new", it.info.name), unscanned.into())),
        );
        let mut reads = BTreeMap::new();
        for ChangedRead { read, reason, .. } in inputs.changed_reads(&jvm.reads).iter().filter(|it| !it.is_of_classes) {
            if !matches!(read.input, difa_model::Input::Unseen(_)) {
                reads.entry(format!("{} has changed", reason.cause)).or_insert_with(|| why_not_read(&read.reader));
            }
        }
        found.extend(reads);
        let ignored = inputs.ignored_changes(&jvm.reads).into_iter();
        found.extend(ignored.map(|path| (format!("{path} has changed"), "difa.toml ignores it".into())));
        found.extend(inputs.for_every_test(jvm).map(|reason| (reason.cause, String::new())));
    }
    found.into_iter().map(|(what, why_not)| Difference { what, why_not }).collect()
}

fn in_declarations(class: &str, changes: &Changes) -> Vec<(String, String)> {
    if let Some(change) = &changes.of_class {
        return vec![(format!("{class} {change}"), "neither it nor its set-up uses that class or a subtype".into())];
    }
    let fields = changes.fields.iter().map(|field| format!("the field {field}"));
    let unseen = "no code that it runs has come to name that, and it does not reflect on the class";
    fields
        .chain(changes.declared_method.clone())
        .map(|it| (format!("{class} differs in {it}"), unseen.into()))
        .collect()
}

fn why_not_method(jvm: &Jvm, run: Option<&Run>, class: &str, method: &str) -> String {
    let has_run = run.is_some_and(|run| run.each_method().any(|it| it.0.name == class && it.1 == method));
    let setup = jvm.setups.iter().find(|setup| setup.methods.iter().any(|it| it.0 == class && it.2 == method));
    match setup {
        _ if method == INITIALIZER => "it uses nothing that the change initialises".into(),
        _ if has_run => "it ran that method, but never came to a place where the old and the new code part".into(),
        Some(setup) if setup.kind == SetupKind::StaticInitializer => {
            format!("that ran in the static initialiser of {}, whose results it does not use", setup.scope)
        }
        Some(setup) => format!("that ran in the set-up of {}, which it has no part in", setup.scope),
        None => "neither it nor its set-up ran that method".into(),
    }
}

fn why_not_read(reader: &Reader) -> String {
    match reader {
        Reader::Test(test) => format!("it did not read that; {test} did"),
        Reader::Setup(scope) => format!("it did not read that; the set-up of {scope} did"),
        Reader::Initializer(class) => {
            format!("the static initialiser of {class} read that, and it does not use the class")
        }
        Reader::Library(_, reader) => why_not_read(reader),
    }
}

//! A path reports an object once, and still tells apart the objects that only look alike.

use crate::support::{Workspace, fixture};
use difa_classfile::ClassFile;
use difa_trace::{Detail, Operation, Source};
use std::collections::BTreeMap;

/// By line: the words after this one in its comment.
fn comments(word: &str) -> BTreeMap<String, String> {
    let source = std::fs::read_to_string(fixture("object-names/Aliases.java")).unwrap();
    let comment = |line: &str| Some(line.split_once(&format!("// {word} "))?.1.to_owned());
    (1..).zip(source.lines()).filter_map(|(number, line)| Some((format!("{number}"), comment(line)?))).collect()
}

#[test]
fn each_read_finds_the_write_to_its_own_object() {
    let workspace = Workspace::with_api_and_classes("object-names", &[]);
    workspace.difa_line("run --profile dup -- java -cp classes Aliases").succeeds();
    assert_reads(&workspace);
}

#[test]
fn a_frozen_log_with_names_gives_the_same_rows() {
    let workspace = Workspace::new();
    workspace.difa(&["replay", &fixture("formats/v3/named-objects").display().to_string()]).succeeds();
    assert_reads(&workspace);
}

fn assert_reads(workspace: &Workspace) {
    let (writes, mut found) = (comments("writes"), BTreeMap::<_, Vec<_>>::new());
    for row in workspace.table(&["show", "Aliases", "--profile", "dup"]) {
        let [from, to] = ["from", "to"].map(|end| row[end].rsplit(':').next().unwrap().to_owned());
        if let Some(written) = writes.get(&from) {
            found.entry(to).or_default().extend(vec![written.as_str(); row["count"].parse().unwrap()]);
        }
    }
    let found = found.into_iter().map(|(line, mut values)| {
        values.sort_unstable();
        (line, values.join(" "))
    });
    assert_eq!(BTreeMap::from_iter(found), comments("reads"));
}

#[test]
fn probes_are_dropped_only_where_another_thread_cannot_change_the_object_without_a_race() {
    let workspace = Workspace::with_api_and_classes("object-names", &[]);
    let bytes = std::fs::read(workspace.path("classes/Aliases.class")).unwrap();
    let plan = difa_instrument::instrument(&ClassFile::parse(&bytes).unwrap(), Detail::Accesses).unwrap().plan;
    let dropped_in = |name: &str| {
        let is_named = |index: u32| plan.info.methods[index as usize].signature.starts_with(name);
        let steps = &plan.methods.iter().find(|method| is_named(method.index)).unwrap().steps;
        let has_no_probe = |operation: &Operation| match operation {
            Operation::GetField { object, .. } | Operation::PutField { object, .. } => {
                matches!(object, Source::Named(_))
            }
            _ => false,
        };
        steps.iter().filter(|step| has_no_probe(&step.operation)).count()
    };
    assert_eq!(["repeated", "bothWaysReport", "volatileField", "acrossALock"].map(dropped_in), [3, 1, 0, 0]);
}

//! Which stored test each of PIT's ids stands for.

use crate::support::Workspace;
use difa_model::{Profile, ProfileType, Table, TestHeader};
use difa_store::Store;

const JUPITER: &str = "p.New.[engine:junit-jupiter]/[class:p.New]";

/// Each test is its name and properties. Only the expected one has a feature of its own, so it alone is a cover.
fn check(tests: &[(&str, &[(&str, &str)])], killer: &str, others: &str, expected: Result<&str, &str>) {
    let workspace = Workspace::new();
    let store = Store::open_or_create(&workspace.path(".difa")).unwrap();
    for &(name, properties) in tests {
        let mut header = TestHeader::new(name, ProfileType::Imported.into());
        properties.iter().for_each(|(key, value)| header.identity.set(key, value));
        let imported = [("all", 1)].into_iter().chain((expected == Ok(name)).then_some(("own", 1))).collect();
        store
            .save_test(&header, &Profile::default().with_table(ProfileType::Imported, Table::Named(imported)))
            .unwrap();
    }
    let mutant = format!("<killingTests>{killer}</killingTests><succeedingTests>{others}</succeedingTests>");
    workspace.write("core/target/mutations.xml", format!("<mutations>\n<mutation>{mutant}</mutation>\n</mutations>\n"));
    let arguments = ["evaluate", "--defects", "core/target/mutations.xml", "--replications", "1"];
    if let Err(message) = expected {
        workspace.difa(&arguments).exits_with(1).says(message);
        return;
    }
    let rows = workspace.table(&arguments);
    let cover = rows.iter().find(|row| row["technique"] == "coverage" && row["budget"].is_empty()).unwrap();
    assert_eq!([&cover["tests_per_defect"], &cover["defects"]], ["1.0", "100.0"], "{killer}");
}

#[test]
fn a_label_is_not_an_index() {
    let labelled: &[(_, &[_])] = &[
        ("p.Old#m[1]", &[("class", "p.Old"), ("member", "m[1]")]),
        ("p.Old#m[2]", &[("class", "p.Old"), ("member", "m[0]")]),
        ("p.Old#m[3]", &[("class", "p.Old"), ("member", "m[a|b]")]),
    ];
    check(labelled, "p.Old.m[1](p.Old)", "", Ok("p.Old#m[1]"));
    check(labelled, "p.Old.m[a|b](p.Old)", "", Ok("p.Old#m[3]"));
    check(labelled, "p.Old.[engine:junit-vintage]/[runner:p.Old]/[test:m%5B0%5D(p.Old)]", "", Ok("p.Old#m[2]"));
    check(labelled, "p.Old.m[2](p.Old)", "", Err("no row labelled `p.Old#m[2]`"));
    let unlabelled: &[(_, &[_])] = &[("p.Old#m[1]", &[]), ("p.Old#m[2]", &[])];
    check(unlabelled, "p.Old.m[1](p.Old)", "p.Old.m[0](p.Old)", Ok("p.Old#m[2]"));
    check(unlabelled, "p.Old.m[1](p.Old)", "p.Old.m[2](p.Old)", Err("no row labelled"));
    check(unlabelled, "p.Old", "", Err("PIT ran the 2 tests of `p.Old` as one"));
}

#[test]
fn overloads_modules_and_other_engines_are_told_apart() {
    let scenario = "[engine:cucumber]/[feature:a]/[scenario:3]";
    let tests: &[(_, &[_])] = &[
        ("p.New#m()", &[]),
        ("p.New#m([I,java.lang.String)[1]", &[]),
        ("core:p.New#n", &[("module", "core")]),
        ("web:p.New#n", &[("module", "web")]),
        ("a scenario", &[("id", scenario)]),
    ];
    check(tests, &format!("{JUPITER}/[method:m()]"), "", Ok("p.New#m()"));
    let invocation = "[test-template:m(%5BI, java.lang.String)]/[test-template-invocation:#1]";
    check(tests, &format!("{JUPITER}/{invocation}"), "", Ok("p.New#m([I,java.lang.String)[1]"));
    check(tests, &format!("{JUPITER}/[method:n()]"), "", Ok("core:p.New#n"));
    check(tests, &format!("p.All.[engine:junit-platform-suite]/[suite:p.All]/{scenario}"), "", Ok("a scenario"));
}

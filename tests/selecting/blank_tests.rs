//! Tests that ran no traced main code.

use crate::support::Workspace;
use difa_model::{ClassRef, Count, Method, Names, Profile, ProfileType, Table, TestHeader};
use difa_store::Store;

const REASON: &str = "ran no traced main code, so nothing is known of it";

/// `a` and `a2` run one method of the main code and `b` another. `x` and `y` run only test code.
fn suite() -> Workspace {
    let workspace = Workspace::new();
    let store = Store::open_or_create(&workspace.path(".difa")).unwrap();
    for (name, class, checksum) in [("a", "A", 1), ("a2", "A", 1), ("b", "B", 2), ("x", "Test", 3), ("y", "Test", 3)] {
        store.save_class(&difa_model::ClassInfo { name: class.into(), checksum, ..Default::default() }).unwrap();
        let names = Names {
            classes: vec![ClassRef { name: class.into(), checksum, is_test_code: class == "Test" }],
            methods: vec![Method { class: 0, signature: "m()V".into() }],
            blocks: vec![difa_model::Block { method: 0, offset: 0 }],
            ..Names::default()
        };
        let profile = Profile::new(names).with_table(ProfileType::Bb, Table::Singles(vec![Count { to: 0, count: 1 }]));
        store.save_test(&TestHeader::new(name, "bb,bbe,dup".parse().unwrap()), &profile).unwrap();
    }
    workspace
}

fn cells(workspace: &Workspace, line: &str, column: &str) -> Vec<String> {
    workspace.table(&Vec::from_iter(line.split(' '))).iter().map(|row| row[column].clone()).collect()
}

#[test]
fn a_full_cover_keeps_them_before_any_repeat() {
    let workspace = suite();
    for options in
        ["", " --exact", " --by signature", " --by coverage --budget 4", " --budget 4", " --by cluster --budget 4"]
    {
        let reasons = cells(&workspace, &format!("select{options}"), "reason");
        assert_eq!(
            (reasons.len(), reasons.iter().filter(|&it| it == REASON).count()),
            (4, 2),
            "{options}: {reasons:?}"
        );
    }
    assert_eq!(
        cells(&workspace, "select --by coverage --budget 100%", "reason")[2..],
        [REASON, REASON, "adds 1 feature in round 2"]
    );
    workspace.difa_line("select --by coverage --budget 3").says("2 tests ran no traced main code").says("this keeps 1");
    // Having no features of one type is not the same.
    assert_eq!(cells(&workspace, "select --profile dup", "reason"), [REASON; 2]);
    workspace.write("defects.csv", "test,defect\nx,1\ny,2\n");
    let rows = workspace.table(&["evaluate", "--defects", "defects.csv", "--profile", "bb", "--replications", "5"]);
    let cover = rows.iter().find(|row| row["technique"] == "coverage" && row["budget"].is_empty()).unwrap();
    assert_eq!([&cover["selected"], &cover["defects"]], ["80.0", "100.0"]);
}

#[test]
fn they_are_equivalent_to_none() {
    let workspace = suite();
    for weights in ["1,1,1,1", "0,1,0,1"] {
        assert_eq!(cells(&workspace, &format!("compare x y --weights {weights}"), "equivalence"), ["0.0"]);
    }
    for (options, clusters) in [
        ("--by signature", "11234"),
        ("--by signature --min-equivalence 0", "11123"),
        ("--count 100%", "11234"),
        ("--count 3", "11233"),
        ("--count 1", "11111"),
    ] {
        assert_eq!(cells(&workspace, &format!("clusters {options}"), "cluster").concat(), clusters, "{options}");
    }
    for types in ["bb", "bb,bbe,dup"] {
        workspace
            .difa_line(&format!("report --output page.html --profile {types} --by coverage --budget 2"))
            .succeeds();
        let page = workspace.read("page.html");
        assert!(page.contains(r#""groups":[[0,1]],"gaps":[{"kind":"Tests that ran no traced main code","name":"x""#));
        assert_eq!(page.matches(r#""standIns":[],"moreStandIns":0,"code":[],"moreCode":0,"neighbours":[]"#).count(), 2);
    }
    workspace.difa_line("forget a a2 b").succeeds();
    workspace.difa_line("report --output page.html").succeeds().says("2 of 2 tests");
}

//! `select`, `clusters`, `pursue` and `evaluate`, on imported and generated profiles.

use crate::support::{Row, Workspace};
use difa_model::{Block, ClassInfo, ClassRef, Count, Method, Names};
use difa_model::{Outcome, Profile, ProfileType, Table, TestHeader};
use difa_store::Store;
use std::time::Duration;

fn imported(lines: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("suite.txt", lines);
    workspace.difa_line("import suite.txt").succeeds();
    workspace
}

/// Each test is its name, outcome, seconds and count of one feature.
fn stored(tests: &[(&str, Outcome, u64, u64)]) -> Workspace {
    let workspace = Workspace::new();
    let store = Store::open_or_create(&workspace.path(".difa")).unwrap();
    for &(name, outcome, seconds, count) in tests {
        let duration = Duration::from_secs(seconds);
        let header = TestHeader { outcome, duration, ..TestHeader::new(name, ProfileType::Imported.into()) };
        store
            .save_test(
                &header,
                &Profile::default()
                    .with_table(ProfileType::Imported, Table::Named([("f", count)].into_iter().collect())),
            )
            .unwrap();
    }
    workspace
}

fn printed(workspace: &Workspace, line: &str) -> Vec<String> {
    workspace.difa_line(line).succeeds().stdout.lines().map(str::to_owned).collect()
}

fn table(workspace: &Workspace, line: &str) -> Vec<Row> {
    workspace.table(&line.split(' ').collect::<Vec<_>>())
}

/// Greedy takes 3, then 1 and 2, though 1 and 2 are a cover. The other tests keep features from merging.
const TRAP: &str = "1 2 3\n4 5 6\n1 2 4 5\n1\n4\n";

#[test]
fn select_prints_a_cover_with_reasons_and_says_what_it_keeps() {
    let workspace = imported(TRAP);
    let finished = workspace.difa_line("select --format tsv").succeeds();
    assert!(finished.stdout.starts_with("test\treason\n3\tadds 4 features\n"), "{finished:?}");
    assert_eq!(finished.stderr, "3 of 5 tests (60.0%) keep 6 of 6 unique features (imported).\n");
    workspace.difa_line("select --by coverage --budget 20%").says("1 of 5 tests (20.0%) keeps 4 of 6");
    let order = table(&workspace, "select --by coverage --budget 100%");
    assert_eq!((order.len(), &*order[4]["reason"]), (5, "adds 1 feature in round 2"));
    workspace.difa_line("select --exact").says("cover of 2 tests is proven smallest").says("keep 6 of 6");
    assert_eq!(printed(&workspace, "select --budget 3"), printed(&workspace, "select --by Blend --budget 3"));
}

#[test]
fn given_tests_count_as_covered_and_are_not_printed() {
    let workspace = imported(TRAP);
    workspace.write("given.txt", "\u{feff}1\r\n\r\n1\r\n");
    let finished = workspace.difa_line("select --given given.txt").says(", with the 1 given, keeps 6 of 6");
    assert_eq!(finished.stdout, "2\n");
    workspace.write("given.txt", "1\n\nnobody\n");
    workspace.difa_line("select --given given.txt").exits_with(1).says("given.txt, line 3").says("`nobody`");
}

#[test]
fn every_technique_keeps_failures_first_and_stays_within_a_time() {
    let tests = [("a", Outcome::Pass, 2, 1), ("b", Outcome::Pass, 9, 2), ("c", Outcome::Timeout, 3, 3)];
    let workspace = stored(&tests);
    for by in ["coverage", "cluster", "signature --weights 1,0,0,0", "random", "blend"] {
        assert_eq!(printed(&workspace, &format!("select --by {by} --keep-failures --budget 5s")), ["c", "a"], "{by}");
        assert_eq!(printed(&workspace, &format!("select --by {by} --keep-failures --budget 1s")), ["c"], "{by}");
    }
    imported(TRAP).difa_line("select --budget 5s").exits_with(1).says("no durations");
}

#[test]
fn options_that_would_be_ignored_are_usage_errors() {
    for (line, message) in [
        ("select --metric jaccard", "--by cluster"),
        ("select --by random --per-cluster 2", "--by cluster"),
        ("select --by blend --exact", "--by coverage"),
        ("select --exact --budget 5", "--budget"),
        ("select --min-equivalence 0.9", "--by signature"),
        ("select --budget 120%", "up to 100%"),
        ("select --by signature --weights 1,1", "four numbers"),
        ("clusters", "--count"),
        ("clusters --count 90s", "a count"),
        ("compare a", "2 values"),
    ] {
        Workspace::new().difa_line(line).exits_with(2).says(message);
    }
}

#[test]
fn stores_with_no_test_one_test_or_identical_tests_work() {
    for count in [0, 1, 3] {
        let workspace = stored(&["a", "b", "c"].map(|name| (name, Outcome::Pass, 1, 1))[..count]);
        for options in ["", "--exact", "--by cluster", "--by signature --weights 1,0,0,0", "--by random", "--by blend"]
        {
            assert_eq!(printed(&workspace, &format!("select {options}")).len(), count.min(1), "{options}");
        }
        assert_eq!(printed(&workspace, "select --budget 100%").len(), count);
        assert_eq!(printed(&workspace, "pursue").len(), count.min(1));
        let clusters = table(&workspace, "clusters --count 2 --linkage ward");
        assert_eq!(clusters.iter().map(|row| &*row["cluster"]).collect::<String>(), "1".repeat(count));
        assert_eq!(
            table(&workspace, "compare --all-pairs --weights 1,0,0,0").len(),
            count * count.saturating_sub(1) / 2
        );
        workspace.write("defects.csv", "test,defect\na,x\n");
        workspace.difa_line("evaluate --defects defects.csv --plot plot.svg").exits_with((count == 0).into());
    }
}

#[test]
fn imported_profiles_have_only_the_first_signature_measure() {
    let workspace = imported(TRAP);
    workspace.difa_line("compare 1 3").exits_with(1).says("--weights 1,0,0,0");
    assert_eq!(printed(&workspace, "compare 1 3 --weights 1,0,0,0 --format tsv")[1], "1\t3\t0.4\t\t\t\t0.4\t0.0");
    workspace.difa_line("compare 1 9").exits_with(1).says("`9`");
}

#[test]
fn pursuit_samples_the_clusters_and_then_follows_failures() {
    let counts = [("a", 1), ("b", 2), ("c", 4), ("d", 7), ("x", 50), ("y", 51)];
    let workspace = stored(&counts.map(|(name, count)| (name, Outcome::Unknown, 0, count)));
    let clusters = table(&workspace, "clusters --count 2");
    assert_eq!(clusters.iter().map(|row| &*row["cluster"]).collect::<String>(), "111122");
    let mut sample = printed(&workspace, "pursue --count 2");
    sample.sort();
    assert!(sample.len() == 2 && *sample[0] <= *"d" && *sample[1] >= *"x", "{sample:?}");

    let step = |verdicts: &str| {
        workspace.write("verdicts.csv", format!("My audit\r\n\r\nVerdict;Test\r\nPASS;x\r\n{verdicts}"));
        workspace.difa_line("pursue --verdicts verdicts.csv --neighbours 2")
    };
    assert_eq!(step("Fail;d\r\n;c\r\n").stdout, "c\nb\n");
    assert_eq!(step("fail;d\r\npass;c\r\nfail;b\r\n").stdout, "a\n");
    assert_eq!(step("fail;d\r\npass;c\r\npass;b\r\n").succeeds().says("is over").stdout, "");
    step("maybe;d\r\n").exits_with(1).says("line 5: `maybe` is not a verdict");
    step("fail;x\r\n").exits_with(1).says("line 5: `x` has the other verdict");
}

#[test]
fn evaluate_measures_every_technique_beside_random_on_any_number_of_threads() {
    // Only test 20 has feature 99, and only it reveals the defect.
    let workspace = imported(&((0..19).map(|test| format!("1 {}\n", 2 + test % 3)).collect::<String>() + "99\n"));
    workspace.write("defects.tsv", "test\tdefect\n20\trare\n20\tRare\n");
    let line = "evaluate --defects defects.tsv --replications 50 --weights 1,0,0,0 --plot plot.svg";
    let rows = table(&workspace, line);
    assert_eq!(rows.len(), 5 * 6 + 2);
    for row in rows.iter().filter(|row| row["budget"].is_empty()) {
        let columns = ["selected", "failures", "defects", "defects_ci", "tests_per_defect", "random_defects"];
        assert_eq!(columns.map(|column| &*row[column]), ["20.0", "1.0", "100.0", "0.0", "4.0", "20.0"], "{row:?}");
    }
    assert!(workspace.read("plot.svg").contains("<title>complete cover: 20.0, 100.0</title>"));
    let on_threads = |threads: &str| {
        let mut command = workspace.difa_command(&line.split(' ').collect::<Vec<_>>());
        command.env("RAYON_NUM_THREADS", threads).output().unwrap().stdout
    };
    assert_eq!(on_threads("1"), on_threads("5"));
    workspace.difa_line("evaluate --defects defects.tsv --plot no/plot.svg").exits_with(1).says("no folder no");
    workspace.write("defects.tsv", "test\tdefect\n20\trare\n21\tother\n");
    workspace.difa_line("evaluate --defects defects.tsv").exits_with(1).says("line 3").says("`21`");
}

#[test]
fn evaluate_takes_pits_mutants_as_defects() {
    let workspace = stored(&["p.A#m", "p.A#n[1]", "p.A#o"].map(|name| (name, Outcome::Pass, 0, 1)));
    let evaluate = |mutations: &[&str]| {
        let mutation = |inside| format!("<mutation detected='true'><lineNumber>2</lineNumber>{inside}</mutation>\n");
        let mutations: String = mutations.iter().map(mutation).collect();
        workspace.write("mutations.xml", format!("<?xml version=\"1.0\"?>\n<mutations>\n{mutations}</mutations>\n"));
        workspace.difa_line("evaluate --defects mutations.xml --replications 2")
    };
    let (both, gone) = ("p.A.m(p.A)|p.A.n[0: a&lt;b](p.A)", "p.A.gone(p.A)");
    let [both, gone, none] = [both, gone, ""].map(|ids| format!("<killingTests>{ids}</killingTests>"));
    (evaluate(&[&both, &gone, &none, &both]).succeeds())
        .says("line 4: the store has no test named `p.A#gone`")
        .says("left out 2 of 4 mutants")
        .says("3 tests, 2 failures, 2 defects");
    evaluate(&[&gone]).exits_with(1).says("nor any other");
    evaluate(&["<killingTest>p.A.m(p.A)</killingTest>"]).exits_with(1).says("fullMutationMatrix");
}

#[test]
fn a_cover_of_most_of_a_suite_says_what_would_keep_fewer() {
    let workspace = Workspace::new();
    let store = Store::open_or_create(&workspace.path(".difa")).unwrap();
    store.save_class(&ClassInfo { name: "C".into(), ..ClassInfo::default() }).unwrap();
    // All enter one method, and each has a block of its own.
    for offset in 0..20 {
        let names = Names {
            classes: vec![ClassRef { name: "C".into(), checksum: 0, is_test_code: false }],
            methods: vec![Method { class: 0, signature: "run()V".into() }],
            blocks: vec![Block { method: 0, offset }],
            ..Names::default()
        };
        let once = || Table::Singles(vec![Count { to: 0, count: 1 }]);
        let profile = Profile::new(names).with_table(ProfileType::Mc, once()).with_table(ProfileType::Bb, once());
        store.save_test(&TestHeader::new(offset.to_string(), "mc,bb".parse().unwrap()), &profile).unwrap();
    }
    workspace.difa_line("select").says(
        "For fewer:
  --profile mc     1 test (5%), with every feature of those types
  --budget 25%     5 tests (25%), with 28% of the features
  --budget 10%     2 tests (10%), with 14% of the features
20 of 20 tests",
    );
    for line in ["select --profile mc", "select --budget 90%"] {
        assert!(!workspace.difa_line(line).succeeds().stderr.contains("For fewer"), "{line}");
    }
}

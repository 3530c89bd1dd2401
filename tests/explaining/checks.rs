//! `unchecked` and `locate`. Comments in `fixtures/checks` mark the lines that they must find.

use crate::support::{Finished, Jdk, Row, Workspace, files_under, fixture};
use std::collections::BTreeSet;

const QUICK_START: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC";
const BANK: [&str; 3] =
    ["src/main/java/bank/Account.java", "src/main/java/bank/Branch.java", "src/main/java/bank/Fees.java"];
const CART: &str = "faults/src/main/java/shop/Cart.java";

/// Each as `File.java:LINE`.
fn marked(files: &[&str], mark: &str) -> BTreeSet<String> {
    let mut places = BTreeSet::new();
    for file in files {
        let source = std::fs::read_to_string(fixture("checks").join(file)).unwrap();
        let lines = source.lines().zip(1..).filter(|(line, _)| line.ends_with(&format!("// {mark}")));
        places.extend(lines.map(|(_, number)| format!("{}:{number}", file.rsplit('/').next().unwrap())));
    }
    assert!(!places.is_empty(), "no line is marked {mark}");
    places
}

fn places<'r>(rows: impl IntoIterator<Item = &'r Row>) -> BTreeSet<String> {
    rows.into_iter().map(|row| format!("{}:{}", row["file"].rsplit('/').next().unwrap(), row["line"])).collect()
}

fn compile(workspace: &Workspace, project: &str) {
    for (sources, output) in [("src/main", "target/classes"), ("src/test", "target/test-classes")] {
        let options = ["-cp", &format!("lib/*:{project}/target/classes"), "-proc:none"];
        workspace.compile(
            &Jdk::default(),
            &workspace.path(project).join(sources),
            &format!("{project}/{output}"),
            &options,
        );
    }
}

fn record(workspace: &Workspace, project: &str, options: &str, selection: &str) -> Finished {
    let class_path = format!("{project}/target/classes:{project}/target/test-classes:lib/*");
    let junit = format!("org.junit.platform.console.ConsoleLauncher execute --include-classname .* {selection}");
    workspace.difa_line(&format!("run {options} -- java -ea {QUICK_START} -cp {class_path} {junit}"))
}

/// One test, so that the jars are fetched once.
#[test]
fn slices_show_what_no_test_checks_and_where_a_fault_lies() {
    let workspace = Workspace::new();
    for file in files_under(&fixture("checks")) {
        workspace.write(file.strip_prefix(fixture("checks")).unwrap().to_str().unwrap(), std::fs::read(&file).unwrap());
    }
    let goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
    let fetch = ["-B", "-q", goal, "-DoutputDirectory=lib", "-DexcludeArtifactIds=junit,hamcrest-core"];
    Finished::of(workspace.command("mvn").args(fetch).env("MAVEN_OPTS", QUICK_START)).succeeds();

    compile(&workspace, ".");
    let recorded = record(&workspace, ".", "--include bank.*", "--select-package bank").succeeds();
    assert!(!recorded.stderr.contains("locate"), "{}", recorded.stderr);
    lists_exactly_the_unchecked_lines(&workspace);
    exports_them_as_not_covered(&workspace);
    workspace.difa_line("locate").exits_with(1).says("no test has failed");

    std::fs::remove_dir_all(workspace.path(".difa")).unwrap();
    compile(&workspace, "faults");
    record(&workspace, "faults", "--include shop.* --profile bb", "--select-package shop").exits_with(1);
    workspace.difa_line("unchecked").exits_with(1).says("slicep");
    workspace.difa_line("locate").succeeds().says("slices would help most");
    let recorded = record(&workspace, "faults", "--include shop.*", "--select-package shop").exits_with(1);
    assert!(recorded.stderr.ends_with("`difa-profile locate`\n"), "{}", recorded.stderr);
    shows_the_exceptions(&workspace);
    finds_each_cause(&workspace);
    suspects_what_changed_since_the_last_pass(&workspace);
}

fn lists_exactly_the_unchecked_lines(workspace: &Workspace) {
    let rows = workspace.table(&["unchecked"]);
    assert_eq!(places(&rows), marked(&BANK, "unchecked"));
    assert_eq!((&*rows[0]["statement"], &*rows[0]["tests"]), ("bank.Fees.approved(I)I:38", "1"));
    assert_eq!(places(&workspace.table(&["unchecked", "--include", "*.Account"])), marked(&BANK[..1], "unchecked"));
    workspace.difa_line("unchecked --include Account").exits_with(1).says("no class that the tests ran matches");

    let approved = workspace.table(&["unchecked", "--assertions", "BankTest#approve"]);
    assert_eq!(&places(&rows) - &places(&approved), ["Fees.java:38".to_owned()].into());
    workspace.difa_line("unchecked --assertions aprove").succeeds().says("matches --assertions aprove");

    let text = workspace.difa_line("unchecked --source src").succeeds().stdout;
    assert!(text.contains("deposits++;"), "{text}");
    let empty: Vec<_> =
        text.lines().filter_map(|line| Some(line.strip_prefix("  bank.")?.split_once("Test")?.1)).collect();
    let expected = [
        "#approves: it reaches no assertion",
        "#assertsSomethingElse: nothing that it runs of the program reaches its assertions",
        "#forgetsToFinishItsAssertion: it reaches no assertion",
    ];
    assert_eq!(empty, expected);
}

fn exports_them_as_not_covered(workspace: &Workspace) {
    let covered = |options: &str| {
        workspace.difa_line(&format!("export --to lcov --output lcov.info {options}")).succeeds();
        let (text, mut file, mut lines) = (workspace.read("lcov.info"), "", BTreeSet::new());
        for line in text.lines() {
            file = line.strip_prefix("SF:").map_or(file, |path| path.rsplit('/').next().unwrap());
            let counted = line.strip_prefix("DA:").and_then(|it| it.split_once(',')).filter(|it| it.1 != "0");
            lines.extend(counted.map(|(number, _)| format!("{file}:{number}")));
        }
        lines
    };
    assert_eq!(&covered("") - &covered("--checked"), marked(&BANK, "unchecked"));
    workspace.difa_line("export --to tsv --checked --output x").exits_with(2);
}

fn shows_the_exceptions(workspace: &Workspace) {
    let shown = workspace.difa_line("show shop.CartTest#discounts --profile mc").succeeds().stdout;
    assert!(shown.starts_with("org.opentest4j.AssertionFailedError: expected: <100> but was: <196>\n"), "{shown}");
    assert!(shown.contains("    at shop.CartTest.discounts(CartTest.java:27)\n\n"), "{shown}");
    let own = workspace.difa_line("show shop.CartTest$Four#throwsItsOwn --profile mc --format tsv").succeeds();
    assert!(!own.stdout.contains("initial"), "{}", own.stdout);
    own.says("$1: l\n").says("Caused by: java.io.IOException: deep");
}

fn finds_each_cause(workspace: &Workspace) {
    let firsts = workspace.table(&["locate", "--top", "1"]);
    assert_eq!(firsts.len(), 3, "{firsts:#?}");
    assert_eq!(places(&firsts[..1]), marked(&[CART], "discounts"));
    let reason = &firsts[0]["reason"];
    assert!(reason.starts_with("in the slice of the failed assertion, 2 steps away"), "{reason}");
    assert!(reason.ends_with("2 of 2 failing and 0 of 4 passing tests; explains shop.CartTest#discounts and 1 other"));

    let thrown = workspace.table(&["locate", "--test", "shop.CartTest#abbreviatesNothing"]);
    assert_eq!(places(&thrown[..1]), marked(&[CART], "abbreviatesNothing"));
    assert!(thrown[0]["reason"].starts_with("the exception arose here"), "{thrown:#?}");

    let omitted = workspace.table(&["locate", "--test", "shop.CartTest#shipsFreeFromThreeOrders", "--top", "2"]);
    let branch = omitted.iter().filter(|row| row["reason"].contains("its other branch would write `shipsFree`"));
    assert_eq!(places(branch), marked(&[CART], "shipsFreeFromThreeOrders"), "{omitted:#?}");

    let text =
        workspace.difa_line("locate --source faults/src").succeeds().says("throwsItsOwn ran no traced code").stdout;
    assert!(text.contains("Cause 1 of 4: 2 failing tests") && text.contains("total -= total / percent;"), "{text}");
    // Blocks cannot tell the fault from its neighbours: 2 of the 5 failing tests run the three, and no passing one.
    let ochiai = workspace.table(&["locate", "--by", "ochiai", "--top", "3"]);
    assert!(ochiai.iter().all(|row| row["score"] == "0.632456"), "{ochiai:#?}");
}

fn suspects_what_changed_since_the_last_pass(workspace: &Workspace) {
    workspace.write(CART, workspace.read(CART).replace("prices.add(price);", "prices.add(price + views);"));
    compile(workspace, "faults");
    for _ in 0..2 {
        record(workspace, "faults", "--include shop.*", "--select-method shop.CartTest#adds").exits_with(1);
        let rows = workspace.table(&["locate", "--test", "shop.CartTest#adds"]);
        assert!(rows[0]["line"] == "14" && rows[0]["reason"].starts_with("changed since"), "{rows:#?}");
    }
}

#[test]
fn an_input_suite_is_judged_by_its_output_and_by_verdicts() {
    let (workspace, source) = (Workspace::with_classes("checks/inputs"), ["inputs/Roman.java"]);
    workspace.write("numerals", "I\nVI\nXI\nQ\n");
    workspace.difa_line(&format!("run --each-line numerals -- java {QUICK_START} -cp classes Roman {{}}")).succeeds();
    assert_eq!(places(&workspace.table(&["unchecked"])), marked(&source, "unchecked"));

    let shown = workspace.difa_line("show Q --profile mc").succeeds().stdout;
    assert!(
        shown.starts_with("java.lang.ArrayIndexOutOfBoundsException") && shown.contains("at Roman.value("),
        "{shown}"
    );
    assert_eq!(places(&workspace.table(&["locate", "--top", "1"])), marked(&source, "Q"));

    workspace.write("verdicts.csv", "\u{feff}Test;Verdict\r\nXI;FAIL\r\nVI;pass\r\n");
    assert_eq!(
        places(&workspace.table(&["locate", "--verdicts", "verdicts.csv", "--top", "1"])),
        marked(&source, "XI")
    );
    workspace.difa_line("locate --test IX").exits_with(1).says("IX");
}

#[test]
fn imported_coverage_is_ranked_by_ochiai() {
    let workspace = Workspace::new();
    let record = |test, line| format!("TN:{test}\nSF:a.c\nDA:1,1\nDA:{line},1\nend_of_record\n");
    workspace.write("lcov.info", record("good", 2) + &record("bad", 3));
    workspace.difa_line("import lcov.info").succeeds();
    let rows = workspace.table(&["locate", "--test", "bad"]);
    let ranked: Vec<_> = rows.iter().map(|row| [&*row["file"], &row["line"], &row["score"]]).collect();
    assert_eq!(ranked, [["a.c", "3", "1.0"], ["a.c", "1", "0.707107"]]);
}

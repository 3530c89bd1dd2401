//! Real Maven and Gradle builds and JUnit's console launcher, on `fixtures/shop`: profile, select, run the selection.

use super::project::{Project, QUICK_START, names};
use crate::support::{Jdk, Workspace};
use std::collections::BTreeSet;

const TESTS_IN_ALL: usize = 42;

const CHOSEN: &[&str] = &[
    "shop.JupiterTest#sells",
    "shop.JupiterTest#rows[2]",
    "shop.JupiterTest$Inner#kept",
    "shop.CardTest#inherited",
    "shop.CardTest$Part#nested",
    "shop.FourTest#sells",
    "shop.RowsTest#kept[1]",
    "shop.Three#testKept",
    "shop.NgTest#refunds",
];

/// What Maven and Gradle cannot run apart from the chosen tests.
const INSEPARABLE: &[&str] =
    &["shop.JupiterTest#rows[1]", "shop.CashTest$Part#nested", "shop.RowsTest#kept[2]", "shop.NgTest#sells"];

/// Single invocations, which only the agent can run apart.
const LISTED: &[&str] = &["shop.JupiterTest#dynamic[2][1]", "shop.FactoryTest#made[2]", "shop.NgTest#rows[2]"];

#[test]
fn maven_is_profiled_and_runs_a_selection() {
    let shop = Project::new("shop");
    shop.run("difa-profile run -- mvn -B -q test").says("Recorded 42 tests");
    shop.check_profiles("pass");

    // A method's invocations are priced together.
    for budget in [3, 6, 9] {
        let said = shop.run(&format!("difa-profile select --budget {budget} --format surefire")).stderr;
        assert!(said.contains(&format!("This runs {budget} of 42")), "{said}");
    }
    shop.select(CHOSEN, "surefire").says("This runs 14 of 42 known tests: the 9 chosen, and 5 that");
    shop.add_test();
    let not_excluded = ["shop.JupiterTest#added", "shop.NgTest#inherited"];
    let command = format!("mvn -B -q test -Dsurefire.excludesFile={}", shop.0.path("selection").display());
    shop.run(&command);
    assert_eq!(shop.take_journal(), names(&[CHOSEN, INSEPARABLE, &not_excluded]));

    shop.select(&[], "surefire").says("This runs 1 of 42");
    shop.run(&command);
    assert_eq!(shop.take_journal(), names(&[&not_excluded]));

    // Only class-level set-up runs this method.
    let till = "core/src/main/java/shop/Till.java";
    shop.0.write(till, shop.0.read(till).replace("unlock() {}", "unlock() { System.gc(); }"));
    shop.run("mvn -B -q test-compile");
    let affected = shop.run("difa-profile affected").stdout.lines().map(str::to_owned).collect::<BTreeSet<_>>();
    let classes: BTreeSet<_> = affected.iter().filter_map(|test| test.split(['#', '$']).next()).collect();
    assert_eq!(Vec::from_iter(classes), ["shop.FourTest", "shop.JupiterTest", "shop.NgTest"]);
    shop.0.write("selection", shop.run("difa-profile affected --format surefire").stdout);
    shop.run(&command);
    assert_eq!(shop.take_journal(), &affected | &names(&[&not_excluded]));
}

#[test]
fn gradle_is_profiled_and_runs_a_selection() {
    let shop = Project::new("shop");
    if !shop.has_gradle() {
        return;
    }
    shop.0.write("list", [CHOSEN, LISTED].concat().join("\n"));
    shop.run("difa-profile run --only list --no-record -- gradle test").says("Ran 13 tests and");
    assert_eq!(shop.take_journal(), names(&[CHOSEN, LISTED, &["shop.NgTest#sells"]]));
    // This must not take that run for its own. It leaves the tests up to date, and in the build cache.
    shop.run("gradle --no-daemon test");
    let unprofiled = shop.take_journal();
    let profiled = shop.run("difa-profile run -- gradle --daemon test");
    assert!(!profiled.stderr.contains("the command left"), "a daemon has the agent: {}", profiled.stderr);
    assert_eq!(shop.check_profiles("fail"), unprofiled);

    shop.select(CHOSEN, "gradle");
    shop.add_test();
    shop.run("gradle --no-daemon test --init-script selection");
    assert_eq!(shop.take_journal(), names(&[CHOSEN, INSEPARABLE, &["shop.JupiterTest#added"]]));

    shop.select(&[], "gradle");
    shop.run("gradle --no-daemon test --init-script selection");
    assert_eq!(shop.take_journal(), names(&[&["shop.JupiterTest#added"]]));
}

/// JUnit 6, and JUnit 4 through its vintage engine, with the program and its tests in one folder.
#[test]
fn the_console_launcher_is_profiled_and_runs_a_selection() {
    let shop = Project::new("shop");
    for artifact in ["org.junit.platform:junit-platform-console-standalone:6.0.1", "commons-cli:commons-cli:1.9.0"] {
        let copy = "mvn -B -q -N org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy -DoutputDirectory=lib";
        shop.run(&format!("{copy} -Dmdep.stripVersion -Dartifact={artifact}"));
    }
    std::fs::remove_dir_all(shop.0.path("ng")).unwrap();
    for module in ["core", "legacy"] {
        std::fs::remove_file(shop.0.path(&format!("{module}/src/test/java/shop/SameTest.java"))).unwrap();
    }
    let jars = "lib/junit-platform-console-standalone.jar:lib/commons-cli.jar";
    shop.0.compile(&Jdk::default(), &shop.0.path(""), "classes", &["-cp", jars]);
    let launcher = format!(
        "java {QUICK_START} -cp {jars}:classes:core/src/test/resources org.junit.platform.console.ConsoleLauncher execute"
    );
    let profile = format!("difa-profile run --exclude org.apache.* -- {launcher} --scan-classpath classes");
    shop.finish(&profile).exits_with(1);
    assert_eq!(shop.recorded(), shop.take_journal());
    for test in ["shop.JupiterTest#sells", "shop.FourTest#sells"] {
        assert_eq!(shop.till_methods(test), "<init> close open sell");
    }
    shop.check_test_code_is_left_out();

    let chosen: &[&str] = &[&CHOSEN[..CHOSEN.len() - 1], &["shop.Template#made[2]"]].concat();
    shop.select(chosen, "junit").says("the 9 chosen, and 1 that");
    shop.run(&format!("{launcher} @selection"));
    assert_eq!(shop.take_journal(), names(&[chosen, &["shop.RowsTest#kept[2]"]]));

    shop.select(&[], "junit");
    shop.run(&format!("{launcher} @selection"));
    assert_eq!(shop.take_journal(), names(&[]));
}

#[test]
fn a_store_without_framework_tests_has_no_selection_for_a_build() {
    let workspace = Workspace::new();
    workspace.write("table.tsv", "test\tfeature\na\tx\n");
    workspace.difa_line("import table.tsv").succeeds();
    let refusal = workspace.difa_line("select --format surefire").exits_with(1).says("no JUnit or TestNG tests");
    assert_eq!(refusal.stdout, "");
}

impl Project {
    fn add_test(&self) {
        let path = "core/src/test/java/shop/JupiterTest.java";
        let added = r#"@Test void added() { Journal.ran("shop.JupiterTest#added"); } @Nested"#;
        self.0.write(path, self.0.read(path).replace("@Nested", added));
    }

    /// Returns the tests that ran. The flaky test passes only where the build tries it again.
    fn check_profiles(&self, flaky_outcome: &str) -> BTreeSet<String> {
        let ran = self.take_journal();
        let expected = |name: &String| match name.as_str() {
            "shop.FourTest#flaky" => format!("{name} {flaky_outcome} ok"),
            _ => format!("{name} {} ok", if name.ends_with("#fails") { "fail" } else { "pass" }),
        };
        assert_eq!(self.0.tests(), ran.iter().map(expected).collect::<Vec<_>>());
        assert_eq!(ran.len(), TESTS_IN_ALL);
        for test in ["shop.JupiterTest#sells", "shop.FourTest#sells", "shop.NgTest#sells", "shop.NgTest#retried"] {
            assert_eq!(self.till_methods(test), "<init> close open sell", "in {test}");
        }
        assert_eq!(self.till_methods("shop.ParallelTest#sells"), "<init> sell");
        assert_eq!(self.till_methods("shop.ParallelTest#refunds"), "<init> refund");
        let methods = self.methods("shop.JupiterTest#sells");
        assert!(methods.iter().all(|method| method.starts_with("shop.")), "a dependency was traced: {methods:?}");
        assert!(methods.iter().any(|method| method.starts_with("shop.JupiterTest.sells(")));
        self.check_test_code_is_left_out();
        ran
    }

    /// Only `sell` and `refund` tell the tests apart.
    fn check_test_code_is_left_out(&self) {
        assert_eq!(self.0.table(&["select", "--profile", "mc", "--ignore-outcomes"]).len(), 2);
    }
}

//! `affected` under JUnit, on edits of `fixtures/affected/project`. One recording serves every check.

use super::project::{Project, QUICK_START};
use crate::support::Jdk;

const JUNIT: &str = "lib/junit-platform-console-standalone.jar";
const PROGRAM: &str = "src/p/Shop.java";
const TESTS: &str = "src/p/ShopTest.java";

#[test]
fn whatever_a_test_depends_on_selects_it() {
    let recorded = Project::new("affected/project");
    let copy = "mvn -B -q -N org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy -DoutputDirectory=lib";
    recorded.run(&format!(
        "{copy} -Dmdep.stripVersion -Dartifact=org.junit.platform:junit-platform-console-standalone:6.0.1"
    ));
    compile(&recorded);
    recorded.run(&format!("difa-profile run --profile bb,bbe -- {}", launcher("--scan-classpath classes")));

    // As when CI restores the store into another checkout.
    let project = Project::new("affected/project");
    for folder in [".difa", "lib", "classes"] {
        std::fs::rename(recorded.0.path(folder), project.0.path(folder)).unwrap();
    }
    drop(recorded);
    assert_eq!(affected(&project), "");
    check_files(&project);
    check_code(&project);
    check_order(&project);
    check_new_and_failed_tests(&project);
}

fn check_files(project: &Project) {
    for (file, text, expected) in [
        ("resources/greeting.txt", "hello\r\n", "resource"),
        ("resources/greeting.txt", "hi\n", "resource"),
        ("resources/farewell.txt", "", "absent"),
        ("resources/pages/two.txt", "", "listing"),
        ("resources/unused.txt", "", ""),
        ("data/rate.txt", "4\n", "dataFile"),
        ("data/limit.txt", "8\n", "keptFile1 keptFile2"),
    ] {
        assert_eq!(with_file(project, file, text, || affected(project)), expected, "after {text:?} in {file}");
    }
    with_file(project, JUNIT, "another version", || {
        let found = project.run("difa-profile affected --classes classes").says("20 of 20 tests due");
        found.says("the dependency junit-platform-console-standalone.jar has changed");
    });
}

fn check_code(project: &Project) {
    for (old, new, expected) in [
        ("10 * item", "11 * item", "cache1 cache2"),
        ("/* a field */", "int added;", "fields"),
        ("\"cents\"", "\"euros\"", "annotation scan"),
        ("public class Shop {", "class Filter { } public class Shop {", "scan"),
        ("return 20;", "return 21;", "adult senior"),
        ("if (age == 100) { return 1; }", "", "centenarian"),
    ] {
        assert_eq!(with_edit(project, PROGRAM, &[(old, new)], || affected(project)), expected, "after `{new}`");
    }
    let unseen = [("assert age >= 0;", ""), ("/* another field */", "int added;")];
    assert_eq!(with_edit(project, PROGRAM, &unseen, || affected(project)), "");
}

/// All four reach the change, and one of them runs the code that is lost.
fn check_order(project: &Project) {
    let edits = [("assert age >= 0;", "System.gc();"), ("{ return 1; }", "{ return 2; }")];
    with_edit(project, PROGRAM, &edits, || {
        assert_eq!(affected(project), "adult centenarian infant senior");
        let first = project.run("difa-profile affected --classes classes --budget 1 --format tsv").stdout;
        assert_eq!(first, "test\treason\np.ShopTest#centenarian\tran p.Shop$Fares.of(I)I, which has changed\n");
        assert_eq!(project.run("difa-profile affected --classes classes --budget 10%").stdout.lines().count(), 2);
        project.run("difa-profile affected --classes classes --budget 0.001ms").says("The budget holds 0.");
    });
}

fn check_new_and_failed_tests(project: &Project) {
    let edits = [("/* a test */", "@Test void added() { assertEquals(1, 2); }"), ("@Test void basket", "void basket")];
    with_edit(project, TESTS, &edits, || {
        assert_eq!(affected(project), "added");
        let selection = project.run("difa-profile affected --classes classes --format junit").says("left out 1 test");
        project.0.write("selection", selection.stdout);
        let run = format!("difa-profile run --profile bb,bbe -- {}", launcher("@selection -m p.ShopTest#order"));
        project.finish(&run).exits_with(1).says("Recorded 2 tests");
        assert_eq!(affected(project), "added login order");
        let first = &project.0.table(&["affected", "--classes", "classes"])[0];
        assert_eq!(first["reason"], "writes p.ShopTest.customer, which p.ShopTest#order reads");
    });
}

fn launcher(selection: &str) -> String {
    format!("java {QUICK_START} -ea -jar {JUNIT} execute -cp classes:resources {selection}")
}

fn compile(project: &Project) {
    std::fs::remove_dir_all(project.0.path("classes")).ok();
    project.0.compile(&Jdk::default(), &project.0.path("src"), "classes", &["-cp", JUNIT, "-proc:none"]);
}

/// The methods' names, sorted.
fn affected(project: &Project) -> String {
    let found = project.run("difa-profile affected --classes classes").stdout;
    let mut names: Vec<_> = found.lines().map(|test| test.trim_start_matches("p.ShopTest#")).collect();
    names.sort_unstable();
    names.join(" ")
}

fn with_file<T>(project: &Project, file: &str, text: &str, check: impl FnOnce() -> T) -> T {
    let before = std::fs::read(project.0.path(file));
    let path = project.0.write(file, text);
    let result = check();
    before.map_or_else(|_| std::fs::remove_file(&path), |before| std::fs::write(&path, before)).unwrap();
    result
}

fn with_edit<T>(project: &Project, file: &str, edits: &[(&str, &str)], check: impl FnOnce() -> T) -> T {
    let edit = |source: String, (old, new): &(&str, &str)| {
        assert!(source.contains(old), "{old}");
        source.replacen(old, new, 1)
    };
    with_file(project, file, &edits.iter().fold(project.0.read(file), edit), || {
        compile(project);
        check()
    })
}

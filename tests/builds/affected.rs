//! `affected` under JUnit, on edits of `fixtures/affected/project`. Each test has its own copy of one recording.

use crate::support::project::{JUNIT, Project};
use crate::support::{Jdk, QUICK_START, Shared, Snapshot};

const PROGRAM: &str = "src/p/Shop.java";
const TESTS: &str = "src/p/ShopTest.java";
const AFFECTED: &str = "difa-profile affected --classes classes";

static RECORDED: Shared<Snapshot> = Shared::new(|| {
    let project = Project::new("affected/project");
    project.0.add_jars(&["junit"]);
    compile(&project);
    project.run(&record("--scan-classpath classes"));
    project.0.snapshot()
});

/// Four tests reach the change, and one of them runs the code that is lost.
static FARES_CHANGED: Shared<Snapshot> = Shared::new(|| {
    with_edits(PROGRAM, &[("assert age >= 0;", "System.gc();"), ("{ return 1; }", "{ return 2; }")]).0.snapshot()
});

static TEST_ADDED_AND_REMOVED: Shared<Snapshot> = Shared::new(|| {
    let edits = [("/* a test */", "@Test void added() { assertEquals(1, 2); }"), ("@Test void basket", "void basket")];
    with_edits(TESTS, &edits).0.snapshot()
});

fn record(selection: &str) -> String {
    let launcher = format!("java {QUICK_START} -ea -jar {JUNIT} execute -cp classes:resources {selection}");
    format!("difa-profile run --profile bb,bbe -- {launcher}")
}

fn compile(project: &Project) {
    std::fs::remove_dir_all(project.0.path("classes")).ok();
    project.0.compile(&Jdk::default(), &project.0.path("src"), "classes", &["-cp", JUNIT]);
}

/// The methods' names, sorted.
fn affected(project: &Project) -> String {
    let found = project.run(AFFECTED).stdout;
    let mut names: Vec<_> = found.lines().map(|test| test.trim_start_matches("p.ShopTest#")).collect();
    names.sort_unstable();
    names.join(" ")
}

fn with_file(file: &str, text: &str) -> Project {
    let project = Project(RECORDED.restore());
    project.0.write(file, text);
    project
}

fn with_edits(file: &str, edits: &[(&str, &str)]) -> Project {
    let project = Project(RECORDED.restore());
    let edit = |source: String, (old, new): &(&str, &str)| {
        assert!(source.contains(old), "{old}");
        source.replacen(old, new, 1)
    };
    project.0.write(file, edits.iter().fold(project.0.read(file), edit));
    compile(&project);
    project
}

#[test]
fn another_checkout_selects_nothing() {
    assert_eq!(affected(&Project(RECORDED.restore())), "");
}

#[test]
fn a_resources_line_ends_select_its_reader() {
    assert_eq!(affected(&with_file("resources/greeting.txt", "hello\r\n")), "resource");
}

#[test]
fn a_resources_text_selects_its_reader() {
    assert_eq!(affected(&with_file("resources/greeting.txt", "hi\n")), "resource");
}

#[test]
fn a_new_resource_selects_the_test_that_found_it_absent() {
    assert_eq!(affected(&with_file("resources/farewell.txt", "")), "absent");
}

#[test]
fn a_new_resource_selects_the_test_that_listed_its_folder() {
    assert_eq!(affected(&with_file("resources/pages/two.txt", "")), "listing");
}

#[test]
fn an_unused_resource_selects_nothing() {
    assert_eq!(affected(&with_file("resources/unused.txt", "")), "");
}

#[test]
fn a_data_file_selects_its_reader() {
    assert_eq!(affected(&with_file("data/rate.txt", "4\n")), "dataFile");
}

#[test]
fn a_file_that_is_read_once_and_kept_selects_all_its_users() {
    assert_eq!(affected(&with_file("data/limit.txt", "8\n")), "keptFile1 keptFile2");
}

#[test]
fn a_changed_dependency_selects_every_test() {
    let found = with_file(JUNIT, "another version").run(AFFECTED).says("20 of 20 tests due");
    found.says("the dependency junit-platform-console-standalone.jar has changed");
}

#[test]
fn code_that_fills_a_cache_selects_all_its_users() {
    assert_eq!(affected(&with_edits(PROGRAM, &[("10 * item", "11 * item")])), "cache1 cache2");
}

#[test]
fn a_new_field_selects_the_test_that_lists_fields() {
    assert_eq!(affected(&with_edits(PROGRAM, &[("/* a field */", "int added;")])), "fields");
}

#[test]
fn an_annotation_selects_its_reader_and_the_scanner() {
    assert_eq!(affected(&with_edits(PROGRAM, &[("\"cents\"", "\"euros\"")])), "annotation scan");
}

#[test]
fn a_new_class_selects_the_scanner() {
    assert_eq!(
        affected(&with_edits(PROGRAM, &[("public class Shop {", "class Filter { } public class Shop {")])),
        "scan"
    );
}

#[test]
fn a_changed_branch_selects_only_the_tests_that_took_it() {
    assert_eq!(affected(&with_edits(PROGRAM, &[("return 20;", "return 21;")])), "adult senior");
}

#[test]
fn a_removed_branch_selects_only_the_test_that_took_it() {
    assert_eq!(affected(&with_edits(PROGRAM, &[("if (age == 100) { return 1; }", "")])), "centenarian");
}

#[test]
fn changes_that_no_test_can_see_select_nothing() {
    let unseen = [("assert age >= 0;", ""), ("/* another field */", "int added;")];
    assert_eq!(affected(&with_edits(PROGRAM, &unseen)), "");
}

#[test]
fn a_change_on_every_path_selects_all_that_reach_it() {
    assert_eq!(affected(&Project(FARES_CHANGED.restore())), "adult centenarian infant senior");
}

#[test]
fn the_test_that_ran_the_lost_code_comes_first() {
    let first = Project(FARES_CHANGED.restore()).run(&format!("{AFFECTED} --budget 1 --format tsv")).stdout;
    assert_eq!(first, "test\treason\np.ShopTest#centenarian\tran p.Shop$Fares.of(I)I, which has changed\n");
}

#[test]
fn a_budget_may_be_a_share_or_a_time() {
    let project = Project(FARES_CHANGED.restore());
    assert_eq!(project.run(&format!("{AFFECTED} --budget 10%")).stdout.lines().count(), 2);
    project.run(&format!("{AFFECTED} --budget 0.001ms")).says("The budget holds 0.");
}

#[test]
fn a_new_test_is_due_and_a_removed_one_is_not() {
    assert_eq!(affected(&Project(TEST_ADDED_AND_REMOVED.restore())), "added");
}

#[test]
fn failed_tests_stay_due_with_the_writer_that_they_need() {
    let project = Project(TEST_ADDED_AND_REMOVED.restore());
    let selection = project.run(&format!("{AFFECTED} --format junit")).says("left out 1 test");
    project.0.write("selection", selection.stdout);
    project.finish(&record("@selection -m p.ShopTest#order")).exits_with(1).says("Recorded 2 tests");
    assert_eq!(affected(&project), "added login order");
    let first = &project.0.table(&["affected", "--classes", "classes"])[0];
    assert_eq!(first["reason"], "writes p.ShopTest.customer, which p.ShopTest#order reads");
}

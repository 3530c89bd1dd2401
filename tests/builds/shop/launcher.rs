//! The shop under JUnit 6, and JUnit 4 through its vintage engine, with the program and its tests in one folder.

use super::{CHOSEN, test_code_is_left_out_of_a_cover};
use crate::support::project::{JUNIT, Project, names};
use crate::support::{Jdk, QUICK_START, Shared, Snapshot};

static RECORDED: Shared<Snapshot> = Shared::new(|| {
    let shop = Project::new("shop");
    shop.0.add_jars(&["junit", "cli"]);
    std::fs::remove_dir_all(shop.0.path("ng")).unwrap();
    for module in ["core", "legacy"] {
        std::fs::remove_file(shop.0.path(&format!("{module}/src/test/java/shop/SameTest.java"))).unwrap();
    }
    shop.0.compile(&Jdk::default(), &shop.0.path(""), "classes", &["-cp", &jars()]);
    let profile = format!("difa-profile run --exclude org.apache.* -- {}", launcher("--scan-classpath classes"));
    shop.finish(&profile).exits_with(1);
    shop.0.snapshot()
});

fn jars() -> String {
    format!("{JUNIT}:lib/cli/commons-cli.jar")
}

fn launcher(selection: &str) -> String {
    let class_path = format!("{}:classes:core/src/test/resources", jars());
    format!("java {QUICK_START} -cp {class_path} org.junit.platform.console.ConsoleLauncher execute {selection}")
}

#[test]
fn every_test_that_ran_is_recorded() {
    let shop = Project(RECORDED.restore());
    assert_eq!(shop.recorded(), shop.take_journal());
}

#[test]
fn a_test_has_its_set_up_and_tear_down() {
    let shop = Project(RECORDED.restore());
    for test in ["shop.JupiterTest#sells", "shop.FourTest#sells"] {
        assert_eq!(shop.till_methods(test), "<init> close open sell");
    }
}

#[test]
fn test_code_in_the_programs_folder_is_left_out_of_a_cover() {
    test_code_is_left_out_of_a_cover(&Project(RECORDED.restore()));
}

#[test]
fn a_selection_runs_with_what_is_inseparable() {
    let shop = Project(RECORDED.restore());
    let chosen: &[&str] = &[&CHOSEN[..CHOSEN.len() - 1], &["shop.Template#made[2]"]].concat();
    shop.select(chosen, "junit").says("the 9 chosen, and 1 that");
    assert_eq!(shop.tests_run_by(&launcher("@selection")), names(&[chosen, &["shop.RowsTest#kept[2]"]]));
}

#[test]
fn an_empty_selection_runs_nothing() {
    let shop = Project(RECORDED.restore());
    shop.select(&[], "junit");
    assert_eq!(shop.tests_run_by(&launcher("@selection")), names(&[]));
}

//! The shop under Maven.

use super::*;
use crate::support::history;
use crate::support::project::names;

/// A selection for Surefire only excludes, and cannot name these.
const NOT_EXCLUDED: &[&str] = &[ADDED, "shop.NgTest#inherited"];

history! {
    in_turn: Project::new("shop") =>
    every_test_is_recorded_with_its_outcome,
    a_test_has_its_set_up_and_tear_down,
    parallel_tests_are_told_apart,
    tests_are_traced_and_dependencies_are_not,
    test_code_is_left_out_of_a_cover,
    a_methods_invocations_are_priced_together,
    a_selection_runs_with_what_is_new_or_inseparable,
    an_empty_selection_runs_only_what_cannot_be_excluded,
    a_change_in_class_level_set_up_runs_those_classes,
}

fn run_selection(shop: &Project) -> BTreeSet<String> {
    add_test(shop);
    shop.tests_run_by(&format!("mvn -B -q test -Dsurefire.excludesFile={}", shop.0.path("selection").display()))
}

fn every_test_is_recorded_with_its_outcome(shop: &Project) {
    shop.run("difa-profile run -- mvn -B -q test").says("Recorded 42 tests");
    assert_recorded(shop, &shop.take_journal(), "pass");
}

fn a_methods_invocations_are_priced_together(shop: &Project) {
    for budget in [3, 6, 9] {
        let selected = shop.run(&format!("difa-profile select --budget {budget} --format surefire"));
        selected.says(&format!("This runs {budget} of 42"));
    }
}

fn a_selection_runs_with_what_is_new_or_inseparable(shop: &Project) {
    shop.select(CHOSEN, "surefire").says("This runs 14 of 42 known tests: the 9 chosen, and 5 that");
    assert_eq!(run_selection(shop), names(&[CHOSEN, INSEPARABLE, NOT_EXCLUDED]));
}

fn an_empty_selection_runs_only_what_cannot_be_excluded(shop: &Project) {
    shop.select(&[], "surefire").says("This runs 1 of 42");
    assert_eq!(run_selection(shop), names(&[NOT_EXCLUDED]));
}

fn a_change_in_class_level_set_up_runs_those_classes(shop: &Project) {
    shop.0.edit("core/src/main/java/shop/Till.java", "unlock() {}", "unlock() { System.gc(); }");
    shop.run("mvn -B -q test-compile");
    let affected = shop.run("difa-profile affected").stdout.lines().map(str::to_owned).collect::<BTreeSet<_>>();
    let classes: BTreeSet<_> = affected.iter().filter_map(|test| test.split(['#', '$']).next()).collect();
    assert_eq!(Vec::from_iter(classes), ["shop.FourTest", "shop.JupiterTest", "shop.NgTest"]);
    shop.0.write("selection", shop.run("difa-profile affected --format surefire").stdout);
    assert_eq!(run_selection(shop), &affected | &names(&[NOT_EXCLUDED]));
}

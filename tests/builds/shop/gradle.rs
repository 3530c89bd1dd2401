//! The shop under Gradle.

use super::*;
use crate::support::project::names;
use crate::support::{has_gradle, history};

/// Single invocations, which only the agent can run apart.
const LISTED: &[&str] = &["shop.JupiterTest#dynamic[2][1]", "shop.FactoryTest#made[2]", "shop.NgTest#rows[2]"];

history! {
    in_turn: Project::new("shop"), if has_gradle() =>
    a_list_runs_single_invocations,
    every_test_is_recorded_despite_the_cache_and_the_daemon,
    a_test_has_its_set_up_and_tear_down,
    parallel_tests_are_told_apart,
    tests_are_traced_and_dependencies_are_not,
    test_code_is_left_out_of_a_cover,
    a_selection_runs_with_what_is_new_or_inseparable,
    an_empty_selection_runs_only_what_is_new,
}

fn run_selection(shop: &Project, chosen: &[&str]) -> BTreeSet<String> {
    shop.select(chosen, "gradle");
    add_test(shop);
    shop.tests_run_by("gradle --no-daemon test --init-script selection")
}

fn a_list_runs_single_invocations(shop: &Project) {
    shop.0.write("list", [CHOSEN, LISTED].concat().join("\n"));
    shop.run("difa-profile run --only list --no-record -- gradle test").says("Ran 13 tests and");
    assert_eq!(shop.take_journal(), names(&[CHOSEN, LISTED, &["shop.NgTest#sells"]]));
}

fn every_test_is_recorded_despite_the_cache_and_the_daemon(shop: &Project) {
    // This must not take the list's run for its own. It leaves the tests up to date, and in the build cache.
    let unprofiled = shop.tests_run_by("gradle --no-daemon test");
    let profiled = shop.run("difa-profile run -- gradle --daemon test");
    assert!(!profiled.stderr.contains("the command left"), "a daemon has the agent: {}", profiled.stderr);
    assert_eq!(shop.take_journal(), unprofiled);
    assert_recorded(shop, &unprofiled, "fail");
}

fn a_selection_runs_with_what_is_new_or_inseparable(shop: &Project) {
    assert_eq!(run_selection(shop, CHOSEN), names(&[CHOSEN, INSEPARABLE, &[ADDED]]));
}

fn an_empty_selection_runs_only_what_is_new(shop: &Project) {
    assert_eq!(run_selection(shop, &[]), names(&[&[ADDED]]));
}

//! From the gate's cheap store, `locate` and `unchecked` trace in full only the tests that they need.

use super::*;

#[test]
fn locate_traces_the_failing_test_and_leaves_the_store_as_it_is() {
    let bank = Bank::recorded();
    bank.edit("return 5;", "return 6;");
    bank.launch("run --affected").exits_with(1);
    let traced = bank.launch("locate --top 1").succeeds().says("Tracing 1 of 10 tests in full");
    assert!(traced.stdout.contains("return 6;") && traced.stdout.contains("in the slice of"), "{}", traced.stdout);
    bank.0.difa_line("locate").succeeds().says("give the test command after --");

    bank.edit("return 6;", "return 5;");
    bank.launch("locate").exits_with(1).says("the failing tests passed when they ran again");
}

#[test]
fn unchecked_traces_the_tests_of_the_named_classes() {
    let bank = Bank::recorded();
    bank.edit("return 5;", "visits++;\nreturn 5;");
    bank.launch("run --affected").succeeds();
    bank.0.difa_line("unchecked").exits_with(1).says("give `unchecked` the test command after --");
    let traced = bank.launch("unchecked --include team.Bank").succeeds().says("of 10 tests in full");
    assert!(traced.stdout.contains("visits++;"), "{}", traced.stdout);
    assert!(!traced.stderr.contains("Tracing 10 of"), "{}", traced.stderr);
}

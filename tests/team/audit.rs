use super::*;

#[test]
fn an_audit_runs_every_test_and_says_what_the_gate_would_have_saved() {
    let bank = Bank::with("return 5;", "return 2 + Math.abs(3);");
    let finished = bank.gate("--audit").succeeds().says("would have run 1 test, skipped 9,").says("missed no failure");
    assert_eq!(ran(&finished), ALL);
    let saved: f64 = finished.stderr.split("saved ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(saved >= 0.7, "the two sleeps are not in {saved}");
    finished.says("So far: 1 build, ");
}

#[test]
fn a_missed_failure_comes_with_the_changes_and_stays_in_the_tally() {
    let bank = Bank::with("amount / 50", "amount * 2 / 100");
    let input = std::fs::File::open(bank.0.write("answer", "no")).unwrap();
    let finished = Finished::of(bank.launcher("run --affected --audit").stdin(input)).exits_with(1);
    finished.says("missed team.SmokeTest#answer, after:\n  the code of Bank.interest(int) has changed");
    bank.gate("--audit")
        .succeeds()
        .says("would have run 1 test,")
        .says("So far: 2 builds, ")
        .says("% saved, 1 missed.");
}

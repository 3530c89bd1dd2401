use super::*;

#[test]
fn the_first_failure_stops_the_run_and_the_rest_stay_due() {
    let bank = Bank::with("amount / 50", "amount / 5");
    let finished = bank.gate("--fail-fast").exits_with(1).says("Stopped at the first failure");
    assert!(["slow", "slower"].contains(&&*ran(&finished)), "{}", finished.stdout);
    assert_eq!(bank.0.difa_line("affected").succeeds().stdout.lines().count(), 2);
}

use super::*;

static CHANGED: Shared<Snapshot> = Shared::new(|| {
    let bank = Bank::with("return 5;", "return 6;");
    bank.0.write("target/classes/motto.txt", "sound");
    bank.0.snapshot()
});

fn explained(test: &str) -> String {
    CHANGED.restore().difa(&["affected", "--explain", test]).succeeds().stdout
}

#[test]
fn a_skipped_test_has_its_build_and_a_reason_for_each_change() {
    let commit = Bank::recorded().git("rev-parse --short=12 HEAD");
    let text = explained("team.FeeTest#large");
    for part in [
        "team.FeeTest#large is skipped.\n",
        &format!("in a checkout of {}, on the JDK", commit.trim()),
        "the code of Bank.fee(int) has changed\n    That cannot reach it: it ran that method, but never came to",
        "motto.txt has changed\n    That cannot reach it: it did not read that; team.SmokeTest#motto did.",
    ] {
        assert!(text.contains(part), "{part} is not in\n{text}");
    }
    assert!(explained("InterestTest#slow").contains("neither it nor its set-up ran that method"));
}

#[test]
fn a_due_test_has_its_reason_however_it_is_named() {
    for name in ["team.FeeTest.small", "FeeTest > small()", "small(team.FeeTest)", "team.FeeTest#small"] {
        let text = explained(name);
        assert!(text.starts_with("team.FeeTest#small is due. The reason: ran team.Bank.fee(I)I,"), "{text}");
        assert!(!text.contains("cannot reach"), "{text}");
    }
}

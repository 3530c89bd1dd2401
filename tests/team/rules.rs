use super::*;
use crate::support::history;

history! {
    in_turn: Bank::recorded() =>
    a_new_rule_selects_its_tests_and_always_beats_a_budget,
    only_what_always_runs_is_due_again,
    a_tied_file_selects_its_tests,
    an_ignored_file_selects_nothing,
    a_file_that_is_no_longer_ignored_selects_its_readers,
}

const RULES: &str = "affected = true\nalways = ['*#answer']\nignore = ['src/main/resources/*.txt']\n\
    [[rules]]\npaths = ['schema/']\ntests = ['InterestTest#slow']\n";

fn a_new_rule_selects_its_tests_and_always_beats_a_budget(bank: &Bank) {
    bank.0.write("difa.toml", RULES);
    assert_eq!(bank.0.difa_line("affected").succeeds().stdout.lines().count(), 2);
    bank.0.edit("difa.toml", "'*#answer'", "'SmokeTest'");
    assert_eq!(ran(&bank.launch("run --budget 1").succeeds()), "answer motto");
    bank.0.write("difa.toml", RULES);
    assert_eq!(ran(&bank.launch("run").succeeds()), "answer slow");
}

fn only_what_always_runs_is_due_again(bank: &Bank) {
    assert_eq!(due(bank), "team.SmokeTest#answer");
}

fn a_tied_file_selects_its_tests(bank: &Bank) {
    bank.0.write("schema/more/index.sql", "create index");
    assert_eq!(due(bank), "team.InterestTest#slow team.SmokeTest#answer");
    std::fs::remove_dir_all(bank.0.path("schema/more")).unwrap();
}

fn an_ignored_file_selects_nothing(bank: &Bank) {
    bank.0.write("src/main/resources/motto.txt", "sound");
    bank.0.write("target/classes/motto.txt", "sound");
    assert_eq!(due(bank), "team.SmokeTest#answer");
}

fn a_file_that_is_no_longer_ignored_selects_its_readers(bank: &Bank) {
    bank.0.write("difa.toml", "");
    assert_eq!(due(bank), "team.SmokeTest#motto");
}

/// As seen from a folder below the file's.
fn due(bank: &Bank) -> String {
    let finished = Finished::of(bank.0.difa_command(&["affected"]).current_dir(bank.0.path("src/main"))).succeeds();
    Vec::from_iter(std::collections::BTreeSet::from_iter(finished.stdout.lines())).join(" ")
}

#[test]
fn a_flag_beats_the_file() {
    let bank = Bank::recorded();
    bank.0.write("difa.toml", "\u{feff}affected = true\r\nbudget = 1\r\nsummary = 'from-file.json'\r\n");
    assert_eq!(ran(&bank.launch("run --affected=false --summary from-flag.json").succeeds()), ALL);
    assert!(bank.0.path("from-flag.json").exists() && !bank.0.path("from-file.json").exists());
}

#[test]
fn a_mistake_in_the_file_names_its_line() {
    let workspace = Workspace::new();
    for (text, expected) in [
        ("# ours\n\nallways = ['*']", "line 3: unknown key `allways`: the nearest known key is `always`"),
        ("Fail_Fast = true", "line 1: unknown key `Fail_Fast`: the nearest known key is `fail-fast`"),
        ("[[rules]]\npath = 'db'", "line 2: unknown key `path`: the nearest known key is `paths`"),
        ("[[rules]]\npaths = 'db'", "line 1: write each rule as"),
        ("affected = true\nbudget = 'much'", "line 2: invalid value 'much'"),
        ("affected = 'yes'", "line 1: give true or false"),
        ("affected = true\naudit = true\nfail-fast = true", "does not go with another"),
        ("\nalways = [*Test]", "line 2: "),
        ("ignore = ['../up']", "line 1: `../up` is no path below"),
    ] {
        workspace.write("difa.toml", text);
        workspace.difa_line("run -- true").exits_with(2).says(expected);
    }
    workspace.difa_line("run --help").succeeds();
}

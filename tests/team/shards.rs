use super::*;
use crate::support::{has_gradle, history};

history! {
    maven: Build { bank: Bank::sources(), command: "mvn -B -q test" } =>
    an_empty_store_splits_by_class,
    the_merged_store_has_nothing_due,
    a_stopped_run_is_red_though_the_build_ignores_failures,
}

history! {
    gradle: Build { bank: Bank::sources(), command: "gradle test" }, if has_gradle() =>
    an_empty_store_splits_by_class,
}

struct Build {
    bank: Bank,
    command: &'static str,
}

impl Build {
    fn run(&self, flags: &str, options: &str) -> Finished {
        let line = format!("run --affected {flags} -- {} {options}", self.command);
        let mut command = self.bank.0.difa_command(&Vec::from_iter(line.split_whitespace()));
        Finished::of(command.env("MAVEN_OPTS", QUICK_START).env("GRADLE_OPTS", QUICK_START))
    }
}

fn together(shards: &[String]) -> String {
    let mut all = Vec::from_iter(shards.iter().flat_map(|ran| ran.split_whitespace()));
    all.sort_unstable();
    all.join(" ")
}

fn an_empty_store_splits_by_class(build: &Build) {
    let shards = [1, 2].map(|shard| ran(&build.run(&format!("--shard {shard}/2 --store .s{shard}"), "").succeeds()));
    assert_eq!(together(&shards), ALL);
    assert!(shards.iter().all(|ran| ran.split(' ').count() >= 4), "{shards:?}");
}

fn the_merged_store_has_nothing_due(build: &Build) {
    build.bank.0.difa_line("merge .s1 .s2").succeeds();
    build.bank.0.difa_line("affected").succeeds().says("0 of 10 tests due");
}

fn a_stopped_run_is_red_though_the_build_ignores_failures(build: &Build) {
    build.bank.0.edit(BANK, "amount / 50", "amount / 5");
    build.run("--fail-fast", "-Dmaven.test.failure.ignore").exits_with(1).says("Ran 1 test and skipped 9");
    let report = build.bank.0.read("target/surefire-reports/TEST-team.InterestTest.xml");
    assert!(report.contains("an earlier test failed"), "{report}");
}

#[test]
fn copies_of_a_store_run_each_due_test_once_and_merge_into_the_next() {
    let bank = Bank::with("amount / 50", "amount * 2 / 100");
    bank.0.edit(BANK, "append(\"open\")", "append(\"op\").append(\"en\")");
    bank.0.edit(TESTS, "{300, 400}", "{300}");
    bank.0.edit(TESTS, "class SmokeTest", "class NewTest extends Named { @Test void added() {} }\nclass SmokeTest");
    bank.compile();
    let store = Snapshot::of(&bank.0.path(".difa"));
    let shards = [1, 2].map(|shard| {
        store.write_into(&bank.0.path(&format!(".s{shard}")));
        ran(&bank.gate(&format!("--shard {shard}/2 --store .s{shard}")).succeeds())
    });
    assert_eq!(together(&shards), "added opens reads rows slow slower");
    assert!(shards.iter().all(|ran| ran.matches("slow").count() == 1), "{shards:?}");
    assert!(shards.iter().any(|ran| ran.contains("opens reads")), "{shards:?}");
    bank.0.difa_line("merge .s1 .s2").succeeds();
    assert_eq!(ran(&bank.gate("").succeeds().says("Ran 0 tests and skipped 10")), "");
}

#[test]
fn shards_that_take_turns_on_one_store_lose_no_test() {
    let bank = Bank::recorded();
    std::fs::remove_dir_all(bank.0.path(".difa")).unwrap();
    let shards = [1, 2].map(|shard| ran(&bank.launch(&format!("run --profile bb --shard {shard}/2")).succeeds()));
    assert_eq!(together(&shards), ALL);
}

#[test]
fn shards_of_different_stores_fail_the_merge() {
    let bank = Bank::recorded();
    for store in [".difa", ".other"] {
        bank.0.difa_line(&format!("run --affected --shard 1/2 --store {store} -- false")).exits_with(1);
    }
    bank.0.difa_line("merge .difa .other --store .next").exits_with(1).says("shards of different stores");
}

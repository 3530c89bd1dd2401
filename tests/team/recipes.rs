//! The commands of `docs/recipes.md`, with the console launcher for Maven, and copies for caches and artifacts.

use super::*;

const RECIPES: &str = include_str!("../../docs/recipes.md");

/// Its audit, its shard and its merge.
fn commands(service: &str) -> [&'static str; 3] {
    let section = RECIPES.split("\n## ").find(|section| section.starts_with(service)).unwrap();
    let commands = section.lines().filter_map(|line| {
        line.trim().trim_start_matches("- ").trim_start_matches("run: ").strip_prefix("difa-profile ")
    });
    Vec::from_iter(commands).try_into().unwrap()
}

fn step(bank: &Bank, command: &str, shard: u32) -> Finished {
    let launcher = bank.launcher("");
    let launcher = Vec::from_iter(launcher.get_args().map(|word| word.to_str().unwrap())).join(" ");
    let line = format!("'{}' {}", env!("CARGO_BIN_EXE_difa-profile"), command.replace("-- mvn -B verify", &launcher));
    let variables =
        [("DIFA_SHARD", shard), ("CI_NODE_INDEX", shard), ("CI_NODE_TOTAL", 2)].map(|it| (it.0, it.1.to_string()));
    Finished::of(bank.0.command("sh").args(["-c", &line]).envs(variables).env("GITHUB_STEP_SUMMARY", "gate.md"))
}

fn follow(service: &str) {
    let (bank, [audit, shard, merge]) = (Bank::with("amount / 50", "amount * 2 / 100"), commands(service));
    let cache = Snapshot::of(&bank.0.path(".difa"));
    assert_eq!(ran(&step(&bank, audit, 0).succeeds()), ALL);
    assert!(bank.0.read("gate.md").contains("The gate would have run 2 tests"));
    std::fs::remove_dir_all(bank.0.path(".difa")).unwrap();
    let mut shards = [1, 2].map(|number| {
        cache.write_into(&bank.0.path(".difa"));
        let finished = step(&bank, shard, number).succeeds();
        std::fs::rename(bank.0.path(".difa"), bank.0.path(&format!("shard-{number}"))).unwrap();
        ran(&finished)
    });
    shards.sort();
    assert_eq!(shards, ["slow", "slower"]);
    step(&bank, merge, 0).succeeds();
    bank.0.difa_line("affected").succeeds().says("0 of 10 tests due");
}

#[test]
fn github_actions() {
    follow("GitHub");
}

#[test]
fn gitlab() {
    follow("GitLab");
}

//! Whatever ends a run, it loses no test that had ended and spoils none that the store had.

use crate::support::{Finished, Workspace, files_under, wait_until};
use difa_model::{Outcome, Profile, ProfileTypes};
use difa_store::{State, Store};
use rand::{Rng, SeedableRng};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

const BATCH: &str = "java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -cp classes Batch";

fn workspace() -> Workspace {
    Workspace::with_api_and_classes("durability", &[])
}

fn profiles(workspace: &Workspace) -> BTreeMap<String, Profile> {
    let store = Store::open(&workspace.path(".difa")).unwrap();
    let names = store.list().unwrap().tests.into_iter().map(|test| test.header.name);
    names.map(|name| (name.clone(), store.profile(&name, ProfileTypes::FULL).unwrap())).collect()
}

/// The tests that are not `pass ok`, with their outcomes.
fn spoiled(workspace: &Workspace) -> BTreeMap<String, Outcome> {
    let tests = Store::open(&workspace.path(".difa")).unwrap().list().unwrap().tests.into_iter();
    let spoiled = tests.filter(|test| (test.header.outcome, &test.state) != (Outcome::Pass, &State::Ok));
    spoiled.map(|test| (test.header.name, test.header.outcome)).collect()
}

fn signal(workspace: &Workspace, signal: &str, pid: &str) {
    Finished::of(workspace.command("sh").args(["-c", &format!("kill -s {signal} {pid}")]));
}

#[test]
fn killing_a_suite_at_any_moment_loses_and_spoils_no_profile() {
    let workspace = workspace();
    let line = format!("run --profile full --fresh -- {BATCH} 200 20");
    workspace.difa_line(&line).succeeds();
    let before = profiles(&workspace);
    assert_eq!(before.len(), 200);
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(11);
    for moment in 0..50 {
        let earlier = spoiled(&workspace);
        let mut run = workspace.difa_command(&line.split(' ').collect::<Vec<_>>());
        // A run that is killed cannot remove its temporary files.
        let mut run =
            run.env("TMPDIR", workspace.path("")).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut lines = BufReader::new(run.stdout.take().unwrap()).lines().map(Result::unwrap);
        let jvm = lines.next().unwrap();
        let mut ended: Vec<_> = lines.by_ref().take(random.random_range(0..180)).collect();
        std::thread::sleep(Duration::from_micros(random.random_range(0..2000)));
        match moment % 5 {
            0 => signal(&workspace, "KILL", &run.id().to_string()),
            1 => signal(&workspace, "TERM", &run.id().to_string()),
            _ => signal(&workspace, "KILL", &jvm),
        }
        ended.extend(lines);
        run.wait().unwrap();

        assert!(profiles(&workspace) == before, "at moment {moment}");
        let mut now = spoiled(&workspace);
        assert!(ended.iter().all(|test| !now.contains_key(test)), "at moment {moment}: {now:?}");
        now.retain(|name, _| !earlier.contains_key(name));
        let running = BTreeMap::from([(format!("t{}", ended.len()), Outcome::Crash)]);
        assert!(now.is_empty() || moment % 5 > 1 && now == running, "at moment {moment}: {now:?}");
    }
}

fn crash(workspace: &Workspace) -> Finished {
    let batch = BATCH.replace("-cp", "-Xmx64m -XX:+CrashOnOutOfMemoryError -XX:-CreateCoredumpOnCrash -cp");
    // As a build tool does, the script hides the signal.
    workspace.difa(&[
        "run",
        "--profile",
        "full",
        "--fresh",
        "--",
        "sh",
        "-c",
        &format!("{batch} 20 20000 exhaust || exit 1"),
    ])
}

#[test]
fn only_the_running_test_crashes() {
    let workspace = workspace();
    crash(&workspace).exits_with(1).says("21 tests (20 passed, 1 crashed)");
    assert_eq!(spoiled(&workspace), BTreeMap::from([("last".to_owned(), Outcome::Crash)]));
    assert!(profiles(&workspace).iter().all(|(name, profile)| (name == "last") == (*profile == Profile::default())));
}

#[test]
fn a_test_that_crashes_keeps_its_earlier_rows() {
    let workspace = workspace();
    workspace.difa_line(&format!("run --profile full -- {BATCH} 21 20000 pass")).succeeds();
    let before = profiles(&workspace);
    crash(&workspace).exits_with(1).says("--fresh dropped nothing");
    assert!(profiles(&workspace) == before);
    workspace.difa_line("show last").succeeds().says("the rows are those of an earlier run");
}

#[test]
fn a_limit_on_files_loses_nothing_and_a_failed_write_is_named() {
    let workspace = workspace();
    let limited = |blocks: u32, cache: &str| {
        let script = format!("ulimit -f {blocks}; {cache} exec \"$0\" run --profile full --fresh -- {BATCH} 300 1");
        Finished::of(workspace.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_difa-profile")]))
    };
    workspace.difa_line(&format!("run --profile full -- {BATCH} 300 1")).succeeds();
    let before = profiles(&workspace);
    limited(100, "").succeeds().says("Recorded 300 tests (300 passed)");
    limited(0, "").exits_with(125).says("File too large").says("t0: it could not be saved");
    limited(100, "DIFA_CACHE=new").exits_with(125).says("File too large");
    let mut run = workspace.difa_command(&["run", "--profile", "full", "--fresh", "--", "java"]);
    Finished::of(run.env("TMPDIR", workspace.path("missing"))).exits_with(125).says("set TMPDIR");
    assert!(profiles(&workspace) == before && spoiled(&workspace).is_empty());
}

/// Signals the JVM or `run` while an item waits. Gives what the item had printed.
fn kill_an_item(workspace: &Workspace, option: &str, victim: &str, kind: &str) -> String {
    workspace.write("items", "wait");
    let line = format!("run --profile full --each-line items {option} -- {BATCH} 1 1 {{}}");
    let mut run = workspace.difa_command(&line.split_whitespace().collect::<Vec<_>>());
    let mut run = run.env("TMPDIR", workspace.path("")).stderr(Stdio::null()).spawn().unwrap();
    wait_until("the output is saved", || captured(workspace, "wait").ends_with("in the last test\n"));
    let printed = captured(workspace, "wait");
    let jvm = printed.lines().next().unwrap().to_owned();
    signal(workspace, kind, &if victim == "jvm" { jvm } else { run.id().to_string() });
    run.wait().unwrap();
    printed
}

fn captured(workspace: &Workspace, test: &str) -> String {
    workspace.difa(&["show", test, "--captured"]).stdout
}

#[test]
fn an_item_whose_jvm_is_killed_keeps_what_it_printed() {
    let workspace = workspace();
    let printed = kill_an_item(&workspace, "", "jvm", "KILL");
    assert_eq!(workspace.tests(), ["last crash incomplete", "t0 pass ok", "wait crash incomplete"]);
    assert_eq!([captured(&workspace, "wait"), captured(&workspace, "last")], [printed.as_str(); 2]);
}

#[test]
fn an_item_keeps_what_it_printed_when_run_is_interrupted() {
    let workspace = workspace();
    let printed = kill_an_item(&workspace, "", "run", "INT");
    assert_eq!(captured(&workspace, "wait"), printed);
}

#[test]
fn an_item_in_a_reused_jvm_keeps_what_it_printed_when_run_is_killed() {
    let workspace = workspace();
    let printed = kill_an_item(&workspace, "--reuse-jvm", "run", "KILL");
    assert_eq!(captured(&workspace, "wait"), printed);
}

fn assert_resume_mends_damage(command: &str) {
    let workspace = workspace();
    workspace.write("items", "0");
    let resume = || workspace.difa_line(&format!("run --profile full --resume {command}")).succeeds();
    resume();
    let before = profiles(&workspace);
    for folder in ["tests", "classes"] {
        let file = &files_under(&workspace.path(".difa").join(folder))[0];
        let mut bytes = std::fs::read(file).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(file, bytes).unwrap();
        resume();
        let store = Store::open(&workspace.path(".difa")).unwrap();
        assert!(profiles(&workspace) == before && before.keys().all(|name| store.is_intact(name)), "{folder}");
    }
    resume().says("Skipped 1 test");
}

#[test]
fn resume_records_a_damaged_test_again() {
    assert_resume_mends_damage(&format!("-- {BATCH} 1 1"));
}

#[test]
fn resume_records_a_damaged_item_again() {
    assert_resume_mends_damage(&format!("--each-line items -- {BATCH} {{}} 1"));
}

#[test]
fn a_temporary_folder_with_a_long_name_works_and_is_left_empty() {
    let workspace = workspace();
    for name in ["short".to_owned(), "long".repeat(40)] {
        std::fs::create_dir(workspace.path(&name)).unwrap();
        let line = format!("run --profile full -- {BATCH} 1 1");
        let mut run = workspace.difa_command(&line.split(' ').collect::<Vec<_>>());
        Finished::of(run.env("TMPDIR", workspace.path(&name))).succeeds();
        assert_eq!(std::fs::read_dir(workspace.path(&name)).unwrap().count(), 0);
    }
}

//! Whatever ends a run, it loses no test that had ended and spoils none that the store had.

use crate::support::{Finished, Jdk, Workspace, files_under, fixture, wait_until};
use difa_model::{Outcome, Profile, ProfileTypes};
use difa_store::{State, Store};
use rand::{Rng, SeedableRng};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

const BATCH: &str = "java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -cp classes Batch";

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    workspace.difa_line("agent --output .").succeeds();
    workspace.compile(&Jdk::default(), &fixture("durability"), "classes", &["-cp", "difa-agent.jar"]);
    workspace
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
    let line = format!("run --fresh -- {BATCH} 200 20");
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

#[test]
fn only_the_running_test_crashes_and_it_keeps_its_earlier_rows() {
    let workspace = workspace();
    let crash = || {
        let batch = BATCH.replace("-cp", "-Xmx64m -XX:+CrashOnOutOfMemoryError -XX:-CreateCoredumpOnCrash -cp");
        // As a build tool does, the script hides the signal.
        workspace.difa(&["run", "--fresh", "--", "sh", "-c", &format!("{batch} 20 20000 exhaust || exit 1")])
    };
    crash().exits_with(1).says("21 tests (20 passed, 1 crashed)");
    assert_eq!(spoiled(&workspace), BTreeMap::from([("last".to_owned(), Outcome::Crash)]));
    assert!(profiles(&workspace).iter().all(|(name, profile)| (name == "last") == (*profile == Profile::default())));

    workspace.difa_line(&format!("run -- {BATCH} 21 20000 pass")).succeeds();
    let before = profiles(&workspace);
    crash().exits_with(1).says("--fresh dropped nothing");
    assert!(profiles(&workspace) == before);
    workspace.difa_line("show last").succeeds().says("the rows are those of an earlier run");
}

#[test]
fn a_limit_on_files_loses_nothing_and_a_failed_write_is_named() {
    let workspace = workspace();
    let limited = |blocks: u32, cache: &str| {
        let script = format!("ulimit -f {blocks}; {cache} exec \"$0\" run --fresh -- {BATCH} 300 1");
        Finished::of(workspace.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_difa-profile")]))
    };
    workspace.difa_line(&format!("run -- {BATCH} 300 1")).succeeds();
    let before = profiles(&workspace);
    limited(100, "").succeeds().says("Recorded 300 tests (300 passed)");
    limited(0, "").exits_with(125).says("File too large").says("t0: it could not be saved");
    limited(100, "DIFA_CACHE=new").exits_with(125).says("File too large");
    let mut run = workspace.difa_command(&["run", "--fresh", "--", "java"]);
    Finished::of(run.env("TMPDIR", workspace.path("missing"))).exits_with(125).says("set TMPDIR");
    assert!(profiles(&workspace) == before && spoiled(&workspace).is_empty());
}

#[test]
fn an_item_that_is_killed_keeps_what_it_printed() {
    let workspace = workspace();
    workspace.write("items", "wait");
    let captured = |test| workspace.difa(&["show", test, "--captured"]).stdout;
    for (option, victim, kind) in [("", "jvm", "KILL"), ("", "run", "INT"), ("--reuse-jvm", "run", "KILL")] {
        std::fs::remove_dir_all(workspace.path(".difa")).ok();
        let line = format!("run --each-line items {option} -- {BATCH} 1 1 {{}}");
        let mut run = workspace.difa_command(&line.split_whitespace().collect::<Vec<_>>());
        let mut run = run.env("TMPDIR", workspace.path("")).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the output is saved", || captured("wait").ends_with("in the last test\n"));
        let printed = captured("wait");
        let jvm = printed.lines().next().unwrap().to_owned();
        signal(&workspace, kind, &if victim == "jvm" { jvm } else { run.id().to_string() });
        run.wait().unwrap();
        assert_eq!(captured("wait"), printed);
        if victim == "jvm" {
            assert_eq!(workspace.tests(), ["last crash incomplete", "t0 pass ok", "wait crash incomplete"]);
            assert_eq!(captured("last"), printed);
        }
    }
}

#[test]
fn resume_records_a_damaged_test_again() {
    let workspace = workspace();
    workspace.write("items", "0");
    for command in [format!("-- {BATCH} 1 1"), format!("--each-line items -- {BATCH} {{}} 1")] {
        std::fs::remove_dir_all(workspace.path(".difa")).ok();
        let resume = || workspace.difa_line(&format!("run --resume {command}")).succeeds();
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
}

#[test]
fn a_temporary_folder_with_a_long_name_works_and_is_left_empty() {
    let workspace = workspace();
    for name in ["short".to_owned(), "long".repeat(40)] {
        std::fs::create_dir(workspace.path(&name)).unwrap();
        let line = format!("run -- {BATCH} 1 1");
        let mut run = workspace.difa_command(&line.split(' ').collect::<Vec<_>>());
        Finished::of(run.env("TMPDIR", workspace.path(&name))).succeeds();
        assert_eq!(std::fs::read_dir(workspace.path(&name)).unwrap().count(), 0);
    }
}

//! `instrument`, `replay`, the frozen formats and a full disk.

use crate::safety::unchanged::{compiled_for_java_8, signed_multi_release_jar};
use crate::support::{Finished, Jdk, Workspace, files_under, fixture};
use difa_model::Outcome;
use difa_trace::{LogReader, LogWriter, Message};
use std::io::{Cursor, Write};
use zip::write::SimpleFileOptions;

fn jar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut jar = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        jar.start_file(*name, SimpleFileOptions::default()).unwrap();
        jar.write_all(bytes).unwrap();
    }
    jar.finish().unwrap().into_inner()
}

fn frozen_log() -> Vec<u8> {
    std::fs::read(&files_under(&fixture("formats/v1/logs"))[0]).unwrap()
}

#[test]
fn instrumented_classes_and_replayed_logs_give_the_live_profiles() {
    let workspace = compiled_for_java_8("safety/java8", &[]);
    let run = |options: &str, class_path: &str| {
        workspace.difa_line(&format!("run --test t {options} -- java -cp {class_path} Classic")).exits_with(1).stdout
    };
    let output = run("--log logs", "classes");
    let live = workspace.rows("t", &[]);

    workspace.difa_line("instrument classes --output full").succeeds().says("Instrumented 13 class files");
    workspace.difa_line("instrument classes --output other --profile bb").succeeds();
    workspace.difa_line("instrument classes/Classic.class --output one/Classic.class").succeeds();
    for class_path in ["full", "other", "one:classes"] {
        assert_eq!(run("--store ahead", class_path), output);
        assert!(workspace.rows("t", &["--store", "ahead"]) == live, "{class_path}");
    }
    assert_eq!(workspace.java(&Jdk::default(), &[], &["-cp", "full", "Classic"]).stdout, output);

    run("--log only --log-only --store none", "classes");
    assert!(!workspace.path("none").exists());
    for (logs, types) in [("only", "full"), ("logs", "full"), ("logs", "mcp"), ("logs", "bb,bbe"), ("logs", "dup,ifp")]
    {
        let mut replay = workspace.difa_command(&["replay", logs, "--profile", types, "--store", "replayed"]);
        Finished::of(replay.env("PATH", "")).succeeds().says("Recorded 1 test from 1 log");
        assert!(workspace.rows("t", &["--store", "replayed"]) == workspace.rows("t", &["--profile", types]), "{types}");
    }
    assert_eq!(workspace.table(&["list", "--store", "replayed"])[0]["outcome"], "fail");

    run("--log coarse --log-only --profile bb", "classes");
    workspace.difa_line("replay coarse --profile bbe,mc").succeeds();
    workspace.difa_line("replay coarse --profile dup").exits_with(1).says("lacks the events for dup");
}

#[test]
fn a_jar_keeps_its_resources_and_releases_and_loses_its_signatures() {
    let workspace = signed_multi_release_jar();
    workspace.difa_line("instrument app.jar --output probed.jar").succeeds().says("signatures were dropped");
    let run = workspace.difa_line("run --test t -- java -jar probed.jar").succeeds();
    assert_eq!(run.stdout, "new 5 1, signed: false\n");
    let mut probed = zip::ZipArchive::new(std::fs::File::open(workspace.path("probed.jar")).unwrap()).unwrap();
    assert_eq!(std::io::read_to_string(probed.by_name("notes.txt").unwrap()).unwrap(), "a resource");

    workspace.difa_line("instrument probed.jar --output again.jar").exits_with(1).says("already instrumented");
    assert!(!workspace.path("again.jar").exists());
    workspace.difa_line("instrument classes --output classes/inside").exits_with(2).says("outside the input");
}

#[test]
fn malformed_and_oversized_input_is_refused() {
    let workspace = Workspace::new();
    let instrumented = std::fs::read(fixture("formats/v1/instrumented.jar")).unwrap();
    let nested = (0..3).fold(jar(&[]), |inner, _| jar(&[("inner.jar", &inner)]));
    let cases = [
        ("Text.class", b"text".to_vec(), "does not start with CAFEBABE"),
        ("empty.jar", Vec::new(), "not a readable jar"),
        ("cut.jar", instrumented[..instrumented.len() / 2].to_vec(), "not a readable jar"),
        ("short.jar", jar(&[("a/B.class", b"\xCA\xFE\xBA\xBE")]), "a/B.class: malformed class file at byte 0"),
        ("large.jar", jar(&[("A.class", &vec![0; 17 << 20])]), "past the limit of 16 MiB"),
        ("nested.jar", nested, "past the limit of 3 jars"),
        ("sources.jar", jar(&[("A.java", b"")]), "holds no class files"),
    ];
    for (name, bytes, problem) in cases {
        workspace.write(name, bytes);
        workspace.difa(&["instrument", name, "--output", "out"]).exits_with(1).says(problem);
        assert!(!workspace.path("out").exists());
    }
}

#[test]
fn a_log_that_is_cut_off_or_damaged_yields_its_finished_tests() {
    let log = frozen_log();
    let (mut reader, session) = LogReader::open(&log[..]).unwrap();
    let messages: Vec<_> = std::iter::from_fn(|| reader.read().unwrap()).collect();
    let write = |messages: &[Message]| {
        let mut bytes = Vec::new();
        let mut writer = LogWriter::new(&mut bytes, &session).unwrap();
        messages.iter().for_each(|message| writer.write(message).unwrap());
        bytes
    };
    let replay = |bytes: &[u8]| {
        let workspace = Workspace::new();
        workspace.write("a.difalog", bytes);
        (workspace.difa_line("replay a.difalog"), workspace)
    };
    let last_end = messages.iter().rposition(|message| matches!(message, Message::TestEnded { .. })).unwrap();
    let (whole, cut) = (write(&messages), write(&messages[..last_end]).len());
    for length in [cut, cut + 2, cut + 20] {
        let (finished, workspace) = replay(&whole[..length]);
        finished.succeeds().says("is cut off: the tests that had ended are kept, but not Missing");
        assert_eq!(workspace.tests(), ["407 pass ok"]);
    }
    let mut damaged = whole.clone();
    damaged[cut + 20] ^= 1;
    let (finished, workspace) = replay(&damaged);
    finished.exits_with(1).says("fails its checksum");
    assert_eq!(workspace.tests(), ["407 pass ok"]);

    replay(b"").0.succeeds().says("is cut off");
    replay(b"some other file").0.exits_with(1).says("not an event log");
    replay(b"DIFALOG\n\xFF\0\0\0").0.exits_with(1).says("upgrade");
    let spoilers: [fn(&mut difa_trace::ClassPlan); 3] = [
        |plan| plan.id_count = 1 << 27,
        |plan| plan.methods[0].max_stack = 0,
        |plan| plan.methods[0].steps[0].operation = difa_trace::Operation::Goto(9999),
    ];
    for spoil in spoilers {
        let mut messages = messages.clone();
        for message in &mut messages {
            let Message::Class { plan, .. } = message else { continue };
            spoil(plan);
        }
        replay(&write(&messages)).0.exits_with(1).says("the plan of class \"Sample\" is malformed");
    }
}

#[test]
fn a_replay_has_the_outcomes_that_only_run_could_see() {
    let workspace = Workspace::with_classes("runner/Actor.java");
    // The script fails after a JVM that passed, and for `none` starts one that runs no class.
    let act = "java -cp classes Actor";
    workspace.write(
        "act.sh",
        format!("case $1 in none) java -version;; late) {act} exit0; exit 1;; *) exec {act} $1;; esac"),
    );
    workspace.write("items", "exit0\nhang\nkill\nlate\nnone\n");
    workspace.difa_line("run --each-line items --jobs 2 --timeout 5 --log logs -- sh act.sh {}").exits_with(1);
    let live = workspace.tests();
    assert_eq!(live, ["exit0 pass ok", "hang timeout ok", "kill crash incomplete", "late fail ok", "none pass ok"]);
    std::fs::remove_dir_all(workspace.path(".difa")).unwrap();
    workspace.difa_line("replay logs").succeeds();
    assert_eq!(workspace.tests(), live);
}

#[test]
fn a_log_keeps_the_version_of_its_rules_and_takes_a_correction_after_a_torn_record() {
    let (workspace, log) = (Workspace::new(), frozen_log());
    let (mut reader, session) = LogReader::open(&log[..]).unwrap();
    let mut bytes = Vec::new();
    let mut writer = LogWriter::new(&mut bytes, &session).unwrap();
    std::iter::from_fn(|| reader.read().unwrap()).for_each(|message| writer.write(&message).unwrap());
    let path = workspace.write("a.difalog", &bytes[..bytes.len() - 3]);
    let correction = Message::TestCorrected { name: "407".into(), outcome: Outcome::Timeout, incomplete: None };
    LogWriter::reopen(&path).unwrap().unwrap().write(&correction).unwrap();

    workspace.difa_line("replay a.difalog").succeeds();
    let header = difa_store::Store::open(&workspace.path(".difa")).unwrap().header("407").unwrap();
    assert_eq!((header.rules_version, header.outcome), (1, Outcome::Timeout));
}

#[test]
fn a_fault_of_the_collector_marks_the_test_and_the_next_goes_on() {
    let workspace = Workspace::new();
    let log = frozen_log();
    let (mut reader, session) = LogReader::open(&log[..]).unwrap();
    let settings = difa_recorder::Settings { types: session.types, memory_limit: usize::MAX, resume: false };
    let store = difa_store::Store::open_or_create(&workspace.path(".difa")).unwrap();
    let mut recorder = difa_recorder::Recorder::new(session, Some(store), settings);
    while let Some(mut message) = reader.read().unwrap() {
        if let Message::Class { plan, .. } = &mut message {
            // Only the first test uses a field.
            plan.fields.clear();
        }
        recorder.accept(message, drop);
    }
    assert_eq!(workspace.tests(), ["407 pass incomplete", "Missing fail ok"]);
    workspace.difa_line("show 407").succeeds().says("the collector failed");
}

#[test]
fn the_samples_of_every_format_still_open() {
    for format in 1..=difa_trace::FORMAT_VERSION {
        let workspace = Workspace::new();
        let sample = |name: &str| fixture(&format!("formats/v{format}")).join(name).display().to_string();
        workspace.difa(&["replay", &sample("logs"), "--store", "replayed"]).succeeds();
        let java = ["java", "-cp", &sample("instrumented.jar"), "Sample", "407", "Missing"];
        workspace.difa(&[&["run", "--store", "live", "--"], &java[..]].concat()).succeeds();
        let expected = std::fs::read_to_string(sample("407.tsv")).unwrap();
        for store in [&sample("store"), "replayed", "live"] {
            assert_eq!(
                workspace.difa(&["show", "407", "--format", "tsv", "--store", store]).succeeds().stdout,
                expected
            );
            let outcomes = workspace.table(&["list", "--store", store]).into_iter().map(|row| row["outcome"].clone());
            assert!(outcomes.eq(["pass", "fail"]));
        }
        let rules =
            |store: &str| difa_store::Store::open(&workspace.path(store)).unwrap().header("407").unwrap().rules_version;
        assert_eq!(rules("replayed"), rules(&sample("store")));
    }
}

#[test]
fn a_store_of_either_format_opens_whole_and_takes_more_tests() {
    for sample in ["formats/v3/store", "formats/store-2/store"].map(fixture) {
        let workspace = Workspace::new();
        for file in files_under(&sample) {
            let path = format!(".difa/{}", file.strip_prefix(&sample).unwrap().display());
            workspace.write(&path, std::fs::read(&file).unwrap());
        }
        let jar = fixture("formats/v3/instrumented.jar").display().to_string();
        workspace.difa(&["run", "--", "java", "-cp", &jar, "Sample", "5", "Missing"]).succeeds();
        assert_eq!(workspace.tests(), ["407 pass ok", "5 pass ok", "Missing fail ok"]);
        let expected = std::fs::read_to_string(fixture("formats/v3/407.tsv")).unwrap();
        assert_eq!(workspace.difa_line("show 407 --format tsv").succeeds().stdout, expected);
        assert_eq!(workspace.read(".difa/format").trim(), "difa-profile store 2");
    }
}

#[test]
fn a_packed_store_of_the_gate_still_opens_with_its_coverage() {
    let store = difa_store::Store::open(&fixture("formats/store-2/gate-store")).unwrap();
    let tests = store.list().unwrap().tests;
    assert_eq!(tests.len(), 9);
    for record in store.jvm_records(&tests.iter().map(|test| test.header.jvm).collect()).unwrap().into_values() {
        assert!(record.is_whole && record.notes.iter().any(|note| matches!(note, difa_model::Note::Coverage(_))));
    }
}

#[test]
fn the_stores_that_the_gate_made_still_open_with_all_their_notes() {
    for format in 2..=difa_trace::FORMAT_VERSION {
        let store = difa_store::Store::open(&fixture(&format!("formats/v{format}/gate-store"))).unwrap();
        let tests = store.list().unwrap().tests;
        let methods = tests.iter().map(|test| test.header.identity.class_and_method().unwrap());
        assert!(methods.eq([("cart.SaleTest", "pays"), ("cart.SaleTest", "starts")]));
        let record =
            store.jvm_records(&[tests[0].header.jvm].into_iter().collect()).unwrap().into_values().next().unwrap();
        assert!(!record.is_damaged && !record.setups.is_empty() && record.notes.len() >= 3);
        assert_eq!(record.is_whole, format > 2, "only a sealed recording is evidence");
    }
}

/// A limit on the size of files makes writes fail part of the way through, as a full disk does.
#[test]
fn a_full_disk_loses_no_saved_test() {
    let workspace = compiled_for_java_8("safety/java8", &[]);
    let class_path = format!("classes:{}", fixture("formats/v1/instrumented.jar").display());
    let run = |options: &[&str], limit: &str| {
        let script = format!("ulimit -f {limit}; exec java -XX:-UsePerfData -cp \"$0\" Sample 1 Classic 22");
        workspace.difa(&[&["run"], options, &["--", "sh", "-c", &script, &class_path]].concat())
    };
    let cramped = run(&["--log", "logs"], "12").exits_with(125).says("File too large");
    assert_eq!(workspace.tests(), ["1 pass ok", "22 pass ok"]);
    workspace.difa_line("replay logs --store replayed").succeeds().says("is cut off");
    assert_eq!(workspace.rows("1", &["--store", "replayed"]), workspace.rows("1", &[]));

    let resumed = run(&["--resume"], "unlimited").succeeds().says("Skipped 2 tests");
    assert_eq!(resumed.stdout, cramped.stdout);
    assert_eq!(workspace.tests(), ["1 pass ok", "22 pass ok", "Classic fail ok"]);
}

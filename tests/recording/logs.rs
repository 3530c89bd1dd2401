//! Event logs that are cut off, damaged or corrected.

use crate::support::{Finished, Workspace, files_under, fixture};
use difa_model::Outcome;
use difa_trace::{LogReader, LogWriter, Message};

fn frozen_log() -> Vec<u8> {
    std::fs::read(&files_under(&fixture("formats/v1/logs"))[0]).unwrap()
}

/// The frozen log as its messages, and a way to write such messages again.
fn frozen_messages() -> (Vec<Message>, impl Fn(&[Message]) -> Vec<u8>) {
    let log = frozen_log();
    let (mut reader, session) = LogReader::open(&log[..]).unwrap();
    let messages = std::iter::from_fn(|| reader.read().unwrap()).collect();
    let write = move |messages: &[Message]| {
        let mut bytes = Vec::new();
        let mut writer = LogWriter::new(&mut bytes, &session).unwrap();
        messages.iter().for_each(|message| writer.write(message).unwrap());
        bytes
    };
    (messages, write)
}

/// The frozen log, and where the end of its last test starts.
fn log_and_last_end() -> (Vec<u8>, usize) {
    let (messages, write) = frozen_messages();
    let last_end = messages.iter().rposition(|message| matches!(message, Message::TestEnded { .. })).unwrap();
    (write(&messages), write(&messages[..last_end]).len())
}

fn replay(bytes: &[u8]) -> (Finished, Workspace) {
    let workspace = Workspace::new();
    workspace.write("a.difalog", bytes);
    (workspace.difa_line("replay a.difalog"), workspace)
}

#[test]
fn a_log_that_is_cut_off_yields_its_finished_tests() {
    let (whole, cut) = log_and_last_end();
    for length in [cut, cut + 2, cut + 20] {
        let (finished, workspace) = replay(&whole[..length]);
        finished.succeeds().says("is cut off: the tests that had ended are kept, but not Missing");
        assert_eq!(workspace.tests(), ["407 pass ok"]);
    }
}

#[test]
fn a_damaged_log_yields_the_tests_before_the_damage() {
    let (mut damaged, cut) = log_and_last_end();
    damaged[cut + 20] ^= 1;
    let (finished, workspace) = replay(&damaged);
    finished.exits_with(1).says("fails its checksum");
    assert_eq!(workspace.tests(), ["407 pass ok"]);
}

#[test]
fn an_empty_a_foreign_and_a_newer_log_are_told_apart() {
    replay(b"").0.succeeds().says("is cut off");
    replay(b"some other file").0.exits_with(1).says("not an event log");
    replay(b"DIFALOG\n\xFF\0\0\0").0.exits_with(1).says("upgrade");
}

#[test]
fn a_log_with_a_malformed_plan_is_refused() {
    let (messages, write) = frozen_messages();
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
    workspace
        .difa_line("run --profile full --each-line items --jobs 2 --timeout 5 --log logs -- sh act.sh {}")
        .exits_with(1);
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

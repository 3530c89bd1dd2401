//! `instrument` and `replay` beside live runs, and a full disk.

use crate::safety::unchanged::{SIGNED_MULTI_RELEASE_JAR, compiled_for_java_8};
use crate::support::{Finished, Jdk, Shared, Snapshot, Workspace, fixture, in_full};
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

/// What `Classic` prints, with its store and with its log in `logs`.
static LIVE: Shared<(String, Snapshot)> = Shared::new(|| {
    let workspace = compiled_for_java_8("safety/java8", &[]);
    (run_classic(&workspace, "--log logs", "classes"), workspace.snapshot())
});

fn run_classic(workspace: &Workspace, options: &str, class_path: &str) -> String {
    let options = in_full(options);
    workspace.difa_line(&format!("run --test t {options} -- java -cp {class_path} Classic")).exits_with(1).stdout
}

#[test]
fn instrumented_classes_give_the_live_profiles_and_run_without_the_agent() {
    let (output, workspace) = (LIVE.0.as_str(), LIVE.1.restore());
    let live = workspace.rows("t", &[]);
    workspace.difa_line("instrument classes --output full").succeeds().says("Instrumented 13 class files");
    workspace.difa_line("instrument classes --output other --profile bb").succeeds();
    workspace.difa_line("instrument classes/Classic.class --output one/Classic.class").succeeds();
    for class_path in ["full", "other", "one:classes"] {
        assert_eq!(run_classic(&workspace, "--store ahead", class_path), output);
        assert!(workspace.rows("t", &["--store", "ahead"]) == live, "{class_path}");
    }
    assert_eq!(workspace.java(&Jdk::default(), &[], &["-cp", "full", "Classic"]).stdout, output);
}

#[test]
fn replayed_logs_give_the_live_profiles_without_a_jvm() {
    let workspace = LIVE.1.restore();
    run_classic(&workspace, "--log only --log-only --store none", "classes");
    assert!(!workspace.path("none").exists());
    for (logs, types) in [("only", "full"), ("logs", "full"), ("logs", "mcp"), ("logs", "bb,bbe"), ("logs", "dup,ifp")]
    {
        let mut replay = workspace.difa_command(&["replay", logs, "--profile", types, "--store", "replayed"]);
        Finished::of(replay.env("PATH", "")).succeeds().says("Recorded 1 test from 1 log");
        assert!(workspace.rows("t", &["--store", "replayed"]) == workspace.rows("t", &["--profile", types]), "{types}");
    }
    assert_eq!(workspace.table(&["list", "--store", "replayed"])[0]["outcome"], "fail");
}

#[test]
fn a_coarse_log_gives_only_the_types_that_its_events_allow() {
    let workspace = LIVE.1.restore();
    run_classic(&workspace, "--log coarse --log-only --profile bb", "classes");
    workspace.difa_line("replay coarse --profile bbe,mc").succeeds();
    workspace.difa_line("replay coarse --profile dup").exits_with(1).says("lacks the events for dup");
}

#[test]
fn a_jar_keeps_its_resources_and_releases_and_loses_its_signatures() {
    let workspace = SIGNED_MULTI_RELEASE_JAR.restore();
    workspace.difa_line("instrument app.jar --output probed.jar").succeeds().says("signatures were dropped");
    let run = workspace.difa_line("run --profile full --test t -- java -jar probed.jar").succeeds();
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

/// A limit on the size of files makes writes fail part of the way through, as a full disk does.
#[test]
fn a_full_disk_loses_no_saved_test() {
    let workspace = compiled_for_java_8("safety/java8", &[]);
    let class_path = format!("classes:{}", fixture("formats/v1/instrumented.jar").display());
    let run = |options: &[&str], limit: &str| {
        let script = format!("ulimit -f {limit}; exec java -XX:-UsePerfData -cp \"$0\" Sample 1 Classic 22");
        workspace.difa(&[&["run", "--profile", "full"], options, &["--", "sh", "-c", &script, &class_path]].concat())
    };
    let cramped = run(&["--log", "logs"], "12").exits_with(125).says("File too large");
    assert_eq!(workspace.tests(), ["1 pass ok", "22 pass ok"]);
    workspace.difa_line("replay logs --store replayed").succeeds().says("is cut off");
    assert_eq!(workspace.rows("1", &["--store", "replayed"]), workspace.rows("1", &[]));

    let resumed = run(&["--resume"], "unlimited").succeeds().says("Skipped 2 tests");
    assert_eq!(resumed.stdout, cramped.stdout);
    assert_eq!(workspace.tests(), ["1 pass ok", "22 pass ok", "Classic fail ok"]);
}

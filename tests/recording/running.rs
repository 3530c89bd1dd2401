//! `run` and `agent`: what becomes a test, how it ends, and bad input.

use crate::support::{Finished, Jdk, Workspace, fixture};
use std::collections::BTreeMap;

/// The stage of `fixtures/runner/Actor.java`, with `roles` in the file of that name.
pub fn stage(roles: &str) -> Workspace {
    let workspace = Workspace::new().and_classes("runner/Actor.java", &["--release", "8"]);
    workspace.write("roles", roles.replace(' ', "\n"));
    workspace
}

pub const ACTOR: &str = "java -cp classes Actor";

fn captured(workspace: &Workspace, test: &str) -> String {
    workspace.difa(&["show", test, "--captured"]).succeeds().stdout
}

fn methods(workspace: &Workspace, test: &str) -> Vec<String> {
    workspace.table(&["show", test, "--profile", "mc"]).into_iter().map(|row| row["to"].clone()).collect()
}

#[test]
fn a_command_is_one_test_and_keeps_its_status_and_output() {
    let workspace = stage("");
    let run = workspace.difa_line(&format!("run --test three -- {ACTOR} exit3")).exits_with(3);
    assert_eq!(run.says("Recorded 1 test (1 failed)").says("difa-profile select").stdout, "acting exit3\n");
    workspace.difa_line(&format!("run --test killed -- {ACTOR} kill")).exits_with(137);
    assert_eq!(workspace.tests(), ["killed crash incomplete", "three fail ok"]);
}

#[test]
fn items_that_share_a_file_do_not_disturb_each_other() {
    let workspace = Workspace::with_classes("runner/Scratch.java");
    workspace.write("items", "a\nb\n");
    workspace.difa_line("run --each-line items -- java -cp classes Scratch {}").succeeds();
    assert_eq!(workspace.tests(), ["a pass ok", "b pass ok"]);
}

#[test]
fn every_way_of_ending_is_the_same_in_a_reused_jvm() {
    let workspace = stage("exit0 exit3 halt clinit-1 clinit-2 throw thread kill hoard plain");
    let expected = [
        "clinit-1 pass ok",
        "clinit-2 pass ok",
        "exit0 pass ok",
        "exit3 fail ok",
        "halt fail ok",
        "hoard fail",
        "kill crash incomplete",
        "plain pass ok",
        "thread fail ok",
        "throw fail ok",
    ];
    let run = |java: &str, option: &str| {
        let line = format!("run --each-line roles {option} -- {java} -Xmx48m -cp classes Actor {{}}");
        workspace.difa_line(&line).exits_with(1).says("kill: its JVM died");
        let tests = workspace.tests();
        assert!(
            tests.len() == expected.len() && tests.iter().zip(expected).all(|(a, b)| a.starts_with(b)),
            "{tests:?}"
        );
        let outputs = ["exit3", "halt", "throw", "thread", "plain"].map(|test| (test, captured(&workspace, test)));
        assert!(methods(&workspace, "exit3").contains(&"Actor.act(Ljava/lang/String;)V".to_owned()));
        BTreeMap::from(outputs)
    };
    let alone = run("java", "");
    assert_eq!((&*alone["exit3"], &*alone["plain"]), ("acting exit3\n", "acting plain\nfinally\n"));
    for jdk in Jdk::all() {
        assert_eq!(run(&jdk.tool("java"), "--reuse-jvm --jobs 1"), alone, "{jdk:?}");
    }
}

fn assert_a_hang_is_survived(option: &str) {
    let workspace = stage("hang plain");
    workspace.difa_line(&format!("run --each-line roles --jobs 1 --timeout 4 {option} -- {ACTOR} {{}}")).succeeds();
    assert_eq!(workspace.tests(), ["hang timeout ok", "plain pass ok"]);
    assert!(methods(&workspace, "hang").contains(&"Actor.hangUnlessReleased()V".to_owned()));
    assert_eq!(super::stopping::hanging_jvms(&workspace), [0u32; 0]);
}

#[test]
fn a_test_that_hangs_keeps_its_profile_and_the_next_goes_on() {
    assert_a_hang_is_survived("");
}

#[test]
fn a_test_that_hangs_in_a_reused_jvm_keeps_its_profile_and_the_next_goes_on() {
    assert_a_hang_is_survived("--reuse-jvm");
}

#[test]
fn a_jvm_is_reused_after_an_exit_and_output_is_limited() {
    let workspace = stage("pid-1 exit3 throw flood pid-2");
    workspace.write("manifest", "Main-Class: Actor\n");
    Finished::of(workspace.command("jar").args(["cfm", "actor.jar", "manifest", "-C", "classes", "."])).succeeds();
    workspace.difa_line("run --each-line roles --jobs 1 --reuse-jvm -- java -jar actor.jar {}").succeeds();
    assert_eq!(captured(&workspace, "pid-1").replace("pid-1", "pid-2"), captured(&workspace, "pid-2"));
    let flood = captured(&workspace, "flood");
    assert!(flood.len() < 1_100_000 && flood.ends_with("bytes]\n"));
}

#[test]
fn files_are_named_by_their_normal_path_and_can_be_the_input() {
    let workspace = stage("");
    workspace.write("in/a b.txt", "first\nunread\n");
    workspace.write("in/deep/é.txt", "second");
    for option in ["", "--reuse-jvm"] {
        workspace.difa_line(&format!("run --each ./in//**/*.txt --stdin --jobs 1 {option} -- {ACTOR}")).succeeds();
        assert_eq!(workspace.tests(), ["in/a b.txt pass ok", "in/deep/é.txt pass ok"]);
        assert_eq!(captured(&workspace, "in/a b.txt") + &captured(&workspace, "in/deep/é.txt"), "first\nsecond\n");
    }
}

#[test]
fn resume_skips_whole_tests_and_fresh_drops_the_rest() {
    let workspace = stage("a b");
    let run =
        |options: &str| workspace.difa_line(&format!("run --each-line roles --reuse-jvm {options} -- {ACTOR} {{}}"));
    run("--profile mc").succeeds();
    run("--resume").succeeds().says("Recorded 2 tests");
    workspace.write("roles", "\u{feff}b\r\n\r\nc\r\nc\r\n");
    run("--resume --fresh").succeeds().says("Recorded 1 test ").says("Skipped 1 test").says("Dropped 1 test");
    run("--resume").succeeds().says("Skipped 2 tests");
    assert_eq!(workspace.tests(), ["b pass ok", "c pass ok"]);
}

#[test]
fn a_crash_is_blamed_only_on_the_test_that_was_running() {
    let workspace = stage("");
    workspace.difa_line("agent --output lib").succeeds();
    workspace.compile(
        &Jdk::default(),
        &fixture("runner/Marker.java"),
        "classes",
        &["-cp", "classes:lib/difa-agent.jar"],
    );
    workspace.difa_line("run -- java -cp classes Marker first").succeeds();
    workspace
        .difa_line("run --resume -- java -cp classes Marker first second kill")
        .exits_with(137)
        .says("Skipped 1 test");
    assert_eq!(workspace.tests(), ["first pass ok", "kill crash incomplete", "second pass ok"]);
}

#[test]
fn bad_input_is_named_and_loses_nothing() {
    let workspace = stage("a");
    workspace.write("empty", "\n");
    workspace.difa_line(&format!("run --each-line roles -- {ACTOR} {{}}")).succeeds();
    let before = workspace.table(&["show", "a"]);
    for (line, status, message) in [
        ("--profile all -- ACTOR a", 2, "`basic`"),
        ("--profile imported -- ACTOR a", 2, "cannot be collected"),
        ("--jobs 2 -- ACTOR a", 2, "--each"),
        ("--timeout 2 -- ACTOR a", 2, "--each"),
        ("--log-only -- ACTOR a", 2, "--log"),
        ("--each-line roles --shard 3/2 -- ACTOR {}", 2, "from 1 to N"),
        ("--each-line roles -- ACTOR", 2, "put {}"),
        ("--each-line roles --reuse-jvm -- sh {}", 2, "`java` itself"),
        ("--each *.xml -- ACTOR {}", 125, "`*.xml` matches no file"),
        ("--each-line empty -- ACTOR {}", 125, "lists no item"),
        ("--each-line roles --stdin -- ACTOR", 125, "cannot read `a`"),
        ("--store classes -- ACTOR a", 125, "not a store"),
        ("-- jaav Actor", 125, "`jaav` was not found"),
        ("-- true", 125, "no JVM started"),
        ("--each-line roles -- echo {}", 125, "no JVM started"),
        ("--test a --include org.* -- ACTOR a", 125, "no class matched --include org.*"),
        ("--each-line roles --include org.* -- ACTOR {}", 125, "no class matched"),
        ("--each-line roles --include org.* --reuse-jvm -- ACTOR {}", 125, "no class matched"),
        ("--each-line roles -- java Actr {}", 125, "Could not find or load main class Actr"),
        ("--each-line roles --reuse-jvm -- java Actr {}", 125, "cannot load the main class Actr"),
    ] {
        let fresh = if line.contains("--log-only") { "" } else { "--fresh" };
        workspace.difa_line(&format!("run {fresh} {}", line.replace("ACTOR", ACTOR))).exits_with(status).says(message);
        assert_eq!(
            (workspace.tests(), &workspace.table(&["show", "a"])),
            (vec!["a pass ok".to_owned()], &before),
            "{line}"
        );
    }
}

#[test]
fn awkward_paths_work_beside_the_users_own_options_with_no_warning() {
    let workspace = stage("");
    for jdk in Jdk::all() {
        let (store, java) = ("störe, 100%", jdk.tool("java"));
        let mut run =
            workspace.difa_command(&["run", "--store", store, "--", &java, "-cp", "classes", "Actor", "property"]);
        run.env("DIFA_CACHE", workspace.path("Zoë's \"cache\""))
            .env("JAVA_TOOL_OPTIONS", "-Dgiven='a b'")
            .env("LC_ALL", "C");
        let run = Finished::of(&mut run).succeeds();
        assert_eq!(run.stdout, "acting property\na b\n");
        assert!(!run.stderr.to_lowercase().contains("warning"), "{}", run.stderr);
        assert_eq!(workspace.table(&["list", "--store", store]).len(), 1);
    }
}

#[test]
fn an_unusable_cache_names_the_remedy() {
    let workspace = Workspace::new();
    let cache = workspace.write("file", "").join("cache");
    Finished::of(workspace.difa_command(&["run", "--", "java"]).env("DIFA_CACHE", cache))
        .exits_with(125)
        .says("set DIFA_CACHE");
}

#[test]
fn agent_gives_arguments_or_a_jar_that_record_without_run() {
    let workspace = stage("");
    let arguments = workspace.difa_line("agent --test printed").succeeds().stdout;
    let java = || workspace.command("java");
    Finished::of(java().env("JAVA_TOOL_OPTIONS", arguments.trim()).args(["-cp", "classes", "Actor", "a"])).succeeds();
    workspace.difa_line("agent --output lib").succeeds();
    Finished::of(java().args(["-javaagent:lib/difa-agent.jar=test=written", "-cp", "classes", "Actor", "a"]))
        .succeeds();
    assert_eq!(workspace.tests(), ["printed pass ok", "written pass ok"]);
}

#[test]
fn the_default_types_are_cheap_ones_unless_the_store_has_others() {
    let workspace = Workspace::with_classes("runner/Actor.java");
    let types_after = |options: &str| {
        workspace.difa_line(&format!("run --test t {options} -- {ACTOR} plain")).succeeds();
        Vec::from_iter(workspace.table(&["stats"]).iter().map(|row| row["profile"].clone())).join(",")
    };
    assert_eq!(types_after(""), "mc,mcp,bb,bbe,dup,values");
    assert_eq!(types_after("--profile bb"), "bb");
    assert_eq!(types_after(""), "mc,mcp,bb,bbe,dup,values");
    let full = types_after("--profile full");
    assert_eq!(types_after(""), full);
}

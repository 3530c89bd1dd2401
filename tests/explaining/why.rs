//! `slice` and `flows`, on `fixtures/why/Login.java`: `short` is logged, and `long-enough` is not.

use crate::support::{Finished, Jdk, Workspace, fixture};
use std::process::Stdio;

fn recorded(javac_options: &[&str]) -> Workspace {
    let workspace = Workspace::new().and_classes("why/Login.java", javac_options);
    workspace.write("passwords", "short\nlong-enough\n");
    workspace.difa_line("run --profile full --each-line passwords --reuse-jvm -- java -cp classes Login {}").succeeds();
    workspace
}

fn lines(workspace: &Workspace, arguments: &str) -> String {
    let rows = workspace.table(&arguments.split(' ').collect::<Vec<_>>());
    rows.iter().map(|row| row["line"].as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_slice_is_ordered_by_distance_and_says_how_each_line_came_in() {
    let workspace = recorded(&[]);
    let slice = "slice Login.java:20 --test long-enough";
    assert_eq!(lines(&workspace, slice), "20 15 14 13 7 11");
    assert_eq!(lines(&workspace, &format!("{slice} --depth 2")), "20 15 14");
    assert_eq!(lines(&workspace, "slice Login.java:20 --test short"), "20");
    assert_eq!(lines(&workspace, "slice Login.java:12 --test short --forward"), "12 19");
    let tsv = workspace.difa_line(&format!("{slice} --depth 0 --format tsv")).stdout;
    assert_eq!(tsv, "statement\tfile\tline\tcount\nLogin.main([Ljava/lang/String;)V:20\tLogin.java\t20\t1\n");
}

#[test]
fn a_slice_finds_its_source_in_a_folder_a_jar_or_a_build() {
    let workspace = recorded(&[]);
    let slice = "slice Login.java:20 --test long-enough";
    let text = |options: &str| workspace.difa_line(&format!("{slice} {options}")).succeeds().stdout;
    assert!(text("").contains("14  control  1x  Login.main:14\n"), "{}", text(""));
    let source = std::fs::read_to_string(fixture("why/Login.java")).unwrap();
    workspace.write("sources/Login.java", &source);
    Finished::of(workspace.command(&Jdk::default().tool("jar")).args(["cf", "sources.jar", "-C", "sources", "."]))
        .succeeds();
    let with_source = text("--source sources");
    assert!(with_source.contains("Distance 1\n  Login.java\n      15  data     1x  attempts = 1;\n"), "{with_source}");
    assert!(with_source.contains("7  return   1x  return secret.length() * 2;\n"), "{with_source}");
    assert_eq!(text("--source sources.jar"), with_source);
    workspace.write("pom.xml", "");
    workspace.write("src/main/java/Login.java", source.replace('\n', "\r\n"));
    assert_eq!(text(""), with_source);
    workspace.difa_line(&format!("{slice} --source nowhere")).exits_with(1).says("cannot read nowhere");
}

#[test]
fn the_decision_around_a_catch_is_next_to_the_handler_and_far_from_the_throw() {
    let workspace = Workspace::new();
    Finished::of(workspace.command("javac").args(["-d", "classes"]).arg(fixture("why/Caught.java"))).succeeds();
    workspace.difa_line("run --profile full --test caught -- java -cp classes Caught").succeeds();
    assert_eq!(lines(&workspace, "slice Caught.java:3 --test caught"), "3 7 13 11");
    assert_eq!(lines(&workspace, "slice Caught.java:14 --test caught --depth 1"), "14 3 11");
}

#[test]
fn a_line_that_never_ran_gets_the_nearest_lines_and_the_tests_that_ran_it() {
    let workspace = recorded(&[]);
    let refusal = workspace.difa_line("slice Login.java:15 --test short").exits_with(1);
    refusal
        .says("never ran Login.java:15")
        .says("are 11, 12, 13, 14, 17.")
        .says("1 other test ran that line:\n  long-");
    workspace.difa_line("slice Logout.java:15 --test short").exits_with(1).says("no traced code of Logout.java");
    workspace.difa_line("slice Login.java --test short").exits_with(2).says("as in Foo.java:42");
}

#[test]
fn blocks_alone_give_no_slice_and_no_flow() {
    let workspace = recorded(&[]);
    workspace.difa_line("run --profile bb --test blocks -- java -cp classes Login x").succeeds();
    workspace.difa_line("slice Login.java:15 --test blocks").exits_with(1).says("slicep was not collected");
    workspace.difa_line("flows --deny").exits_with(1).says("ifp is missing");
}

#[test]
fn a_build_can_forbid_a_leak() {
    let workspace = recorded(&[]);
    let leak = "flows --from *#password --to *.Logger.*";
    let listed = workspace.difa_line(&format!("{leak} --format tsv")).succeeds().says("2 flows in 1 of 2 tests");
    let flow =
        "short\tLogin.main([Ljava/lang/String;)V#password\tjava.util.logging.Logger.fine(Ljava/lang/String;)V\t1";
    assert!(listed.stdout.starts_with("test\tfrom\tto\tcount\n") && listed.stdout.contains(flow), "{}", listed.stdout);
    workspace.difa_line(&format!("{leak} --deny")).exits_with(3);
    workspace.difa_line(&format!("{leak} --deny --test long-enough")).succeeds();
    workspace.difa_line("flows --from *#greeting --to *.Logger.* --deny").succeeds();
    workspace.difa_line("flows --from *#password --to Login.attempts --deny").exits_with(3);
}

#[test]
fn a_denial_fails_even_when_nobody_reads_the_flows() {
    let workspace = recorded(&[]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut unread = workspace.difa_command(&["flows", "--from", "*#password", "--deny"]);
    Finished::of(unread.stdout(Stdio::from(writer))).exits_with(3);
}

#[test]
fn a_denial_whose_pattern_matches_nothing_is_a_mistake() {
    let workspace = recorded(&[]);
    workspace.difa_line("flows --from *#pasword --deny").exits_with(1).says("--from `*#pasword` matches no variable");
    workspace.difa_line("flows --to *.Loger.* --deny").exits_with(1).says("--to `*.Loger.*` matches no");
}

const CLEAN: &str = "flows --from *#greeting --to *.Logger.* --deny";

#[test]
fn a_denial_does_not_pass_on_a_stale_profile() {
    let workspace = recorded(&[]);
    let source = std::fs::read_to_string(fixture("why/Login.java")).unwrap();
    let edited = workspace.write("Login.java", source.replace("score > 12", "score > 14"));
    assert_ne!(workspace.read("Login.java"), source);
    workspace.compile(&Jdk::default(), &edited, "classes", &[]);
    workspace.difa_line(CLEAN).exits_with(1).says("cannot be ruled out, as the classes have changed");
    workspace.difa_line("run --profile full --test short -- java -cp classes Login x").succeeds();
    workspace.difa_line(CLEAN).exits_with(1).says("For `long-enough`, the profile is stale");
    workspace.difa_line(&format!("{CLEAN} --test short")).succeeds();
}

#[test]
fn a_denial_does_not_pass_on_a_partial_profile() {
    let workspace = recorded(&[]);
    workspace.difa_line("run --profile full --test cramped --memory 1k -- java -cp classes Login x").succeeds();
    workspace.difa_line(CLEAN).exits_with(1).says("For `cramped`, the profile is incomplete");
    workspace.difa_line("flows --from *#password --to *.Logger.* --deny").exits_with(3);
    crate::support::damage_test(&workspace.path(".difa"), "cramped");
    workspace.difa_line(CLEAN).exits_with(1).says("1 test cannot be read");
}

#[test]
fn classes_without_debug_data_are_told_to_use_javac_g() {
    let workspace = recorded(&["-g:none"]);
    workspace.difa_line("flows --from *#password --deny").exits_with(1).says("javac -g");
    workspace.difa_line("slice Login.java:20 --test short").exits_with(1).says("has no line numbers");
}

#[test]
fn bash_completes_options_and_every_command_has_examples() {
    let workspace = Workspace::new();
    workspace.write("completions", workspace.difa_line("completions bash").succeeds().stdout);
    let complete = "source completions; COMP_WORDS=(difa-profile slice --forw); COMP_CWORD=2
        $(complete -p difa-profile | grep -o '_difa[a-z_-]*') difa-profile --forw slice; echo $COMPREPLY";
    assert_eq!(Finished::of(workspace.command("bash").args(["-c", complete])).succeeds().stdout, "--forward\n");

    let help = workspace.difa_line("--help").stdout;
    let commands = help.lines().take_while(|line| *line != "Options:").filter(|line| line.starts_with("  "));
    let commands: Vec<_> =
        commands.filter_map(|line| line.split_whitespace().next()).filter(|&it| it != "help").collect();
    assert!(commands.contains(&"report"), "{help}");
    for command in commands {
        assert!(workspace.difa(&[command, "--help"]).stdout.contains("Examples:"), "{command} has no examples");
    }
}

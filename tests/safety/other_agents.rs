//! JaCoCo, Mockito and a second copy of our own agent in the same JVM.

use crate::safety::unchanged::compiled_for_java_8;
use crate::support::{Jdk, Workspace, fixture, libraries};

fn jacoco(file: &str, includes: &str) -> Vec<String> {
    vec![format!(
        "-javaagent:{}=destfile={file},append=false,includes={includes}",
        libraries(&["org.jacoco.agent-0.8.13-runtime"])
    )]
}

/// JaCoCo's XML report, without the session's name and times.
fn coverage(workspace: &Workspace, file: &str) -> String {
    let report =
        ["-jar", &libraries(&["org.jacoco.cli"]), "report", file, "--classfiles", "classes", "--xml", "report.xml"];
    workspace.java(&Jdk::default(), &[], &report).succeeds();
    let report = workspace.read("report.xml");
    assert!(report.contains("missed=\"0\""), "nothing is covered");
    report[report.find("<package").unwrap()..].to_owned()
}

/// In either order, each tool must find what it finds alone.
fn check_beside_jacoco(workspace: &Workspace, includes: &str, program: &[&str]) {
    let (jdk, options) = (Jdk::default(), ["--include", includes]);
    let alone = workspace.java(&jdk, &workspace.agent_arguments("alone", &options), program);
    let with_jacoco = workspace.java(&jdk, &jacoco("alone.exec", includes), program);
    let (rows, covered) = (workspace.rows("alone", &[]), coverage(workspace, "alone.exec"));
    for (test, is_first) in [("first", true), ("second", false)] {
        let mut agents = [workspace.agent_arguments(test, &options), jacoco("both.exec", includes)];
        agents.rotate_left((!is_first).into());
        let both = workspace.java(&jdk, &agents.concat(), program);
        assert_eq!((both.status, &both.stderr), (alone.status, &alone.stderr));
        assert_eq!(both.stdout, with_jacoco.stdout);
        // JaCoCo's own members show in reflection, which the program then loops over.
        let is_stable = |row: &&String| !row.contains("reflection");
        let found = workspace.rows(test, &[]);
        let differences: Vec<_> = in_only_one(&rows, &found).into_iter().filter(is_stable).collect();
        assert!(differences.is_empty(), "{test}: {differences:#?}");
        assert_eq!(coverage(workspace, "both.exec"), covered, "{test}");
    }
    let counting = workspace.agent_arguments("counted", &["--include", includes, "--profile", "bb,bbe"]);
    workspace.java(&jdk, &[counting, jacoco("both.exec", includes)].concat(), program);
    let [counted, streamed] = ["counted", "first"].map(|test| workspace.rows(test, &["--profile", "bb,bbe"]));
    assert_eq!(in_only_one(&counted, &streamed), [""; 0]);
    assert_eq!(coverage(workspace, "both.exec"), covered);
    assert_eq!(workspace.tests().iter().filter(|test| test.ends_with(" ok")).count(), 4);
}

fn in_only_one<'r>(a: &'r [String], b: &'r [String]) -> Vec<&'r String> {
    let only_in = |a: &'r [String], b: &'r [String]| a.iter().filter(move |row| b.binary_search(row).is_err());
    only_in(a, b).chain(only_in(b, a)).collect()
}

#[test]
fn jacoco_with_classes_for_java_8() {
    check_beside_jacoco(&compiled_for_java_8("safety/java8", &[]), "Classic*", &["-cp", "classes", "Classic"]);
}

#[test]
fn jacoco_with_an_instrumented_jar_for_java_17() {
    let workspace = Workspace::new();
    workspace.compile(&Jdk::default(), &fixture("safety/java17"), "plain", &["-g:none"]);
    workspace.difa_line("instrument plain --output classes").succeeds();
    crate::support::Finished::of(workspace.command("jar").args(["cf", "a b.jar", "-C", "classes", "."])).succeeds();
    check_beside_jacoco(&workspace, "Modern*", &["-cp", "a b.jar", "Modern"]);
}

#[test]
fn mockito_retransforms_traced_classes_with_and_without_jacoco() {
    let mockito = libraries(&["mockito", "byte-buddy", "objenesis"]);
    let workspace = Workspace::new();
    workspace.compile(&Jdk::default(), &fixture("safety/mocks"), "classes", &["-cp", &mockito]);
    let agent = format!("-javaagent:{}", libraries(&["mockito"]));
    let program = ["-Xshare:off", &agent, "-cp", &format!("classes:{mockito}"), "Mocks"];
    check_beside_jacoco(&workspace, "Mocks*", &program);
    // The mock's own calls never reach the method.
    let entries = workspace.rows("alone", &["--profile", "mc"]);
    assert!(entries.iter().any(|row| row.contains("Mocks$Prices.of(Ljava/lang/String;)I\t")), "{entries:#?}");
}

#[test]
fn the_agent_given_twice_counts_once() {
    let workspace = compiled_for_java_8("safety/java8", &[]);
    for (test, times) in [("once", 1), ("twice", 2)] {
        let agents = vec![workspace.agent_arguments(test, &[]); times].concat();
        workspace.java(&Jdk::default(), &agents, &["-cp", "classes", "Classic"]).exits_with(1);
    }
    assert_eq!(workspace.rows("once", &[]), workspace.rows("twice", &[]));
}

//! A run that is stopped leaves no JVM behind, and can be resumed.

use super::running::{ACTOR, stage};
use crate::support::{Finished, Workspace, wait_until};
use std::process::Stdio;

/// The process ids that hanging actors have left as file names.
fn announced_jvms(workspace: &Workspace) -> Vec<u32> {
    let names = std::fs::read_dir(workspace.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    names.filter_map(|name| name.to_str()?.strip_prefix("hanging-")?.parse().ok()).collect()
}

pub fn hanging_jvms(workspace: &Workspace) -> Vec<u32> {
    let is_running = |pid: &u32| {
        let state = Finished::of(workspace.command("ps").args(["-o", "state=", "-p", &pid.to_string()])).stdout;
        !state.trim().is_empty() && !state.trim().starts_with('Z')
    };
    announced_jvms(workspace).into_iter().filter(is_running).collect()
}

/// Sends a signal to `run` alone once a test hangs, and returns its status when no JVM is left.
fn stop(workspace: &Workspace, line: &str, signal: &str) -> Option<i32> {
    let arguments: Vec<_> = line.split_whitespace().collect();
    let mut run = workspace.difa_command(&arguments);
    let mut run = run.env("TMPDIR", workspace.path("")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until("a test hangs", || !announced_jvms(workspace).is_empty());
    Finished::of(workspace.command("sh").args(["-c", &format!("kill -s {signal} {}", run.id())])).succeeds();
    let status = run.wait().unwrap().code();
    if signal == "KILL" {
        wait_until("the JVM is gone", || hanging_jvms(workspace).is_empty());
    }
    assert_eq!(hanging_jvms(workspace), [0u32; 0]);
    status
}

fn stage_with_script() -> Workspace {
    let workspace = stage("first hang last");
    workspace.write("act.sh", format!("for role; do DIFA_TEST=$role {ACTOR} $role; done"));
    workspace
}

fn assert_resumes(command: &str, signal: &str, status: Option<i32>) {
    let workspace = stage_with_script();
    let line = format!("run --each-line roles --jobs 1 --resume {command}");
    assert_eq!(stop(&workspace, &line, signal), status);
    assert_eq!(workspace.tests(), ["first pass ok"]);
    workspace.write("released", "");
    workspace.difa_line(&line).succeeds().says("Recorded 2 tests").says("Skipped 1 test");
}

#[test]
fn an_interrupted_suite_resumes_where_it_was() {
    assert_resumes("-- sh act.sh {}", "INT", Some(130));
}

#[test]
fn a_killed_suite_resumes_where_it_was() {
    assert_resumes("-- sh act.sh {}", "KILL", None);
}

#[test]
fn a_terminated_suite_in_a_reused_jvm_resumes_where_it_was() {
    assert_resumes("--reuse-jvm -- java -cp classes Actor {}", "TERM", Some(143));
}

#[test]
fn a_killed_suite_in_a_reused_jvm_resumes_where_it_was() {
    assert_resumes("--reuse-jvm -- java -cp classes Actor {}", "KILL", None);
}

#[test]
fn a_test_cut_short_is_not_ok() {
    let workspace = stage_with_script();
    assert_eq!(stop(&workspace, "run -- sh act.sh first hang last", "INT"), Some(130));
    assert_eq!(workspace.tests(), ["first pass ok", "hang unknown incomplete"]);
}

#[test]
fn killing_run_kills_the_jvms_under_a_script() {
    let workspace = stage_with_script();
    assert_eq!(stop(&workspace, "run -- sh act.sh first hang last", "KILL"), None);
    assert_eq!(workspace.tests(), ["first pass ok"]);
}

//! Secrets on a command line or in the environment are in no name and no output that we keep.

use super::running::{ACTOR, stage};
use crate::support::Finished;

#[test]
fn a_command_is_named_without_its_secrets() {
    let workspace = stage("");
    let line = format!("run -- {ACTOR} plain --password hunter2 4711 db://bob:s3cr3t@db/");
    Finished::of(workspace.difa_command(&Vec::from_iter(line.split(' '))).env("CARD_PIN", "4711")).succeeds();
    assert_eq!(workspace.tests(), ["Actor plain --password *** *** db://bob:***@db/ pass ok"]);
}

#[test]
fn items_and_their_output_are_kept_without_secrets() {
    for option in ["", "--reuse-jvm"] {
        let workspace = stage("token=abc123 token=def456 property");
        let line = format!("run --each-line roles {option} -- java -Dgiven=opensesame -cp classes Actor {{}}");
        let mut run = workspace.difa_command(&Vec::from_iter(line.split_whitespace()));
        Finished::of(run.env("DB_PASSWORD", "opensesame")).succeeds();
        assert_eq!(workspace.tests(), ["property pass ok", "token=*** pass ok", "token=*** (2) pass ok"]);
        let captured = |test| workspace.difa(&["show", test, "--captured"]).succeeds().stdout;
        assert_eq!(captured("property"), "acting property\n***\nfinally\n");
        assert_eq!(captured("token=*** (2)"), "acting token=***\nfinally\n");
    }
}

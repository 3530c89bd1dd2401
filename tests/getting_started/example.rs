//! The README's first command.

use crate::support::{Finished, Workspace, fixture};

#[test]
fn the_example_selects_its_one_failing_input() {
    let workspace = Workspace::new();
    let mut example = workspace.command(fixture("../examples/calculator/run").to_str().unwrap());
    let run =
        Finished::of(example.env("DIFA", env!("CARGO_BIN_EXE_difa-profile")).arg(workspace.path("work"))).succeeds();
    let failing = "examples/calculator/inputs/15.txt";
    assert!(run.stdout.lines().any(|line| line == failing), "{}", run.stdout);
    let tests = workspace.table(&["list", "--store", "work/store"]);
    let failures: Vec<_> = tests.iter().filter(|test| test["outcome"] != "pass").map(|test| &test["test"]).collect();
    assert_eq!((tests.len(), failures), (24, vec![&failing.to_owned()]));
}

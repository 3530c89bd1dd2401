//! Runs the commands of `docs/tutorial.md`. Those in a `console` block must print what the page shows. Those in an `sh`
//! block print times or paths, so the page shows nothing and they need only succeed.

use crate::support::{Finished, Workspace, fixture};
use std::path::Path;
use std::{env, fs};

struct Step<'a> {
    command: &'a str,
    shown: Option<Vec<&'a str>>,
}

fn steps(page: &str) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        let mut lines = block.lines();
        let language = lines.next().unwrap();
        for line in lines {
            match (language, line.strip_prefix("$ ")) {
                ("sh", _) => steps.push(Step { command: line, shown: None }),
                ("console", Some(command)) => steps.push(Step { command, shown: Some(Vec::new()) }),
                ("console", None) => steps.last_mut().and_then(|step| step.shown.as_mut()).unwrap().push(line),
                _ => panic!("nothing would keep a `{language}` block true"),
            }
        }
    }
    steps
}

#[test]
fn the_tutorial_shows_what_its_commands_print() {
    let workspace = Workspace::new();
    for file in ["Fare.java", "ages.txt"] {
        workspace.write(file, fs::read(fixture("../examples/tutorial").join(file)).unwrap());
    }
    let binaries = Path::new(env!("CARGO_BIN_EXE_difa-profile")).parent().unwrap().to_owned();
    let path = env::join_paths([binaries].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();

    let page = fs::read_to_string(fixture("../docs/tutorial.md")).unwrap();
    let steps = steps(&page);
    assert!(steps.iter().any(|step| step.shown.is_some()), "the page shows no output");
    for Step { command, shown } in steps {
        // One stream for results and summaries, as on a terminal.
        let script = format!("exec 2>&1; {command}");
        let printed = Finished::of(workspace.command("sh").env("PATH", &path).args(["-c", &script])).succeeds().stdout;
        if let Some(shown) = shown {
            let lines: Vec<_> = printed.lines().map(str::trim_end).collect();
            assert_eq!(lines, shown, "`{command}` now prints:\n{printed}");
        }
    }
}

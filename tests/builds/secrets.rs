//! What a build was given as a secret is in no failure that we keep.

use crate::support::project::Project;
use crate::support::{Finished, QUICK_START};

#[test]
fn a_failure_is_kept_without_its_secrets() {
    let project = Project::new("edits");
    let line = "run --log logs -- mvn -B -q test -Dtest=LoginCheck -Dtill.token=abc-123";
    let mut run = project.0.difa_command(&Vec::from_iter(line.split(' ')));
    run.env("MAVEN_OPTS", QUICK_START).env("TILL_PASSWORD", "hunter2").env("TILL_LOGIN", "opensesame");
    let build = Finished::of(&mut run).exits_with(1);
    assert!(build.stdout.contains("hunter2 and opensesame"), "the build's own output is its own:\n{}", build.stdout);

    project.run("difa-profile replay logs --store replayed");
    for store in [".difa", "replayed"] {
        let shown = project.run(&format!("difa-profile show till.LoginCheck#logsIn --store {store}")).stdout;
        assert!(shown.starts_with("java.lang.IllegalStateException: *** and ${TILL_LOGIN}\n"), "{shown}");
        assert!(shown.contains("refused ***\n"), "{shown}");
    }
}

//! Counters must give the rows that events give, where threads race and where arrays are dropped between tests.

use crate::support::{Jdk, Workspace, fixture};

#[test]
fn counters_agree_with_events_under_threads_and_over_many_tests() {
    let workspace = Workspace::new();
    workspace.difa_line("agent --output .").succeeds();
    workspace.compile(&Jdk::default(), &fixture("counters"), "classes", &["-cp", "difa-agent.jar"]);
    let steps: String = (0..500).map(|n| format!("static int m{n}(int x) {{ return x > {n} ? 1 : 0; }}\n")).collect();
    let source = workspace.write("WorkSteps.java", format!("class WorkSteps {{ {steps} }}"));
    workspace.compile(&Jdk::default(), &source, "classes", &[]);
    // A driver that is traced still holds its counters when a test ends.
    for include in ["Work*", "Work* --include Driver"] {
        for (store, types) in [("counted", "bb,bbe"), ("streamed", "bb,bbe,mc")] {
            let run =
                format!("run --fresh --store {store} --profile {types} --include {include} -- java -cp classes Driver");
            workspace.difa_line(&run).succeeds().says("(603 passed)");
        }
        for test in ["racing", "left", "right", "t0", "t599"] {
            let rows = |store| {
                let mut rows = workspace.rows(test, &["--store", store, "--profile", "bb,bbe"]);
                // What the driver does around the threads' work falls to whichever test has begun by then.
                rows.retain(|row| test.starts_with('t') || !row.contains("Driver"));
                rows
            };
            assert_eq!(rows("counted"), rows("streamed"), "{test} with {include}");
            assert!(rows("counted").len() > 3);
        }
    }
}

//! Chains of def-use pairs, and definition contexts.

use crate::support::Workspace;

/// Each as `TYPE FROM -> TO xCOUNT`, where a statement is only its line.
fn rows(workspace: &Workspace, test: &str) -> Vec<String> {
    let lines = |names: &str| Vec::from_iter(names.split(' ').map(|it| it.rsplit(':').next().unwrap())).join(" ");
    let rows = workspace.table(&["show", test, "--profile", "chain,context"]).into_iter();
    let mut rows: Vec<_> = rows
        .map(|row| format!("{} {} -> {} x{}", row["profile"], lines(&row["from"]), lines(&row["to"]), row["count"]))
        .collect();
    rows.sort();
    rows
}

fn recorded(options: &str) -> Workspace {
    let workspace = Workspace::with_api_and_classes("chains", &[]);
    workspace.difa_line(&format!("run {options} -- java -cp classes Sources")).succeeds();
    workspace
}

fn assert_rows(workspace: &Workspace) {
    let of = |test| rows(workspace, test);
    // Line 15 is the compiler's bridge to `compare`.
    let bridged = "chain entry > entry -> 18 x1";
    assert_eq!(
        of("direct"),
        ["chain 26 > entry -> 15 x1", "chain entry > 27 -> 28 x1", bridged, "context 25 + 26 -> 27 x1"]
    );
    // The result has the sources of both operands, so the store has the same context as the call.
    assert_eq!(
        of("wrapped"),
        ["chain 33 > 35 -> 36 x1", "chain 34 > 35 -> 36 x1", bridged, "context 33 + 34 -> 35 x2"]
    );
    // Neither `throw null` nor the write to a field of null is an action, but the call on null is.
    assert_eq!(
        of("failing"),
        ["chain 41 > 41 -> 41 x3", "chain 41 > 41 -> 43 x1", "context 40 + 41 -> 43 x1", "context 48 + 49 -> 53 x1"]
    );
    assert_eq!(of("threaded"), ["chain entry > 59 -> 62 x1", "context 59 + 58 -> 62 x1"]);
    // What an earlier test or a static initialiser wrote is no source.
    assert_eq!(of("fresh"), ["chain 66 > 67 -> 68 x1"]);
    // The source comes with the lambda, which is an operand, and not with what its body returned.
    assert_eq!(of("supplied"), ["chain 72 > 73 -> 74 x1"]);
}

#[test]
fn alone_they_follow_the_rules_and_serve_every_command() {
    let workspace = recorded("--profile chain,context");
    assert_rows(&workspace);
    let stats = workspace.table(&["stats"]);
    assert_eq!(
        Vec::from_iter(stats.iter().map(|row| [&row["profile"], &row["features"]])),
        [["chain", "10"], ["context", "5"]]
    );
    assert_eq!(workspace.table(&["select", "--profile", "chain"]).len(), 6);
    workspace.difa_line("export --to tsv --output rows.tsv --profile context").succeeds();
    let row = "direct\tcontext Sources.direct()V:25 + Sources.direct()V:26 -> Sources.direct()V:27\t1\n";
    assert!(workspace.read("rows.tsv").contains(row));
    workspace.difa_line("report --output report.html").succeeds();
    assert!(workspace.read("report.html").contains("contexts"));
}

#[test]
fn a_log_of_flows_gives_the_same_rows_alone_and_beside_histories() {
    let workspace = recorded("--profile full --log logs --log-only");
    for types in ["chain,context", "full,chain,context"] {
        workspace.difa_line(&format!("replay logs --profile {types}")).succeeds();
        assert_rows(&workspace);
        std::fs::remove_dir_all(workspace.path(".difa")).unwrap();
    }
}

#[test]
fn a_log_that_cannot_tell_direct_calls_from_callbacks_is_refused() {
    let workspace = recorded("--profile basic --log logs --log-only");
    workspace.difa_line("replay logs --profile chain").exits_with(1).says("lacks the events for chain");
}

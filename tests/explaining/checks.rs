//! What the tests of `unchecked` and `locate` share. Comments in `fixtures/checks` mark the lines that they must find.

use crate::support::{
    COPY_DEPENDENCIES, Finished, Jdk, QUICK_START, Row, Shared, Snapshot, Workspace, fetched_jars, fixture, in_full,
};
use std::collections::BTreeSet;

/// Each as `File.java:LINE`.
pub fn marked(files: &[&str], mark: &str) -> BTreeSet<String> {
    let mut places = BTreeSet::new();
    for file in files {
        let source = std::fs::read_to_string(fixture("checks").join(file)).unwrap();
        let lines = source.lines().zip(1..).filter(|(line, _)| line.ends_with(&format!("// {mark}")));
        places.extend(lines.map(|(_, number)| format!("{}:{number}", file.rsplit('/').next().unwrap())));
    }
    assert!(!places.is_empty(), "no line is marked {mark}");
    places
}

pub fn places<'r>(rows: impl IntoIterator<Item = &'r Row>) -> BTreeSet<String> {
    rows.into_iter().map(|row| format!("{}:{}", row["file"].rsplit('/').next().unwrap(), row["line"])).collect()
}

pub fn compile(workspace: &Workspace, project: &str) {
    for (sources, output) in [("src/main", "target/classes"), ("src/test", "target/test-classes")] {
        let options = ["-cp", &format!("lib/*:{project}/target/classes"), "-proc:none"];
        workspace.compile(
            &Jdk::default(),
            &workspace.path(project).join(sources),
            &format!("{project}/{output}"),
            &options,
        );
    }
}

pub fn record(workspace: &Workspace, project: &str, options: &str, selection: &str) -> Finished {
    let class_path = format!("{project}/target/classes:{project}/target/test-classes:lib/*");
    let junit = format!("org.junit.platform.console.ConsoleLauncher execute --include-classname .* {selection}");
    let options = in_full(options);
    workspace.difa_line(&format!("run {options} -- java -ea {QUICK_START} -cp {class_path} {junit}"))
}

/// The fixture with its jars, and with the project in one of its folders compiled.
pub fn compiled(project: &str) -> Workspace {
    static JARS: Shared<Snapshot> = Shared::new(|| {
        Snapshot::of(&fetched_jars("checks", &[COPY_DEPENDENCIES, "-DexcludeArtifactIds=junit,hamcrest-core"]))
    });
    let workspace = Snapshot::of(&fixture("checks")).restore();
    JARS.write_into(&workspace.path("lib"));
    compile(&workspace, project);
    workspace
}

/// An input suite, whose comments mark what it leaves unchecked and where each item fails.
pub const ROMAN: [&str; 1] = ["inputs/Roman.java"];

pub static NUMERALS: Shared<Snapshot> = Shared::new(|| {
    let workspace = Workspace::with_classes("checks/inputs");
    workspace.write("numerals", "I\nVI\nXI\nQ\n");
    workspace
        .difa_line(&format!("run --profile full --each-line numerals -- java {QUICK_START} -cp classes Roman {{}}"))
        .succeeds();
    workspace.snapshot()
});

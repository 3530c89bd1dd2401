//! Tests whose work is done in other JVMs, on `fixtures/helpers` and `fixtures/packaged`.

mod children;
mod drivers;
mod items;
mod packaged;
mod servers;

use crate::support::project::{JUNIT, Project};
use crate::support::{Finished, Jdk, QUICK_START, Shared, Snapshot};

const TOOL: &str = "app/app/Tool.java";
const SERVER: &str = "app/app/Server.java";

fn helpers() -> Project {
    static COMPILED: Shared<Snapshot> = Shared::new(|| {
        let project = Project::new("helpers");
        project.0.add_jars(&["junit"]);
        compile_app(&project);
        project.0.compile(&Jdk::default(), &project.0.path("tests"), "classes", &["-cp", JUNIT]);
        project.0.snapshot()
    });
    Project(COMPILED.restore())
}

fn compile_app(project: &Project) {
    project.0.compile(&Jdk::default(), &project.0.path("app"), "app-classes", &["--release", "8"]);
}

fn edit_app(project: &Project, file: &str, old: &str, new: &str) {
    project.0.edit(file, old, new);
    compile_app(project);
}

/// The command that runs one class of tests. The launcher's own options may follow the name.
fn junit(class: &str) -> String {
    let launcher = "org.junit.platform.console.ConsoleLauncher execute --details-theme=ascii --disable-ansi-colors";
    let java = format!("java {QUICK_START} -cp classes:{JUNIT} {launcher} --select-class checks.{class}");
    format!("--include app.* --include checks.* -- {java}")
}

fn gate(project: &Project, class: &str) -> Finished {
    project.finish(&format!("difa-profile run --affected {}", junit(class)))
}

/// The tests that the launcher has run, sorted, with a `!` after each that has failed.
fn ran(finished: &Finished) -> String {
    let test = |line: &str| {
        let (name, status) = line.split_once("-- ")?.1.split_once("() ")?;
        (!status.starts_with("[S]")).then(|| format!("{name}{}", if status.starts_with("[OK]") { "" } else { "!" }))
    };
    let mut tests: Vec<_> = finished.stdout.lines().filter_map(test).collect();
    tests.sort();
    tests.join(" ")
}

/// The names of the methods of `class` whose blocks a test has run, sorted.
fn methods_of(project: &Project, test: &str, class: &str) -> String {
    let rows = project.0.table(&["show", test, "--profile", "bb"]);
    let names = rows.iter().filter_map(|row| row["to"].strip_prefix(class)?.strip_prefix('.')?.split('(').next());
    let names: std::collections::BTreeSet<_> = names.filter(|name| !name.starts_with("lambda")).collect();
    Vec::from_iter(names).join(" ")
}

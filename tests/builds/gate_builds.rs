//! The gate under Maven and Gradle, on `fixtures/modules`: what only a build tool can change.
//!
//! The proof that spares a JVM holds for one folder, so each change starts from the recording put back in its place.

use crate::support::project::Project;
use crate::support::{Finished, Snapshot, has_gradle, history};

const CONTRACT: &str = "parts/src/main/java/parts/Contract.java";

history! {
    maven: Build::recorded("mvn -B -q verify") =>
    an_unchanged_build_runs_no_test,
    a_jars_manifest_is_seen,
    a_setting_of_surefire_is_seen,
    a_test_that_is_inherited_from_another_module_is_seen,
    a_new_component_in_another_modules_jar_is_seen,
}

history! {
    gradle_with_isolated_projects: Build::recorded("gradle test"), if has_gradle() =>
    an_unchanged_build_runs_no_test,
    a_new_component_in_another_modules_jar_is_seen,
    a_filter_that_matches_nothing_still_fails,
}

struct Build {
    project: Project,
    gate: String,
    store: Snapshot,
}

impl Build {
    fn recorded(command: &str) -> Self {
        let (project, gate) = (Project::new("modules"), format!("difa-profile run --affected -- {command}"));
        project.run(&gate).says("Ran 3 tests and skipped 0");
        Self { store: Snapshot::of(&project.0.path(".difa")), project, gate }
    }

    fn gate(&self, options: &str) -> Finished {
        self.project.finish(&format!("{}{options}", self.gate))
    }

    fn gate_from_recording(&self, options: &str) -> Finished {
        std::fs::remove_dir_all(self.project.0.path(".difa")).unwrap();
        self.store.write_into(&self.project.0.path(".difa"));
        self.gate(options)
    }
}

fn an_unchanged_build_runs_no_test(build: &mut Build) {
    let finished = build.gate("");
    build.store = Snapshot::of(&build.project.0.path(".difa"));
    finished.succeeds().says("Ran 0 tests and skipped 3");
}

fn a_jars_manifest_is_seen(build: &Build) {
    build.gate_from_recording(" -Dedition=two").exits_with(1).says("#edition: fail");
}

fn a_setting_of_surefire_is_seen(build: &Build) {
    build.gate_from_recording(" -DenableAssertions=false").exits_with(1).says("#asserts: fail");
}

fn a_test_that_is_inherited_from_another_module_is_seen(build: &Build) {
    let contract = build.project.0.read(CONTRACT);
    build.project.0.edit(CONTRACT, "public void", "@org.junit.jupiter.api.Test public void");
    let finished = build.gate_from_recording("");
    build.project.0.write(CONTRACT, contract);
    finished.exits_with(1).says("#keeps: fail");
}

fn a_new_component_in_another_modules_jar_is_seen(build: &Build) {
    let card = build.project.0.read("parts/src/main/java/parts/Card.java");
    build.project.0.write("parts/src/main/java/parts/Cash.java", card.replace("Card", "Cash"));
    build.gate_from_recording("").exits_with(1).says("#wires: fail").says("Ran 1 test and");
}

fn a_filter_that_matches_nothing_still_fails(build: &Build) {
    build.gate(" --tests NoSuchTest").exits_with(1).says("No tests found");
}

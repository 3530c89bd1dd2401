//! The gate under Maven and Gradle, on `fixtures/modules`: what only a build tool can change.

use super::project::Project;
use crate::support::files_under;

const MAVEN: &str = "difa-profile run --affected -- mvn -B -q verify";
const GRADLE: &str = "difa-profile run --affected -- gradle test";

fn recorded(gate: &str) -> Project {
    let project = Project::new("modules");
    project.run(gate).says("Ran 3 tests and skipped 0");
    project
}

fn add_component(project: &Project) {
    let card = project.0.read("parts/src/main/java/parts/Card.java");
    project.0.write("parts/src/main/java/parts/Cash.java", card.replace("Card", "Cash"));
}

/// A copy of one recording, in the same folder, serves each change.
#[test]
fn maven_sees_what_only_a_build_can_change() {
    let project = recorded(MAVEN);
    project.run(MAVEN).says("Ran 0 tests and skipped 3");
    let stored = files_under(&project.0.path(".difa")).into_iter().map(|file| (std::fs::read(&file).unwrap(), file));
    let stored: Vec<_> = stored.collect();
    let fails = |options: &str, test: &str| {
        std::fs::remove_dir_all(project.0.path(".difa")).unwrap();
        stored.iter().for_each(|(bytes, file)| _ = project.0.write(file.to_str().unwrap(), bytes));
        project.finish(&format!("{MAVEN}{options}")).exits_with(1).says(&format!("#{test}: fail"))
    };
    fails(" -Dedition=two", "edition");
    fails(" -DenableAssertions=false", "asserts");

    let file = "parts/src/main/java/parts/Contract.java";
    let contract = project.0.read(file);
    project.0.write(file, contract.replace("public void", "@org.junit.jupiter.api.Test public void"));
    fails("", "keeps");
    project.0.write(file, contract);
    add_component(&project);
    fails("", "wires").says("Ran 1 test and");
}

#[test]
fn gradle_with_isolated_projects_sees_a_new_component_and_a_filter_that_matches_nothing() {
    if !Project::new("modules").has_gradle() {
        return;
    }
    let project = recorded(GRADLE);
    project.run(GRADLE).says("Ran 0 tests and skipped 3");
    add_component(&project);
    project.finish(GRADLE).exits_with(1).says("#wires: fail").says("Ran 1 test and");
    project.finish(&format!("{GRADLE} --tests NoSuchTest")).exits_with(1).says("No tests found");
}

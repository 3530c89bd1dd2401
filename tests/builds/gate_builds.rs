//! The gate under Maven and Gradle, on `fixtures/modules`: what only a build tool can change.

use super::project::Project;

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

#[test]
fn maven_sees_a_new_component_in_another_modules_jar() {
    let project = recorded(MAVEN);
    project.run(MAVEN).says("Ran 0 tests and skipped 3");
    add_component(&project);
    project.finish(MAVEN).exits_with(1).says("#wires: fail").says("Ran 1 test and");
}

#[test]
fn maven_sees_a_jars_manifest() {
    recorded(MAVEN).finish(&format!("{MAVEN} -Dedition=two")).exits_with(1).says("#edition: fail");
}

#[test]
fn maven_sees_a_setting_of_surefire() {
    recorded(MAVEN).finish(&format!("{MAVEN} -DenableAssertions=false")).exits_with(1).says("#asserts: fail");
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

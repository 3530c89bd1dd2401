//! After a regression among harmless edits, `locate` names the guilty one first. On `fixtures/edits`.

use crate::support::project::Project;
use crate::support::{Jdk, QUICK_START, Row, fixture, history};

const TILL: &str = "src/main/java/till/Till.java";
const PRICES: &str = "src/main/resources/prices.properties";
/// They move every line, and change some that the failing tests run.
const HARMLESS: [(&str, &str); 4] = [
    ("public class Till {", "\npublic class Till {"),
    ("total() {", "total() { System.out.flush();"),
    ("int count) {", "int count) { System.out.flush();"),
    ("getProperty(item)", "getProperty(item.trim())"),
];

// Each step breaks other tests, which passed in the step before.
history! {
    in_turn: recorded() =>
    a_guilty_line_comes_first,
    a_guilty_constant_comes_first,
    a_guilty_resource_comes_first,
    the_report_names_a_guilty_resource_and_hides_its_text,
}

fn recorded() -> Project {
    let project = Project::new("edits");
    project.run("mvn -B -q test-compile dependency:build-classpath");
    record(&project, 0);
    project
}

fn a_guilty_line_comes_first(project: &Project) {
    let rows = locate_after(project, TILL, "price * count", "price + count");
    assert_eq!(line_of(project, &rows[0]), "int sum = price + count;", "{rows:#?}");
    assert!(rows[0]["reason"].starts_with("changed since the test last passed; in the slice"), "{rows:#?}");
}

fn a_guilty_constant_comes_first(project: &Project) {
    let rows = locate_after(project, TILL, "FEE = 2", "FEE = 3");
    assert_eq!((&*rows[0]["statement"], &*rows[0]["line"]), ("till.Till.FEE", ""), "{rows:#?}");
}

fn a_guilty_resource_comes_first(project: &Project) {
    let rows = locate_after(project, PRICES, "tea=3", "tea=\\uZZZZ\npassword=swordfish");
    assert_eq!(rows[0]["file"], "prices.properties", "{rows:#?}");
    assert!(rows[0]["reason"].ends_with("read in the set-up of 2 of 2 failing tests"), "{rows:#?}");
    assert_eq!(rows.iter().filter(|row| row["rank"] == "1").count(), 1, "one set-up is one cause: {rows:#?}");
}

fn the_report_names_a_guilty_resource_and_hides_its_text(project: &Project) {
    project.run("difa-profile report --output report.html");
    let report = project.0.read("report.html");
    assert!(report.contains("prices.properties") && !report.contains("swordfish"));
}

/// Makes the harmless edits and this one, to the fixture as it was.
fn locate_after(project: &Project, file: &str, old: &str, new: &str) -> Vec<Row> {
    let original = |file: &str| std::fs::read_to_string(fixture("edits").join(file)).unwrap();
    project.0.write(TILL, HARMLESS.iter().fold(original(TILL), |text, (old, new)| text.replace(old, new)));
    project.0.edit(file, old, new);
    project.0.write("target/classes/prices.properties", project.0.read(PRICES));
    project.0.compile(&Jdk::default(), &project.0.path(TILL), "target/classes", &["--release", "11"]);
    record(project, 1);
    project.0.table(&["locate"])
}

fn record(project: &Project, status: i32) {
    let class_path = format!("target/classes:target/test-classes:{}", project.0.read("dependencies"));
    let launcher = "org.junit.platform.console.ConsoleLauncher execute --select-package till";
    let java = format!("java {QUICK_START} -cp {class_path} {launcher}");
    project.finish(&format!("difa-profile run --profile full --include till.* -- {java}")).exits_with(status);
}

fn line_of(project: &Project, row: &Row) -> String {
    project.0.read(TILL).lines().nth(row["line"].parse::<usize>().unwrap() - 1).unwrap().trim().to_owned()
}

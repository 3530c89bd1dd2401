//! After a regression among harmless edits, `locate` names the guilty one first. On `fixtures/edits`.

use super::project::{Project, QUICK_START};
use crate::support::{Jdk, Row, fixture};

const TILL: &str = "src/main/java/till/Till.java";
const PRICES: &str = "src/main/resources/prices.properties";
/// They move every line, and change some that the failing tests run.
const HARMLESS: [(&str, &str); 4] = [
    ("public class Till {", "\npublic class Till {"),
    ("total() {", "total() { System.out.flush();"),
    ("int count) {", "int count) { System.out.flush();"),
    ("getProperty(item)", "getProperty(item.trim())"),
];

#[test]
fn the_guilty_edit_comes_first() {
    let project = Project::new("edits");
    project.run("mvn -B -q test-compile dependency:build-classpath");
    record(&project, 0);

    // Each step breaks other tests, which passed in the step before.
    let rows = locate_after(&project, TILL, "price * count", "price + count");
    assert_eq!(line_of(&project, &rows[0]), "int sum = price + count;", "{rows:#?}");
    assert!(rows[0]["reason"].starts_with("changed since the test last passed; in the slice"), "{rows:#?}");

    let rows = locate_after(&project, TILL, "FEE = 2", "FEE = 3");
    assert_eq!((&*rows[0]["statement"], &*rows[0]["line"]), ("till.Till.FEE", ""), "{rows:#?}");

    let rows = locate_after(&project, PRICES, "tea=3", "tea=\\uZZZZ\npassword=swordfish");
    assert_eq!(rows[0]["file"], "prices.properties", "{rows:#?}");
    assert!(rows[0]["reason"].ends_with("read in the set-up of 2 of 2 failing tests"), "{rows:#?}");
    assert_eq!(rows.iter().filter(|row| row["rank"] == "1").count(), 1, "one set-up is one cause: {rows:#?}");
    project.run("difa-profile report --output report.html");
    let report = project.0.read("report.html");
    assert!(report.contains("prices.properties") && !report.contains("swordfish"));
}

/// Makes the harmless edits and this one, to the fixture as it was.
fn locate_after(project: &Project, file: &str, old: &str, new: &str) -> Vec<Row> {
    let original = |file: &str| std::fs::read_to_string(fixture("edits").join(file)).unwrap();
    project.0.write(TILL, HARMLESS.iter().fold(original(TILL), |text, (old, new)| text.replace(old, new)));
    project.0.write(file, project.0.read(file).replace(old, new));
    project.0.write("target/classes/prices.properties", project.0.read(PRICES));
    project.0.compile(&Jdk::default(), &project.0.path(TILL), "target/classes", &["--release", "11"]);
    record(project, 1);
    project.0.table(&["locate"])
}

fn record(project: &Project, status: i32) {
    let class_path = format!("target/classes:target/test-classes:{}", project.0.read("dependencies"));
    let launcher = "org.junit.platform.console.ConsoleLauncher execute --select-package till";
    let java = format!("java {QUICK_START} -cp {class_path} {launcher}");
    project.finish(&format!("difa-profile run --include till.* -- {java}")).exits_with(status);
}

fn line_of(project: &Project, row: &Row) -> String {
    project.0.read(TILL).lines().nth(row["line"].parse::<usize>().unwrap() - 1).unwrap().trim().to_owned()
}

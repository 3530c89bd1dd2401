//! `affected`, on edits of `fixtures/affected/Suite.java`. `tests/builds` has those that need a test framework.

use crate::support::{Jdk, Shared, Snapshot, Workspace, fixture};

static RECORDED: Shared<Snapshot> = Shared::new(|| {
    let workspace = Workspace::with_api_and_classes("affected/Suite.java", &[]);
    workspace.difa_line("run -- java -cp classes Suite").succeeds();
    workspace.snapshot()
});

fn edited(old: &str, new: &str) -> Workspace {
    let (workspace, source) = (RECORDED.restore(), std::fs::read_to_string(fixture("affected/Suite.java")).unwrap());
    assert!(source.contains(old), "{old}");
    let edited = workspace.write("Suite.java", source.replacen(old, new, 1));
    workspace.compile(&Jdk::default(), &edited, "classes", &["-cp", "difa-agent.jar"]);
    workspace
}

fn affected(workspace: &Workspace, options: &str) -> String {
    let found = workspace.difa_line(&format!("affected --classes classes {options}")).succeeds();
    found.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn no_change_selects_nothing() {
    assert_eq!(affected(&RECORDED.restore(), ""), "");
}

#[test]
fn a_renamed_local_and_moved_lines_select_nothing() {
    let workspace = edited("int number) { return 2 * number", "int renamed) {\n\n return 2 * renamed");
    assert_eq!(affected(&workspace, ""), "");
}

#[test]
fn a_method_that_no_test_runs_selects_nothing() {
    let workspace = edited("3 * number", "5 * number");
    assert_eq!(affected(&workspace, ""), "");
}

#[test]
fn a_constant_selects_its_user() {
    let workspace = edited("MOST = 10", "MOST = 11");
    assert_eq!(affected(&workspace, ""), "constant");
}

#[test]
fn code_that_a_static_initialiser_runs_selects_every_user_of_the_class() {
    let workspace = edited("return 1;", "return 2;");
    assert_eq!(affected(&workspace, ""), "firstUser laterUser");
}

#[test]
fn a_new_override_selects_the_test_that_ran_the_inherited_method() {
    let workspace = edited("extends Animal {", "extends Animal { String sound() { return \"meow\"; }");
    assert_eq!(affected(&workspace, ""), "inherits");
}

#[test]
fn a_new_supertype_selects_the_classs_user() {
    let workspace = edited("class Tag", "class Tag implements Cloneable");
    assert_eq!(affected(&workspace, ""), "supertype");
}

#[test]
fn a_method_selects_the_test_that_ran_it_and_says_so() {
    let workspace = edited("2 * number", "5 * number");

    assert_eq!(affected(&workspace, "--format tsv"), "test reason method ran Suite$Sums.twice(I)I, which has changed");
}

#[test]
fn a_method_selects_a_test_that_discards_its_result() {
    let workspace = edited("4 * number", "5 * number");
    assert_eq!(affected(&workspace, ""), "discards");
}

#[test]
fn missing_or_damaged_classes_name_the_remedy() {
    let workspace = RECORDED.restore();
    workspace.difa_line("affected").exits_with(1).says("give --classes");
    workspace.write("empty/README", "");
    workspace.difa_line("affected --classes empty").exits_with(1).says("there are no classes in empty");
    workspace.write("classes/Suite.class", "damaged");
    workspace.difa_line("affected --classes classes").exits_with(1).says("Suite.class: build it again");
}

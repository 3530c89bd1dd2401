//! `affected`, on edits of `fixtures/affected/Suite.java`. `tests/builds` has those that need a test framework.

use crate::support::{Jdk, Workspace, fixture};

#[test]
fn each_kind_of_change_selects_the_tests_that_it_can_affect() {
    let workspace = Workspace::new();
    workspace.difa_line("agent --output .").succeeds();
    let source = std::fs::read_to_string(fixture("affected/Suite.java")).unwrap();
    let build = |old: &str, new: &str| {
        assert!(source.contains(old), "{old}");
        let edited = workspace.write("Suite.java", source.replacen(old, new, 1));
        workspace.compile(&Jdk::default(), &edited, "classes", &["-cp", "difa-agent.jar"]);
    };
    let affected = |options: &str| {
        let found = workspace.difa_line(&format!("affected --classes classes {options}")).succeeds();
        found.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    build("", "");
    workspace.difa_line("run -- java -cp classes Suite").succeeds();
    assert_eq!(affected(""), "");

    for (old, new, expected) in [
        ("int number) { return 2 * number", "int renamed) {\n\n return 2 * renamed", ""),
        ("3 * number", "5 * number", ""),
        ("MOST = 10", "MOST = 11", "constant"),
        ("return 1;", "return 2;", "firstUser laterUser"),
        ("extends Animal {", "extends Animal { String sound() { return \"meow\"; }", "inherits"),
        ("class Tag", "class Tag implements Cloneable", "supertype"),
        ("2 * number", "5 * number", "method"),
    ] {
        build(old, new);
        assert_eq!(affected(""), expected, "after `{new}`");
    }
    assert_eq!(affected("--format tsv"), "test reason method ran Suite$Sums.twice(I)I, which has changed");
    assert_eq!(affected("--by slice"), "method");
    build("4 * number", "5 * number");
    assert_eq!([affected(""), affected("--by slice")], ["discards", ""]);

    workspace.difa_line("affected").exits_with(1).says("give --classes");
    workspace.write("empty/README", "");
    workspace.difa_line("affected --classes empty").exits_with(1).says("there are no classes in empty");
    workspace.write("classes/Suite.class", "damaged");
    workspace.difa_line("affected --classes classes").exits_with(1).says("Suite.class: build it again");
}

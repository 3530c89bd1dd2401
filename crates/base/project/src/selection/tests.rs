use super::Launcher;
use super::prerequisites::with_prerequisites;
use difa_model::{ProfileTypes, TestHeader};
use std::time::Duration;

fn test(name: &str, properties: &[(&str, &str)]) -> TestHeader {
    let (class, method) = name.split_once('#').unwrap();
    let properties = [&[("class", class), ("method", method)], properties].concat();
    let mut header = TestHeader::new(name, ProfileTypes::NONE);
    properties.iter().for_each(|(key, value)| header.identity.set(key, value));
    header
}

#[test]
fn prerequisites_are_found_by_regular_expressions() {
    let known = [
        test("p.A#one", &[("groups", "init1")]),
        test("p.A#two", &[("groups", "slow\ninit22")]),
        test("p.A#inherited", &[("declaredBy", "p.Base")]),
        test("p.B#inherited", &[("declaredBy", "p.Base")]),
        test("p.B$In#one", &[]),
    ];
    for (property, pattern, expected) in [
        ("needsGroups", "init[0-9]", "p.A#one"),
        ("needsGroups", r"init\d+|other", "p.A#one p.A#two"),
        ("needsGroups", "init", ""),
        ("needsGroups", "(?!slow).*1", "p.A#one p.A#two"),
        ("needsMethods", "p.A.(one|two)", "p.A#one p.A#two"),
        ("needsMethods", "t.o", "p.A#two"),
        ("needsMethods", "p.Base.inherited", "p.A#inherited"),
        ("needsMethods", "p.Base.two", "p.A#two"),
        ("needsMethods", "p.B$In.one", "p.B$In#one"),
    ] {
        let dependent = test("p.A#last", &[(property, pattern)]);
        let needed = with_prerequisites(&Vec::from_iter(&known), vec![&dependent]);
        let names: Vec<_> = needed[1..].iter().map(|test| test.name.as_str()).collect();
        assert_eq!(names.join(" "), expected, "for {pattern}");
    }
}

#[test]
fn no_suite_is_left_empty() {
    let known = [
        TestHeader { duration: Duration::from_secs(1), ..test("p.A#slow", &[("suites", "p.Outer\np.Inner")]) },
        test("p.A#quick", &[("suites", "p.Outer\np.Inner")]),
        test("p.B#repeated", &[("suites", "p.Again"), ("repeatingSuites", "p.Again")]),
    ];
    let known = Vec::from_iter(&known);
    let lines = |chosen| {
        let file = Launcher::Maven.select(&known, chosen).unwrap();
        (file.text.lines().skip(1).collect::<Vec<_>>().join(" "), file.running)
    };
    let none = "%regex[p/A.class#slow] %regex[p/B.class#repeated] %regex[p/Again.class]";
    assert_eq!(lines(vec![]), (none.into(), 1));
    assert_eq!(lines(vec![known[0], known[2]]), ("%regex[p/A.class#quick]".into(), 2));
}

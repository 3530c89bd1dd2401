//! The tests of a build, as far as its classes show them.

use super::body::name_of;
use super::build::{Build, closure};
use super::class::{ABSTRACT, Class, SYNTHETIC, is_anonymous, simple_name};
use difa_classfile::{MethodDescriptor, access, text};
use difa_model::{MethodInfo, ProfileTypes, TestHeader};

const PUBLIC: u16 = 0x0001;
const TESTNG: &str = "org.testng.annotations.Test";
const MARKS: [&str; 11] = [
    "org.junit.Test",
    "org.junit.experimental.theories.Theory",
    "org.junit.jupiter.api.Test",
    "org.junit.jupiter.api.RepeatedTest",
    "org.junit.jupiter.api.TestFactory",
    "org.junit.jupiter.api.TestTemplate",
    "org.junit.jupiter.params.ParameterizedTest",
    "org.junit.platform.commons.annotation.Testable",
    "net.jqwik.api.Property",
    "net.jqwik.api.Example",
    TESTNG,
];
const DISABLED: [&str; 2] = ["Disabled", "Ignore"];

/// Also through a project's own annotations.
pub fn marks_test(annotation: &str, build: &Build) -> bool {
    let on = |annotation| build.named(annotation).iter().filter_map(Class::details).flat_map(|it| &it.annotations);
    closure(annotation, on).iter().any(|annotation| MARKS.contains(annotation))
}

/// The methods that a framework would run in this class, each with the class that declares it.
pub fn tests_of<'a>(class: &'a Class, build: &'a Build) -> Vec<(&'a Class, &'a MethodInfo)> {
    let is_disabled = |annotations: &[String]| annotations.iter().any(|name| DISABLED.contains(&simple_name(name)));
    if class.has_flag(ABSTRACT) || is_anonymous(&class.info.name) || is_disabled(annotations_of(class)) {
        return Vec::new();
    }
    let ancestry = build.ancestry(&class.info.name);
    let inherited = ancestry.iter().filter(|&&name| name != class.info.name).flat_map(|name| build.named(name));
    let mut tests = Vec::<(&Class, &MethodInfo)>::new();
    for declarer in [class].into_iter().chain(inherited) {
        let is_test = |method: &&MethodInfo| {
            let annotations = declarer.method(&method.signature).map_or(&[][..], |method| &method.annotations);
            let is_plain =
                method.access & (PUBLIC | access::STATIC | SYNTHETIC) == PUBLIC && method.signature.ends_with(")V");
            let by_name = ancestry.contains("junit.framework.TestCase") && method.signature.starts_with("test");
            let by_class = annotations_of(declarer).iter().any(|name| name == TESTNG)
                && !annotations.iter().any(|name| name.starts_with("org.testng."))
                && !method.signature.starts_with('<');
            let is_marked = annotations.iter().any(|name| marks_test(name, build));
            (is_marked || (is_plain && (by_class || (by_name && method.signature.contains("()")))))
                && !is_disabled(annotations)
        };
        for method in declarer.info.methods.iter().filter(is_test) {
            if !tests.iter().any(|(_, known)| known.signature == method.signature) {
                tests.push((declarer, method));
            }
        }
    }
    tests
}

/// What the agent would say of the test, as far as a tool needs it to select the test.
pub fn header_of(class: &Class, method: &MethodInfo, is_overloaded: bool) -> TestHeader {
    let (class, name) = (&class.info.name, name_of(&method.signature));
    let descriptor = MethodDescriptor::parse(&method.signature.as_bytes()[name.len()..]);
    let parameters = descriptor.map(|it| it.parameters.into_iter().map(java_name).collect::<Vec<_>>().join(","));
    let parameters = parameters.unwrap_or_default();
    let suffix = if is_overloaded { format!("({parameters})") } else { String::new() };
    let mut header = TestHeader::new(format!("{class}#{name}{suffix}"), ProfileTypes::NONE);
    (header.identity.class, header.identity.method) = (Some(class.clone()), Some(name.into()));
    header.identity.parameters = Some(parameters).filter(|it| !it.is_empty());
    header
}

fn annotations_of(class: &Class) -> &[String] {
    class.details().map_or(&[], |details| &details.annotations)
}

/// As `Class.getName` has it.
pub fn java_name(descriptor: &[u8]) -> String {
    let primitives = ["boolean", "byte", "char", "short", "int", "long", "float", "double"];
    match b"ZBCSIJFD".iter().position(|letter| [*letter] == descriptor) {
        Some(index) => primitives[index].to_owned(),
        None if descriptor.starts_with(b"[") => text(descriptor).replace('/', "."),
        None => super::body::element_class(descriptor),
    }
}

//! The static methods and fields by which code may change the state of a library or of the JDK.

use difa_classfile::opcode::{INVOKESTATIC, PUTSTATIC};
use difa_model::matches_any_wildcard;

/// The names by which a static method of the JDK, or one with a result, changes a default.
const SETTERS: &[&str] = &["set*", "add*", "remove*", "clear*", "reset*", "*register*", "insert*", "install*", "put*"];
/// Static methods that act on their arguments alone, or only check them.
const WITHOUT_STATE: &[&str] = &[
    "java.util.Arrays.*",
    "java.util.Collections.*",
    "java.lang.Math.*",
    "java.lang.reflect.*",
    "java.nio.file.Files.*",
    "org.junit.*",
    "junit.*",
    "org.testng.*",
    "org.hamcrest.*",
    "org.mockito.*",
    "difa.*",
    "kotlin.*",
    "scala.*",
    "org.codehaus.groovy.runtime.*",
    "*.Validate.*",
    "*.Preconditions.*",
    "*.Assert.*",
    "*.assert*",
    "*.fail",
];
/// The agent reads what these change at the end of each test.
const WATCHED: &[&str] = &["java.lang.System.*Propert*", "java.util.TimeZone.*", "java.util.Locale.*"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setter {
    /// Of a system property, the time zone or the locale.
    OfDefault,
    Other,
}

/// `owner` has dots, and is taken to be no class of the project.
pub fn library_setter(opcode: u8, owner: &str, name: &str, descriptor: &str) -> Option<Setter> {
    // Without a result, a static method can only act on its arguments or on static state.
    let is_for_effect = descriptor.ends_with(")V") && !owner.starts_with("java.");
    let may_set = match opcode {
        INVOKESTATIC if owner.ends_with("Utils") => is_for_effect && name.starts_with("set"),
        INVOKESTATIC => is_for_effect || is_named_as_setter(name),
        _ => opcode == PUTSTATIC,
    };
    let member = may_set.then(|| format!("{owner}.{name}")).filter(|it| !matches_any_wildcard(WITHOUT_STATE, it))?;
    Some(if matches_any_wildcard(WATCHED, &member) { Setter::OfDefault } else { Setter::Other })
}

pub fn is_named_as_setter(method: &str) -> bool {
    matches_any_wildcard(SETTERS, method)
}

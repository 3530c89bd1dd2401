//! What is known of untraced methods by their names: which are assertions, and which take values out of sight.

use difa_model::matches_wildcard;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Assertion,
    /// It asserts which calls a mock got, and which it did not.
    Verification,
    /// It looks into the fields of what it is given.
    ReflectiveAssertion,
    /// It makes or stubs a mock.
    Mocking,
    /// What it does to values follows from the library models.
    InSight,
    Log,
    Print,
    /// It writes to a stream, which is in sight unless it leads outside.
    Write,
    /// It reaches files, the network, a database or the process's parent.
    Outside,
    /// It may do so too, and may read any field of what it is given.
    Unknown,
}

/// Patterns for a class and for a method. The first rule that matches counts, and `Unknown` is the rest.
const RULES: &[(&str, &str, Role)] = &[
    (
        "org.assertj.*",
        "usingRecursive* *FieldByField* *FieldsOr* *FieldOrProperty* *ComparingOnlyGivenFields \
      *IgnoringGivenFields *IgnoringNullFields *xtracting filteredOn",
        Role::ReflectiveAssertion,
    ),
    ("org.mockito.*", "refEq", Role::ReflectiveAssertion),
    // Alone, these check nothing: the call that follows does.
    ("org.assertj.* com.google.common.truth.*", "assertThat then assertWithMessage that as describedAs", Role::InSight),
    (
        "org.assertj.* com.google.common.truth.* org.junit.*Assert org.junit.*.Assertions junit.framework.Assert \
      org.testng.Assert* org.testng.FileAssert org.testng.asserts.* kotlin.test.* io.kotest.matchers.* \
      io.kotest.assertions.*",
        "*",
        Role::Assertion,
    ),
    ("org.mockito.* org.easymock.* io.mockk.*", "verify* then should*", Role::Verification),
    ("org.junit.rules.*", "check* expect*", Role::Assertion),
    ("org.spockframework.runtime.*", "verify* checkExceptionThrown thrownImpl leaveScope", Role::Assertion),
    ("org.springframework.test.*", "andExpect* expect* is* json* value*", Role::Assertion),
    ("difa.Difa", "end", Role::Assertion),
    // A test class's inherited assertions, as in JUnit 3, are called by that class's name.
    ("*", "assert* fail failNot* failSame", Role::Assertion),
    ("*", "verify(Ljava/lang/Object;Lorg/mockito/* verify*Interactions", Role::Verification),
    ("org.mockito.* org.easymock.* io.mockk.*", "*", Role::Mocking),
    (
        "org.slf4j.* org.apache.logging.* org.apache.log4j.* org.apache.commons.logging.* java.util.logging.* \
      java.lang.System$Logger com.google.common.flogger.*",
        "*",
        Role::Log,
    ),
    ("java.lang.System java.lang.Runtime", "exit halt exec setProperty", Role::Outside),
    (
        "java.lang.reflect.Field",
        "get getBoolean getByte getChar getShort getInt getLong getFloat getDouble",
        Role::Unknown,
    ),
    ("java.io.ObjectOutput* java.beans.XMLEncoder", "write*Object* writeUnshared", Role::Unknown),
    (
        "java.io.PrintStream java.io.PrintWriter java.util.Formatter",
        "<init>(Ljava/lang/String;* <init>(Ljava/io/File;*",
        Role::Outside,
    ),
    ("java.io.PrintStream", "*", Role::Print),
    ("java.lang.Throwable java.*Exception java.*Error", "printStackTrace", Role::Print),
    ("java.io.File", "<init> get* is* exists can* length list* to* equals hashCode compareTo", Role::InSight),
    ("java.net.URI java.net.URL??coder java.net.IDN java.*Exception java.sql.Date java.sql.Time*", "*", Role::InSight),
    ("java.net.URL", "open* getContent", Role::Outside),
    ("java.net.URL", "*", Role::InSight),
    (
        "java.io.File java.io.FileOutputStream java.io.FileWriter java.io.RandomAccessFile java.io.Piped* java.io.Console \
      java.nio.file.Files java.nio.channels.*Channel java.net.* java.sql.* java.rmi.* java.lang.Process* \
      java.util.prefs.* com.sun.net.*",
        "*",
        Role::Outside,
    ),
    (
        "java.io.*Writer java.io.*OutputStream java.io.DataOutput java.util.*OutputStream java.lang.Appendable \
      java.util.Formatter",
        "*",
        Role::Write,
    ),
    ("org.apache.commons.lang*.builder.*", "reflection*", Role::Unknown),
    (
        "java.* [* javax.crypto.* org.w3c.dom.* org.xml.sax.* org.junit.* junit.* org.testng.* org.hamcrest.* \
      org.opentest4j.* org.spockframework.* io.kotest.* difa.Difa kotlin.* scala.* groovy.* org.codehaus.groovy.* \
      org.apache.commons.lang* org.apache.commons.collections* org.apache.commons.codec.* org.apache.commons.math* \
      org.apache.commons.text.* com.google.common.base.* com.google.common.collect.* com.google.common.math.* \
      com.google.common.primitives.* org.joda.time.*",
        "*",
        Role::InSight,
    ),
    // What any class, enum or exception inherits from the JDK.
    (
        "*",
        "toString() hashCode() equals(Ljava/lang/Object;) getClass() name() ordinal() get*Message() getCause() \
      compareTo(Ljava/lang/Enum;)",
        Role::InSight,
    ),
];

/// The class and the name of a method such as `a.b.C.run(I)V`.
pub(crate) fn split(method: &str) -> (&str, &str) {
    let name = method.split('(').next().unwrap_or_default();
    name.rsplit_once('.').unwrap_or(("", name))
}

pub(crate) fn role_of(callee: &str) -> Role {
    thread_local! {
        /// Every test asks about much the same methods, and an answer takes a hundred patterns.
        static KNOWN: RefCell<FxHashMap<String, Role>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| match known.get(callee) {
        Some(&role) => role,
        None => *known.entry(callee.to_owned()).or_insert(role_by_rules(callee)),
    })
}

fn role_by_rules(callee: &str) -> Role {
    let (class, name) = split(callee);
    let with_parameters = callee[class.len()..].trim_start_matches('.').split_inclusive(')').next().unwrap_or(name);
    let is_named =
        |pattern: &str| matches_wildcard(pattern, if pattern.contains('(') { with_parameters } else { name });
    let applies = |(classes, methods, _): &&(&str, &str, Role)| {
        classes.split_whitespace().any(|it| matches_wildcard(it, class)) && methods.split_whitespace().any(is_named)
    };
    RULES.iter().find(applies).map_or(Role::Unknown, |rule| rule.2)
}

/// It logs or prints, or makes the text for that.
pub(crate) fn only_reports(callee: &str) -> bool {
    matches!(role_of(callee), Role::Log | Role::Print) || split(callee).0.ends_with(".StringConcatFactory")
}

/// Whether a method decides what other threads may do, or waits for them.
pub(crate) fn coordinates_threads(callee: &str) -> bool {
    const COORDINATORS: &str = "Lock Condition LockSupport Latch Barrier Semaphore Phaser Exchanger Executor \
        ExecutorService Pool Future Task Timer Thread Subscription Publisher";
    let (class, name) = split(callee);
    let is_of_threads = class.starts_with("java.util.") || class == "java.lang.Thread";
    let only_asks = ["get", "is", "current", "<init>"].iter().any(|start| name.starts_with(start));
    is_of_threads && !only_asks && COORDINATORS.split_whitespace().any(|end| class.ends_with(end))
        || class == "java.lang.Object" && matches!(name, "wait" | "notify" | "notifyAll")
}

/// Whether a user's pattern names a method: by its class, its name or both, with or without the package.
pub(crate) fn is_named_by(pattern: &str, class: &str, method: &str) -> bool {
    let simple = class.rsplit(['.', '$']).next().unwrap_or(class);
    let is_named = |class: &str| [class, &format!("{class}.{method}")].iter().any(|it| matches_wildcard(pattern, it));
    matches_wildcard(pattern, method) || is_named(class) || is_named(simple)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_assertions_from_what_only_leads_to_them() {
        let roles = [
            ("shop.CartTest.assertEquals(II)V", Role::Assertion),
            ("org.hamcrest.MatcherAssert.assertThat(Ljava/lang/Object;Lorg/hamcrest/Matcher;)V", Role::Assertion),
            (
                "org.assertj.core.api.Assertions.assertThat(I)Lorg/assertj/core/api/AbstractIntegerAssert;",
                Role::InSight,
            ),
            ("org.testng.asserts.SoftAssert.assertAll()V", Role::Assertion),
            ("org.junit.Assume.assumeTrue(Z)V", Role::InSight),
            ("java.io.PrintWriter.<init>(Ljava/io/File;)V", Role::Outside),
            ("java.io.PrintWriter.<init>(Ljava/io/Writer;)V", Role::Write),
            ("shop.Colour.ordinal()I", Role::InSight),
            ("shop.Items.save(Ljava/lang/Object;)Ljava/lang/Object;", Role::Unknown),
        ];
        roles.iter().for_each(|&(callee, role)| assert_eq!(role_of(callee), role, "{callee}"));
    }
}

//! Tells from a stack trace on whose behalf an input was used.

use super::Use;
use difa_model::matches_any_wildcard;
use difa_project::{is_incidental_property, is_incidental_variable};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

const JDK: &[&str] = &["java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*"];
const BUILD_TOOLS: &[&str] = &[
    "difa.*",
    "org.apache.maven.surefire.*",
    "org.apache.maven.plugin.surefire.*",
    "org.gradle.*",
    "worker.org.gradle.*",
    "org.jacoco.*",
];
const FRAMEWORKS: &[&str] = &["org.junit.*", "junit.*", "org.testng.*"];
const TEST_SCANNERS: &[&str] = &["org.junit.platform.*Scanner*", "org.junit.platform.*FileVisitor"];
/// These read class files for their declarations or to load them, and `affected` compares classes itself.
const CLASS_READERS: &[&str] = &[
    "*ClassLoader*",
    "org.springframework.*",
    "org.hibernate.*",
    "org.jboss.jandex.*",
    "net.bytebuddy.*",
    "io.github.classgraph.*",
    "org.reflections.*",
];
/// These keep what they read for whoever asks next.
const SHARED_CACHES: &[&str] = &["java.util.ResourceBundle*", "java.util.logging.LogManager*"];
/// These hand on what they read, and keep nothing. Any other library may answer a later test from its memory.
const STATELESS: &[&str] = &[
    "org.apache.commons.io.*",
    "com.google.common.io.*",
    "com.fasterxml.jackson.*",
    "tools.jackson.*",
    "org.assertj.*",
    "org.springframework.boot.info.*",
    "kotlin.io.*",
    "scala.io.*",
    "org.codehaus.groovy.runtime.*",
];
/// These put stack traces into logs and messages for people.
const REPORTERS: &[&str] = &[
    "java.util.logging.*",
    "org.slf4j.*",
    "ch.qos.logback.*",
    "org.apache.log4j.*",
    "org.apache.logging.*",
    "org.jboss.logmanager.*",
    "org.mockito.*",
];
const APPLICATION_LOADERS: &[&str] = &["jdk.internal.loader.BuiltinClassLoader*", "sun.misc.Launcher*"];

pub struct Stack<'a> {
    /// Class and method, innermost first.
    frames: Vec<(&'a str, &'a str)>,
    traced: &'a FxHashSet<String>,
}

impl<'a> Stack<'a> {
    pub fn parse(frames: &'a str, traced: &'a FxHashSet<String>) -> Self {
        let frames = frames.lines().filter_map(|line| line.split_once(' '));
        Self { frames: frames.filter(|(class, _)| !class.starts_with("java.lang.Difa")).collect(), traced }
    }

    /// Whether [`Self::is_by_test_tooling`] holds for any stack with this caller, which is not traced.
    pub fn is_test_tooling(used: Use, caller: &str) -> bool {
        matches_any_wildcard(BUILD_TOOLS, caller)
            || matches!(used, Use::Fields | Use::Methods) && matches_any_wildcard(FRAMEWORKS, caller)
    }

    /// Whether the use is part of finding, loading or reporting tests, and so says nothing about them.
    pub fn is_by_test_tooling(&self, used: Use, name: &str) -> bool {
        let caller = self.frames.iter().map(|frame| frame.0).find(|class| !self.is_jdk(class));
        let is_by = |patterns| caller.is_some_and(|it| !self.traced.contains(it) && matches_any_wildcard(patterns, it));
        let inner = || self.inner().iter();
        let is_within = |patterns| inner().any(|frame| matches_any_wildcard(patterns, frame.0));
        // The first frame is the hooked method's own.
        let is_direct = self.frames.get(1).is_some_and(|frame| self.traced.contains(frame.0));
        is_by(BUILD_TOOLS)
            || is_by(TEST_SCANNERS)
            || match used {
                Use::Opened if name.ends_with(".class") => {
                    let loads = |(class, method): &(&str, &str)| {
                        ["loadClass", "findClass"].contains(method)
                            || (!self.is_jdk(class) && matches_any_wildcard(CLASS_READERS, class))
                    };
                    inner().any(loads)
                }
                Use::Opened | Use::LookedFor => name.ends_with(".jar") && is_within(APPLICATION_LOADERS),
                Use::Written | Use::Exit | Use::Connection | Use::Unpacked | Use::Stamp => false,
                Use::Property => is_incidental_property(name) && !is_direct,
                Use::Variable => is_incidental_variable(name) && self.is_by_library(),
                // The JDK asks for them all in order to read one of its own.
                Use::AllProperties => is_by(FRAMEWORKS) || self.frames.get(1).is_none_or(|it| self.is_jdk(it.0)),
                Use::Listed | Use::Fields | Use::Methods | Use::VariableNames | Use::AllVariables => {
                    is_by(FRAMEWORKS) || inner().any(|frame| frame.1 == "getEnumConstantsShared")
                }
                // Without an argument, it calls two overloads and prints to the console.
                Use::Lines => {
                    is_by(FRAMEWORKS)
                        || is_within(REPORTERS)
                        || inner().filter(|it| it.1 == "printStackTrace").count() > 2
                }
                // As it starts, a library may ask the system what it is, or attach its agent.
                Use::Process => self.is_kept_by_library() || is_within(&["net.bytebuddy.agent.*"]),
                Use::NativeLibrary => !is_direct,
            }
    }

    /// For the stack of a thread that ends the JVM: whether tests may have been under way. A launcher ends it after them.
    pub fn cuts_tests_short(&self) -> bool {
        let has = |patterns| self.frames.iter().any(|frame| matches_any_wildcard(patterns, frame.0));
        let is_own_launcher = self.frames.last().is_some_and(|it| it.1 == "main" && self.traced.contains(it.0));
        has(&["java.lang.Terminator*"]) || self.site().is_some() && (has(FRAMEWORKS) || !is_own_launcher)
    }

    /// Whether a library may keep the result for all tests, out of our sight.
    pub fn is_kept_by_library(&self) -> bool {
        self.inner().iter().any(|(class, method)| *method == "<clinit>" || matches_any_wildcard(SHARED_CACHES, class))
    }

    /// Whether Spring Boot is loading what says when and from which commit the project was built.
    pub fn loads_stamps(&self) -> bool {
        self.inner().iter().any(|frame| frame.0.starts_with("org.springframework.boot.autoconfigure.info."))
    }

    /// The traced classes that are being initialised.
    pub fn initializers(&self) -> impl Iterator<Item = &'a str> {
        self.frames
            .iter()
            .filter(|(class, method)| *method == "<clinit>" && self.traced.contains(*class))
            .map(|it| it.0)
    }

    /// The innermost traced method.
    pub fn site(&self) -> Option<(String, String)> {
        self.frames.get(self.inner().len()).map(|&(class, method)| (class.to_owned(), method.to_owned()))
    }

    pub fn is_by_library(&self) -> bool {
        self.library_frames().next().is_some()
    }

    /// The libraries that may keep the classes that they read or list here, each by the first two parts of its package.
    pub fn class_caching_libraries(&self) -> BTreeSet<&'a str> {
        let keepers = self.library_frames().filter(|class| !matches_any_wildcard(CLASS_READERS, class));
        keepers.map(|class| class.match_indices('.').nth(1).map_or(class, |(end, _)| &class[..end])).collect()
    }

    fn library_frames(&self) -> impl Iterator<Item = &'a str> {
        let is_library = |class: &&str| {
            !self.is_jdk(class)
                && ![BUILD_TOOLS, FRAMEWORKS, STATELESS].iter().any(|it| matches_any_wildcard(it, class))
        };
        self.inner().iter().map(|frame| frame.0).filter(is_library)
    }

    /// The frames within the innermost traced method.
    fn inner(&self) -> &[(&'a str, &'a str)] {
        &self.frames[..self.frames.iter().take_while(|(class, _)| !self.traced.contains(*class)).count()]
    }

    fn is_jdk(&self, class: &str) -> bool {
        matches_any_wildcard(JDK, class) && !self.traced.contains(class)
    }
}

//! Tells from a stack trace on whose behalf an input was used.

use super::Use;
use difa_model::matches_any_wildcard;
use rustc_hash::FxHashSet;

const JDK: &[&str] = &["java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*"];
const BUILD_TOOLS: &[&str] =
    &["difa.*", "org.apache.maven.surefire.*", "org.gradle.*", "worker.org.gradle.*", "org.jacoco.*"];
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

    /// Whether the use is part of finding, loading or reporting tests, and so says nothing about them.
    pub fn is_machinery(&self, used: Use, name: &str) -> bool {
        let caller = self.frames.iter().map(|frame| frame.0).find(|class| !self.is_jdk(class));
        let is_by = |patterns| caller.is_some_and(|it| !self.traced.contains(it) && matches_any_wildcard(patterns, it));
        let inner = || self.inner().iter();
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
                Use::Opened | Use::LookedFor | Use::Property | Use::Variable => false,
                // The JDK asks for them all in order to read one of its own.
                Use::AllProperties => is_by(FRAMEWORKS) || self.frames.get(1).is_none_or(|it| self.is_jdk(it.0)),
                Use::Listed | Use::Fields | Use::Methods => {
                    is_by(FRAMEWORKS) || inner().any(|frame| frame.1 == "getEnumConstantsShared")
                }
            }
    }

    /// Whether a library may keep the result for all tests, out of our sight.
    pub fn is_kept_by_library(&self) -> bool {
        self.inner().iter().any(|(class, method)| *method == "<clinit>" || matches_any_wildcard(SHARED_CACHES, class))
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
        self.inner().iter().any(|(class, _)| !self.is_jdk(class))
    }

    /// The frames within the innermost traced method.
    fn inner(&self) -> &[(&'a str, &'a str)] {
        &self.frames[..self.frames.iter().take_while(|(class, _)| !self.traced.contains(*class)).count()]
    }

    fn is_jdk(&self, class: &str) -> bool {
        matches_any_wildcard(JDK, class) && !self.traced.contains(class)
    }
}

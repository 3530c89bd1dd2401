//! Which classes are traced, and which of those are test code.

use crate::generated::GeneratedClasses;
use difa_instrument::ClassFile;
use difa_model::{matches_any_wildcard, matches_wildcard};
use difa_project::{Build, holds_program, holds_tests, is_nested_library};
use difa_protocol::AgentOptions;
use rustc_hash::FxHashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// What the probes themselves run on, and generated classes that may claim no place, by which to tell them.
const NEVER: &[&str] = &[
    "java.*",
    "jdk.internal.*",
    "sun.*",
    "difa.Difa",
    "difa.agent.*",
    "jdk.proxy*",
    "com.sun.proxy.*",
    "*$MockitoMock$*",
    "*$ByteBuddy$*",
    "*$$EnhancerBy*",
    "*$$FastClassBy*",
    "*$$SpringCGLIB$$*",
    "*$$Lambda$*",
    "org.jacoco.agent.rt.*",
];

/// Traced only by an include that starts with a package name, as are the JDK's classes.
const TOOLS: &[&str] = &[
    "org.junit.*",
    "junit.*",
    "org.junitpioneer.*",
    "org.opentest4j.*",
    "org.apiguardian.*",
    "org.testng.*",
    "org.hamcrest.*",
    "org.assertj.*",
    "com.google.common.truth.*",
    "org.mockito.*",
    "org.easymock.*",
    "org.objenesis.*",
    "net.bytebuddy.*",
    "org.apache.maven.surefire.*",
    "org.gradle.*",
    "worker.org.gradle.*",
    "com.sun.tools.*",
    "com.sun.source.*",
    LAUNCHER_OF_JAR,
];

/// A build copies it into its own jar.
const LAUNCHER_OF_JAR: &str = "org.springframework.boot.loader.*";

const TEST_NAMES: &[&str] = &["*Test", "*Tests", "*TestCase"];

/// Where a class comes from.
pub struct Provenance {
    pub is_jdk: bool,
    /// The path of its jar or folder as in a URL; empty if it has none.
    pub location: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    Untraced,
    ProgramCode,
    TestCode,
}

pub struct Scope {
    pub build: Option<Build>,
    includes: Vec<String>,
    excludes: Vec<String>,
    generated: GeneratedClasses,
    has_seen_framework: AtomicBool,
    /// Top-level classes that were found to hold tests.
    test_holders: Mutex<FxHashSet<String>>,
}

impl Scope {
    pub fn new(options: &AgentOptions, build: Option<Build>) -> Self {
        // JaCoCo takes slashes for dots too.
        let dotted = |patterns: &[String]| patterns.iter().map(|pattern| pattern.trim().replace('/', ".")).collect();
        Self {
            has_seen_framework: AtomicBool::new(build.is_some()),
            build,
            includes: dotted(&options.includes),
            excludes: dotted(&options.excludes),
            generated: GeneratedClasses::default(),
            test_holders: Mutex::default(),
        }
    }

    pub fn has_includes(&self) -> bool {
        !self.includes.is_empty()
    }

    /// As far as the name, which has dots, and the provenance tell.
    pub fn treatment(&self, class: &str, provenance: &Provenance) -> Treatment {
        let matches = |pattern: &str| matches_wildcard(pattern, class);
        let is_tool = provenance.is_jdk || matches_any_wildcard(TOOLS, class);
        let is_included = match (&self.includes[..], &self.build) {
            (_, Some(build)) if build.runs_no_tests => false,
            ([], Some(build)) => {
                !provenance.is_jdk && !matches(LAUNCHER_OF_JAR) && build.has_made(&provenance.location)
            }
            ([], None) => !is_tool && !is_nested_library(&provenance.location),
            (includes, _) => {
                includes.iter().any(|pattern| matches(pattern) && !(is_tool && pattern.starts_with(['*', '?'])))
            }
        };
        match () {
            _ if !is_included || matches_any_wildcard(NEVER, class) => Treatment::Untraced,
            _ if self.excludes.iter().any(|pattern| matches(pattern)) => Treatment::Untraced,
            _ if holds_tests(&provenance.location) => Treatment::TestCode,
            _ => Treatment::ProgramCode,
        }
    }

    /// The treatment of a class that is loading. Under a framework, where its place does not tell, its content does.
    pub fn examine(&self, name: &str, class: &ClassFile, provenance: &Provenance) -> Treatment {
        let treatment = self.treatment(name, provenance);
        if is_of_framework(class.name) {
            self.has_seen_framework.store(true, Ordering::Relaxed);
            return treatment;
        }
        if treatment != Treatment::Untraced && !provenance.is_jdk && self.generated.includes(name, &provenance.location)
        {
            return Treatment::Untraced;
        }
        let is_in_doubt = treatment == Treatment::ProgramCode
            && self.has_seen_framework.load(Ordering::Relaxed)
            && !provenance.is_jdk
            && !holds_program(&provenance.location);
        if is_in_doubt && self.is_part_of_test(name, class) { Treatment::TestCode } else { treatment }
    }

    /// A class that only inherits its tests loads before its superclass, so there the names must tell.
    fn is_part_of_test(&self, name: &str, class: &ClassFile) -> bool {
        let top_level = name.split('$').next().unwrap_or(name);
        let mut texts = (1..class.pool.count()).filter_map(|index| class.pool.utf8(index).ok());
        let uses_framework = texts.any(|text| is_of_framework(text.strip_prefix(b"L").unwrap_or(text)));
        let mut holders = self.test_holders.lock().expect("nothing panics under this lock");
        if uses_framework && top_level == name {
            holders.insert(name.to_owned());
        }
        uses_framework || holders.contains(top_level) || matches_any_wildcard(TEST_NAMES, top_level)
    }
}

fn is_of_framework(internal_name: &[u8]) -> bool {
    ["org/junit/", "junit/framework/", "org/testng/"]
        .iter()
        .any(|package| internal_name.starts_with(package.as_bytes()))
}

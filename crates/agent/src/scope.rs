//! Which classes are traced.

use difa_model::matches_wildcard;
use difa_protocol::AgentOptions;

/// What the probes themselves run on, and classes generated under names that change from run to run.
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
    "org.opentest4j.*",
    "org.apiguardian.*",
    "org.testng.*",
    "org.hamcrest.*",
    "org.assertj.*",
    "org.mockito.*",
    "org.easymock.*",
    "org.objenesis.*",
    "net.bytebuddy.*",
    "org.apache.maven.surefire.*",
    "org.gradle.*",
    "worker.org.gradle.*",
    "com.sun.tools.*",
    "com.sun.source.*",
];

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
    includes: Vec<String>,
    excludes: Vec<String>,
}

impl Scope {
    pub fn new(options: &AgentOptions) -> Self {
        // JaCoCo takes slashes for dots too.
        let dotted = |patterns: &[String]| patterns.iter().map(|pattern| pattern.trim().replace('/', ".")).collect();
        Self { includes: dotted(&options.includes), excludes: dotted(&options.excludes) }
    }

    pub fn has_includes(&self) -> bool {
        !self.includes.is_empty()
    }

    /// `class` has dots.
    pub fn treatment(&self, class: &str, provenance: &Provenance) -> Treatment {
        let matches = |pattern: &str| matches_wildcard(pattern, class);
        let is_tool = provenance.is_jdk || TOOLS.iter().copied().any(matches);
        let is_included = match &self.includes[..] {
            [] => !is_tool,
            includes => {
                includes.iter().any(|pattern| matches(pattern) && !(is_tool && pattern.starts_with(['*', '?'])))
            }
        };
        let is_excluded = NEVER.iter().copied().chain(self.excludes.iter().map(String::as_str)).any(matches);
        match () {
            _ if !is_included || is_excluded => Treatment::Untraced,
            _ if provenance.location.ends_with("/test-classes/") => Treatment::TestCode,
            _ => Treatment::ProgramCode,
        }
    }
}

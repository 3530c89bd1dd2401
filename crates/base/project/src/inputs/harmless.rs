//! The settings that differ between machines, checkouts and builds without changing a verdict. Any other counts.

use difa_model::matches_any_wildcard;

/// These say where things are, or how the build tool and the terminal are set up.
const PROPERTIES: &[&str] = &[
    "java.class.path",
    "java.library.path",
    "java.ext.dirs",
    "java.endorsed.dirs",
    "java.home",
    "java.io.tmpdir",
    "java.vm.info",
    "java.vm.compressedOopsMode",
    "user.home",
    "user.name",
    "os.version",
    "jdk.module.*",
    "sun.boot.*",
    "sun.java.command",
    "sun.cpu.*",
    "sun.os.*",
    "sun.management.*",
    "sun.std*.encoding",
    "stdin.encoding",
    "stdout.encoding",
    "stderr.encoding",
    "localRepository",
    "classworlds.conf",
    "library.jansi.path",
    "test",
    "it.test",
    "groups",
    "excludedGroups",
    "maven.*",
    "surefire.*",
    "failsafe.*",
    "org.gradle.*",
    "develocity.cache.*",
    "kotlin.compiler.*",
    "difa.*",
];
/// Those of the machine, the shell, the build tools and the services that run builds.
const VARIABLES: &[&str] = &[
    "PATH",
    "HOME",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "SHELL",
    "_",
    "TERM*",
    "COLUMNS",
    "LINES",
    "TMPDIR",
    "TMP",
    "TEMP",
    "USER",
    "USERNAME",
    "USERPROFILE",
    "LOGNAME",
    "HOSTNAME",
    "SSH_*",
    "XDG_*",
    "INVOCATION_ID",
    "JOURNAL_STREAM",
    "SYSTEMD_EXEC_PID",
    "JAVA_HOME*",
    "JAVA_MAIN_CLASS_*",
    "MAVEN_*",
    "GITHUB_*",
    "RUNNER_*",
    "ACTIONS_*",
    "CI_*",
    "GITLAB_*",
    "CIRCLE_*",
    "BUILDKITE_*",
    "BUILD_NUMBER",
    "BUILD_ID",
    "BUILD_TAG",
    "BUILD_URL",
    "GIT_COMMIT",
];
/// `run` itself sets these.
const OWN_VARIABLES: &[&str] = &["JAVA_TOOL_OPTIONS", "MAVEN_OPTS", "GRADLE_OPTS", "JDK_ALTERNATE_VM", "DIFA_*"];
/// Properties and class paths are compared by themselves. The rest are the agent's, or only say where logs go.
const OPTIONS: &[&str] = &[
    "-D*",
    "--class-path=*",
    "--module-path=*",
    "--patch-module=*",
    "-javaagent:*difa-agent.jar*",
    "-agentpath:*difa_agent*",
    "-Xlog*",
    "-verbose*",
    "-XX:HeapDumpPath=*",
    "-XX:ErrorFile=*",
];
/// Surefire's, which say which tests it runs, where their classes are, and how it reports.
const SETTINGS: &[&str] = &[
    "tc.*",
    "includes*",
    "excludes*",
    "specificTest*",
    "requestedTest",
    "groups",
    "excludegroups",
    "forkTestSet",
    "failIfNoTests",
    "failFastCount",
    "*lassPathUrl.*",
    "test*Directory",
    "testArtifact*",
    "reportsDirectory",
    "isTrimStackTrace",
    "mainCliOptions*",
    "runOrderRandomSeed",
    "runStatisticsFile",
    "pluginPid",
    "processChecker",
    "forkNumber",
    "forkNodeConnectionString",
    "test",
    "excludedGroups",
    "failIfNoSpecifiedTests",
    "skipAfterFailureCount",
    "testFailureIgnore",
    "argLine",
    "jvm",
    "tempDir",
    "parallelMavenExecution",
    "printSummary",
    "report*",
    "redirectTestOutputToFile",
    "trimStackTrace",
    "useFile",
    "disableXmlReport",
];
/// A manifest's headers that say when, where and from which commit a jar was built.
const BUILD_STAMPS: &[&str] =
    &["created-by", "built-*", "build-*", "bnd-lastmodified", "tool", "implementation-build*", "scm-*", "git-*"];
/// The JDK sets these, so no value is a secret.
const PUBLIC_PROPERTIES: &[&str] = &[
    "java.class.version",
    "java.runtime.*",
    "java.specification.*",
    "java.vendor*",
    "java.version*",
    "java.vm.*",
    "java.awt.*",
    "jdk.debug",
    "sun.arch.*",
    "sun.io.*",
    "sun.java.launcher",
    "*.encoding*",
    "*.separator",
    "os.*",
    "user.dir",
    "user.language*",
    "user.country*",
    "user.script*",
    "user.variant*",
    "user.timezone",
    "basedir",
];
const PUBLIC_OPTIONS: &[&str] = &[
    "-XX:*",
    "--add-*",
    "--enable-*",
    "--illegal-*",
    "providerConfiguration",
    "runOrder",
    "parallel*",
    "threadcount*",
    "rerunFailingTestsCount",
    "shutdown",
    "systemExitTimeout",
];

pub fn is_incidental_property(name: &str) -> bool {
    matches_any_wildcard(PROPERTIES, name)
}

pub fn is_incidental_variable(name: &str) -> bool {
    matches_any_wildcard(VARIABLES, &folded(name)) || is_own_variable(name)
}

pub(super) fn is_own_variable(name: &str) -> bool {
    matches_any_wildcard(OWN_VARIABLES, &folded(name))
}

/// Only Windows ignores the case of a variable's name.
pub(super) fn folded(name: &str) -> String {
    if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() }
}

pub(super) fn is_incidental_option(option: &str) -> bool {
    matches_any_wildcard(OPTIONS, option)
}

pub(super) fn is_incidental_setting(name: &str) -> bool {
    matches_any_wildcard(SETTINGS, name)
}

pub(super) fn is_build_stamp(header: &str) -> bool {
    matches_any_wildcard(BUILD_STAMPS, &header.to_ascii_lowercase())
}

pub(super) fn is_public(name: &str) -> bool {
    matches_any_wildcard(PUBLIC_PROPERTIES, name) || matches_any_wildcard(PUBLIC_OPTIONS, name)
}

//! Gradle.

mod filter_script;

pub use filter_script::FilterScript;

use crate::tool::{Invocation, Tool, has_any};
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

pub const GRADLE: Tool = Tool {
    programs: &["gradle", "gradlew"],
    project_options: ["-p", "--project-dir"],
    build_files: &["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"],
    root,
    options_variable: "GRADLE_OPTS",
    option_files: &["build.gradle", "build.gradle.kts", "gradle.properties"],
    other_settings: &["gradle/libs.versions.toml", "gradle.lockfile", "buildSrc/src", "build-logic/src"],
    // This overrides `gradle.properties`.
    own_options: "-Dorg.gradle.daemon=false -Dorg.gradle.project.kotlin.compiler.execution.strategy=in-process",
    prepare_arguments,
    testless_jvms: &[
        "org.gradle.launcher.*",
        "org.gradle.wrapper.*",
        "*/gradle-wrapper.jar",
        "*/gradle-gradle-cli-main-*.jar",
        "*/gradle-cli-main-*.jar",
    ],
    test_jvms: &["worker.org.gradle.*"],
    output_folder: "build",
    jar_folder: "build/libs",
    generated_sources: &["build/generated"],
    program_locations: &["*/build/classes/*/main/"],
    test_locations: &[
        "*/build/classes/*/test/",
        "*/build/classes/*/testFixtures/",
        "*/build/classes/*Test/",
        "*-test-fixtures.jar",
    ],
    class_folders,
};

/// Isolated Projects forbids `allprojects`, and its replacement came with Gradle 8.8.
const FOR_EACH_TEST_TASK: &str = "
def eachProject = { project -> project.tasks.withType(Test).configureEach { task -> CONFIGURE } }
if (GradleVersion.current().baseVersion >= GradleVersion.version('8.8')) {
    gradle.lifecycle.beforeProject(eachProject)
} else {
    allprojects(eachProject)
}
";

/// Gradle would skip tests that are up to date, or take their results from its cache.
const ALWAYS_RUN_TESTS: &str = "
    task.outputs.upToDateWhen { false }
    task.outputs.doNotCacheIf('difa-profile is recording the tests') { true }
";

/// The input keeps a later build from finding the task up to date, after a run that skipped some of its tests.
///
/// Gradle does not hear of all the tests that are skipped, and may think that there are none. So its complaint waits in a
/// file, which the agent deletes when it comes to a test. The property is set late, as it is no input of the task.
///
/// A task with nothing due is left without classes, and so starts no JVM.
const SKIP_TESTS: &str = "
    task.inputs.property('difa-profile', 'skips tests')
    if (task.hasProperty('failOnNoDiscoveredTests')) {
        task.failOnNoDiscoveredTests.convention(false)
    }
    task.doFirst { test ->
        def complaint = new File(test.temporaryDir, 'difa-profile-complaint')
        test.systemProperty('difa.complaint', complaint.path)
        complaint.delete()
        def filter = test.filter
        def patterns = filter.includePatterns + filter.commandLineIncludePatterns + filter.excludePatterns
        def check = test.hasProperty('failOnNoDiscoveredTests') ? test.failOnNoDiscoveredTests : null
        if (patterns && filter.failOnNoMatchingTests) {
            complaint.text = 'No tests found for given includes: ' + patterns
        } else if (!patterns && check != null && check.respondsTo('isExplicit') && !check.isExplicit()) {
            complaint.text = 'There are test sources, but the task did not discover any tests to execute.'
        }
        filter.failOnNoMatchingTests = false
        def launcher = test.hasProperty('javaLauncher') ? test.javaLauncher.orNull : null
        def inputs = test.inputs.properties.sort()
        def leaves = inputs.findAll { name, value -> value instanceof Serializable || !inputs.keySet().any { it.startsWith(name + '.') } }
        def settings = [
            inputs.findAll { !leaves.containsKey(it.key) }.collect { name, value -> name + '=' + value?.getClass()?.name },
            leaves.collect { name, value -> name + '=' + (value instanceof Provider ? value.orNull : value) },
            test.allJvmArgs, test.environment.findAll { it.value != System.getenv(it.key) }.sort(), test.executable,
            launcher?.metadata?.installationPath?.asFile, test.forkEvery, test.maxParallelForks, test.candidateClassFiles.files.sort(), patterns]
        def files = test.inputs.files.files.findAll { file -> !test.testClassesDirs.any { file.toPath().startsWith(it.toPath()) } }
        files = [test.classpath.files, test.testClassesDirs.files, files, new File(launcher?.metadata?.installationPath?.asFile, 'release')]
        def xml = test.reports.junitXml
        def reports = !xml.hasProperty('required') || !xml.required.get() ? null : xml.outputLocation.get().asFile.path
        def agent = Class.forName('java.lang.DifaNative')
        if (!agent.hasWork(test.workingDir.path, reports, settings.toString(), files.flatten().join('\\uffff'))) {
            complaint.delete()
            test.exclude '**'
        }
    }
    task.doLast { test ->
        def complaint = new File(test.temporaryDir, 'difa-profile-complaint')
        if (complaint.exists()) {
            throw new GradleException(complaint.text)
        }
        Class.forName('java.lang.DifaNative').executionPassed(test.workingDir.path)
    }
";

fn root(module: &Path) -> Option<&Path> {
    module.ancestors().find(|folder| has_any(folder, &["settings.gradle", "settings.gradle.kts"]))
}

fn prepare_arguments(invocation: &Invocation) -> Result<Vec<OsString>> {
    let script = invocation.scratch.join("always-run-tests.gradle");
    if !script.exists() {
        let steps = [ALWAYS_RUN_TESTS, if invocation.skips_tests { SKIP_TESTS } else { "" }].concat();
        let text = FOR_EACH_TEST_TASK.replace("CONFIGURE", &steps);
        std::fs::write(&script, text).with_context(|| format!("cannot write {}", script.display()))?;
    }
    let mut arguments = vec!["--init-script".into(), script.into_os_string()];
    arguments.extend(["--no-daemon".into(), "-Pkotlin.compiler.execution.strategy=in-process".into()]);
    let is_kept = |word: &&String| !["--daemon", "--no-daemon"].contains(&word.as_str());
    arguments.extend(invocation.arguments.iter().filter(is_kept).map(OsString::from));
    Ok(arguments)
}

/// By language, then by source set.
fn class_folders(module: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(module.join("build/classes")).min_depth(2).max_depth(2).sort_by_file_name();
    walk.into_iter().flatten().map(DirEntry::into_path).collect()
}

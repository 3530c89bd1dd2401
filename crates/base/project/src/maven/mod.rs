//! Maven, with Surefire and Failsafe.

mod excludes_file;

pub use excludes_file::ExcludesFile;

use crate::tool::{Invocation, Tool, has_any};
use anyhow::{Result, ensure};
use difa_model::TestHeader;
use std::ffi::OsString;
use std::path::Path;

pub const MAVEN: Tool = Tool {
    programs: &["mvn", "mvnw", "mvnd"],
    project_options: ["-f", "--file"],
    build_files: &["pom.xml"],
    root,
    options_variable: "MAVEN_OPTS",
    option_files: &["pom.xml", ".mvn/jvm.config"],
    other_settings: &[".mvn/maven.config", ".mvn/extensions.xml"],
    // A cache would keep a run of some tests as the result of all, and a hit would run none.
    own_options: "-Dkotlin.compiler.daemon=false -Dmaven.build.cache.enabled=false \
        -Ddevelocity.cache.local.enabled=false -Ddevelocity.cache.remote.enabled=false",
    prepare_arguments,
    testless_jvms: &[],
    test_jvms: &[
        "org.codehaus.plexus.classworlds.launcher.Launcher",
        "org.apache.maven.wrapper.*",
        "org.apache.maven.surefire.booter.ForkedBooter",
        "*/surefirebooter*.jar",
    ],
    output_folder: "target",
    jar_folder: "target",
    generated_sources: &["target/generated-sources", "target/generated-test-sources"],
    program_locations: &["*/target/classes/"],
    test_locations: &["*/test-classes/", "*-tests.jar"],
    class_folders: |module| vec![module.join("target/classes"), module.join("target/test-classes")],
};

const CACHE_PROPERTY: &str = "maven.build.cache.enabled";

fn root(module: &Path) -> Option<&Path> {
    module.ancestors().take_while(|folder| has_any(folder, MAVEN.build_files)).last()
}

fn prepare_arguments(invocation: &Invocation) -> Result<Vec<OsString>> {
    ensure!(invocation.program != "mvnd", "the daemon of mvnd would keep the agent after this run: use `mvn` instead");
    // A user property beats the options, and the last of them wins. Tests see it, so it is given only where needed.
    let here = std::env::current_dir()?;
    let configurations = here.ancestors().filter_map(|it| std::fs::read_to_string(it.join(".mvn/maven.config")).ok());
    let mut given = configurations.chain(std::env::var("MAVEN_ARGS")).chain(invocation.arguments.iter().cloned());
    let without_cache = given.any(|text| text.contains(CACHE_PROPERTY)).then(|| format!("-D{CACHE_PROPERTY}=false"));
    Ok(invocation.arguments.iter().cloned().chain(without_cache).map(OsString::from).collect())
}

/// False for a command that is Maven itself, and ends before the phase of integration tests.
pub fn may_run_failsafe(command: &[String]) -> bool {
    let is_maven = MAVEN.programs.iter().any(|program| crate::names_program(&command[0], program));
    let is_late =
        |word: &String| ["integration-test", "verify", "install", "deploy"].iter().any(|it| word.ends_with(it));
    !is_maven || command.iter().any(is_late)
}

pub fn uses_failsafe(known: &[&TestHeader]) -> bool {
    known.iter().any(|test| test.identity.plugin.as_deref() == Some("failsafe"))
}

/// The command that leaves out the tests in an excludes file. Each plug-in has a property of its own for it.
pub fn command_to_run(known: &[&TestHeader], file: &str) -> String {
    if uses_failsafe(known) {
        format!("mvn verify -Dsurefire.excludesFile={file} -Dfailsafe.excludesFile={file}")
    } else {
        format!("mvn test -Dsurefire.excludesFile={file}")
    }
}

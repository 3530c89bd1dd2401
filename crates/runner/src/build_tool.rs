//! What `run` knows of Maven and Gradle.

use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};
use std::process::Command;

const GRADLE_SETTINGS: [&str; 2] = ["settings.gradle", "settings.gradle.kts"];

const GRADLE_OPTIONS: &str = "GRADLE_OPTS";

/// Gradle would skip tests that are up to date, or take their results from its cache.
const ALWAYS_RUN_TESTS: &str = "allprojects {
    tasks.withType(Test).configureEach {
        outputs.upToDateWhen { false }
        outputs.doNotCacheIf('difa-profile is recording the tests') { true }
    }
}
";

/// The user's command, changed so that tests do run, and so that no daemon outlives it with the agent inside.
pub fn command(words: &[String], scratch: &Path) -> Result<Command> {
    let mut command = Command::new(&words[0]);
    // This also reaches a Gradle that a script starts, and overrides `gradle.properties`.
    let mut gradle_options = std::env::var_os(GRADLE_OPTIONS).unwrap_or_default();
    gradle_options.push(" -Dorg.gradle.daemon=false");
    command.env(GRADLE_OPTIONS, gradle_options);
    match program_name(words) {
        Some("mvnd") => bail!("the daemon of mvnd would keep the agent after this run: use `mvn` instead"),
        Some("gradle" | "gradlew") => {
            let script = scratch.join("always-run-tests.gradle");
            if !script.exists() {
                std::fs::write(&script, ALWAYS_RUN_TESTS)
                    .with_context(|| format!("cannot write {}", script.display()))?;
            }
            command.arg("--init-script").arg(script);
            // Kotlin's compiler has a daemon of its own.
            command.args(["--no-daemon", "-Pkotlin.compiler.execution.strategy=in-process"]);
            command.args(words[1..].iter().filter(|word| !["--daemon", "--no-daemon"].contains(&word.as_str())))
        }
        _ => command.args(&words[1..]),
    };
    Ok(command)
}

fn program_name(command: &[String]) -> Option<&str> {
    Path::new(command.first()?).file_name()?.to_str()
}

/// The root folder of the build that `command` runs from `here`, if it is Maven or Gradle.
pub fn project_root(command: &[String], here: &Path) -> Option<PathBuf> {
    let start = |options| here.join(option_value(command, options).unwrap_or_default()).canonicalize().ok();
    match program_name(command)? {
        "mvn" | "mvnw" => {
            let start = start(["-f", "--file"])?;
            let module = if start.is_file() { start.parent()? } else { &start };
            let outermost = module.ancestors().take_while(|folder| folder.join("pom.xml").is_file()).last();
            Some(outermost.unwrap_or(module).to_owned())
        }
        "gradle" | "gradlew" => {
            let start = start(["-p", "--project-dir"])?;
            let has_settings = |folder: &&Path| GRADLE_SETTINGS.iter().any(|name| folder.join(name).is_file());
            Some(start.ancestors().find(has_settings).unwrap_or(&start).to_owned())
        }
        _ => None,
    }
}

fn option_value<'a>(command: &'a [String], names: [&str; 2]) -> Option<&'a str> {
    let separate = command.windows(2).find(|pair| names.contains(&pair[0].as_str())).map(|pair| pair[1].as_str());
    let joined = |word: &'a String| word.split_once('=').filter(|(name, _)| names.contains(name)).map(|pair| pair.1);
    separate.or_else(|| command.iter().find_map(joined))
}

#[cfg(test)]
mod tests {
    use super::project_root;

    #[test]
    fn finds_the_root_from_a_module() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(top.join("build/module")).unwrap();
        for file in ["build/pom.xml", "build/module/pom.xml", "build/settings.gradle.kts"] {
            std::fs::write(top.join(file), "").unwrap();
        }
        let root = |line: &str, here| project_root(&shlex::split(line).unwrap(), &top.join(here));
        assert_eq!(root("mvn test", "build/module"), Some(top.join("build")));
        assert_eq!(root("./mvnw -f build/module/pom.xml test", ""), Some(top.join("build")));
        assert_eq!(root("gradle --project-dir=build/module test", ""), Some(top.join("build")));
        assert_eq!(root("java Main", "build"), None);
    }
}

//! Flags for class-data archives, which do not go with an agent.
//!
//! A JVM that is to write such an archive stops before it loads the agent, with a message that names no flag. So after
//! a failure we look wherever the flag could have come from.

use crate::launch::agent::TOOL_OPTIONS;
use difa_protocol::FATAL_ARCHIVE_FLAGS;
use std::io::Read;

const VARIABLES: [&str; 4] = [TOOL_OPTIONS, "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "JAVA_OPTS"];
const SEARCHED_BYTES: u64 = 1 << 20;

/// What to tell the user of a flag that a JVM was given.
pub fn remedy(flag: &str) -> String {
    format!(
        "{flag} does not work beside a Java agent, so the JVM stops or prints errors of its own: leave it out while you \
         profile, as it only speeds up the JVM's start"
    )
}

/// Looks in the command, the scripts and argument files that it names, the environment and the build's settings.
pub fn advice(command: &[String]) -> Option<String> {
    let paths =
        command.iter().map(|word| word.strip_prefix('@').unwrap_or(word)).chain(difa_project::jvm_option_files());
    let files = paths.filter(|path| std::path::Path::new(path).is_file()).filter_map(|path| {
        let mut text = String::new();
        std::fs::File::open(path).ok()?.take(SEARCHED_BYTES).read_to_string(&mut text).ok().map(|_| text)
    });
    let variables = VARIABLES.into_iter().chain(difa_project::jvm_option_variables()).flat_map(std::env::var);
    let mut texts = command.iter().cloned().chain(variables).chain(files);
    texts.find_map(|text| FATAL_ARCHIVE_FLAGS.into_iter().find(|flag| text.contains(flag))).map(remedy)
}

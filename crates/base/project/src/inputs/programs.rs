//! The programs that a command may start, and the JDKs among them.

use super::files::digest_of_file;
use difa_model::Checksum;
use std::path::{Path, PathBuf};

/// The version of the JDK in `JAVA_HOME`, or else of the one on the path.
pub fn default_jdk() -> Option<String> {
    let in_home = std::env::var_os("JAVA_HOME").map(|home| PathBuf::from(home).join("bin"));
    let java = which::which_in("java", in_home, ".").or_else(|_| which::which("java")).ok()?;
    let release = std::fs::read_to_string(java_home_of(&java)?.join("release")).ok()?;
    release.lines().find_map(|line| Some(line.strip_prefix("JAVA_VERSION=")?.trim_matches('"').to_owned()))
}

/// The folder with the `release` file of the JDK that a program, given by name or path, belongs to.
pub fn java_home_of(program: &Path) -> Option<PathBuf> {
    let program = dunce::canonicalize(which::which(program).ok()?).ok()?;
    // Java 8 has its launcher in `jre/bin` too.
    let mut homes = program.ancestors().skip(2).take(2);
    homes.find(|home| home.join("release").is_file() && home.join("lib").is_dir()).map(Path::to_owned)
}

/// A JDK's launcher may stay the same from one release to the next.
pub fn state_of_program(name: &str) -> Checksum {
    let release = java_home_of(name.as_ref()).map(|home| home.join("release"));
    release.or_else(|| which::which(name).ok()).map_or(0, |file| digest_of_file(&file))
}

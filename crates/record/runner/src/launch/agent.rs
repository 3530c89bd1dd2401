//! The agent's files, and the arguments that attach them to a JVM.

use anyhow::{Context, Result, bail};
use difa_protocol::AgentOptions;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

pub const JAR_NAME: &str = "difa-agent.jar";
pub(crate) const TOOL_OPTIONS: &str = "JAVA_TOOL_OPTIONS";
const REMEDY: &str = "set DIFA_CACHE to a folder that you can write to and run programs from";

#[derive(Clone)]
pub struct Agent {
    jar: String,
    library: String,
}

impl Agent {
    /// Puts the files in the user's cache, in a folder named by their content, unless they are there already.
    pub fn unpack(jar: &[u8], library: &[u8]) -> Result<Self> {
        let cache = std::path::absolute(cache_folder().with_context(|| format!("you have no home folder: {REMEDY}"))?)?;
        let folder = cache.join(format!("{:016x}", xxh3_64_with_seed(jar, xxh3_64(library))));
        // The JVM takes the first `=` of an agent's argument as the start of its options.
        let Some(name) = folder.to_str().filter(|name| !name.contains('=') && (cfg!(windows) || !name.contains(':')))
        else {
            bail!("a JVM cannot load an agent from {}: set DIFA_CACHE to a path without `=` or `:`", cache.display());
        };
        let name = difa_model::with_slashes(name);
        let agent =
            Self { jar: format!("{name}/{JAR_NAME}"), library: format!("{name}/{DLL_PREFIX}difa_agent{DLL_SUFFIX}") };
        for (path, bytes) in [(&agent.jar, jar), (&agent.library, library)] {
            if let Err(error) = write_unless_present(&folder, Path::new(path), bytes) {
                bail!("cannot unpack the agent into {} ({error}): {REMEDY}", cache.display());
            }
        }
        // This is refused on a `noexec` mount, where the JVM could not load the library.
        #[cfg(unix)]
        if nix::unistd::access(agent.library.as_str(), nix::unistd::AccessFlags::X_OK).is_err() {
            bail!("programs cannot run from {} (is it mounted noexec?): {REMEDY}", cache.display());
        }
        Ok(agent)
    }

    /// In an ASCII locale a JVM cannot open a jar whose path has other letters, so such a jar is copied to `folder`.
    pub(crate) fn for_any_locale(&self, folder: &Path) -> std::io::Result<Self> {
        let mut jar = self.jar.clone();
        if !jar.is_ascii() {
            jar = folder.join(JAR_NAME).display().to_string();
            std::fs::copy(&self.jar, &jar)?;
        }
        Ok(Self { jar, library: self.library.clone() })
    }

    /// A folder in which the library is `libjvm`. It lies in the cache, as a script may outlive the run.
    #[cfg(target_os = "linux")]
    pub(crate) fn vm_folder(&self) -> Option<String> {
        let folder = Path::new(&self.library).parent()?.join("vm");
        let link = folder.join("libjvm.so");
        // Another run may have made it.
        let _ = std::fs::create_dir_all(&folder).and_then(|()| std::os::unix::fs::symlink(&self.library, &link));
        folder.to_str().filter(|_| link.exists()).map(str::to_owned)
    }

    #[cfg(not(target_os = "linux"))]
    pub(crate) fn vm_folder(&self) -> Option<String> {
        None
    }

    /// `-agentpath` loads the library without the warning that `System.load` prints, and HotSpot would otherwise not
    /// compile a method that probes push past 8,000 bytes.
    pub fn jvm_arguments(&self, options: &AgentOptions) -> [String; 3] {
        [
            format!("-agentpath:{}", self.library),
            format!("-javaagent:{}={options}", self.jar),
            "-XX:-DontCompileHugeMethods".to_owned(),
        ]
    }

    /// The arguments on one line, which `JAVA_TOOL_OPTIONS` and a shell read alike.
    pub fn quoted_arguments(&self, options: &AgentOptions) -> String {
        self.jvm_arguments(options).map(quoted).join(" ")
    }

    /// The user's `JAVA_TOOL_OPTIONS`, then ours.
    pub(crate) fn tool_options(&self, options: &AgentOptions) -> OsString {
        let mut value = std::env::var_os(TOOL_OPTIONS).unwrap_or_default();
        if !value.is_empty() {
            value.push(" ");
        }
        value.push(self.quoted_arguments(options));
        value
    }
}

/// HotSpot joins quoted and bare parts of a word as a shell does, but knows no backslash.
fn quoted(argument: String) -> String {
    let is_plain = argument.chars().all(|c| c.is_alphanumeric() || "/.,:=-_%*?+".contains(c));
    match () {
        _ if is_plain => argument,
        // cmd knows no single quotes, and neither a path nor our options hold a double one.
        _ if cfg!(windows) => format!("\"{argument}\""),
        _ => format!("'{}'", argument.replace('\'', r#"'"'"'"#)),
    }
}

fn cache_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("DIFA_CACHE").filter(|value| !value.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(dirs::cache_dir()?.join("difa-profile")))
}

/// Renames the file into place, as other runs may be loading it.
fn write_unless_present(folder: &Path, path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let is_present = || std::fs::read(path).is_ok_and(|present| present == bytes);
    if is_present() {
        return Ok(());
    }
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    #[cfg(unix)]
    file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    file.write_all(bytes)?;
    // Windows does not replace a library that another run has meanwhile unpacked and loaded.
    file.persist(path).map(drop).or_else(|failure| if is_present() { Ok(()) } else { Err(failure.error) })
}

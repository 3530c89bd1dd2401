//! Names files in a way that holds in any checkout, and says what they are like.

use super::files::digest_of_file;
use super::harmless::is_incidental_variable;
use super::programs::state_of_program;
use super::secrets::slow_digest;
use crate::is_output_folder;
use difa_model::{Access, Checksum, Input, with_slashes};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

const FOLDER: Checksum = 1;
const FILE: Checksum = 2;
/// Folders in which tools keep their own state, which changes with each build.
const OF_TOOLS: [&str; 3] = [".difa", ".gradle", ".idea"];
/// These show the running system, and no file that anybody changes.
const OF_SYSTEM: [&str; 3] = ["/proc", "/sys", "/dev"];
/// A file outside the project that is no longer than this may be a password or a token.
const LONGEST_SECRET: u64 = 256;

/// All absolute.
#[derive(Default)]
pub struct Places {
    pub root: PathBuf,
    /// Those of the class path.
    pub folders: Vec<PathBuf>,
    /// Those of it that the build made.
    pub jars: Vec<PathBuf>,
    /// Its files go with the JDK's version.
    pub java_home: Option<PathBuf>,
    /// The folder of the items. Its files are no secrets, and too many for slow digests.
    pub suite: Option<PathBuf>,
}

impl Places {
    /// From the root if it lies under it.
    pub fn name(&self, path: &Path) -> String {
        with_slashes(path.strip_prefix(&self.root).unwrap_or(path))
    }

    /// `None` for what no change can touch. `was_relative` tells how the program named it.
    pub fn input(&self, access: Access, path: &Path, was_relative: bool) -> Option<Input> {
        let in_folders = self.folders.iter().filter_map(|folder| path.strip_prefix(folder).ok());
        if let Some(resource) = in_folders.min_by_key(|name| name.as_os_str().len()) {
            return Some(Input::Resource(access, with_slashes(resource)));
        }
        let is_of_system =
            OF_SYSTEM.iter().map(Path::new).chain(self.java_home.as_deref()).any(|it| path.starts_with(it));
        let from_root = (was_relative || self.moves_with_root(path)).then(|| pathdiff::diff_paths(path, &self.root));
        let name = with_slashes(from_root.flatten().as_deref().unwrap_or(path));
        let is_harmless =
            is_of_system && !path.starts_with(&self.root) || name.split('/').any(|it| OF_TOOLS.contains(&it));
        (!is_harmless).then_some(Input::File(access, name))
    }

    /// Whether it lies outside the project, where any program may leave files and anybody may delete them.
    pub fn is_scratch(&self, path: &Path) -> bool {
        let mut folders = dirs::cache_dir().into_iter().chain([std::env::temp_dir()]);
        !self.moves_with_root(path) && folders.any(|folder| path.starts_with(resolved(&folder)))
    }

    /// Whether another checkout would have its own, as for a file beside the build in one repository.
    fn moves_with_root(&self, path: &Path) -> bool {
        let Some(common) = self.root.ancestors().find(|folder| path.starts_with(folder)) else { return false };
        let is_above = |place: Option<PathBuf>| place.is_some_and(|place| resolved(&place).starts_with(common));
        common == self.root || !(is_above(std::env::home_dir()) || is_above(Some(std::env::temp_dir())))
    }

    /// Of anything but what only a JVM knows. A listing leaves out the entries that are not `wanted`.
    pub fn state(&self, input: &Input, salt: u64, wanted: &dyn Fn(&Path) -> bool) -> Option<Checksum> {
        self.state_with(input, salt, wanted, &|path| !self.is_in_suite(path))
    }

    /// As [`Self::state`], for a reader that does not know which kind of digest `old` has.
    pub fn state_like(&self, input: &Input, salt: u64, old: Checksum) -> Option<Checksum> {
        let quick = self.state_with(input, salt, &|_| true, &|_| false)?;
        if quick == old { Some(old) } else { self.state(input, salt, &|_| true) }
    }

    fn is_in_suite(&self, path: &Path) -> bool {
        let within = self.suite.as_ref().and_then(|suite| Some(resolved(path).strip_prefix(suite).ok()?.to_owned()));
        within.is_some_and(|path| !path.iter().any(|name| name.as_encoded_bytes().starts_with(b".")))
    }

    fn state_with(
        &self,
        input: &Input,
        salt: u64,
        wanted: &dyn Fn(&Path) -> bool,
        may_be_secret: &dyn Fn(&Path) -> bool,
    ) -> Option<Checksum> {
        let (access, paths, is_outside) = match input {
            Input::File(access, name) => {
                (access, vec![self.root.join(name)], name.starts_with("..") || Path::new(name).has_root())
            }
            Input::Resource(access, name) => (access, self.folders.iter().map(|it| it.join(name)).collect(), false),
            Input::Entries(name, key) => return Some(super::stamps::state_of_entries(self, name, key)),
            Input::Program(name) => return Some(state_of_program(name)),
            Input::Environment => return Some(state_of_environment(salt, &self.root)),
            _ => return None,
        };
        let state = |path: &PathBuf| match (access, path.metadata()) {
            (_, Err(_)) => vec![],
            (Access::Listed, Ok(it)) if it.is_dir() => entries(path, wanted),
            (_, Ok(it)) if it.is_dir() => vec![FOLDER],
            (Access::Opened, Ok(it))
                if is_outside && it.is_file() && it.len() <= LONGEST_SECRET && may_be_secret(path) =>
            {
                vec![slow_digest(salt, "", &std::fs::read(path).unwrap_or_default())]
            }
            (Access::Opened, _) => vec![digest_of_file(path)],
            (_, Ok(it)) => vec![FILE + Checksum::from(is_executable(&it))],
        };
        // Of a resource, the first on the class path is the one that a loader finds.
        let mut states: Vec<_> = paths.iter().flat_map(state).collect();
        if *access != Access::Opened {
            states.sort_unstable();
        }
        states.dedup();
        Some(xxh3_64(&states.iter().flat_map(|state| state.to_le_bytes()).collect::<Vec<_>>()))
    }
}

fn state_of_environment(salt: u64, root: &Path) -> Checksum {
    let variables = std::env::vars_os().filter(|(name, _)| !is_incidental_variable(&name.to_string_lossy()));
    // The checkout may lie elsewhere next time.
    let root = format!("{root:?}");
    slow_digest(
        salt,
        "",
        format!("{:?}", BTreeMap::from_iter(variables)).replace(root.trim_matches('"'), "").as_bytes(),
    )
}

/// Classes are left out: comparing them tells better which of them a scan can notice.
fn entries(folder: &Path, wanted: &dyn Fn(&Path) -> bool) -> Vec<Checksum> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let names =
        paths.filter(|path| wanted(path)).filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let counts =
        |name: &String| !name.ends_with(".class") && !OF_TOOLS.contains(&name.as_str()) && !is_output_folder(name);
    names.filter(counts).map(|name| xxh3_64(name.as_bytes())).chain([FOLDER]).collect()
}

#[cfg(unix)]
fn is_executable(file: &std::fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(file) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &std::fs::Metadata) -> bool {
    false
}

/// Without links and dots, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((parent, name)) => resolved(parent).join(name),
        None => path.to_owned(),
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn any_path_is_an_input_unless_it_is_the_system_s_or_a_tool_s() {
        let folders = vec!["/repo/p/target/classes".into()];
        let places = Places { root: "/repo/p".into(), folders, java_home: Some("/jdk".into()), ..Places::default() };
        let input = |path: &str| places.input(Access::LookedFor, Path::new(path), false);
        let file = |name: &str| Some(Input::File(Access::LookedFor, name.into()));
        assert_eq!(input("/repo/p/target/classes/a/b.txt"), Some(Input::Resource(Access::LookedFor, "a/b.txt".into())));
        assert_eq!(input("/repo/p/target/out.txt"), file("target/out.txt"));
        assert_eq!(input("/repo/contracts/order.json"), file("../contracts/order.json"));
        assert_eq!(input("/etc/shop.conf"), file("/etc/shop.conf"));
        assert_eq!(
            [input("/proc/self/stat"), input("/jdk/lib/tzdb.dat"), input("/repo/p/.difa/format")],
            [None, None, None]
        );
    }
}

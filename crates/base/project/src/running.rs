//! A build as seen from one of its JVMs.

use crate::inputs::Files;
use crate::inputs::nesting::split_location;
use crate::tools::TOOLS;
use difa_model::{matches_any_wildcard, with_slashes};
use percent_encoding::percent_decode_str;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use walkdir::{DirEntry, WalkDir};

const SOURCE_ENDINGS: [&str; 4] = ["java", "kt", "groovy", "scala"];
const DEEPEST_MODULE: usize = 6;

/// The build that this JVM is a part of.
pub struct Build {
    /// Unknown when a script started the build tool.
    root: Option<PathBuf>,
    pub runs_no_tests: bool,
    /// It is one of the build tool's own, and not one that the build was told to start.
    pub is_tool: bool,
    modules: OnceLock<Vec<Module>>,
}

struct Module {
    folder: PathBuf,
    /// Such as `src/test/java`.
    source_roots: Vec<PathBuf>,
}

impl Build {
    /// `command` is the JVM's main class or jar, with its arguments.
    pub fn detect(root: Option<&Path>, command: &str) -> Option<Self> {
        let command = with_slashes(command);
        // A jar's path may hold spaces.
        let jar = command.find(".jar").filter(|_| Path::new(&command).has_root()).map(|end| &command[..end + 4]);
        let main = jar.or(command.split(' ').next()).unwrap_or_default();
        let runs_no_tests = TOOLS.iter().any(|tool| matches_any_wildcard(tool.testless_jvms, main));
        let is_tool = runs_no_tests || TOOLS.iter().any(|tool| matches_any_wildcard(tool.test_jvms, main));
        let (root, modules) = (root.map(Path::to_owned), OnceLock::new());
        (root.is_some() || is_tool).then_some(Self { root, runs_no_tests, is_tool, modules })
    }

    /// Whether the build made this folder or jar, given as in a URL. A dependency is a jar from anywhere else.
    pub fn has_made(&self, location: &str) -> bool {
        if let Some((jar, _)) = split_location(location) {
            return is_built_jar(Path::new(jar)) && !is_nested_library(location);
        }
        if !location.ends_with('/') {
            return is_built_jar(Path::new(location));
        }
        let is_under = |root: &PathBuf| {
            dunce::canonicalize(path_of_location(location)).is_ok_and(|folder| folder.starts_with(root))
        };
        holds_program(location) || holds_tests(location) || self.root.as_ref().is_some_and(is_under)
    }

    /// The module that runs in `working_folder`, as a path from the root, if the build has several.
    pub fn module(&self, working_folder: &Path) -> Option<String> {
        let (modules, working_folder) = (self.modules(), dunce::canonicalize(working_folder).ok()?);
        let around = modules.iter().filter(|module| modules.len() > 1 && working_folder.starts_with(&module.folder));
        Some(self.name(around.max_by_key(|module| module.folder.as_os_str().len())?))
    }

    /// It goes by sources, since later modules are not yet compiled when the tests of the first run.
    pub fn is_in_other_module(&self, class: &str, own: &str) -> bool {
        let file = class.split('$').next().unwrap_or(class).replace('.', "/");
        let has_class =
            |sources: &PathBuf| SOURCE_ENDINGS.iter().any(|end| sources.join(format!("{file}.{end}")).exists());
        self.modules().iter().any(|module| self.name(module) != own && module.source_roots.iter().any(has_class))
    }

    fn modules(&self) -> &[Module] {
        self.modules.get_or_init(|| self.root.iter().flat_map(|root| find_modules(root, DEEPEST_MODULE)).collect())
    }

    fn name(&self, module: &Module) -> String {
        let path = self.root.as_ref().and_then(|root| module.folder.strip_prefix(root).ok());
        path.filter(|path| !path.as_os_str().is_empty()).map_or(".".into(), with_slashes)
    }
}

/// From the path of a `file:` URL, which on Windows has a slash before the drive, or two before a server.
pub fn path_of_location(location: &str) -> PathBuf {
    let location =
        location.strip_prefix('/').filter(|rest| cfg!(windows) && !rest.starts_with('/')).unwrap_or(location);
    PathBuf::from(&*percent_decode_str(location).decode_utf8_lossy())
}

/// As the path of a `file:` URL.
pub fn location_of_folder(folder: &Path) -> String {
    let path = with_slashes(folder).replace('%', "%25");
    format!("{}{path}/", if cfg!(windows) && !path.starts_with('/') { "/" } else { "" })
}

/// Whether a jar lies where a build puts its own.
pub fn is_built_jar(jar: &Path) -> bool {
    jar.parent().is_some_and(|folder| TOOLS.iter().any(|tool| folder.ends_with(tool.jar_folder)))
}

pub fn is_output_folder(name: &str) -> bool {
    TOOLS.iter().any(|tool| tool.output_folder == name)
}

pub fn holds_program(location: &str) -> bool {
    TOOLS.iter().any(|tool| matches_any_wildcard(tool.program_locations, location))
}

pub fn holds_tests(location: &str) -> bool {
    TOOLS.iter().any(|tool| matches_any_wildcard(tool.test_locations, location))
}

fn find_modules(top: &Path, depth: usize) -> Vec<Module> {
    let may_hold_modules = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_other =
            is_output_folder(&name) || matches_any_wildcard(&[".*", "src", "buildSrc", "node_modules"], &name);
        entry.depth() == 0 || entry.file_type().is_dir() && !is_other
    };
    let module = |entry: DirEntry| {
        let sources = WalkDir::new(entry.path().join("src")).min_depth(2).max_depth(2).into_iter().flatten();
        let source_roots: Vec<_> = sources.filter(|it| it.file_type().is_dir()).map(DirEntry::into_path).collect();
        (!source_roots.is_empty()).then(|| Module { folder: entry.into_path(), source_roots })
    };
    WalkDir::new(top).max_depth(depth).into_iter().filter_entry(may_hold_modules).flatten().filter_map(module).collect()
}

/// Whether a place, given as in a URL, is a dependency that an executable jar holds.
pub fn is_nested_library(location: &str) -> bool {
    static KNOWN: Mutex<BTreeMap<String, bool>> = Mutex::new(BTreeMap::new());
    let Some((jar, entry)) = split_location(location).filter(|(_, entry)| entry.ends_with(".jar")) else {
        return false;
    };
    let is_library = || !Files::open(&path_of_location(jar), "class").is_ok_and(|files| files.has_nested(entry));
    *KNOWN.lock().unwrap_or_else(PoisonError::into_inner).entry(location.to_owned()).or_insert_with(is_library)
}

//! A test JVM as it describes itself, less what differs between machines and checkouts without meaning anything.

use crate::Places;
use crate::{Layout, is_built_jar, path_of_location};
use difa_model::{Checksum, matches_any_wildcard, with_slashes};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

/// These say where things are, or how the build tool and the terminal are set up.
const INCIDENTAL_PROPERTIES: &[&str] = &[
    "*.class.path",
    "*.library.path",
    "*.dirs",
    "*.home",
    "*.tmpdir",
    "user.name",
    "os.version",
    "java.vm.info",
    "java.vm.compressedOopsMode",
    "jdk.module.*",
    "sun.java.command",
    "sun.cpu.*",
    "sun.os.*",
    "sun.management.*",
    "sun.std*",
    "std*.encoding",
    "localRepository",
    "test",
    "it.test",
    "env.*",
    "maven.*",
    "surefire.*",
    "failsafe.*",
    "org.gradle.*",
    "kotlin.compiler.*",
];
const INCIDENTAL_VARIABLES: &[&str] = &[
    "PATH",
    "HOME",
    "PWD",
    "TMPDIR",
    "TMP",
    "TEMP",
    "USER",
    "USERNAME",
    "USERPROFILE",
    "HOSTNAME",
    "JAVA_HOME",
    "JAVA_TOOL_OPTIONS",
    "DIFA_*",
];
/// The JDK sets these otherwise on each operating system.
const SYSTEM_PROPERTIES: &[&str] = &[
    "os.*",
    "*.separator",
    "file.encoding*",
    "native.encoding",
    "sun.*",
    "awt.*",
    "java.awt.*",
    "java.vm.*",
    "java.runtime.*",
    "java.vendor*",
    "java.specification.*",
    "java.version.*",
    "user.country*",
    "user.language*",
    "user.script*",
    "user.variant*",
    "apple.*",
    "*.nonProxyHosts",
    "socksNonProxyHosts",
    "gopherProxySet",
];
/// The options that can change a verdict, and name no file.
const OPTIONS: &[&str] = &[
    "-ea*",
    "-da*",
    "-esa",
    "-dsa",
    "-enable*",
    "-disable*",
    "-Xmx*",
    "-Xss*",
    "--add-*",
    "--enable-*",
    "--illegal-*",
];

pub struct TestJvm {
    pub module: Option<String>,
    pub places: Places,
    /// The folders and the build's own jars.
    pub roots: Vec<PathBuf>,
    pub dependencies: Vec<PathBuf>,
    properties: BTreeMap<String, String>,
    variables: BTreeMap<String, String>,
    options: Vec<String>,
}

/// The JDK reads these as it starts or keeps them, so any test may depend on them.
pub fn is_read_by_jdk(property: &str) -> bool {
    matches_any_wildcard(&["java.*", "javax.*", "jdk.*", "sun.*", "user.*", "file.*", "line.*", "os.*"], property)
}

pub fn goes_with_system(property: &str) -> bool {
    matches_any_wildcard(SYSTEM_PROPERTIES, property)
}

impl TestJvm {
    /// From what `JvmDescription.java` writes.
    pub fn parse(description: &str) -> Self {
        let rows: Vec<[&str; 3]> =
            description.lines().filter_map(|line| line.split('\t').collect::<Vec<_>>().try_into().ok()).collect();
        let rows_of = |kind: &'static str| rows.iter().filter(move |row| row[0] == kind);
        let names = |kind| rows_of(kind).map(|row| row[1]);
        let pairs = |kind| rows_of(kind).map(|row| (row[1].to_owned(), row[2].to_owned())).collect::<BTreeMap<_, _>>();
        let properties = pairs("property");
        let property = |name: &str| properties.get(name).map(String::as_str);

        let class_path = property("surefire.test.class.path").or(property("java.class.path"));
        let patches = names("option").filter_map(|it| Some(it.strip_prefix("--patch-module=")?.split_once('=')?.1));
        let lists = patches.chain(class_path).chain(property("jdk.module.path")).flat_map(std::env::split_paths);
        let working_folder = Path::new(property("user.dir").unwrap_or_default());
        let mut entries = Vec::new();
        for entry in names("location").map(path_of_location).chain(lists).filter(|it| !it.as_os_str().is_empty()) {
            let entry = resolved(&working_folder.join(entry));
            if !entries.contains(&entry) && !is_launcher(&entry) {
                entries.push(entry);
            }
        }
        let is_jar = |entry: &Path| entry.is_file() || entry.extension().is_some_and(|end| end == "jar");
        let (roots, dependencies): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| !is_jar(entry) || is_built_jar(entry));

        let folder = resolved(Path::new(names("folder").next().unwrap_or_default()));
        let folders = roots.iter().filter(|root| !is_jar(root)).cloned().collect();
        Self {
            module: names("module").next().map(str::to_owned),
            places: Places { root: Layout::root_around(&folder).to_owned(), folders },
            roots,
            dependencies,
            variables: pairs("variable"),
            options: names("option").filter(|it| matches_any_wildcard(OPTIONS, it)).map(str::to_owned).collect(),
            properties,
        }
    }

    /// Equal for JVMs that would run a test alike, such as the forks of one module.
    pub fn essentials(&self) -> impl std::hash::Hash {
        (&self.module, &self.roots, &self.dependencies, self.properties(), &self.variables, &self.options)
    }

    /// What the environment variable is like, whether set or not.
    pub fn state_of_variable(&self, name: &str) -> Checksum {
        // Only Windows ignores the case of these names.
        let folded = |name: &str| if cfg!(windows) { name.to_ascii_uppercase() } else { name.to_owned() };
        let name = folded(name);
        let is_incidental = matches_any_wildcard(INCIDENTAL_VARIABLES, &name);
        let variable = self.variables.iter().find(|variable| !is_incidental && folded(variable.0) == name);
        variable.map_or(0, |variable| self.digest(variable.1))
    }

    /// Whether it is one of the class path's, which are compared whoever reads them.
    pub fn is_jar(&self, path: &Path) -> bool {
        self.dependencies.iter().chain(&self.roots).any(|entry| entry == path) && path.is_file()
    }

    /// Whether Maven runs the tests in its own JVM.
    pub fn is_build_tool(&self) -> bool {
        self.properties.contains_key("classworlds.conf")
    }

    pub fn jdk(&self) -> String {
        ["java.vendor", "java.version"].map(|name| self.properties.get(name).map_or("", String::as_str)).join(" ")
    }

    pub fn options(&self) -> Vec<String> {
        self.options.clone()
    }

    pub fn properties(&self) -> BTreeMap<String, Checksum> {
        let telling = self.properties.iter().filter(|(name, _)| !matches_any_wildcard(INCIDENTAL_PROPERTIES, name));
        telling.map(|(name, value)| (name.clone(), self.digest(value))).collect()
    }

    fn digest(&self, value: &str) -> Checksum {
        let (root, as_path) = (with_slashes(&self.places.root), with_slashes(value));
        let value = if as_path.contains(&root) { &as_path.replace(&root, "\0") } else { value };
        xxh3_64(value.as_bytes())
    }
}

/// Surefire's has a new name for each run, and neither it nor Gradle's holds anything that a test uses.
fn is_launcher(jar: &Path) -> bool {
    let name = jar.file_name().unwrap_or_default().to_string_lossy();
    matches_any_wildcard(&["surefirebooter*.jar", "gradle-worker*.jar", "difa-agent.jar"], &name)
}

/// Without links and dots, as far as it exists.
pub fn resolved(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((parent, name)) => resolved(parent).join(name),
        None => path.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_incidental_in_any_case_only_on_windows() {
        let jvm = TestJvm::parse("folder\t/project\t\nvariable\tUSER\ta\nvariable\tuser\tb\n");
        assert_eq!(jvm.state_of_variable("USER"), 0);
        assert_eq!(jvm.state_of_variable("user") == 0, cfg!(windows));
    }
}

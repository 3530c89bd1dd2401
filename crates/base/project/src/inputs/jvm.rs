//! A test JVM as it describes itself.

use super::files::digest_of_file;
use super::harmless::{self, is_incidental_property, is_incidental_variable};
use super::places::{Places, resolved};
use super::secrets::slow_digest;
use super::stamps::is_stamp_property;
use crate::{Layout, is_built_jar, path_of_location};
use difa_model::{Checksum, Input, matches_any_wildcard, with_slashes};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

/// The JDK reads these as it starts, or keeps them.
const READ_BY_JDK: &[&str] = &[
    "java.*",
    "javax.*",
    "jdk.*",
    "sun.*",
    "com.sun.*",
    "user.*",
    "file.*",
    "line.*",
    "path.*",
    "os.*",
    "native.*",
    "http.*",
    "https.*",
    "socks*",
];

/// In it `SurefireFork.java` hands a test JVM the settings that only Maven's has, apart by spaces.
const LAUNCH_VARIABLE: &str = "DIFA_LAUNCH";
const LAUNCH: &str = "of how Surefire starts JVMs";

/// Whether a JVM with these options knew all that its build does to it, so that the build files need not be compared.
pub fn is_launch_known(options: &[String]) -> bool {
    options.iter().any(|option| option.starts_with(LAUNCH))
}

pub struct TestJvm {
    pub module: Option<String>,
    /// That of the module.
    pub folder: PathBuf,
    pub places: Places,
    /// The folders and the build's own jars.
    pub roots: Vec<PathBuf>,
    pub(super) dependencies: Vec<PathBuf>,
    pub(super) properties: BTreeMap<String, String>,
    pub(super) variables: BTreeMap<String, String>,
    /// Each as a name and a value, with the build tool's settings and the system's time zone.
    pub(super) options: Vec<(String, String)>,
}

/// Any test may depend on such a property.
pub fn is_read_by_jdk(property: &str) -> bool {
    matches_any_wildcard(READ_BY_JDK, property)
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
        let (jars, folders) = roots.iter().cloned().partition(|root| is_jar(root));
        let options = names("option").filter(|it| !harmless::is_incidental_option(it));
        let options = options.map(|it| it.split_once('=').unwrap_or((it, ""))).map(|it| (it.0.into(), it.1.into()));
        let settings = pairs("setting").into_iter().filter(|(name, _)| !harmless::is_incidental_setting(name));
        let zone = names("zone").map(|zone| (format!("time zone {zone}"), String::new()));
        let launch = pairs("variable").remove(LAUNCH_VARIABLE).map(|settings| {
            let counts =
                |setting: &&str| !harmless::is_incidental_setting(setting.split('=').next().unwrap_or_default());
            (
                format!("{LAUNCH} ({:x})", xxh3_64(settings.split(' ').filter(counts).collect::<String>().as_bytes())),
                String::new(),
            )
        });
        let home = property("java.home").map(|home| resolved(Path::new(home)));
        Self {
            module: names("module").next().map(str::to_owned),
            places: Places {
                root: Layout::root_around(&folder).to_owned(),
                folders,
                jars,
                java_home: home,
                suite: None,
            },
            folder,
            roots,
            dependencies,
            variables: pairs("variable").into_iter().map(|(name, value)| (harmless::folded(&name), value)).collect(),
            options: options.chain(settings).chain(launch).chain(zone).collect(),
            properties,
        }
    }

    /// Equal for JVMs that would run a test alike, such as the forks of one module.
    pub fn essentials(&self) -> impl std::hash::Hash {
        let properties: Vec<_> = self.telling_properties().collect();
        (&self.module, &self.roots, &self.dependencies, properties, &self.variables, &self.options)
    }

    /// What a property or a variable is like, or all of them together. `None` for any other input.
    pub fn state_of(&self, input: &Input, salt: u64) -> Option<Checksum> {
        let variables = || self.variables.iter().filter(|(name, _)| !is_incidental_variable(name));
        let joined = |all: &mut dyn Iterator<Item = (&String, &String)>| {
            self.digest(salt, "", &all.map(|(name, value)| format!("{name}={value}\n")).collect::<String>())
        };
        Some(match input {
            Input::Property(name) | Input::Variable(name) => {
                self.value_of(input).map_or(0, |it| self.digest(salt, name, it))
            }
            Input::AllProperties => joined(&mut self.telling_properties()),
            Input::AllVariables => joined(&mut variables()),
            Input::VariableNames => {
                xxh3_64(variables().map(|(name, _)| format!("{name}\n")).collect::<String>().as_bytes())
            }
            _ => return None,
        })
    }

    /// The value of a property or a variable, if it may be a secret.
    pub fn secret_of(&self, input: &Input) -> Option<&str> {
        let (Input::Property(name) | Input::Variable(name)) = input else { return None };
        let is_plain = harmless::is_public(name) || is_incidental_property(name) || is_incidental_variable(name);
        // A shorter one would be found in all kinds of text.
        self.value_of(input).filter(|value| !is_plain && value.len() >= 4 && !["true", "false"].contains(value))
    }

    /// Whether it is compared whoever reads it, or is a released artefact, which never changes.
    pub fn is_known_jar(&self, path: &Path) -> bool {
        let is_released = self.properties.get("localRepository").is_some_and(|it| path.starts_with(it))
            && path.extension().is_some_and(|end| end == "jar")
            && !path.to_string_lossy().contains("SNAPSHOT");
        is_released
            || is_launcher(path)
            || self.dependencies.iter().chain(&self.roots).any(|it| it == path) && path.is_file()
    }

    /// The properties that count only for whoever asks for them, and not with all the others.
    pub fn stamp_properties(&self) -> Vec<String> {
        self.properties.keys().filter(|name| is_stamp_property(name)).cloned().collect()
    }

    pub fn has_jacoco(&self) -> bool {
        self.coverage_file().is_some()
    }

    /// Where JaCoCo's agent leaves its data, if it has been given and writes a file.
    pub fn coverage_file(&self) -> Option<PathBuf> {
        let is_agent = |name: &str| {
            name.starts_with("-javaagent:") && name.rsplit(['/', '\\']).next().is_some_and(|it| it.contains("jacoco"))
        };
        let (_, options) = self.options.iter().find(|(name, _)| is_agent(name))?;
        let option = |name: &str| options.split(',').find_map(|option| option.strip_prefix(name));
        let writes = option("output=").is_none_or(|it| it == "file") && option("dumponexit=") != Some("false");
        let folder = Path::new(self.properties.get("user.dir")?);
        writes.then(|| folder.join(option("destfile=").unwrap_or("jacoco.exec")))
    }

    /// Whether Maven runs the tests in its own JVM.
    pub fn is_build_tool(&self) -> bool {
        self.properties.contains_key("classworlds.conf")
    }

    pub fn jdk(&self) -> String {
        ["java.vendor", "java.version"].map(|name| self.properties.get(name).map_or("", String::as_str)).join(" ")
    }

    /// In their order, which may matter. An agent counts by the contents of its file, wherever that lies.
    pub fn options(&self, salt: u64) -> Vec<String> {
        let shown = |(name, value): &(String, String)| {
            let agent = name.split_once(':').filter(|(kind, _)| ["-javaagent", "-agentpath"].contains(kind));
            let name = agent.map_or(self.without_root(name), |(kind, file)| {
                let (file, path) = (Path::new(file).file_name().unwrap_or_default(), self.folder.join(file));
                format!("{kind}:{} ({:x})", file.display(), digest_of_file(&path))
            });
            match value.as_str() {
                "" => name,
                _ if harmless::is_public(&name) || value.parse::<bool>().is_ok() => {
                    format!("{name}={}", self.without_root(value))
                }
                _ => format!("{name}=({:x})", self.digest(salt, &name, value)),
            }
        };
        self.options.iter().map(shown).collect()
    }

    pub fn properties(&self, salt: u64) -> BTreeMap<String, Checksum> {
        let digest = |name: &str, value| if is_read_by_jdk(name) { self.digest(salt, name, value) } else { 0 };
        self.telling_properties().map(|(name, value)| (name.clone(), digest(name, value))).collect()
    }

    fn telling_properties(&self) -> impl Iterator<Item = (&String, &String)> {
        self.properties.iter().filter(|(name, _)| !is_incidental_property(name) && !is_stamp_property(name))
    }

    fn value_of(&self, input: &Input) -> Option<&str> {
        match input {
            Input::Property(name) => self.properties.get(name),
            Input::Variable(name) if !harmless::is_own_variable(name) => self.variables.get(&harmless::folded(name)),
            _ => None,
        }
        .map(String::as_str)
    }

    fn digest(&self, salt: u64, name: &str, value: &str) -> Checksum {
        let value = self.without_root(value);
        if harmless::is_public(name) { xxh3_64(value.as_bytes()) } else { slow_digest(salt, name, value.as_bytes()) }
    }

    fn without_root(&self, value: &str) -> String {
        let (root, as_path) = (with_slashes(&self.places.root), with_slashes(value));
        if as_path.contains(&root) { as_path.replace(&root, "<project>") } else { value.to_owned() }
    }
}

/// Surefire's has a new name for each run, and neither it nor Gradle's holds anything that a test uses.
pub(super) fn is_launcher(jar: &Path) -> bool {
    let name = jar.file_name().unwrap_or_default().to_string_lossy();
    matches_any_wildcard(&["surefirebooter*.jar", "gradle-worker*.jar", "difa-agent.jar"], &name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn jvm(rows: &str) -> TestJvm {
        TestJvm::parse(&format!("folder\t/project\t\n{rows}"))
    }

    #[test]
    fn the_environment_as_a_whole_leaves_out_what_each_build_has_of_its_own() {
        let state = |rows, input| jvm(rows).state_of(&input, 1);
        let (first, second) = ("variable\tGITHUB_RUN_ID\t1\n", "variable\tGITHUB_RUN_ID\t2\n");
        assert_eq!(state(first, Input::AllVariables), state(second, Input::AllVariables));
        assert_ne!(state(first, Input::VariableNames), state("variable\tRATE\t1\n", Input::VariableNames));
        let by_name = || Input::Variable("GITHUB_RUN_ID".into());
        assert_ne!(state(first, by_name()), state(second, by_name()));
    }

    #[test]
    fn any_option_counts_and_no_value_that_may_be_secret_shows() {
        let rows = "option\t-XX:MaxDirectMemorySize=1m\t\noption\t-Dx=1\t\noption\t-agentlib:apm=key=4711\t\n";
        let options = jvm(rows).options(1);
        assert_eq!(options[0], "-XX:MaxDirectMemorySize=1m");
        assert!(options.len() == 2 && options[1].starts_with("-agentlib:apm=(") && !options[1].contains("key"));
    }
}

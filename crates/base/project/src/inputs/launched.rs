//! A JVM that no build tool described: a helper or an item's. Its command decides its options and properties, so only
//! the files that it was started with are kept.

use super::files::{Files, digest_of_file};
use super::jvm::{TestJvm, is_launcher};
use super::places::{Places, resolved};
use super::programs::default_jdk;
use crate::path_of_location;
use anyhow::Result;
use difa_model::{ClassRoot, Surroundings, with_slashes};
use std::path::{Path, PathBuf};

/// What lies there is somebody else's release.
const REPOSITORIES: [&str; 3] = ["/.m2/repository/", "/.gradle/caches/", "/.ivy2/"];
const OPTIONS_WITH_FILES: [&str; 4] = ["-javaagent:", "-agentpath:", "-Xbootclasspath/a:", "-Xbootclasspath/p:"];

impl TestJvm {
    /// `places` has the project's root. A jar is compared by its classes if `is_traced` holds for it and one of them.
    pub fn launched(description: &str, places: Places, is_traced: &dyn Fn(&Path, &str) -> bool) -> Self {
        let jvm = Self::parse(description);
        let mut entries = jvm.all_entries();
        let has_traced = |jar: &Path| {
            let names = || Files::open(jar, "class").map(|files| files.names).unwrap_or_default();
            !REPOSITORIES.iter().any(|folder| with_slashes(jar).contains(folder))
                && names()
                    .iter()
                    .filter_map(|it| it.strip_suffix(".class"))
                    .any(|it| is_traced(jar, &it.replace('/', ".")))
        };
        let is_folder = |entry: &Path| !entry.is_file() && entry.extension().is_none_or(|end| end != "jar");
        let roots: Vec<_> = entries.extract_if(.., |entry| is_folder(entry) || has_traced(entry)).collect();
        let of_options = jvm.options.iter().filter_map(|(name, _)| {
            OPTIONS_WITH_FILES.iter().find_map(|option| name.strip_prefix(option)).map(std::env::split_paths)
        });
        entries.extend(of_options.flatten().map(|file| resolved(&jvm.folder.join(file))));
        let (folders, jars) = roots.iter().cloned().partition(|root| is_folder(root));
        let places = Places { folders, jars, java_home: jvm.places.java_home.clone(), ..places };
        Self { module: None, places, roots, dependencies: entries, ..jvm }
    }

    /// The folders and the jars.
    pub fn class_path(&self) -> Vec<PathBuf> {
        self.roots.iter().chain(&self.dependencies).cloned().collect()
    }

    /// `class_root` reads one of the roots.
    pub fn launched_surroundings(&self, class_root: impl FnMut(&PathBuf) -> Result<ClassRoot>) -> Result<Surroundings> {
        Ok(Surroundings {
            jdk: self.jdk(),
            default_jdk: default_jdk(),
            dependencies: self.dependencies.iter().map(|jar| (self.places.name(jar), digest_of_file(jar))).collect(),
            roots: self.roots.iter().map(class_root).collect::<Result<_>>()?,
            ..Surroundings::default()
        })
    }

    /// With the modules in a folder of the module path, and with what manifests add.
    fn all_entries(&self) -> Vec<PathBuf> {
        let modules = self.properties.get("jdk.module.path").into_iter().flat_map(std::env::split_paths);
        let module_folders: Vec<_> = modules.map(|entry| resolved(&self.folder.join(entry))).collect();
        let (mut all, mut pending) = (Vec::new(), self.class_path());
        pending.reverse();
        while let Some(entry) = pending.pop() {
            if module_folders.contains(&entry) && entry.is_dir() && !entry.join("module-info.class").exists() {
                let mut modules: Vec<_> =
                    entry.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
                modules.sort();
                pending.extend(modules);
            } else if !all.contains(&entry) {
                pending.extend(named_in_manifest(&entry).into_iter().rev());
                all.push(entry);
            }
        }
        all.retain(|entry| !is_launcher(entry));
        all
    }
}

/// Its `Class-Path` has URLs apart by spaces, which may start from the jar's folder.
fn named_in_manifest(jar: &Path) -> Vec<PathBuf> {
    let manifest = jar.is_file().then(|| Files::open(jar, "class").ok()?.read("META-INF/MANIFEST.MF").ok());
    let manifest = manifest.flatten().unwrap_or_default();
    let text = String::from_utf8_lossy(&manifest).replace("\r\n", "\n").replace("\n ", "");
    let headers = text.lines().filter_map(|line| line.split_once(": "));
    let urls =
        headers.filter(|(name, _)| name.eq_ignore_ascii_case("Class-Path")).flat_map(|it| it.1.split_whitespace());
    let path = |url: &str| path_of_location(url.strip_prefix("file:").unwrap_or(url));
    urls.map(|url| resolved(&jar.parent().unwrap_or(jar).join(path(url)))).collect()
}

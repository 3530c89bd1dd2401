//! Takes stock of what a JVM was given.

use super::places::{digest, digest_of_file};
use crate::Layout;
use crate::{Files, Places, TestJvm};
use anyhow::Result;
use difa_classfile::{ClassFile, text};
use difa_model::{Checksum, ClassRoot, Surroundings};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

/// `keep` gets each class file, with its checksum.
pub fn surroundings(jvm: &TestJvm, keep: &mut dyn FnMut(Checksum, &[u8]) -> Result<()>) -> Result<Surroundings> {
    let places = &jvm.places;
    Ok(Surroundings {
        module: jvm.module.clone(),
        jdk: jvm.jdk(),
        default_jdk: default_jdk(),
        options: jvm.options(),
        properties: jvm.properties(),
        configuration_files: configuration_files(places),
        dependencies: jvm.dependencies.iter().map(|jar| (places.name(jar), digest_of_file(jar))).collect(),
        roots: jvm.roots.iter().map(|root| class_root(root, places, keep)).collect::<Result<_>>()?,
    })
}

pub fn configuration_files(places: &Places) -> BTreeMap<String, Checksum> {
    let files = Layout::around(&places.root).configuration_files();
    files.iter().map(|file| (places.name(file), digest_of_file(file))).collect()
}

/// The version of the JDK in `JAVA_HOME`, or else of the one on the path.
pub fn default_jdk() -> Option<String> {
    let in_home = std::env::var_os("JAVA_HOME").map(|home| PathBuf::from(home).join("bin"));
    let path = std::env::var_os("PATH").unwrap_or_default();
    let name = format!("java{}", std::env::consts::EXE_SUFFIX);
    let java = in_home
        .into_iter()
        .chain(std::env::split_paths(&path))
        .find_map(|it| dunce::canonicalize(it.join(&name)).ok())?;
    // Java 8 has its launcher in `jre/bin` too.
    let release = java.ancestors().take(4).find_map(|folder| std::fs::read_to_string(folder.join("release")).ok())?;
    release.lines().find_map(|line| Some(line.strip_prefix("JAVA_VERSION=")?.trim_matches('"').to_owned()))
}

/// The files of a jar that are no classes, less those that only describe its build. A folder has none.
pub fn packed_files(root: &Path) -> Result<BTreeMap<String, Checksum>> {
    let mut packed = BTreeMap::new();
    if root.is_file() {
        let mut files = Files::open(root, "class")?;
        for name in std::mem::take(&mut files.names) {
            let describes_build = name == "META-INF/MANIFEST.MF" || name.starts_with("META-INF/maven/");
            if !describes_build && !name.ends_with(".class") && !name.ends_with('/') {
                let checksum = digest(&*files.read(&name)?)?;
                packed.insert(name, checksum);
            }
        }
    }
    Ok(packed)
}

fn class_root(root: &Path, places: &Places, keep: &mut dyn FnMut(Checksum, &[u8]) -> Result<()>) -> Result<ClassRoot> {
    let mut classes = Vec::new();
    if root.exists() {
        let mut files = Files::open(root, "class")?;
        for name in std::mem::take(&mut files.names).iter().filter(|name| name.ends_with(".class")) {
            let bytes = files.read(name)?;
            // Tests may keep damaged class files as data.
            if let Ok(class) = ClassFile::parse(&bytes) {
                classes.push((text(class.name).replace('/', "."), xxh3_64(&bytes)));
                keep(xxh3_64(&bytes), &bytes)?;
            }
        }
    }
    Ok(ClassRoot { path: places.name(root), classes, packed: packed_files(root)? })
}

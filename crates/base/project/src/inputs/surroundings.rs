//! Takes stock of what a JVM was given.

use super::configuration::configuration_files;
use super::files::digest_of_file;
use super::harmless::is_build_stamp;
use super::nesting::INSIDE;
use super::programs::default_jdk;
use super::stamps::{STAMPS, holds_only_stamps};
use crate::{Files, Places, TestJvm};
use anyhow::Result;
use difa_classfile::{ClassFile, text};
use difa_model::{Checksum, ClassRoot, Surroundings};
use std::collections::BTreeMap;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

/// `keep` gets each class file, with its checksum.
pub fn surroundings(
    jvm: &TestJvm,
    salt: u64,
    keep: &mut dyn FnMut(Checksum, &[u8]) -> Result<()>,
) -> Result<Surroundings> {
    let places = &jvm.places;
    Ok(Surroundings {
        module: jvm.module.clone(),
        jdk: jvm.jdk(),
        default_jdk: default_jdk(),
        options: jvm.options(salt),
        properties: jvm.properties(salt),
        configuration_files: configuration_files(
            &places.root,
            jvm.module.as_deref(),
            jvm.roots.iter().map(|it| places.name(it)),
        ),
        dependencies: dependencies(jvm),
        roots: jvm.roots.iter().map(|root| class_root(root, places, keep)).collect::<Result<_>>()?,
    })
}

pub fn dependencies(jvm: &TestJvm) -> Vec<(String, Checksum)> {
    jvm.dependencies.iter().map(|jar| (jvm.places.name(jar), digest_of_file(jar))).collect()
}

/// The files of a jar that are no classes, less the lines that stamp its build. A folder has none.
pub fn packed_files(root: &Path) -> Result<BTreeMap<String, Checksum>> {
    let mut packed = BTreeMap::new();
    if root.is_file() {
        let mut files = Files::open(root, "class")?;
        for name in std::mem::take(&mut files.names) {
            // The copy of the module's POM is compared as a build file.
            let is_pom = describes_jar(&name) && name.ends_with("/pom.xml");
            if !is_pom && !name.ends_with(".class") && !name.ends_with('/') {
                let bytes = files.read(&name)?;
                let checksum = match () {
                    _ if describes_jar(&name) => xxh3_64(&without_stamps(&bytes)),
                    _ if holds_only_stamps(&name, &bytes) => STAMPS,
                    _ => xxh3_64(&bytes),
                };
                packed.insert(name, checksum);
            }
        }
    }
    Ok(packed)
}

/// Whether the file is made only when the jar is.
pub fn describes_jar(name: &str) -> bool {
    let name = name.rsplit(INSIDE).next().unwrap_or(name);
    name == "META-INF/MANIFEST.MF" || name.starts_with("META-INF/maven/")
}

/// A manifest continues a line after a space, and Maven dates its properties in a comment.
fn without_stamps(bytes: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace("\n ", "");
    let counts = |line: &&str| !line.starts_with('#') && !line.split_once(':').is_some_and(|it| is_build_stamp(it.0));
    text.lines().filter(counts).collect::<Vec<_>>().join("\n").into_bytes()
}

/// `keep` gets each class file, with its checksum.
pub fn class_root(
    root: &Path,
    places: &Places,
    keep: &mut dyn FnMut(Checksum, &[u8]) -> Result<()>,
) -> Result<ClassRoot> {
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

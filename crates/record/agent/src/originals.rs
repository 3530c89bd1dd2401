//! Reads a class as it is on disk, when the JVM shows us only what JaCoCo made of it.

use difa_instrument::{ClassFile, MAX_CLASS_BYTES};
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::PathBuf;
use std::sync::Mutex;
use zip::ZipArchive;

#[derive(Default)]
pub struct Originals {
    jars: Mutex<FxHashMap<PathBuf, Jar>>,
}

struct Jar {
    archive: ZipArchive<BufReader<File>>,
    /// Where classes may lie: in a multi-release jar, the newest release's folder first.
    folders: Vec<String>,
}

impl Originals {
    /// `location` is the path of the class's jar or folder, as in a URL; `name` has dots.
    pub fn find(&self, location: &str, name: &str, rewritten: &ClassFile) -> Option<Vec<u8>> {
        let path = difa_project::path_of_location(location);
        let file = format!("{}.class", name.replace('.', "/"));
        let read_if_original = |input: &mut dyn Read| {
            let mut bytes = Vec::new();
            input.take(MAX_CLASS_BYTES).read_to_end(&mut bytes).ok()?;
            let class = ClassFile::parse(&bytes).ok()?;
            let is_original = rewritten.extends_pool_of(&class) && !difa_instrument::has_jacoco_probes(&class);
            is_original.then_some(bytes)
        };
        if path.is_dir() {
            return read_if_original(&mut File::open(path.join(file)).ok()?);
        }
        let mut jars = self.jars.lock().ok()?;
        let Jar { archive, folders } = match jars.entry(path) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let jar = Jar::open(File::open(new.key()).ok()?)?;
                new.insert(jar)
            }
        };
        folders.iter().find_map(|folder| read_if_original(&mut archive.by_name(&format!("{folder}{file}")).ok()?))
    }
}

impl Jar {
    fn open(file: File) -> Option<Self> {
        const VERSIONS: &str = "META-INF/versions/";
        let archive = ZipArchive::new(BufReader::new(file)).ok()?;
        let release_of = |name: &str| name.strip_prefix(VERSIONS)?.split_once('/')?.0.parse::<u32>().ok();
        let releases: std::collections::BTreeSet<_> = archive.file_names().filter_map(release_of).collect();
        let folders = releases.iter().rev().map(|release| format!("{VERSIONS}{release}/")).chain([String::new()]);
        Some(Self { folders: folders.collect(), archive })
    }
}

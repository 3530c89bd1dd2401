//! Tells the classes that were made at run time: proxies, mocks, accessors and the like, of any generator.
//!
//! To reach the members of a package, such a class is defined beside one of its classes, and so claims that class's
//! folder or jar. Or it claims no place, and is named as if it were nested in that class. In neither case is it there.

use difa_project::{holds_program, holds_tests, path_of_location};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Default)]
pub struct GeneratedClasses(Mutex<Places>);

#[derive(Default)]
struct Places {
    /// By location, its position in `all`.
    numbers: FxHashMap<String, usize>,
    all: Vec<Place>,
    /// By the hash of a top-level class's name, the place that it came from.
    homes: FxHashMap<u64, usize>,
}

enum Place {
    Folder {
        path: PathBuf,
        is_build_output: bool,
    },
    /// The hashes of its classes and of their packages, which end in a slash.
    Jar(FxHashSet<u64>),
    /// Such as a script, or a jar within a jar.
    Unknown,
}

impl GeneratedClasses {
    /// `name` has dots, and `location` is the path of a URL or empty.
    pub fn includes(&self, name: &str, location: &str) -> bool {
        let mut places = self.0.lock().expect("nothing panics under this lock");
        // Javassist puts an underscore before the `$`.
        let top_level = name.split_once('$').map_or(name, |(outer, _)| outer.trim_end_matches('_'));
        let home = hash(top_level);
        let place = match location {
            "" => places.homes.get(&home).copied().filter(|_| top_level != name),
            _ => Some(places.number(location)),
        };
        let Some(place) = place else { return false };
        if top_level == name {
            places.homes.insert(home, place);
        }
        // Other names may be spelled differently on disk.
        name.is_ascii() && places.all[place].lacks(&name.replace('.', "/"))
    }
}

impl Places {
    fn number(&mut self, location: &str) -> usize {
        *self.numbers.entry(location.to_owned()).or_insert_with(|| {
            self.all.push(Place::at(location));
            self.all.len() - 1
        })
    }
}

impl Place {
    fn at(location: &str) -> Self {
        let path = path_of_location(location);
        if path.is_dir() {
            return Self::Folder { path, is_build_output: holds_program(location) || holds_tests(location) };
        }
        let jar = path.is_file().then(|| zip::ZipArchive::new(BufReader::new(File::open(&path).ok()?)).ok()).flatten();
        let Some(jar) = jar else { return Self::Unknown };
        let classes = jar.file_names().filter_map(|file| file.strip_suffix(".class")).map(without_release);
        Self::Jar(classes.flat_map(|class| [hash(class), hash(package(class))]).collect())
    }

    /// A loader may keep its classes under other names, so only a place with others of the package can be said to.
    fn lacks(&self, class: &str) -> bool {
        match self {
            Self::Folder { path, is_build_output } => {
                !path.join(format!("{class}.class")).exists()
                    && (*is_build_output || has_classes(&path.join(package(class))))
            }
            Self::Jar(names) => !names.contains(&hash(class)) && names.contains(&hash(package(class))),
            Self::Unknown => false,
        }
    }
}

fn without_release(entry: &str) -> &str {
    entry.strip_prefix("META-INF/versions/").and_then(|rest| rest.split_once('/')).map_or(entry, |(_, class)| class)
}

fn package(class: &str) -> &str {
    &class[..class.rfind('/').map_or(0, |slash| slash + 1)]
}

fn has_classes(folder: &Path) -> bool {
    let mut files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    files.any(|file| file.file_name().as_encoded_bytes().ends_with(b".class"))
}

fn hash(name: &str) -> u64 {
    xxh3_64(name.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::GeneratedClasses;
    use zip::write::SimpleFileOptions;

    #[test]
    fn a_class_is_generated_if_its_place_has_only_its_neighbours() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path();
        std::fs::create_dir_all(top.join("classes/p")).unwrap();
        let mut jar = zip::ZipWriter::new(std::fs::File::create(top.join("app.jar")).unwrap());
        for file in ["p/Item.class", "p/Item$Part.class"] {
            std::fs::write(top.join("classes").join(file), "").unwrap();
            jar.start_file(file, SimpleFileOptions::default()).unwrap();
        }
        for file in ["META-INF/versions/11/p/Newer.class", "inner/q/Packed.class"] {
            jar.start_file(file, SimpleFileOptions::default()).unwrap();
        }
        jar.finish().unwrap();

        for place in ["classes/", "app.jar"] {
            let (generated, place) = (GeneratedClasses::default(), top.join(place).display().to_string());
            for (class, location, expected) in [
                ("p.Item", place.as_str(), false),
                ("p.Item$Part", &place, false),
                ("p.Item$Proxy", &place, true),
                ("p.Item__Accessor_x1", &place, true),
                ("p.Newer", &place, place.ends_with('/')),
                ("q.Packed", &place, false),
                ("p.Item_$$_jvst1", "", true),
                ("p.Item$Part", "", false),
                ("p.InMemory$Part", "", false),
                ("p.Item$Nested", "/no/such.jar!/classes/", false),
            ] {
                assert_eq!(generated.includes(class, location), expected, "{class} from `{location}`");
            }
        }
    }
}

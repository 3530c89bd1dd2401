//! Executable jars that hold the program's classes in a folder, and its libraries as jars, as Spring Boot makes them.

use std::io::{Read, Seek};
use zip::ZipArchive;

/// Between a nested jar's name and that of an entry in it.
pub const INSIDE: &str = "!/";
pub const CLASS_FOLDERS: [&str; 2] = ["BOOT-INF/classes/", "WEB-INF/classes/"];
const INDEXES: [&str; 2] = ["BOOT-INF/layers.idx", "WEB-INF/layers.idx"];

/// The nested jars that are modules of the same project. The index of layers has those in `application`.
pub fn own_jars(archive: &mut ZipArchive<impl Read + Seek>) -> Vec<String> {
    let index = INDEXES.iter().find_map(|name| std::io::read_to_string(archive.by_name(name).ok()?).ok());
    let layer = index.iter().flat_map(|index| index.lines()).skip_while(|&line| line != "- \"application\":").skip(1);
    let entries = layer.map_while(|line| line.strip_prefix("  - \"")?.strip_suffix('"'));
    entries.filter(|entry| entry.ends_with(".jar")).map(str::to_owned).collect()
}

/// From the path of a URL such as `file:/a.jar!/b.jar!/` or `nested:/a.jar/!b.jar!/`: that of the outer jar, and the
/// entry in it. The entry is empty for the jar itself.
pub fn split_location(location: &str) -> Option<(&str, &str)> {
    let path = location.strip_prefix("file:").or(location.strip_prefix("nested:"))?;
    let (jar, entry) = path.split_once('!')?;
    Some((jar.trim_end_matches('/'), entry.trim_start_matches('/').trim_end_matches(['!', '/'])))
}

#[cfg(test)]
mod tests {
    use super::split_location;

    #[test]
    fn both_ways_to_name_a_nested_place_give_the_same() {
        for location in ["file:/t/a.jar!/BOOT-INF/classes!/", "nested:/t/a.jar/!BOOT-INF/classes/!/"] {
            assert_eq!(split_location(location), Some(("/t/a.jar", "BOOT-INF/classes")));
        }
        assert_eq!(split_location("nested:/t/a.jar/!lib/b.jar!/"), Some(("/t/a.jar", "lib/b.jar")));
        assert_eq!(split_location("/t/wow!/a.jar"), None);
    }
}

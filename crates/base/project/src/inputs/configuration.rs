//! The build files that can change how a module's tests run.

use crate::Layout;
use crate::tools::TOOLS;
use difa_model::{Checksum, with_slashes};
use quick_xml::events::Event;
use std::collections::BTreeMap;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

/// Each with a digest of all but its comments. `class_roots` are the paths of the module's class path from `root`: they
/// tell the tool that built it, and the other modules that it uses.
pub fn configuration_files(
    root: &Path,
    module: Option<&str>,
    class_roots: impl Iterator<Item = String>,
) -> BTreeMap<String, Checksum> {
    let class_roots: Vec<_> = class_roots.map(|path| root.join(path)).collect();
    let has_built = |output: &str| {
        class_roots.iter().flat_map(|it| it.strip_prefix(root)).any(|it| it.iter().any(|part| part == output))
    };
    let used: Vec<_> = TOOLS.into_iter().filter(|tool| has_built(tool.output_folder)).collect();
    // A module without sources, such as a parent or a bill of materials, may serve any other.
    let matters = |folder: &Path| {
        module.is_none_or(|module| root.join(module).starts_with(folder))
            || class_roots.iter().any(|it| it.starts_with(folder))
            || !folder.join("src").is_dir()
    };
    let files = Layout::around(root).configuration_files(if used.is_empty() { &TOOLS } else { &used }, matters);
    let entry = |file: &Path| {
        let text = String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into_owned();
        (with_slashes(file.strip_prefix(root).unwrap_or(file)), xxh3_64(without_comments(file, &text).as_bytes()))
    };
    files.iter().map(|file| entry(file)).collect()
}

fn without_comments(file: &Path, text: &str) -> String {
    let lines = |comment: &str| {
        // A string of several lines may hold what looks like a comment.
        let has_long_string = text.contains("\"\"\"") || text.contains("'''");
        let counts =
            |line: &&str| has_long_string || !(line.trim().is_empty() || line.trim_start().starts_with(comment));
        text.lines().filter(counts).collect::<Vec<_>>().join("\n")
    };
    match file.extension().and_then(|end| end.to_str()) {
        Some("xml") => xml_without_comments(text).unwrap_or_else(|| text.to_owned()),
        Some("gradle" | "kts" | "groovy" | "kt" | "java") => lines("//"),
        _ => lines("#"),
    }
}

fn xml_without_comments(text: &str) -> Option<String> {
    let (mut reader, mut kept) = (quick_xml::Reader::from_str(text), String::new());
    loop {
        let start = usize::try_from(reader.buffer_position()).ok()?;
        let event = reader.read_event().ok()?;
        let part = text.get(start..usize::try_from(reader.buffer_position()).ok()?)?;
        match event {
            Event::Eof => return Some(kept),
            Event::Comment(_) => {}
            _ if part.trim().is_empty() => {}
            _ => kept.push_str(part),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_depends_on_the_files_of_its_own_tool_less_their_comments() {
        let top = tempfile::tempdir().unwrap();
        let write = |file: &str, text: &str| {
            std::fs::create_dir_all(top.path().join(file).parent().unwrap()).unwrap();
            std::fs::write(top.path().join(file), text).unwrap();
        };
        for file in ["pom.xml", "build.gradle", "a/pom.xml", "a/src/A", "b/pom.xml", "b/src/B", "bom/pom.xml"] {
            write(file, "<project><a>1</a></project>");
        }
        let files = || configuration_files(top.path(), Some("a"), ["a/target/classes".to_owned()].into_iter());
        let before = files();
        assert_eq!(before.keys().collect::<Vec<_>>(), ["a/pom.xml", "bom/pom.xml", "pom.xml"]);
        write("pom.xml", "<project>\n  <!-- why -->\n  <a>1</a></project>");
        assert_eq!(files(), before);
        write("pom.xml", "<project><a>2</a></project>");
        assert_ne!(files(), before);
    }
}

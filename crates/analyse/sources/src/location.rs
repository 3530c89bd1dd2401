//! Source lines as users name them.

use crate::files::ends_with_path;
use difa_model::ClassInfo;
use std::str::FromStr;

/// From the root of the sources, such as `a/b/Outer.java`.
pub fn source_path(class: &ClassInfo) -> String {
    class.source_path()
}

#[derive(Clone, Debug)]
pub struct Location {
    /// With slashes.
    pub file: String,
    pub line: u16,
}

impl FromStr for Location {
    type Err = &'static str;

    /// Takes a stack trace's frame too: `at a.b.C.run(C.java:42)`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let in_frame = text.strip_suffix(')').and_then(|frame| frame.rsplit_once('(')).map(|(_, inside)| inside);
        let parts = in_frame.unwrap_or(text).rsplit_once(':');
        let location = parts.and_then(|(file, line)| {
            Some(Self {
                file: file.trim().trim_start_matches("./").replace('\\', "/"),
                line: line.trim().parse().ok()?,
            })
        });
        location.filter(|it| !it.file.is_empty()).ok_or("give a source file and a line up to 65535, as in Foo.java:42")
    }
}

impl Location {
    /// Those of the source `paths` that fit best, sorted. Letter case matters only where it tells two apart.
    pub fn files_among<'a>(&self, paths: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
        let fit = |typed: &str, path: &str| {
            let class = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
            let is_named = ends_with_path(path, typed) || ends_with_path(class, &typed.replace('.', "/"));
            // A path from the project's root holds the package, and the longest package is the true one.
            if ends_with_path(typed, path) && typed.contains('/') { Some(path.len()) } else { is_named.then_some(0) }
        };
        let rank = |path: &str| {
            let in_any_case = || Some((false, fit(&self.file.to_lowercase(), &path.to_lowercase())?));
            fit(&self.file, path).map(|length| (true, length)).or_else(in_any_case)
        };
        let mut ranked: Vec<_> = paths.into_iter().filter_map(|path| Some((rank(path)?, path))).collect();
        ranked.sort_unstable();
        ranked.dedup();
        let best = ranked.last().map(|&(rank, _)| rank);
        ranked.into_iter().filter(|&(rank, _)| Some(rank) == best).map(|(_, path)| path).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Location;

    #[test]
    fn finds_a_file_however_it_is_typed() {
        let paths = ["a/b/Foo.java", "b/Foo.java", "a/MyFoo.java", "a/Bar.java"];
        let files = |typed: &str| typed.parse::<Location>().unwrap().files_among(paths);
        assert_eq!(files("Foo.java:1"), ["a/b/Foo.java", "b/Foo.java"]);
        assert_eq!(files("b/Foo.java:1"), ["b/Foo.java"]);
        assert_eq!(files(r"C:\work\src\a\b\Foo.java:1"), ["a/b/Foo.java"]);
        for typed in ["bar.JAVA:1", "a.Bar:1", " ./Bar.java: 1", "at a.Bar.run(Bar.java:1)"] {
            assert_eq!(files(typed), ["a/Bar.java"], "{typed}");
        }
        assert!(files("oo.java:1").is_empty());
        assert!(["Foo.java", ":3", "Foo.java:70000"].iter().all(|text| text.parse::<Location>().is_err()));
    }
}

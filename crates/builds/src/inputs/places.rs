//! Names files in a way that holds in any checkout, and says what they are like.

use crate::is_output_folder;
use difa_model::{Access, Checksum, Input, with_slashes};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

const ABSENT: Checksum = 0;
const FOLDER: Checksum = 1;
const FILE: Checksum = 2;
const NO_INPUTS: [&str; 4] = [".git", ".difa", ".gradle", ".idea"];

/// All absolute.
pub struct Places {
    pub root: PathBuf,
    /// Those of the class path.
    pub folders: Vec<PathBuf>,
}

impl Places {
    /// From the root if it lies under it.
    pub fn name(&self, path: &Path) -> String {
        with_slashes(path.strip_prefix(&self.root).unwrap_or(path))
    }

    /// `None` for what is no part of the project.
    pub fn input(&self, access: Access, path: &Path) -> Option<Input> {
        let in_folders = self.folders.iter().filter_map(|folder| path.strip_prefix(folder).ok());
        let resource = in_folders.min_by_key(|name| name.as_os_str().len());
        let name = with_slashes(resource.or_else(|| path.strip_prefix(&self.root).ok())?);
        if name.split('/').any(|part| NO_INPUTS.contains(&part)) {
            return None;
        }
        if resource.is_some() {
            return Some(Input::Resource(access, name));
        }
        // Tests keep their scratch files there, and what they find depends on when the build last cleaned.
        let is_scratch = name.split('/').take_while(|&part| part != "src").any(is_output_folder);
        (!is_scratch || (access == Access::Opened && path.is_file())).then_some(Input::File(access, name))
    }

    /// Of a file or a resource. A listing leaves out the entries that are not `wanted`.
    pub fn state(&self, input: &Input, wanted: &dyn Fn(&Path) -> bool) -> Option<Checksum> {
        let (access, paths) = match input {
            Input::File(access, name) => (access, vec![self.root.join(name)]),
            Input::Resource(access, name) => (access, self.folders.iter().map(|folder| folder.join(name)).collect()),
            _ => return None,
        };
        let state = |path: &PathBuf| match access {
            _ if !path.exists() => vec![],
            Access::Listed if path.is_dir() => entries(path, wanted),
            _ if path.is_dir() => vec![FOLDER],
            Access::Opened => vec![digest_of_file(path)],
            _ => vec![FILE],
        };
        let mut states: Vec<_> = paths.iter().flat_map(state).collect();
        states.sort_unstable();
        states.dedup();
        Some(xxh3_64(&states.iter().flat_map(|state| state.to_le_bytes()).collect::<Vec<_>>()))
    }
}

/// Classes are left out: `affected` knows better which of them a scan can notice.
fn entries(folder: &Path, wanted: &dyn Fn(&Path) -> bool) -> Vec<Checksum> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let names =
        paths.filter(|path| wanted(path)).filter_map(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let counts =
        |name: &String| !name.ends_with(".class") && !NO_INPUTS.contains(&name.as_str()) && !is_output_folder(name);
    names.filter(counts).map(|name| xxh3_64(name.as_bytes())).chain([FOLDER]).collect()
}

/// Text counts without its carriage returns, which a checkout may add.
pub fn digest_of_file(path: &Path) -> Checksum {
    // Opening a pipe could wait for ever.
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    file.and_then(|file| digest(BufReader::with_capacity(1 << 16, file)).ok()).unwrap_or(ABSENT)
}

pub fn digest(mut bytes: impl BufRead) -> std::io::Result<Checksum> {
    // As Git tells them apart.
    let is_text = !bytes.fill_buf()?.iter().take(8000).any(|&byte| byte == 0);
    let mut digest = Xxh3::new();
    loop {
        let chunk = bytes.fill_buf()?;
        let length = chunk.len();
        match length {
            0 => return Ok(digest.digest()),
            _ if is_text => chunk.split(|&byte| byte == b'\r').for_each(|part| digest.update(part)),
            _ => digest.update(chunk),
        }
        bytes.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_count_only_in_binary_files() {
        let of = |bytes: &[u8]| digest(bytes).unwrap();
        assert_eq!(of(b"a\r\nb\r\n"), of(b"a\nb\n"));
        assert_ne!(of(b"a\nb\n"), of(b"ab\n"));
        assert_ne!(of(b"\0\r\n"), of(b"\0\n"));
    }

    #[test]
    fn a_path_is_a_resource_or_a_file_of_the_project_or_nothing() {
        let places = Places { root: "/p".into(), folders: vec!["/p/target/classes".into()] };
        let input = |path: &str| places.input(Access::LookedFor, Path::new(path));
        assert_eq!(input("/p/target/classes/a/b.txt"), Some(Input::Resource(Access::LookedFor, "a/b.txt".into())));
        assert_eq!(input("/p/src/build/b.txt"), Some(Input::File(Access::LookedFor, "src/build/b.txt".into())));
        assert_eq!([input("/etc/hosts"), input("/p/target/out.txt"), input("/p/.git/HEAD")], [None, None, None]);
    }
}

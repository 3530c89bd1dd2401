//! Sees which of a project's files and folders any process opens, with Linux's inotify.

use nix::errno::Errno;
use nix::sys::inotify::{AddWatchFlags as Flags, InitFlags, Inotify, WatchDescriptor};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// More would mean that the run began far above a project.
const MOST_FOLDERS: usize = 50_000;
const OF_TOOLS: [&str; 4] = [".git", ".difa", ".gradle", ".idea"];

pub struct FileWatch {
    inotify: Inotify,
    folders: HashMap<WatchDescriptor, PathBuf>,
    /// Our own output.
    left_out: Vec<PathBuf>,
}

impl FileWatch {
    pub fn start(root: &Path, left_out: Vec<PathBuf>) -> Option<Self> {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok()?;
        let mut watch = Self { inotify, folders: HashMap::new(), left_out };
        watch.add(root).map(|()| watch)
    }

    /// Those since the last call. `None` if some are not known.
    pub fn take_opened(&mut self) -> Option<Vec<PathBuf>> {
        let mut opened = Vec::new();
        loop {
            let events = match self.inotify.read_events() {
                Err(Errno::EAGAIN) => return Some(opened),
                Err(Errno::EINTR) => continue,
                events => events.ok()?,
            };
            for event in events {
                let folder = self.folders.get(&event.wd)?;
                match event.name.map(|name| folder.join(name)) {
                    // A folder's own watch tells of it too.
                    Some(_) if event.mask.contains(Flags::IN_OPEN | Flags::IN_ISDIR) => {}
                    path if event.mask.contains(Flags::IN_OPEN) => opened.push(path.unwrap_or(folder.clone())),
                    Some(path) if event.mask.contains(Flags::IN_ISDIR) => self.add(&path)?,
                    _ => {}
                }
            }
        }
    }

    /// The walk comes first, as it opens the folders itself.
    fn add(&mut self, top: &Path) -> Option<()> {
        let is_wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_cache = name.starts_with('.') && entry.path().join("CACHEDIR.TAG").exists();
            let is_left_out = OF_TOOLS.contains(&&*name) || self.left_out.iter().any(|it| it == entry.path());
            entry.file_type().is_dir() && !is_cache && !is_left_out
        };
        let walk = WalkDir::new(top).follow_links(true).into_iter().filter_entry(is_wanted).flatten();
        let folders: Vec<_> = walk.map(DirEntry::into_path).take(MOST_FOLDERS).collect();
        for folder in folders {
            match self.inotify.add_watch(&folder, Flags::IN_OPEN | Flags::IN_CREATE | Flags::IN_MOVED_TO) {
                Err(Errno::ENOENT | Errno::EACCES) => {}
                added => _ = self.folders.insert(added.ok()?, folder),
            }
        }
        (self.folders.len() < MOST_FOLDERS).then_some(())
    }
}

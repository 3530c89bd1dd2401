//! What a process reads outside its JVMs. It is not known who opens a file, so that counts for all that are under way.

use crate::helping::file_watch::FileWatch;
use difa_model::{Access, Checksum, Input, UNKNOWN_WRITER};
use difa_project::{Places, names_program, resolved};
use difa_protocol::FileTimes;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};

const UNWATCHED: &str = "runs a program whose reading of files cannot be watched here";

pub type Reads = Vec<(Input, Checksum)>;

pub struct Scripts {
    pub places: Places,
    pub salt: u64,
    left_out: Vec<PathBuf>,
    /// From the first script on.
    watch: OnceLock<Mutex<Watch>>,
}

struct Watch {
    /// `None` once it has missed anything.
    files: Option<FileWatch>,
    /// By their numbers.
    periods: BTreeMap<u64, BTreeSet<PathBuf>>,
    last_period: u64,
}

/// A time during which it is noted what is opened.
pub struct Period(u64);

/// One start of a command.
pub struct Start {
    /// `None` for `java` itself, whose reads the agent sees.
    period: Option<Period>,
    named: BTreeSet<PathBuf>,
    programs: Vec<String>,
    times: FileTimes,
}

pub fn is_java(words: &[String]) -> bool {
    ["java", "javaw"].iter().any(|name| names_program(&words[0], name))
}

impl Scripts {
    /// `left_out` are the folders that we write to.
    pub fn new(places: Places, salt: u64, left_out: Vec<PathBuf>) -> Self {
        Self { places, salt, left_out, watch: OnceLock::new() }
    }

    /// Before the command starts.
    pub fn begin(&self, words: &[String], folder: &Path, times: FileTimes) -> Start {
        Start { period: (!is_java(words)).then(|| self.begin_period()), ..self.begin_unwatched(words, folder, times) }
    }

    /// For a caller that has periods of its own.
    pub fn begin_unwatched(&self, words: &[String], folder: &Path, times: FileTimes) -> Start {
        let is_script = !is_java(words);
        let path = |word: &str| resolved(&folder.join(word));
        let files = words.iter().filter_map(|word| word.strip_prefix('@').or(is_script.then_some(word)));
        // The launcher fills in `lib/*` of a class path.
        let entries = words.iter().flat_map(|word| std::env::split_paths(word.rsplit('=').next().unwrap_or(word)));
        let listed = entries.filter(|it| it.ends_with("*")).filter_map(|it| Some(path(it.parent()?.to_str()?)));
        let is_in_project =
            Path::new(&words[0]).components().count() > 1 && path(&words[0]).starts_with(&self.places.root);
        let programs = (!is_in_project).then(|| words[0].clone()).into_iter().chain(is_script.then(|| "java".into()));
        let named = files.map(path).filter(|file| file.is_file()).chain(listed).collect();
        Start { named, programs: programs.collect(), times, period: None }
    }

    /// `class_paths` are those of the JVMs whose classes are compared. Files for which `is_wanted` fails are left out.
    pub fn end(&self, start: Start, class_paths: &[&PathBuf], is_wanted: &dyn Fn(&Path) -> bool) -> Reads {
        let opened = start.period.map_or(Some(BTreeSet::new()), |period| self.end_period(period));
        let paths = opened.map(|opened| opened.into_iter().chain(start.named).filter(|it| is_wanted(it)).collect());
        let mut reads = self.reads_of(paths, class_paths, &start.times);
        let others = start.programs.into_iter().map(Input::Program).chain([Input::Environment]);
        reads.extend(others.filter_map(|input| self.with_state(input, &start.times)));
        reads
    }

    pub fn begin_period(&self) -> Period {
        let mut watch = self.watch();
        watch.last_period += 1;
        let number = watch.last_period;
        watch.periods.insert(number, BTreeSet::new());
        Period(number)
    }

    /// `None` if not all that was opened is known.
    pub fn end_period(&self, Period(number): Period) -> Option<BTreeSet<PathBuf>> {
        let mut watch = self.watch();
        watch.periods.remove(&number).filter(|_| watch.files.is_some())
    }

    /// The system keeps only so many events.
    pub fn catch_up(&self) {
        self.watch.get().inspect(|_| drop(self.watch()));
    }

    pub fn reads_of(&self, opened: Option<BTreeSet<PathBuf>>, class_paths: &[&PathBuf], times: &FileTimes) -> Reads {
        let Some(opened) = opened else { return vec![(Input::Unseen(UNWATCHED.into()), 0)] };
        let is_of_classes = |path: &Path| {
            let is_loaded = path.is_dir() || path.extension().is_some_and(|end| end == "class");
            class_paths.iter().any(|entry| *entry == path || is_loaded && path.starts_with(entry))
        };
        opened.iter().filter(|path| !is_of_classes(path)).flat_map(|path| self.reads_of_file(path, times)).collect()
    }

    pub fn reads_of_file(&self, path: &Path, times: &FileTimes) -> Reads {
        let file = path.metadata().ok();
        if let Some(file) = file.as_ref().filter(|file| times.is_made_by_tests(file)) {
            let is_left = file.is_file() && file.modified().is_ok_and(|time| times.is_in_earlier_test(time));
            return Vec::from_iter(is_left.then(|| (Input::Unseen(UNKNOWN_WRITER.into()), 0)));
        }
        // Looking for a file also tells whether it can be run.
        let accesses = if path.is_dir() { &[Access::Listed][..] } else { &[Access::Opened, Access::LookedFor] };
        let inputs = accesses.iter().filter_map(|&access| self.places.input(access, path, false));
        inputs.filter_map(|input| self.with_state(input, times)).collect()
    }

    pub fn with_state(&self, input: Input, times: &FileTimes) -> Option<(Input, Checksum)> {
        let is_given = |path: &Path| !path.metadata().is_ok_and(|file| times.is_made_by_tests(&file));
        self.places.state(&input, self.salt, &is_given).map(|state| (input, state))
    }

    /// With all that has been opened by now.
    fn watch(&self) -> MutexGuard<'_, Watch> {
        let start = || {
            let files = FileWatch::start(&self.places.root, self.left_out.clone());
            Mutex::new(Watch { files, periods: BTreeMap::new(), last_period: 0 })
        };
        let mut watch = self.watch.get_or_init(start).lock().expect("nothing panics under this lock");
        match watch.files.as_mut().and_then(FileWatch::take_opened) {
            Some(opened) => watch.periods.values_mut().for_each(|it| it.extend(opened.iter().map(|it| source_of(it)))),
            None => watch.files = None,
        }
        watch
    }
}

/// Python opens a module's source only if what it has compiled of it is out of date.
fn source_of(path: &Path) -> PathBuf {
    let folder = path.parent().filter(|folder| folder.ends_with("__pycache__")).and_then(Path::parent);
    let module = path.file_name().and_then(|name| name.to_str()?.split('.').next());
    folder.zip(module).map_or(path.to_owned(), |(folder, module)| folder.join(format!("{module}.py")))
}

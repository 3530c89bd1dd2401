//! Collects one JVM's uses of inputs, and says for which test or set-up each was.

use super::Use;
use super::loaded_classes::LoadedClasses;
use super::stack::Stack;
use super::touched_files::TouchedFiles;
use difa_model::{Access, Change, Checksum, Input, Read, Reader, Served, Shared, UNKNOWN_WRITER};
use difa_project::{TestJvm, is_built_jar, is_output_folder, resolved};
use difa_protocol::FileTimes;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::thread::{ThreadId, current};

/// A program may ask for a property or a class's fields in a loop. This many stack traces are taken for each, in a test.
const MOST_TRACES: u8 = 6;

/// A use whose input cannot be named before the JVM is described.
#[derive(PartialEq, Eq, Hash)]
struct Pending {
    used: Use,
    /// A file's is absolute.
    name: String,
    was_relative: bool,
    reader: Reader,
    site: Option<(String, String)>,
    is_by_library: bool,
}

#[derive(Default)]
pub struct ReadLog {
    jvm: Option<TestJvm>,
    salt: u64,
    pub is_launched: bool,
    pub loaded: LoadedClasses,
    traced: FxHashSet<String>,
    scopes: FxHashMap<ThreadId, String>,
    setups: Vec<(ThreadId, String)>,
    tests: Vec<(ThreadId, u32, String)>,
    traces: FxHashMap<(Use, String), u8>,
    pending: FxHashSet<Pending>,
    /// As each was when first used. `None` for a file that the tests made.
    states: FxHashMap<Input, Option<Checksum>>,
    /// The set-up's reads that have been given out.
    taken: FxHashSet<Read>,
    /// In a launched JVM: what has been given out for single tests or scopes, and what of it is to count for all.
    given_to_tests: FxHashMap<Input, Checksum>,
    of_start_up: Vec<(Input, Checksum)>,
    files: TouchedFiles,
    of_unknown_writer: FxHashSet<String>,
    /// The resources that Spring Boot has loaded for whoever asks for their values.
    stamped: FxHashSet<String>,
    /// Values that have been read and not given out, each with its slow digest.
    secrets: Vec<(Checksum, String)>,
    /// Something ended the JVM while tests may have been under way.
    pub is_cut_short: bool,
}

impl ReadLog {
    pub fn set_jvm(&mut self, jvm: TestJvm, salt: u64) {
        // It has itself written the resources that the tests are about to read.
        if jvm.is_build_tool() {
            self.files.start_anew();
        }
        self.states.clear();
        (self.jvm, self.salt, self.is_launched) = (Some(jvm), salt, false);
    }

    /// For a JVM that has only just started, and may turn out to be a helper or an item's.
    pub fn set_launched_jvm(&mut self, jvm: TestJvm, salt: u64, times: FileTimes) {
        (self.jvm, self.salt, self.is_launched, self.files.times) = (Some(jvm), salt, true, times);
    }

    /// With the salt. Its roots now include every folder that classes have come from.
    pub fn launched_jvm(&mut self) -> Option<(&TestJvm, u64)> {
        let jvm = self.jvm.as_mut().filter(|_| self.is_launched)?;
        let others: Vec<_> = self.loaded.take_folders().into_iter().filter(|it| !jvm.roots.contains(it)).collect();
        jvm.roots.extend(others);
        Some((jvm, self.salt))
    }

    pub fn file_times(&self) -> FileTimes {
        self.files.times.clone()
    }

    /// In a helper: says what any thread works for from now on.
    pub fn serve(&mut self, served: &Served) {
        self.tests = served.tests.iter().map(|name| (current().id(), 0, name.clone())).collect();
        self.setups = served.setups.iter().map(|scope| (current().id(), scope.clone())).collect();
        self.traces.clear();
    }

    /// All that has been read so far was read for every test.
    pub fn end_start_up(&mut self) {
        self.of_start_up.extend(self.given_to_tests.drain());
    }

    pub fn module(&self) -> Option<String> {
        self.jvm.as_ref()?.module.clone()
    }

    pub fn is_traced(&self, class: &str) -> bool {
        self.traced.contains(class)
    }

    pub fn next_secret(&mut self) -> Option<(Checksum, String)> {
        self.secrets.pop()
    }

    pub fn running_tests(&self) -> impl Iterator<Item = (u32, &str)> {
        self.tests.iter().map(|(_, test, name)| (*test, name.as_str()))
    }

    /// The files that were written since the last call, and those that were used.
    pub(super) fn end_step(&mut self, is_test: bool) -> (Vec<(Shared, Vec<Change>)>, Vec<Shared>) {
        self.jvm.as_ref().map(|jvm| self.files.end_step(&jvm.places, is_test)).unwrap_or_default()
    }

    pub fn note_traced(&mut self, class: &str) {
        self.traced.insert(class.to_owned());
    }

    pub fn set_scope(&mut self, scope: String) {
        if self.scopes.insert(current().id(), scope.clone()) != Some(scope) {
            self.traces.clear();
        }
    }

    pub fn begin_setup(&mut self, scope: &str) {
        self.setups.push((current().id(), scope.to_owned()));
        self.traces.clear();
    }

    pub fn end_setup(&mut self) {
        if let Some(position) = self.setups.iter().rposition(|setup| setup.0 == current().id()) {
            self.setups.remove(position);
        }
        self.traces.clear();
    }

    pub fn begin_test(&mut self, test: u32, name: &str) {
        self.tests.push((current().id(), test, name.to_owned()));
        self.traces.clear();
    }

    /// What is not saved as a test may have been set-up for others.
    pub fn end_test(&mut self, test: u32, is_saved: bool) {
        let Some(position) = self.tests.iter().position(|it| it.1 == test) else { return };
        let (thread, _, name) = self.tests.remove(position);
        self.traces.clear();
        if !is_saved {
            let (own, setup) =
                (Reader::Test(name), Reader::Setup(self.scopes.get(&thread).cloned().unwrap_or_default()));
            let moved: Vec<_> = self.pending.extract_if(|it| it.reader == own).collect();
            self.pending.extend(moved.into_iter().map(|it| Pending { reader: setup.clone(), ..it }));
        }
    }

    /// Whether the use is worth a stack trace.
    pub fn wants(&mut self, used: Use, name: &str) -> bool {
        if let Some(access) = used.access() {
            let Some(jvm) = &self.jvm else { return used != Use::Written && !name.ends_with(".jar") };
            let (path, was_relative) = (absolute(name), is_relative(name));
            let is_input = jvm.places.input(access, &path, was_relative).is_some() && !jvm.is_known_jar(&path);
            if is_input && !name.ends_with(".class") {
                self.files.touch(&path, was_relative);
            }
            return is_input && used != Use::Written;
        }
        if used == Use::Unpacked {
            let jar = name.split_once('\t').map(|(_, jar)| Path::new(jar));
            return match (&self.jvm, jar) {
                // A loader of nested jars does not say which of them has the resource.
                (Some(jvm), _) if name.ends_with('\t') => self.is_launched && !jvm.places.jars.is_empty(),
                (Some(jvm), Some(jar)) => jvm.places.jars.contains(&resolved(jar)),
                (_, jar) => jar.is_some_and(is_built_jar),
            };
        }
        if used.is_of_class() && !self.traced.contains(name.split(' ').next().unwrap_or_default()) {
            return false;
        }
        let count = self.traces.entry((used, name.to_owned())).or_default();
        *count = count.saturating_add(1);
        *count <= MOST_TRACES || self.tests.len() > 1 || matches!(used, Use::Process | Use::NativeLibrary | Use::Exit)
    }

    /// In place of [`Self::note`], where the first caller outside the JDK says enough. Returns whether it did.
    pub fn note_by_caller(&mut self, used: Use, name: &str, caller: &str) -> bool {
        let is_own_setting = used == Use::Property && name.starts_with("junit.") && caller.starts_with("org.junit.");
        if self.traced.contains(caller) || !(is_own_setting || Stack::is_test_tooling(used, caller)) {
            return false;
        }
        self.traces.entry((used, name.to_owned())).and_modify(|count| *count = count.saturating_sub(1));
        if is_own_setting {
            let (name, reader) = (name.to_owned(), Reader::Setup(String::new()));
            self.examine(used, &name, false);
            self.pending.insert(Pending { used, name, was_relative: false, reader, site: None, is_by_library: true });
        }
        true
    }

    /// The tests for which a process is about to start, and none for a set-up. `None` if that is no test's business.
    pub fn starters(&self, frames: &str) -> Option<Vec<String>> {
        let stack = Stack::parse(frames, &self.traced);
        let test = |reader| if let Reader::Test(name) = reader { Some(name) } else { None };
        let tests: Option<Vec<_>> = self.readers().into_iter().map(test).collect();
        let is_tooling = stack.is_by_test_tooling(Use::Process, "");
        (!is_tooling).then(|| tests.filter(|_| stack.initializers().next().is_none()).unwrap_or_default())
    }

    pub fn note(&mut self, used: Use, name: &str, frames: &str) {
        let stack = Stack::parse(frames, &self.traced);
        if used == Use::Exit {
            self.is_cut_short |= stack.cuts_tests_short();
            return;
        }
        if stack.is_by_test_tooling(used, name) {
            // A framework's own look at a class must not use up the traces that the test's would get.
            self.traces.entry((used, name.to_owned())).and_modify(|count| *count -= u8::from(used.is_of_class()));
            return;
        }
        let resource = match used {
            Use::Unpacked => name.split('\t').next().map(str::to_owned),
            Use::Opened if name.ends_with(".properties") => self.resource(name),
            _ => None,
        };
        match (used, resource) {
            (_, Some(resource)) if stack.loads_stamps() => drop(self.stamped.insert(resource)),
            (Use::Unpacked, Some(resource)) => self.note_for(frames, used, &format!("{resource}\t")),
            (Use::Stamp, _) => {
                self.stamped.clone().iter().for_each(|it| self.note_for(frames, used, &format!("{it}\t{name}")))
            }
            // The program's own code may take any of them from there, unseen.
            (Use::AllProperties, _) if !stack.is_by_library() => {
                let stamps = self.jvm.as_ref().map(|jvm| jvm.stamp_properties()).unwrap_or_default();
                stamps.iter().for_each(|stamp| self.note_for(frames, Use::Property, stamp));
                self.note_for(frames, used, name)
            }
            _ => self.note_for(frames, used, name),
        }
    }

    fn resource(&self, file: &str) -> Option<String> {
        let input = self.jvm.as_ref()?.places.input(Access::Opened, &absolute(file), false)?;
        if let Input::Resource(_, name) = input { Some(name) } else { None }
    }

    fn note_for(&mut self, frames: &str, used: Use, name: &str) {
        let stack = Stack::parse(frames, &self.traced);
        let was_relative = is_relative(name);
        let name =
            if used.access().is_some() { absolute(name).to_string_lossy().into_owned() } else { name.to_owned() };
        let mut readers: Vec<_> = stack.initializers().map(|class| Reader::Initializer(class.to_owned())).collect();
        if stack.is_kept_by_library() && !used.is_of_class() {
            // As it starts, a library may unpack its native code there, and clear away older copies.
            if used.access().is_some() && self.jvm.as_ref().is_some_and(|it| it.places.is_scratch(Path::new(&name))) {
                return;
            }
            readers = vec![Reader::Setup(String::new())];
        } else if readers.is_empty() {
            readers = self.readers();
        }
        if used == Use::Listed || used == Use::Opened && name.ends_with(".class") {
            let first = Box::new(readers[0].clone());
            readers.extend(
                stack.class_caching_libraries().into_iter().map(|it| Reader::Library(it.to_owned(), first.clone())),
            );
        }
        let (site, is_by_library) = (stack.site(), stack.is_by_library());
        if used == Use::Opened && self.files.has_unknown_writer(Path::new(&name)) {
            self.of_unknown_writer.insert(name.clone());
        }
        if let Some(jvm) = self.jvm.as_ref().filter(|_| !name.ends_with(".class")) {
            self.files.note_use(&jvm.places, used, Path::new(&name), was_relative);
        }
        // Before the test can change or delete it.
        self.examine(used, &name, was_relative);
        let pending =
            |reader| Pending { used, name: name.clone(), was_relative, reader, site: site.clone(), is_by_library };
        self.pending.extend(readers.into_iter().map(pending));
    }

    /// What is new since the last call, less the reads of tests that are still running.
    pub fn take(&mut self) -> Vec<Read> {
        if self.jvm.is_none() {
            return Vec::new();
        }
        let is_running =
            |reader: &Reader| matches!(reader, Reader::Test(name) if self.tests.iter().any(|it| it.2 == *name));
        let ended: Vec<_> = self.pending.extract_if(|it| !is_running(&it.reader)).collect();
        let mut reads = Vec::new();
        for Pending { used, name, was_relative, reader, site, is_by_library } in ended {
            // The console launcher says only late which jars its tests have.
            if self.jvm.as_ref().is_some_and(|jvm| used.access().is_some() && jvm.is_known_jar(Path::new(&name))) {
                continue;
            }
            let unseen = self.of_unknown_writer.contains(&name).then(|| (Input::Unseen(UNKNOWN_WRITER.into()), 0));
            let found = self.examine(used, &name, was_relative).filter(|(input, _)| !self.is_output(input, &name));
            if let Some((input, state)) = unseen.or(found) {
                reads.push(Read { input, state, reader, site, is_by_library });
            }
        }
        let roots = self.jvm.as_ref().filter(|_| self.is_launched).map(|jvm| &jvm.roots[..]);
        let of_classes = self.loaded.take_inputs(roots).into_iter().map(|input| (input, 0));
        reads.extend(of_classes.chain(self.of_start_up.drain(..)).map(|it| Read::by(Reader::EVERY_TEST, it)));
        let for_some = reads.iter().filter(|read| self.is_launched && read.reader != Reader::EVERY_TEST);
        self.given_to_tests.extend(for_some.map(|read| (read.input.clone(), read.state)));
        reads.retain(|read| matches!(read.reader, Reader::Test(_)) || self.taken.insert(read.clone()));
        reads.sort();
        reads.dedup();
        reads
    }

    /// Whether the tests have since written the file, so that what they found depends on when the build last cleaned. A
    /// file of the project that they read and then overwrite is still an input.
    fn is_output(&self, input: &Input, path: &str) -> bool {
        let (Input::File(access, name) | Input::Resource(access, name)) = input else { return false };
        let is_source = *access == Access::Opened
            && matches!(input, Input::File(..))
            && !name.starts_with('/')
            && !name.split('/').take_while(|&part| part != "src").any(is_output_folder)
            && Path::new(path).metadata().and_then(|it| it.created()).is_ok_and(|time| self.files.is_given_at(time));
        !is_source && self.files.is_made_by_tests(Path::new(path))
    }

    /// The scopes of the set-ups that are under way.
    pub fn running_setups(&self) -> Vec<String> {
        let scope = |runner| if let Reader::Setup(scope) = runner { Some(scope) } else { None };
        Vec::from_iter(BTreeSet::from_iter(self.runners().into_iter().filter_map(scope)))
    }

    /// All that is under way, on any thread. A test stands still during a set-up on its own.
    pub fn runners(&self) -> Vec<Reader> {
        let running = self.tests.iter().filter(|test| !self.setups.iter().any(|setup| setup.0 == test.0));
        let setups = self.setups.iter().map(|(_, scope)| Reader::Setup(scope.clone()));
        let mut runners: Vec<_> = running.map(|(.., name)| Reader::Test(name.clone())).chain(setups).collect();
        let is_busy =
            |thread| self.tests.iter().any(|it| it.0 == thread) || self.setups.iter().any(|it| it.0 == thread);
        // Any other thread of the framework may be in a class's set-up.
        let between = self.scopes.iter().filter(|(thread, scope)| !is_busy(**thread) && !scope.is_empty());
        runners.extend(between.map(|(_, scope)| Reader::Setup(scope.clone())));
        if runners.is_empty() { vec![Reader::Setup(String::new())] } else { runners }
    }

    /// A thread that the framework does not know may work for whatever is under way.
    fn readers(&self) -> Vec<Reader> {
        let thread = current().id();
        let setups = self.setups.iter().map(|(thread, scope)| (*thread, Reader::Setup(scope.clone())));
        let mut active: Vec<_> =
            self.tests.iter().map(|(thread, _, name)| (*thread, Reader::Test(name.clone()))).collect();
        active.extend(setups);
        match (active.iter().rfind(|it| it.0 == thread), self.scopes.get(&thread)) {
            (Some((_, own)), _) => vec![own.clone()],
            (None, Some(scope)) => vec![Reader::Setup(scope.clone())],
            _ if active.is_empty() => vec![Reader::Setup(String::new())],
            _ => active.into_iter().map(|(_, reader)| reader).collect(),
        }
    }

    fn examine(&mut self, used: Use, name: &str, was_relative: bool) -> Option<(Input, Checksum)> {
        let jvm = self.jvm.as_ref()?;
        let input = used.input(name).or_else(|| jvm.places.input(used.access()?, Path::new(name), was_relative))?;
        if !self.states.contains_key(&input) {
            let is_given = |path: &Path| !self.files.is_made_by_tests(path);
            let state = match used.access() {
                Some(_) => is_given(Path::new(name)).then(|| jvm.places.state(&input, self.salt, &is_given)).flatten(),
                None => jvm
                    .state_of(&input, self.salt)
                    .or_else(|| jvm.places.state(&input, self.salt, &is_given))
                    .or(Some(0)),
            };
            self.secrets.extend(state.zip(jvm.secret_of(&input).map(str::to_owned)));
            self.states.insert(input.clone(), state);
        }
        self.states[&input].map(|state| (input, state))
    }
}

/// Also where the program has put the working folder before it.
fn is_relative(name: &str) -> bool {
    Path::new(name).is_relative() || Path::new(name).components().any(|part| part == std::path::Component::ParentDir)
}

/// A link keeps its own name, as that is what lies in the project.
fn absolute(name: &str) -> PathBuf {
    let path = std::path::absolute(name).unwrap_or_default();
    path.parent().zip(path.file_name()).map_or_else(|| resolved(&path), |(parent, name)| resolved(parent).join(name))
}

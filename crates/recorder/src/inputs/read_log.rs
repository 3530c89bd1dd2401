//! Collects one JVM's uses of inputs, and says for which test or set-up each was.

use super::stack::Stack;
use difa_builds::TestJvm;
use difa_builds::resolved;
use difa_model::{Access, Checksum, Input, Read, Reader};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::thread::{ThreadId, current};
use std::time::SystemTime;

/// A program may ask for a property or a class's fields in a loop. This many stack traces are taken for each, in a test.
const MOST_TRACES: u8 = 6;

/// In the order of `DifaInputs.java`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    Opened,
    LookedFor,
    Listed,
    Property,
    AllProperties,
    Variable,
    Fields,
    Methods,
}

impl Use {
    pub const ALL: [Self; 8] = {
        use Use::*;
        [Opened, LookedFor, Listed, Property, AllProperties, Variable, Fields, Methods]
    };

    fn access(self) -> Option<Access> {
        [Access::Opened, Access::LookedFor, Access::Listed].get(self as usize).copied()
    }
}

/// A use whose input cannot be named before the JVM is described.
#[derive(PartialEq, Eq, Hash)]
struct Pending {
    used: Use,
    name: String,
    reader: Reader,
    site: Option<(String, String)>,
    is_by_library: bool,
}

pub struct ReadLog {
    jvm: Option<TestJvm>,
    /// What is written from then on is the tests' own work.
    since: SystemTime,
    traced: FxHashSet<String>,
    scopes: FxHashMap<ThreadId, String>,
    setups: Vec<(ThreadId, String)>,
    tests: Vec<(ThreadId, u32, String)>,
    traces: FxHashMap<(Use, String), u8>,
    pending: FxHashSet<Pending>,
    /// As each file was when first used. `None` if the tests made it.
    states: FxHashMap<Input, Option<Checksum>>,
    /// The set-up's reads that have been given out.
    taken: FxHashSet<Read>,
}

impl Default for ReadLog {
    fn default() -> Self {
        Self {
            jvm: None,
            since: SystemTime::now(),
            traced: FxHashSet::default(),
            scopes: FxHashMap::default(),
            setups: Vec::new(),
            tests: Vec::new(),
            traces: FxHashMap::default(),
            pending: FxHashSet::default(),
            states: FxHashMap::default(),
            taken: FxHashSet::default(),
        }
    }
}

impl ReadLog {
    pub fn set_jvm(&mut self, jvm: TestJvm) {
        // It has itself written the resources that the tests are about to read.
        if jvm.is_build_tool() {
            self.since = SystemTime::now();
        }
        self.states.clear();
        self.jvm = Some(jvm);
    }

    pub fn note_traced(&mut self, class: &str) {
        self.traced.insert(class.to_owned());
    }

    /// No profile shows who runs the project's classes that are not traced, so every test counts as reading their files.
    pub fn note_untraced(&mut self, class_file: &Path) {
        let (name, reader) = (class_file.to_string_lossy().into_owned(), Reader::Setup(String::new()));
        self.pending.insert(Pending { used: Use::Opened, name, reader, site: None, is_by_library: false });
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
            let path = absolute(name);
            let is_input = |jvm: &TestJvm| jvm.places.input(access, &path).is_some() && !jvm.is_jar(&path);
            return self.jvm.as_ref().map_or(!name.ends_with(".jar"), is_input);
        }
        if matches!(used, Use::Fields | Use::Methods) && !self.traced.contains(name) {
            return false;
        }
        let count = self.traces.entry((used, name.to_owned())).or_default();
        *count = count.saturating_add(1);
        *count <= MOST_TRACES || self.tests.len() > 1
    }

    pub fn note(&mut self, used: Use, name: &str, frames: &str) {
        let stack = Stack::parse(frames, &self.traced);
        if stack.is_machinery(used, name) {
            return;
        }
        let mut readers: Vec<_> = stack.initializers().map(|class| Reader::Initializer(class.to_owned())).collect();
        if stack.is_kept_by_library() && !matches!(used, Use::Fields | Use::Methods) {
            readers = vec![Reader::Setup(String::new())];
        } else if readers.is_empty() {
            readers = self.readers();
        }
        let (site, is_by_library) = (stack.site(), stack.is_by_library());
        let name =
            if used.access().is_some() { absolute(name).to_string_lossy().into_owned() } else { name.to_owned() };
        // Before the test can change or delete it.
        self.examine(used, &name);
        let pending = |reader| Pending { used, name: name.clone(), reader, site: site.clone(), is_by_library };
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
        for Pending { used, name, reader, site, is_by_library } in ended {
            let is_output = used.access().is_some() && self.is_made_by_tests(Path::new(&name));
            if let Some((input, state)) = self.examine(used, &name).filter(|_| !is_output) {
                reads.push(Read { input, state, reader, site, is_by_library });
            }
        }
        reads.retain(|read| matches!(read.reader, Reader::Test(_)) || self.taken.insert(read.clone()));
        reads.sort();
        reads.dedup();
        reads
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

    fn examine(&mut self, used: Use, name: &str) -> Option<(Input, Checksum)> {
        let (jvm, owned) = (self.jvm.as_ref()?, name.to_owned());
        let input = match used {
            Use::Property => return Some((Input::Property(owned), 0)),
            Use::AllProperties => return Some((Input::AllProperties, 0)),
            Use::Variable => return Some((Input::Variable(owned), jvm.state_of_variable(name))),
            Use::Fields => return Some((Input::Fields(owned), 0)),
            Use::Methods => return Some((Input::Methods(owned), 0)),
            Use::Opened | Use::LookedFor | Use::Listed => jvm.places.input(used.access()?, Path::new(name))?,
        };
        if !self.states.contains_key(&input) {
            let is_given = |path: &Path| !self.is_made_by_tests(path);
            let state = is_given(Path::new(name)).then(|| jvm.places.state(&input, &is_given)).flatten();
            self.states.insert(input.clone(), state);
        }
        self.states[&input].map(|state| (input, state))
    }

    /// A folder is modified whenever an entry is added.
    fn is_made_by_tests(&self, path: &Path) -> bool {
        let made = path.metadata().and_then(|it| if it.is_dir() { it.created() } else { it.modified() });
        made.is_ok_and(|time| (self.since..=SystemTime::now()).contains(&time))
    }
}

/// A link keeps its own name, as that is what lies in the project.
fn absolute(name: &str) -> PathBuf {
    let path = std::path::absolute(name).unwrap_or_default();
    path.parent().zip(path.file_name()).map_or_else(|| resolved(&path), |(parent, name)| resolved(parent).join(name))
}

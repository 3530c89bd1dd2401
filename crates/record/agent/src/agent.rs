//! Starts the parts of the agent, and holds them together.

use crate::classes::Classes;
use crate::inputs::Inputs;
use crate::jvm::{Env, Object, Reference};
use crate::lifecycle::Lifecycle;
use crate::link::Link;
use crate::objects::Objects;
use crate::pipe::Pipe;
use crate::sync::locked;
use crate::threads::Threads;
use crate::worker::{self, Memory};
use difa_instrument::Probing;
use difa_model::Secrets;
use difa_project::Build;
use difa_protocol::{AgentOptions, Hello};
use difa_store::Store;
use difa_trace::{Detail, Message, Session};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::SystemTime;

/// Locks are taken in the order of the fields: `objects`, `threads`, `pipe`.
pub struct Agent {
    pub detail: Detail,
    pub probing: Probing,
    /// Whether `run` says which tests to skip.
    pub is_choosing: bool,
    /// It is known from its start that all its work is for a test or a set-up.
    pub is_for_tests: bool,
    pub classes: Classes,
    objects: Mutex<Objects>,
    /// Set once `DifaProbe` is defined.
    pub threads: Arc<OnceLock<Mutex<Threads>>>,
    pub pipe: Arc<Pipe>,
    pub link: Arc<Link>,
    pub lifecycle: Lifecycle,
    pub inputs: Arc<Inputs>,
    memory: Arc<Memory>,
    pub secrets: Secrets,
    /// The last test that was told of a full table of objects.
    test_without_ids: AtomicU32,
}

impl Agent {
    /// `command` is the main class or jar, with its arguments.
    pub fn start(options: &str, command: String) -> Result<Self, String> {
        let mut options: AgentOptions = options.parse().map_err(|error| format!("{error}"))?;
        let build = Build::detect(options.project.as_deref(), &command);
        options.shared = options.process.is_none() && (options.shared || build.is_some());
        let started_at = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let jvm = xxhash_rust::xxh3::xxh3_64_with_seed(&started_at.as_nanos().to_le_bytes(), std::process::id().into());
        let detail = Detail::needed_for(options.profile);
        let (types, is_shared) = (options.profile, options.shared);
        let session = Session { jvm, started_at, types, detail, is_shared, rules_version: difa_model::RULES_VERSION };
        let (pid, parent, process) = (std::process::id(), crate::process::parent(), options.process);
        let hello = Hello { pid, parent, jvm, process, is_tool: build.as_ref().is_some_and(|build| build.is_tool) };
        let (link, welcome) = Link::open(options.channel.as_deref(), hello)?;
        let is_for_tests = process.is_some() || welcome.is_for_item;
        let memory = Arc::new(Memory { limit: difa_recorder::memory_limit(options.memory), of_objects: 0.into() });
        let path = options.store.clone().unwrap_or_else(Store::default_path);
        let store = (!options.log_only && !options.discard).then(|| Store::open_or_create(&path)).transpose();
        let store = store.map_err(|error| error.to_string()).inspect_err(|problem| link.report_to_run(problem))?;
        let pipe = worker::start(&options, store.clone(), session, link.clone(), memory.clone());
        let pipe = Arc::new(Pipe::new(pipe.inspect_err(|problem| link.report_to_run(problem))?));
        if options.shared {
            link.deny_being_test();
        }
        let from_environment = || std::env::var("DIFA_TEST").ok().filter(|name| !name.is_empty());
        let mut secrets = Secrets::of_process();
        // Not every system tells a library the command line.
        secrets.add_words(&[&command]);
        // `run` has masked the name that it gives, and must find the test by it.
        let from_run = options.test.clone().filter(|_| options.channel.is_some());
        let own_name = || secrets.mask_name(&options.test.clone().or_else(from_environment).unwrap_or(command));
        let process_name = from_run.unwrap_or_else(own_name);
        let probing = Probing::needed_for(types, options.log.is_some());
        let (threads, inputs) = (Arc::new(OnceLock::new()), Arc::new(Inputs::new(store, jvm, link.clone(), welcome)));
        Ok(Self {
            lifecycle: Lifecycle::new(threads.clone(), pipe.clone(), link.clone(), inputs.clone()),
            detail,
            probing,
            is_choosing: options.choose,
            is_for_tests,
            classes: Classes::new(&options, build, process_name, probing, pipe.clone(), link.clone(), inputs.clone()),
            // The rest is for the shadows of the objects.
            objects: Mutex::new(Objects::new(memory.limit / 3)),
            threads,
            pipe,
            inputs,
            link,
            memory,
            secrets,
            test_without_ids: u32::MAX.into(),
        })
    }

    pub fn threads(&self) -> MutexGuard<'_, Threads> {
        locked(self.threads.get().expect("`DifaThreads` is initialised before any class is traced"))
    }

    /// The object's id, and whether it is new. `None` if it has none, and may not or cannot get one.
    pub fn id_of(&self, env: Env, object: &Reference<Object>, hash: u32, may_add: bool) -> Option<(u32, bool)> {
        let mut objects = locked(&self.objects);
        let known = objects.find(env, object, hash);
        if known.is_some() || !may_add {
            return known.map(|id| (id, false));
        }
        let id = objects.add(env, object, hash, |dead| self.report_dead(env, dead));
        self.memory.of_objects.store(objects.bytes(), Ordering::Relaxed);
        let test = self.lifecycle.last_test.load(Ordering::Relaxed);
        if id.is_none() && self.test_without_ids.swap(test, Ordering::Relaxed) != test {
            let mebibytes = self.memory.limit >> 20;
            self.pipe.send(Message::Fault(format!(
                "its objects were too many for the memory limit of {mebibytes} MiB: raise it with --memory"
            )));
        }
        id.map(|id| (id, true))
    }

    /// Objects that have grown old stay in the table until the JVM collects all its heap, which may be never.
    pub fn has_room(&self) -> bool {
        locked(&self.objects).bytes() < self.memory.limit / 4
    }

    /// Leaves in `dead` the objects that a path which is still running has named, and returns the others.
    fn report_dead(&self, env: Env, dead: &mut Vec<u32>) -> Vec<u32> {
        let mut threads = self.threads();
        threads.hand_over_all(env, &self.pipe);
        let pending = threads.pending_ids();
        let reported: Vec<_> = dead.extract_if(.., |id| !pending.contains(id)).collect();
        self.pipe.send(Message::Dead(reported.clone()));
        reported
    }
}

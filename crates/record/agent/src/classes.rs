//! Rewrites classes as they load, and tells the collector of them.

use crate::counters::Group;
use crate::inputs::Inputs;
use crate::link::Link;
use crate::originals::Originals;
use crate::pipe::Pipe;
use crate::scope::{Provenance, Scope, Treatment};
use crate::sync::locked;
use difa_instrument::{ClassFile, Hook, Instrumented, Packaged, Probing};
use difa_model::UntracedMethod;
use difa_project::Build;
use difa_protocol::{AgentOptions, Notice};
use difa_trace::{ClassShape, Detail, FieldShape, Message, event};
use rustc_hash::{FxHashMap, FxHashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, Once};

const MISSED: &str = "it was loaded when the stack or the heap had no room for the agent";

pub struct Classes {
    pub scope: Scope,
    detail: Detail,
    probing: Probing,
    pipe: Arc<Pipe>,
    link: Arc<Link>,
    inputs: Arc<Inputs>,
    process_name: String,
    may_be_test: bool,
    first_match: Once,
    next_id: AtomicU32,
    library_types: Mutex<LibraryTypes>,
    hooks: Mutex<Vec<Hook>>,
    originals: Originals,
    /// By the id of a method that has counters.
    groups: Mutex<FxHashMap<u32, Arc<Group>>>,
}

/// The JDK's superclasses of loaded classes. Many were loaded before the agent, so Java describes them by reflection.
#[derive(Default)]
struct LibraryTypes {
    asked_for: FxHashSet<String>,
    wanted: Vec<String>,
}

impl Classes {
    pub fn new(
        options: &AgentOptions,
        build: Option<Build>,
        process_name: String,
        probing: Probing,
        pipe: Arc<Pipe>,
        link: Arc<Link>,
        inputs: Arc<Inputs>,
    ) -> Self {
        Self {
            scope: Scope::new(options, build),
            detail: Detail::needed_for(options.profile),
            probing,
            pipe,
            link,
            inputs,
            process_name,
            may_be_test: !options.shared && options.process.is_none(),
            first_match: Once::new(),
            next_id: AtomicU32::new(1),
            library_types: Mutex::default(),
            hooks: Mutex::default(),
            originals: Originals::default(),
            groups: Mutex::default(),
        }
    }

    pub fn next_library_type(&self) -> Option<String> {
        self.library_types.lock().ok()?.wanted.pop()
    }

    pub fn group_of(&self, method: u32) -> Option<Arc<Group>> {
        locked(&self.groups).get(&method).cloned()
    }

    pub fn add_hook(&self, hook: Hook) {
        self.hooks.lock().into_iter().for_each(|mut hooks| hooks.push(hook.clone()));
    }

    /// `None` leaves the class as it is. Empty `bytes` stand for a class that has loaded without our seeing it.
    pub fn transform(&self, bytes: &[u8], name: &str, loader: u32, provenance: &Provenance) -> Option<Vec<u8>> {
        let class = match ClassFile::parse(bytes) {
            Ok(class) => class,
            Err(error) => {
                let name = name.replace('/', ".");
                if self.scope.treatment(&name, provenance) != Treatment::Untraced {
                    let reason = if bytes.is_empty() { MISSED.to_owned() } else { error.to_string() };
                    self.leave_untraced(UntracedMethod { name, reason });
                }
                return None;
            }
        };
        let shape = difa_instrument::shape(&class, if provenance.is_jdk { 0 } else { loader });
        let is_proxy = shape.superclass.as_deref() == Some("java.lang.reflect.Proxy");
        let treatment =
            if is_proxy { Treatment::Untraced } else { self.scope.examine(&shape.name, &class, provenance) };
        let name = shape.name.clone();
        if !provenance.is_jdk {
            self.inputs.with(|log| log.loaded.add(&name, &provenance.location, treatment != Treatment::Untraced));
        }
        // Traced classes of the JDK lay out their fields as any others do.
        self.add_shape(if treatment == Treatment::Untraced { shape } else { ClassShape { loader, ..shape } });
        if treatment == Treatment::Untraced {
            return if provenance.is_jdk || is_proxy { None } else { self.inputs.watch_library(&class) };
        }
        self.inputs.with(|log| log.note_traced(&name));
        self.first_match.call_once(|| {
            self.link.send(Notice::ClassMatched);
            if self.may_be_test {
                self.pipe.send(Message::ProcessNamed(self.link.claim_name(&self.process_name)));
            }
        });
        // A tool that redefines a class may hand back the bytes that it got from us.
        if difa_instrument::has_probes(&class) {
            return None;
        }
        let rewrite = || self.give_ids(self.instrument(&class, &name, provenance)?, loader, treatment);
        let rewritten = catch_unwind(AssertUnwindSafe(rewrite));
        let rewritten = rewritten
            .unwrap_or_else(|panic| Err(format!("the rewriter failed: {}", difa_recorder::panic_message(&*panic))));
        rewritten.map_err(|reason| self.leave_untraced(UntracedMethod { name, reason })).ok()
    }

    fn give_ids(&self, instrumented: Instrumented, loader: u32, treatment: Treatment) -> Result<Vec<u8>, String> {
        let take_ids = |next: u32| Some(next + instrumented.plan.id_count).filter(|&end| end < event::ID_LIMIT);
        let first_id = self.next_id.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_ids);
        let first_id = first_id.map_err(|_| "the JVM has loaded too much traced code")?;
        let bytes = self.inputs.watch_traced(instrumented.link(first_id));
        instrumented.untraced.into_iter().for_each(|method| self.leave_untraced(method));
        for group in instrumented.counters.into_iter().map(|plan| Arc::new(Group { first_id, plan })) {
            locked(&self.groups).extend(group.plan.method_ids().map(|id| (first_id + id, group.clone())));
        }
        let is_test_code = treatment == Treatment::TestCode;
        self.pipe.send(Message::Class { loader, first_id, is_test_code, plan: Box::new(instrumented.plan) });
        Ok(bytes)
    }

    fn instrument(&self, class: &ClassFile, name: &str, provenance: &Provenance) -> Result<Instrumented, String> {
        let instrumented = if difa_instrument::has_jacoco_probes(class) {
            let original = self.originals.find(&provenance.location, name, class);
            self.instrument_after_jacoco(
                &original.ok_or("JaCoCo has rewritten it, and its original is not on disk")?,
                class,
            )
        } else {
            self.instrument_alone(class)
        };
        instrumented.map_err(|error| error.to_string())
    }

    fn instrument_after_jacoco(&self, on_disk: &[u8], rewritten: &ClassFile) -> difa_instrument::Result<Instrumented> {
        let unpacked = Packaged::open(&ClassFile::parse(on_disk)?, self.detail).map(|packaged| packaged.original);
        let original = ClassFile::parse(unpacked.as_deref().unwrap_or(on_disk))?;
        difa_instrument::instrument_after_jacoco(&original, rewritten, self.probing)
    }

    fn instrument_alone(&self, class: &ClassFile) -> difa_instrument::Result<Instrumented> {
        match Packaged::open(class, self.detail) {
            // Classes that were instrumented ahead of time have no probes for values, and no counters.
            Some(Packaged { instrumented: Some(instrumented), .. })
                if !(self.probing.has_values || self.probing.has_counters) =>
            {
                Ok(instrumented)
            }
            Some(Packaged { original, .. }) => difa_instrument::instrument(&ClassFile::parse(&original)?, self.probing),
            None => difa_instrument::instrument(class, self.probing),
        }
    }

    fn leave_untraced(&self, method: UntracedMethod) {
        self.link.send(Notice::Untraced(method.clone()));
        self.pipe.send(Message::Untraced(method));
    }

    fn add_shape(&self, shape: ClassShape) {
        if self.detail < Detail::Accesses {
            return;
        }
        let is_library =
            |name: &&String| (name.starts_with("java.") || name.starts_with("javax.")) && *name != "java.lang.Object";
        if let Some(superclass) = shape.superclass.as_ref().filter(is_library)
            && self.scope.treatment(superclass, &Provenance { is_jdk: true, location: String::new() })
                == Treatment::Untraced
            && let Ok(mut types) = self.library_types.lock()
            && types.asked_for.insert(superclass.clone())
        {
            types.wanted.push(superclass.clone());
        }
        self.pipe.send(Message::Shape(shape));
    }

    /// `description` has the superclass on its first line, then `static` or `instance`, name and descriptor by fields.
    pub fn describe_library_type(&self, name: String, description: &str) {
        let mut lines = description.lines();
        let superclass = lines.next().map(str::to_owned);
        let field = |line: &str| {
            let [kind, name, descriptor] = line.split(' ').collect::<Vec<_>>().try_into().ok()?;
            Some(FieldShape { name: name.into(), descriptor: descriptor.into(), is_static: kind == "static" })
        };
        self.add_shape(ClassShape {
            loader: 0,
            name,
            superclass,
            interfaces: Vec::new(),
            fields: lines.filter_map(field).collect(),
        });
    }

    pub fn insert_hooks(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let hooks = self.hooks.lock().ok()?.clone();
        let hooked = ClassFile::parse(bytes).and_then(|class| difa_instrument::insert_hooks(&class, &hooks));
        hooked.map_err(|error| self.link.send(Notice::Failure(format!("cannot hook a class: {error}")))).ok()
    }
}

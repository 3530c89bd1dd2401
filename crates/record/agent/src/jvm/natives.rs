//! The native methods of `difa.agent.Agent` and `java.lang.DifaNative`.

use super::jni::{Bytes, Class, Env, JavaString, Object, Reference};
use super::probe::{ProbeFields, ProbeObject};
use super::{choice_natives, framework_natives, shutdown};
use crate::scope::Provenance;
use crate::threads::Threads;
use crate::{AGENT, Agent};
use difa_instrument::Hook;
use difa_model::Outcome;
use difa_protocol::{Answer, Notice, Question};
use difa_trace::{Detail, Message};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// As in `DifaObjects.java`.
const NO_ID: i32 = 1;
/// From Java 24 on, a JVM that finds an agent beside one of these prints errors to standard output.
const ARCHIVE_FLAGS: [&str; 4] =
    ["-XX:AOTCache", "-XX:AOTConfiguration", "-XX:SharedArchiveFile", "-XX:AOTCacheOutput"];

pub(super) type Owner<'call> = Reference<'call, Class>;
pub(super) type Text<'call> = Reference<'call, JavaString>;

/// With `-agentpath`, the JVM finds our native methods here, and prints no warning about `System.load`.
#[unsafe(no_mangle)]
extern "system" fn Agent_OnLoad(_vm: *mut c_void, _options: *mut c_void, _reserved: *mut c_void) -> i32 {
    if guarded(silence_panics).is_ok() { jni_sys::JNI_OK } else { jni_sys::JNI_ERR }
}

/// Our panics are caught and reported; the default hook would also print into the program's own output.
fn silence_panics() {
    std::panic::set_hook(Box::new(|_| {}));
}

/// Returns null, or the reason why the agent cannot run.
#[unsafe(no_mangle)]
extern "system" fn Java_difa_agent_Agent_start<'call>(
    env: Env<'call>,
    _: Owner,
    options: Text,
    command: Text,
) -> Text<'call> {
    let start = || {
        silence_panics();
        let agent = Agent::start(&text(env, &options), text(env, &command))?;
        let arguments = env.arguments_since_java_24();
        let is_given = |flag: &&str| arguments.iter().any(|argument| argument.split('=').next() == Some(flag));
        ARCHIVE_FLAGS.into_iter().filter(is_given).for_each(|flag| agent.link.send(Notice::ArchiveFlag(flag.into())));
        AGENT.get_or_init(|| agent);
        shutdown::watch(env)
    };
    guarded(start).flatten().err().map(|problem| env.new_string(&problem)).unwrap_or_default()
}

#[unsafe(no_mangle)]
extern "system" fn Java_difa_agent_Agent_define<'call>(
    env: Env<'call>,
    _: Owner,
    bytes: Reference<Bytes>,
) -> Owner<'call> {
    with_agent(|_| env.define_boot_class(&env.bytes(&bytes)))
}

#[unsafe(no_mangle)]
extern "system" fn Java_difa_agent_Agent_accept(env: Env, _agent: *mut c_void, class: Owner) {
    let methods = [
        (c"ordersThreads", c"()Z", orders_threads as *const ()),
        (c"hasIncludes", c"()Z", has_includes as _),
        (c"prepareThreads", c"(J)Z", prepare_threads as _),
        (c"probeOf", c"(Ljava/lang/Thread;I)Ljava/lang/DifaProbe;", probe_of as _),
        (c"addThread", c"(Ljava/lang/DifaProbe;Ljava/lang/Thread;II)Z", add_thread as _),
        (c"release", c"(I)Z", release as _),
        (c"empty", c"(I)V", empty as _),
        (c"idOf", c"(Ljava/lang/Object;IZ)I", id_of as _),
        (c"scope", c"(ILjava/lang/String;)V", scope as _),
        (c"beginTest", c"(ILjava/lang/String;)I", begin_test as _),
        (c"testProperty", c"(ILjava/lang/String;Ljava/lang/String;)V", test_property as _),
        (c"endTest", c"(II)V", end_test as _),
        (c"fault", c"(Ljava/lang/String;)V", fault as _),
        (c"failure", c"(Ljava/lang/String;)V", failure as _),
        (c"module", c"(Ljava/lang/String;)Ljava/lang/String;", module as _),
        (c"isInOtherModule", c"(Ljava/lang/String;Ljava/lang/String;)Z", is_in_other_module as _),
        (c"nextItem", c"()[B", next_item as _),
        (c"itemDone", c"(IZ)V", item_done as _),
        (c"loader", c"(II)V", loader as _),
        (c"transform", c"([BLjava/lang/String;IZLjava/lang/String;)[B", transform as _),
        (c"nextLibraryType", c"()Ljava/lang/String;", next_library_type as _),
        (c"describeLibraryType", c"(Ljava/lang/String;Ljava/lang/String;)V", describe_library_type as _),
        (
            c"addHook",
            c"(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;)V",
            add_hook as _,
        ),
        (c"insertHooks", c"([B)[B", insert_hooks as _),
    ];
    // SAFETY: each function below takes the environment, the class, and then the types of its descriptor.
    with_agent(|_| unsafe { env.register(&class, &methods) });
    framework_natives::register(env, &class);
    super::input_natives::register(env, &class);
    choice_natives::register(env, &class);
    super::flow_natives::register(env, &class);
    super::counter_natives::register(env, &class);
    super::coverage_natives::register(env, &class);
}

/// A panic must not cross into the JVM, which it would abort. So all that the JVM calls goes through here.
fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|panic| format!("the agent failed: {}", difa_recorder::panic_message(&*panic)))
}

pub(super) fn with_agent<T: Default>(work: impl FnOnce(&Agent) -> T) -> T {
    let Some(agent) = AGENT.get() else { return T::default() };
    guarded(|| work(agent)).unwrap_or_else(|problem| {
        let _ = guarded(|| agent.report_fault(problem));
        T::default()
    })
}

pub(super) fn send(message: impl FnOnce(&Agent) -> Message) {
    with_agent(|agent| agent.pipe.send(message(agent)));
}

pub(super) fn text(env: Env, text: &Text) -> String {
    env.string(text).unwrap_or_default()
}

extern "system" fn orders_threads(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.detail >= Detail::Accesses)
}

extern "system" fn has_includes(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.classes.scope.has_includes())
}

extern "system" fn prepare_threads(env: Env, _: Owner, heap_bytes: u64) -> bool {
    let threads = || ProbeFields::find(env).map(|fields| Threads::new(fields, heap_bytes).into());
    with_agent(|agent| threads().is_some_and(|threads| agent.threads.set(threads).is_ok()))
}

extern "system" fn probe_of<'call>(
    env: Env<'call>,
    _: Owner,
    thread: Reference<Object>,
    hash: u32,
) -> Reference<'call, ProbeObject> {
    with_agent(|agent| Some(agent.threads().probe_of(env, &thread, hash)?.object.local(env))).unwrap_or_default()
}

extern "system" fn add_thread(
    env: Env,
    _: Owner,
    probe: Reference<ProbeObject>,
    thread: Reference<Object>,
    hash: u32,
    inherited_test: u32,
) -> bool {
    with_agent(|agent| {
        let thread = agent.threads().add(env, &agent.pipe, (&probe, &thread), hash);
        if let (Some(thread), 1..) = (thread, inherited_test) {
            agent.pipe.send(Message::ThreadStarted { thread, inherited_test });
        }
        thread.is_some()
    })
}

extern "system" fn release(env: Env, _: Owner, thread: u32) -> bool {
    with_agent(|agent| agent.threads().release(env, &agent.pipe, thread))
}

extern "system" fn empty(env: Env, _: Owner, thread: u32) {
    with_agent(|agent| agent.threads().empty(env, &agent.pipe, thread));
}

/// The complement of the id if it is new.
extern "system" fn id_of(env: Env, _: Owner, object: Reference<Object>, hash: u32, may_add: u8) -> i32 {
    let found = with_agent(|agent| agent.id_of(env, &object, hash, may_add != 0));
    found.map_or(NO_ID, |(id, is_new)| if is_new { !id } else { id }.cast_signed())
}

extern "system" fn scope(env: Env, _: Owner, thread: u32, scope: Text) {
    with_agent(|agent| {
        agent.link.deny_being_test();
        agent.inputs.with(|log| log.set_scope(text(env, &scope)));
        agent.send_after_events(env, Message::Scope { thread, scope: text(env, &scope) });
    });
}

extern "system" fn begin_test(env: Env, _: Owner, thread: u32, name: Text) -> u32 {
    with_agent(|agent| agent.begin_test(env, thread, text(env, &name)))
}

extern "system" fn test_property(env: Env, _: Owner, test: u32, key: Text, value: Text) {
    send(|_| Message::TestProperty { test, key: text(env, &key), value: text(env, &value) });
}

/// Any other than `DifaTests`' first five means that the test was skipped.
fn outcome(number: u32) -> Option<Outcome> {
    [Outcome::Pass, Outcome::Fail, Outcome::Timeout, Outcome::Crash, Outcome::Unknown].get(number as usize).copied()
}

extern "system" fn end_test(env: Env, _: Owner, test: u32, number: u32) {
    with_agent(|agent| agent.end_test(env, test, outcome(number)));
}

extern "system" fn fault(env: Env, _: Owner, reason: Text) {
    send(|_| Message::Fault(text(env, &reason)));
}

extern "system" fn failure(env: Env, _: Owner, problem: Text) {
    with_agent(|agent| agent.link.send(Notice::Failure(text(env, &problem))));
}

extern "system" fn module<'call>(env: Env<'call>, _: Owner, folder: Text) -> Text<'call> {
    let module = with_agent(|agent| agent.classes.scope.build.as_ref()?.module(text(env, &folder).as_ref()));
    module.map(|name| env.new_string(&name)).unwrap_or_default()
}

extern "system" fn is_in_other_module(env: Env, _: Owner, class: Text, module: Text) -> bool {
    let (class, module) = (text(env, &class), text(env, &module));
    with_agent(|agent| {
        agent.classes.scope.build.as_ref().is_some_and(|build| build.is_in_other_module(&class, &module))
    })
}

/// Its words, each ended by a zero byte; or null after the last.
extern "system" fn next_item<'call>(env: Env<'call>, _: Owner) -> Reference<'call, Bytes> {
    with_agent(|agent| match agent.link.ask(Question::NextItem) {
        Some(Answer::Item(Some(words))) => env.new_bytes((words.join("\0") + "\0").as_bytes()),
        _ => Reference::default(),
    })
}

extern "system" fn item_done(_: Env, _: Owner, number: u32, is_jvm_fit: u8) {
    let outcome = outcome(number).unwrap_or(Outcome::Unknown);
    with_agent(|agent| agent.link.send(Notice::ItemDone { outcome, is_jvm_fit: is_jvm_fit != 0 && agent.has_room() }));
}

extern "system" fn loader(_: Env, _: Owner, id: u32, parent: u32) {
    send(|_| Message::Loader { id, parent });
}

extern "system" fn transform<'call>(
    env: Env<'call>,
    _: Owner,
    bytes: Reference<Bytes>,
    name: Text,
    loader: u32,
    is_jdk: u8,
    location: Text,
) -> Reference<'call, Bytes> {
    let provenance = Provenance { is_jdk: is_jdk != 0, location: text(env, &location) };
    let rewritten = with_agent(|agent| {
        agent.pipe.cost.add_time_of(|| agent.transform(&env.bytes(&bytes), &text(env, &name), loader, &provenance))
    });
    rewritten.map(|bytes| env.new_bytes(&bytes)).unwrap_or_default()
}

extern "system" fn next_library_type<'call>(env: Env<'call>, _: Owner) -> Text<'call> {
    with_agent(|agent| agent.classes.next_library_type()).map(|name| env.new_string(&name)).unwrap_or_default()
}

extern "system" fn describe_library_type(env: Env, _: Owner, name: Text, description: Text) {
    with_agent(|agent| agent.describe_library_type(text(env, &name), &text(env, &description)));
}

extern "system" fn add_hook(
    env: Env,
    _: Owner,
    class: Text,
    method: Text,
    descriptor: Text,
    hook_class: Text,
    hook_method: Text,
) {
    let [class, method, hook_class, hook_method] =
        [class, method, hook_class, hook_method].map(|name| text(env, &name));
    with_agent(|agent| {
        let descriptor = env.string(&descriptor);
        agent.classes.add_hook(Hook { class, method, descriptor, hook_class, hook_method, ..Hook::default() })
    });
}

extern "system" fn insert_hooks<'call>(env: Env<'call>, _: Owner, bytes: Reference<Bytes>) -> Reference<'call, Bytes> {
    with_agent(|agent| agent.insert_hooks(&env.bytes(&bytes))).map(|bytes| env.new_bytes(&bytes)).unwrap_or_default()
}

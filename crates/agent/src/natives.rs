//! The native methods of `difa.agent.Agent` and `java.lang.DifaNative`.

use crate::jni::{Bytes, Class, Env, Ints, JavaString, Reference};
use crate::scope::Provenance;
use crate::{AGENT, Agent, shutdown};
use difa_instrument::Hook;
use difa_model::Outcome;
use difa_protocol::Notice;
use difa_trace::{Detail, Message};
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

type Owner<'call> = Reference<'call, Class>;
type Text<'call> = Reference<'call, JavaString>;

/// With `-agentpath`, the JVM finds our native methods here, and prints no warning about `System.load`.
#[unsafe(no_mangle)]
extern "system" fn Agent_OnLoad(_vm: *mut c_void, _options: *mut c_void, _reserved: *mut c_void) -> i32 {
    0
}

/// Returns null, or the reason why the agent cannot run.
#[unsafe(no_mangle)]
extern "system" fn Java_difa_agent_Agent_start<'call>(
    env: Env<'call>,
    _: Owner,
    options: Text,
    command: Text,
) -> Text<'call> {
    // Our panics are caught and reported; the default hook would also print into the program's own output.
    std::panic::set_hook(Box::new(|_| {}));
    let started = Agent::start(&env.string(&options).unwrap_or_default(), env.string(&command).unwrap_or_default());
    match started.and_then(|agent| shutdown::watch(env).map(|()| AGENT.get_or_init(|| agent))) {
        Ok(_) => Text::default(),
        Err(problem) => env.new_string(&problem),
    }
}

#[unsafe(no_mangle)]
extern "system" fn Java_difa_agent_Agent_define<'call>(
    env: Env<'call>,
    _: Owner,
    bytes: Reference<Bytes>,
) -> Owner<'call> {
    env.define_boot_class(&env.bytes(&bytes))
}

#[unsafe(no_mangle)]
extern "system" fn Java_difa_agent_Agent_accept(env: Env, _agent: *mut c_void, class: Owner) {
    let methods = [
        (c"ordersThreads", c"()Z", orders_threads as *const ()),
        (c"hasIncludes", c"()Z", has_includes as _),
        (c"addEvents", c"(I[III)I", add_events as _),
        (c"bury", c"([II)V", bury as _),
        (c"threadStarted", c"(II)V", thread_started as _),
        (c"threadEnded", c"(I)V", thread_ended as _),
        (c"scope", c"(ILjava/lang/String;)V", scope as _),
        (c"testBegan", c"(IILjava/lang/String;)V", test_began as _),
        (c"testProperty", c"(ILjava/lang/String;Ljava/lang/String;)V", test_property as _),
        (c"testEnded", c"(II)V", test_ended as _),
        (c"fault", c"(Ljava/lang/String;)V", fault as _),
        (c"failure", c"(Ljava/lang/String;)V", failure as _),
        (c"module", c"(Ljava/lang/String;)Ljava/lang/String;", module as _),
        (c"isInOtherModule", c"(Ljava/lang/String;Ljava/lang/String;)Z", is_in_other_module as _),
        (c"awaitSaved", c"()V", await_saved as _),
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
    unsafe { env.register(&class, &methods) };
}

/// A panic must not cross into the JVM, which it would abort.
fn with_agent<T: Default>(work: impl FnOnce(&Agent) -> T) -> T {
    let Some(agent) = AGENT.get() else { return T::default() };
    catch_unwind(AssertUnwindSafe(|| work(agent))).unwrap_or_else(|panic| {
        agent.pipe.send(Message::Fault(format!("the agent failed: {}", difa_recorder::panic_message(&*panic))));
        T::default()
    })
}

fn send(message: impl FnOnce(&Agent) -> Message) {
    with_agent(|agent| agent.pipe.send(message(agent)));
}

fn text(env: Env, text: &Text) -> String {
    env.string(text).unwrap_or_default()
}

extern "system" fn orders_threads(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.detail >= Detail::Accesses)
}

extern "system" fn has_includes(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.classes.scope.has_includes())
}

/// Returns how many words it took. A zero is a word that its own thread is still writing, so it stops there.
extern "system" fn add_events(env: Env, _: Owner, thread: u32, buffer: Reference<Ints>, from: i32, to: i32) -> i32 {
    with_agent(|agent| {
        agent.pipe.add_events(thread, |words| {
            let start = words.len();
            env.append_ints(&buffer, from, to, words);
            if words[start..].contains(&0) {
                words.truncate(start + words[start..].iter().take_while(|&&word| word != 0).count());
            }
            (words.len() - start) as i32
        })
    })
}

extern "system" fn bury(env: Env, _: Owner, ids: Reference<Ints>, count: i32) {
    let mut dead = Vec::new();
    env.append_ints(&ids, 0, count, &mut dead);
    send(|_| Message::Dead(dead));
}

extern "system" fn thread_started(_: Env, _: Owner, thread: u32, inherited_test: u32) {
    send(|_| Message::ThreadStarted { thread, inherited_test });
}

extern "system" fn thread_ended(_: Env, _: Owner, thread: u32) {
    send(|_| Message::ThreadEnded { thread });
}

extern "system" fn scope(env: Env, _: Owner, thread: u32, scope: Text) {
    send(|agent| {
        agent.notices.deny_being_test();
        Message::Scope { thread, scope: text(env, &scope) }
    });
}

extern "system" fn test_began(env: Env, _: Owner, thread: u32, test: u32, name: Text) {
    send(|agent| {
        let name = text(env, &name);
        agent.notices.send(Notice::TestBegan { name: name.clone() });
        Message::TestBegan { thread, test, name, at: agent.started.elapsed() }
    });
}

extern "system" fn test_property(env: Env, _: Owner, test: u32, key: Text, value: Text) {
    send(|_| Message::TestProperty { test, key: text(env, &key), value: text(env, &value) });
}

/// Any other outcome than `DifaTests`' first five means that the test was skipped.
extern "system" fn test_ended(_: Env, _: Owner, test: u32, outcome: u32) {
    let outcomes = [Outcome::Pass, Outcome::Fail, Outcome::Timeout, Outcome::Crash, Outcome::Unknown];
    send(|agent| Message::TestEnded {
        test,
        outcome: outcomes.get(outcome as usize).copied(),
        at: agent.started.elapsed(),
    });
}

extern "system" fn fault(env: Env, _: Owner, reason: Text) {
    send(|_| Message::Fault(text(env, &reason)));
}

extern "system" fn failure(env: Env, _: Owner, problem: Text) {
    with_agent(|agent| agent.notices.send(Notice::Failure(text(env, &problem))));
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

extern "system" fn await_saved(_: Env, _: Owner) {
    with_agent(|agent| agent.pipe.wait());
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
    let rewritten = with_agent(|agent| agent.transform(&env.bytes(&bytes), &text(env, &name), loader, &provenance));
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
        agent.classes.add_hook(Hook { class, method, descriptor: env.string(&descriptor), hook_class, hook_method })
    });
}

extern "system" fn insert_hooks<'call>(env: Env<'call>, _: Owner, bytes: Reference<Bytes>) -> Reference<'call, Bytes> {
    with_agent(|agent| agent.insert_hooks(&env.bytes(&bytes))).map(|bytes| env.new_bytes(&bytes)).unwrap_or_default()
}

//! The native methods of `java.lang.DifaNative` by which threads hand over their events, and objects get their ids.

use super::boundary::{Owner, with_agent};
use crate::jvm::{Env, Object, ProbeFields, ProbeObject, Reference};
use crate::threads::Threads;
use difa_trace::{Detail, Message};

/// As in `DifaObjects.java`.
const NO_ID: i32 = 1;

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"ordersThreads", c"()Z", orders_threads as *const ()),
        (c"prepareThreads", c"(J)Z", prepare_threads as _),
        (c"probeOf", c"(Ljava/lang/Thread;I)Ljava/lang/DifaProbe;", probe_of as _),
        (c"addThread", c"(Ljava/lang/DifaProbe;Ljava/lang/Thread;II)Z", add_thread as _),
        (c"release", c"(I)Z", release as _),
        (c"empty", c"(I)V", empty as _),
        (c"idOf", c"(Ljava/lang/Object;IZ)I", id_of as _),
    ];
    // SAFETY: each function below takes the environment, the class, and then the types of its descriptor.
    with_agent(|_| unsafe { env.register(class, &methods) });
}

extern "system" fn orders_threads(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.detail >= Detail::Accesses)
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

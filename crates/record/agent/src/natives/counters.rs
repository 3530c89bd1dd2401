//! The native methods of `java.lang.DifaNative` that `DifaCounters` needs.

use super::boundary::{Owner, send, with_agent};
use crate::counters::TableKey;
use crate::jvm::{Env, Longs, Reference};
use difa_trace::Message;

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"hasCounters", c"()Z", has_counters as *const ()),
        (c"counters", c"(III)[J", counters as _),
        (c"closeCounters", c"(II)V", close_counters as _),
        (c"noteExhaustion", c"()V", note_exhaustion as _),
    ];
    // SAFETY: each function below takes the environment, the class, and then the types of its descriptor.
    with_agent(|_| unsafe { env.register(class, &methods) });
}

extern "system" fn has_counters(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.probing.has_counters)
}

extern "system" fn counters<'call>(
    env: Env<'call>,
    _: Owner,
    thread: u32,
    table: TableKey,
    method: u32,
) -> Reference<'call, Longs> {
    let array = with_agent(|agent| {
        let group = agent.classes.group_of(method)?;
        agent.threads().counters(thread).array(env, table, &group)
    });
    array.unwrap_or_default()
}

extern "system" fn close_counters(env: Env, _: Owner, thread: u32, table: TableKey) {
    with_agent(|agent| agent.threads().close_counters(env, &agent.pipe, thread, table));
}

extern "system" fn note_exhaustion(_: Env, _: Owner) {
    send(|_| Message::Fault(difa_model::OUT_OF_STACK_OR_HEAP.into()));
}

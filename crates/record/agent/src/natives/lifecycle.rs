//! The native methods of `java.lang.DifaNative` that tell where tests begin and end, and what went wrong.

use super::boundary::{Owner, Text, send, text, with_agent};
use crate::jvm::{Bytes, Env, Reference};
use difa_model::Outcome;
use difa_protocol::{Answer, Notice, Question};
use difa_trace::Message;

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"scope", c"(ILjava/lang/String;)V", scope as *const ()),
        (c"beginTest", c"(ILjava/lang/String;)I", begin_test as _),
        (c"testProperty", c"(ILjava/lang/String;Ljava/lang/String;)V", test_property as _),
        (c"endTest", c"(II)V", end_test as _),
        (c"fault", c"(Ljava/lang/String;)V", fault as _),
        (c"failure", c"(Ljava/lang/String;)V", failure as _),
        (c"nextItem", c"()[B", next_item as _),
        (c"itemDone", c"(IZ)V", item_done as _),
    ];
    // SAFETY: each function below takes the environment, the class, and then the types of its descriptor.
    with_agent(|_| unsafe { env.register(class, &methods) });
}

extern "system" fn scope(env: Env, _: Owner, thread: u32, scope: Text) {
    with_agent(|agent| {
        agent.link.deny_being_test();
        agent.inputs.with(|log| log.set_scope(text(env, &scope)));
        agent.lifecycle.send_after_events(env, Message::Scope { thread, scope: text(env, &scope) });
        agent.lifecycle.tell_of_setups();
    });
}

extern "system" fn begin_test(env: Env, _: Owner, thread: u32, name: Text) -> u32 {
    with_agent(|agent| agent.lifecycle.begin_test(env, thread, text(env, &name)))
}

extern "system" fn test_property(env: Env, _: Owner, test: u32, key: Text, value: Text) {
    send(|_| Message::TestProperty { test, key: text(env, &key), value: text(env, &value) });
}

/// Any other than `DifaTests`' first five means that the test was skipped.
fn outcome(number: u32) -> Option<Outcome> {
    [Outcome::Pass, Outcome::Fail, Outcome::Timeout, Outcome::Crash, Outcome::Unknown].get(number as usize).copied()
}

extern "system" fn end_test(env: Env, _: Owner, test: u32, number: u32) {
    with_agent(|agent| agent.lifecycle.end_test(env, test, outcome(number)));
}

extern "system" fn fault(env: Env, _: Owner, reason: Text) {
    send(|_| Message::Fault(text(env, &reason)));
}

extern "system" fn failure(env: Env, _: Owner, problem: Text) {
    with_agent(|agent| agent.link.send(Notice::Failure(text(env, &problem))));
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

//! The native methods of `java.lang.DifaNative` that hook the JDK for `DifaPlaces`, and JaCoCo for `DifaCoverage`.

use super::boundary::{Owner, Text, text, with_agent};
use crate::jvm::Env;
use difa_instrument::Hook;
use difa_trace::Detail;

/// As in `DifaNative.java`.
const WITH_RESULT: u32 = 1;
const AT_END: u32 = 2;
const INSTEAD: u32 = 3;

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"followsFlows", c"()Z", follows_flows as *const ()),
        (
            c"addHookAt",
            c"(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;I)V",
            add_hook_at as _,
        ),
    ];
    // SAFETY: each function below takes the environment, the class, and then the types of its descriptor.
    with_agent(|_| unsafe { env.register(class, &methods) });
}

extern "system" fn follows_flows(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.detail == Detail::Flows)
}

extern "system" fn add_hook_at(env: Env, _: Owner, class: Text, method: Text, hook_class: Text, hook: Text, when: u32) {
    with_agent(|agent| {
        agent.classes.add_hook(Hook {
            class: text(env, &class),
            method: text(env, &method),
            hook_class: text(env, &hook_class),
            hook_method: text(env, &hook),
            takes_result: when == WITH_RESULT,
            is_at_end: when == AT_END,
            may_replace: when == INSTEAD,
            ..Hook::default()
        })
    });
}

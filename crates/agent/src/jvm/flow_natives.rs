//! The native methods of `java.lang.DifaNative` that hook the JDK for `DifaPlaces`.

use super::jni::Env;
use super::natives::{Owner, Text, text, with_agent};
use difa_instrument::Hook;
use difa_trace::Detail;

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"followsFlows", c"()Z", follows_flows as *const ()),
        (c"addPlaceHook", c"(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Z)V", add_place_hook as _),
    ];
    // SAFETY: each function below takes the environment, the class, and then the types of its descriptor.
    with_agent(|_| unsafe { env.register(class, &methods) });
}

extern "system" fn follows_flows(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.detail == Detail::Flows)
}

extern "system" fn add_place_hook(env: Env, _: Owner, class: Text, method: Text, hook: Text, takes_result: u8) {
    with_agent(|agent| {
        agent.classes.add_hook(Hook {
            class: text(env, &class),
            method: text(env, &method),
            hook_class: "java/lang/DifaPlaces".into(),
            hook_method: text(env, &hook),
            takes_result: takes_result != 0,
            ..Hook::default()
        })
    });
}

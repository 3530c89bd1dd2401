//! The native methods of `java.lang.DifaNative` that rewrite classes, and say where they belong.

use super::boundary::{Owner, Text, send, text, with_agent};
use crate::jvm::{Bytes, Env, Reference};
use crate::scope::Provenance;
use difa_instrument::Hook;
use difa_trace::Message;

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"hasIncludes", c"()Z", has_includes as *const ()),
        (c"module", c"(Ljava/lang/String;)Ljava/lang/String;", module as _),
        (c"isInOtherModule", c"(Ljava/lang/String;Ljava/lang/String;)Z", is_in_other_module as _),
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
    with_agent(|_| unsafe { env.register(class, &methods) });
}

extern "system" fn has_includes(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.classes.scope.has_includes())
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
        agent
            .pipe
            .cost
            .add_time_of(|| agent.classes.transform(&env.bytes(&bytes), &text(env, &name), loader, &provenance))
    });
    rewritten.map(|bytes| env.new_bytes(&bytes)).unwrap_or_default()
}

extern "system" fn next_library_type<'call>(env: Env<'call>, _: Owner) -> Text<'call> {
    with_agent(|agent| agent.classes.next_library_type()).map(|name| env.new_string(&name)).unwrap_or_default()
}

extern "system" fn describe_library_type(env: Env, _: Owner, name: Text, description: Text) {
    with_agent(|agent| agent.classes.describe_library_type(text(env, &name), &text(env, &description)));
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
    with_agent(|agent| agent.classes.insert_hooks(&env.bytes(&bytes)))
        .map(|bytes| env.new_bytes(&bytes))
        .unwrap_or_default()
}

//! The native methods of `java.lang.DifaNative` that tell of files, properties and reflection.

use super::jni::Env;
use super::natives::{Owner, Text, text, with_agent};
use difa_inputs::Use;

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"wantsInput", c"(ILjava/lang/String;)Z", wants_input as *const ()),
        (c"noteInput", c"(ILjava/lang/String;Ljava/lang/String;)V", note_input as _),
        (c"noteJvm", c"(Ljava/lang/String;)V", note_jvm as _),
    ];
    // SAFETY: each function below takes the environment, the class, and then the types of its descriptor.
    with_agent(|_| unsafe { env.register(class, &methods) });
}

extern "system" fn wants_input(env: Env, _: Owner, kind: u32, name: Text) -> bool {
    with_agent(|agent| {
        let name = text(env, &name);
        agent.inputs.with(|log| log.wants(Use::ALL[kind as usize], &name))
    })
}

extern "system" fn note_input(env: Env, _: Owner, kind: u32, name: Text, frames: Text) {
    with_agent(|agent| {
        let (name, frames) = (text(env, &name), text(env, &frames));
        agent.pipe.cost.add_input();
        agent.inputs.with(|log| log.note(Use::ALL[kind as usize], &name, &frames));
    });
}

extern "system" fn note_jvm(env: Env, _: Owner, description: Text) {
    with_agent(|agent| agent.inputs.save_surroundings(&text(env, &description), &agent.classes.scope));
}

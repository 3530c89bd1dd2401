//! The native methods of `java.lang.DifaNative` that tell of files, properties, reflection and shared state.

use super::boundary::{Owner, Text, text, with_agent};
use crate::jvm::Env;
use difa_recorder::{StepKind, Use};

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"wantsInput", c"(ILjava/lang/String;)Z", wants_input as *const ()),
        (c"noteInputByCaller", c"(ILjava/lang/String;Ljava/lang/String;)Z", note_input_by_caller as _),
        (c"noteInput", c"(ILjava/lang/String;Ljava/lang/String;)V", note_input as _),
        (c"noteJvm", c"(Ljava/lang/String;)Z", note_jvm as _),
        (c"isTraced", c"(Ljava/lang/String;)Z", is_traced as _),
        (c"endStep", c"(IILjava/lang/String;Ljava/lang/String;)V", end_step as _),
        (c"nextSecret", c"()Ljava/lang/String;", next_secret as _),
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

extern "system" fn note_input_by_caller(env: Env, _: Owner, kind: u32, name: Text, caller: Text) -> bool {
    with_agent(|agent| {
        let (name, caller) = (text(env, &name), text(env, &caller));
        agent.inputs.with(|log| log.note_by_caller(Use::ALL[kind as usize], &name, &caller))
    })
}

extern "system" fn note_input(env: Env, _: Owner, kind: u32, name: Text, frames: Text) {
    with_agent(|agent| {
        let (name, frames) = (text(env, &name), text(env, &frames));
        agent.pipe.cost.add_input();
        agent.inputs.with(|log| log.note(Use::ALL[kind as usize], &name, &frames));
    });
}

extern "system" fn note_jvm(env: Env, _: Owner, description: Text) -> bool {
    with_agent(|agent| agent.inputs.save_surroundings(&text(env, &description)))
}

extern "system" fn is_traced(env: Env, _: Owner, name: Text) -> bool {
    with_agent(|agent| {
        let name = text(env, &name).replace('/', ".");
        agent.inputs.with(|log| log.is_traced(&name))
    })
}

extern "system" fn end_step(env: Env, _: Owner, kind: u32, test: u32, scope: Text, report: Text) {
    with_agent(|agent| {
        agent.inputs.end_step(StepKind::ALL[kind as usize], test, &text(env, &scope), env.string(&report).as_deref())
    });
}

extern "system" fn next_secret<'call>(env: Env<'call>, _: Owner) -> Text<'call> {
    let secret = with_agent(|agent| agent.inputs.with(|log| log.next_secret()));
    secret.map(|(digest, value)| env.new_string(&format!("{digest} {value}"))).unwrap_or_default()
}

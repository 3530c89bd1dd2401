//! The native methods of `java.lang.DifaNative` that only the plug-ins for test frameworks need.

use super::boundary::{Owner, Text, send, text, with_agent};
use crate::jvm::Env;
use az::StrictAs;
use difa_instrument::Hook;
use difa_trace::Message;

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"addFrameworkHook", c"(Ljava/lang/String;Ljava/lang/String;IZ)V", add_framework_hook as *const ()),
        (c"redirectCalls", c"(Ljava/lang/String;Ljava/lang/String;)V", redirect_calls as _),
        (c"tracingNanos", c"(Z)J", tracing_nanos as _),
        (c"markIncomplete", c"(ILjava/lang/String;)V", mark_incomplete as _),
        (c"countAsSetup", c"(I)V", count_as_setup as _),
        (c"failEnded", c"(Ljava/lang/String;)V", fail_ended as _),
        (c"describeFailure", c"(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;)V", describe_failure as _),
        (c"mask", c"(Ljava/lang/String;ZLjava/lang/String;)Ljava/lang/String;", mask as _),
        (c"beginSetup", c"(ILjava/lang/String;)V", begin_setup as _),
        (c"endSetup", c"(I)V", end_setup as _),
    ];
    // SAFETY: each function below takes the environment, the class, and then the types of its descriptor.
    with_agent(|_| unsafe { env.register(class, &methods) });
}

extern "system" fn add_framework_hook(env: Env, _: Owner, class: Text, method: Text, number: i32, is_at_end: u8) {
    with_agent(|agent| {
        agent.classes.add_hook(Hook {
            class: text(env, &class),
            method: text(env, &method),
            descriptor: None,
            hook_class: "java/lang/DifaFrameworks".into(),
            hook_method: "hooked".into(),
            number: Some(number.strict_as()),
            is_at_end: is_at_end != 0,
            ..Hook::default()
        })
    });
}

extern "system" fn redirect_calls(env: Env, _: Owner, class: Text, method: Text) {
    with_agent(|agent| {
        let mut method = text(env, &method);
        let descriptor = method.find('(').map(|start| method.split_off(start));
        agent.classes.add_hook(Hook {
            class: text(env, &class),
            hook_class: "java/lang/DifaLimits".into(),
            hook_method: method.clone(),
            method,
            descriptor,
            takes_calls: true,
            ..Hook::default()
        })
    });
}

extern "system" fn tracing_nanos(env: Env, _: Owner, is_up_to_now: u8) -> u64 {
    with_agent(|agent| {
        if is_up_to_now != 0 && agent.probing.has_counters {
            agent.threads().hand_over_all(env, &agent.pipe);
        }
        agent.pipe.cost.nanos()
    })
}

extern "system" fn mark_incomplete(env: Env, _: Owner, test: u32, reason: Text) {
    send(|_| Message::TestIncomplete { test, reason: text(env, &reason) });
}

extern "system" fn count_as_setup(env: Env, _: Owner, test: u32) {
    with_agent(|agent| agent.lifecycle.send_after_events(env, Message::TestWasSetup { test }));
}

extern "system" fn fail_ended(env: Env, _: Owner, name: Text) {
    with_agent(|agent| {
        agent.pipe.send(Message::EndedTestFailed { name: text(env, &name) });
        agent.pipe.wait();
    });
}

extern "system" fn describe_failure(env: Env, _: Owner, name: Text, message: Text, trace: Text) {
    with_agent(|agent| {
        let [name, message, trace] = [name, message, trace].map(|it| text(env, &it));
        agent.pipe.send(Message::FailureDescribed { name, message, trace });
        agent.pipe.wait();
    });
}

/// `properties` has each name and each value ended by a zero. If we fail, the text is empty.
extern "system" fn mask<'call>(env: Env<'call>, _: Owner, given: Text, is_name: u8, properties: Text) -> Text<'call> {
    let masked = with_agent(|agent| {
        let (mut secrets, given, properties) = (agent.secrets.clone(), text(env, &given), text(env, &properties));
        let cells: Vec<_> = properties.split('\0').collect();
        cells.chunks_exact(2).for_each(|property| secrets.add_property(property[0], property[1]));
        match is_name {
            0 => String::from_utf8_lossy(&secrets.mask_text(given.as_bytes())).into_owned(),
            _ => secrets.mask_name(&given),
        }
    });
    with_agent(|_| env.new_string(&masked))
}

extern "system" fn begin_setup(env: Env, _: Owner, thread: u32, scope: Text) {
    with_agent(|agent| {
        let (scope, at) = (text(env, &scope), agent.lifecycle.started.elapsed());
        agent.inputs.with(|log| log.begin_setup(&scope));
        agent.lifecycle.send_after_events(env, Message::SetupBegan { thread, scope, at });
        agent.lifecycle.tell_of_setups();
    });
}

extern "system" fn end_setup(env: Env, _: Owner, thread: u32) {
    with_agent(|agent| agent.inputs.with(|log| log.end_setup()));
    with_agent(|agent| {
        agent.lifecycle.send_after_events(env, Message::SetupEnded { thread, at: agent.lifecycle.started.elapsed() });
        agent.lifecycle.tell_of_setups();
    });
}

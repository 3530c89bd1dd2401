//! The native methods of `java.lang.DifaNative` by which a JVM starts helpers, and is one.

use super::boundary::{Owner, Text, text, with_agent};
use crate::agent::Agent;
use crate::jvm::{Env, Object, Reference};
use difa_protocol::{Answer, Notice, ProcessPlan, ProcessStart, Question};
use difa_recorder::Use;

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"isForTests", c"()Z", is_for_tests as *const ()),
        (c"watchesLaunch", c"()Z", watches_launch as _),
        (c"noteLaunch", c"(Ljava/lang/String;)V", note_launch as _),
        (c"listens", c"()V", listens as _),
        (c"fewInstances", c"([Ljava/lang/Class;I)[Ljava/lang/Object;", few_instances as _),
        (c"endWindow", c"(ZLjava/lang/String;)V", end_window as _),
        (
            c"startProcess",
            c"(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Z)Ljava/lang/String;",
            start_process as _,
        ),
    ];
    // SAFETY: each function below takes the environment, the class, and then the types of its descriptor.
    with_agent(|_| unsafe { env.register(class, &methods) });
}

extern "system" fn is_for_tests(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.is_for_tests)
}

extern "system" fn watches_launch(_: Env, _: Owner) -> bool {
    with_agent(|agent| agent.inputs.watches_launch())
}

extern "system" fn note_launch(env: Env, _: Owner, description: Text) {
    with_agent(|agent| {
        let class_path = env.string(&description).and_then(|it| agent.inputs.note_launch(&it, &agent.classes.scope));
        agent.link.send(Notice::Ready { class_path });
    });
}

extern "system" fn listens(_: Env, _: Owner) {
    with_agent(|agent| agent.link.send(Notice::Listens));
}

extern "system" fn few_instances<'call>(
    env: Env<'call>,
    _: Owner,
    classes: Reference<Object>,
    most: u32,
) -> Reference<'call, Object> {
    with_agent(|_| env.few_instances(&classes, most))
}

extern "system" fn end_window(env: Env, _: Owner, ends_start_up: u8, report: Text) {
    with_agent(|agent| {
        let (change, report) = (agent.link.windows.take_change()?, env.string(&report));
        agent.lifecycle.end_window(env, change, ends_start_up != 0, report.as_deref());
        Some(())
    });
}

/// `words` has a zero between each two. So has the result, whose cells `DifaProcesses.java` explains.
extern "system" fn start_process<'call>(
    env: Env<'call>,
    _: Owner,
    frames: Text,
    words: Text,
    folder: Text,
    tool_options: Text,
    has_tests: u8,
) -> Text<'call> {
    let plan = with_agent(|agent| {
        let frames = text(env, &frames);
        let tests = agent.inputs.log().starters(&frames)?;
        let times = agent.inputs.log().file_times();
        let start = env.string(&words).filter(|_| has_tests != 0 || works_for_tests(agent)).map(|words| ProcessStart {
            words: words.split('\0').map(str::to_owned).collect(),
            folder: std::env::current_dir().unwrap_or_default().join(text(env, &folder)),
            tool_options: env.string(&tool_options),
            tests,
            times,
        });
        let answer = start.and_then(|start| agent.link.ask(Question::StartProcess(start)));
        let plan = if let Some(Answer::Process(plan)) = answer { Some(plan) } else { None };
        let number = plan.as_ref().map(|plan| plan.number.to_string()).unwrap_or_default();
        agent.inputs.with(|log| log.note(Use::Process, &number, &frames));
        plan
    });
    plan.map(|plan| env.new_string(&cells(plan).join("\0"))).unwrap_or_default()
}

fn works_for_tests(agent: &Agent) -> bool {
    agent.is_for_tests || agent.link.windows.have_begun()
}

fn cells(ProcessPlan { arguments, variables, .. }: ProcessPlan) -> Vec<String> {
    let variable = |(name, value): (String, Option<String>)| match value {
        Some(value) => format!("S{name}={value}"),
        None => format!("R{name}"),
    };
    arguments.into_iter().map(|it| format!("A{it}")).chain(variables.into_iter().map(variable)).collect()
}

//! How each native method reaches the agent, and keeps a panic from the JVM.

use crate::agent::Agent;
use crate::jvm::{Class, Env, JavaString, Reference};
use difa_trace::Message;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

pub static AGENT: OnceLock<Agent> = OnceLock::new();

pub type Owner<'call> = Reference<'call, Class>;
pub type Text<'call> = Reference<'call, JavaString>;

/// A panic must not cross into the JVM, which it would abort. So all that the JVM calls goes through here.
pub fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|panic| format!("the agent failed: {}", difa_recorder::panic_message(&*panic)))
}

pub fn with_agent<T: Default>(work: impl FnOnce(&Agent) -> T) -> T {
    let Some(agent) = AGENT.get() else { return T::default() };
    guarded(|| work(agent)).unwrap_or_else(|problem| {
        let _ = guarded(|| agent.lifecycle.report_fault(problem));
        T::default()
    })
}

pub fn send(message: impl FnOnce(&Agent) -> Message) {
    with_agent(|agent| agent.pipe.send(message(agent)));
}

pub fn text(env: Env, text: &Text) -> String {
    env.string(text).unwrap_or_default()
}

//! The native methods of `java.lang.DifaNative` that `DifaCoverage` needs.

use super::boundary::{Owner, Text, text, with_agent};
use crate::jvm::{Bytes, Env, Reference};
use crate::sync::locked;
use difa_model::CoveredClass;

pub(super) fn register(env: Env, class: &Owner) {
    let methods = [
        (c"addCoveredClass", c"(Ljava/lang/String;JI)I", add_covered_class as *const ()),
        (c"addHits", c"(I[B)V", add_hits as _),
        (c"endCoveredStep", c"()V", end_covered_step as _),
    ];
    // SAFETY: each function below takes the environment, the class, and then the types of its descriptor.
    with_agent(|_| unsafe { env.register(class, &methods) });
}

extern "system" fn add_covered_class(env: Env, _: Owner, name: Text, id: u64, probe_count: u32) -> i32 {
    let class = || CoveredClass { name: text(env, &name).replace('/', "."), id, probe_count };
    with_agent(|agent| locked(&agent.inputs.coverage).add_class(class())).map_or(-1, u32::cast_signed)
}

extern "system" fn add_hits(env: Env, _: Owner, class: u32, probes: Reference<Bytes>) {
    with_agent(|agent| {
        let probes = env.bytes(&probes);
        locked(&agent.inputs.coverage).add_hits(class, &probes);
    });
}

extern "system" fn end_covered_step(_: Env, _: Owner) {
    with_agent(|agent| locked(&agent.inputs.coverage).end_step(|| agent.inputs.with(|log| log.runners())));
}

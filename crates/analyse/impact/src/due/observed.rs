//! The statements whose work a test could observe, by an assertion, output or an exception.

use crate::world::build::Build;
use difa_model::{Profile, ProfileType, Statement, matches_wildcard};

/// Untraced methods, without their descriptors.
const OBSERVERS: &[&str] = &[
    "org.junit.*",
    "junit.*",
    "org.testng.*",
    "org.hamcrest.*",
    "org.assertj.*",
    "org.mockito.*",
    "com.google.common.truth.*",
    "difa.Difa.end",
    "*.assert*",
    "java.io.*Writer.*",
    "java.io.*OutputStream.*",
    "java.io.PrintStream.*",
    "java.nio.file.Files.write*",
    "*Channel.write",
    "*Logger.*",
    "java.lang.System.exit",
    "*Exception.<init>",
    "*Error.<init>",
];

/// Those in the slice of an observation. `profile` must have `slicep`.
pub fn observed_statements(profile: &Profile, build: &Build) -> Vec<Statement> {
    let names = &profile.names;
    let is_observer = |callee: &String| {
        OBSERVERS.iter().any(|pattern| matches_wildcard(pattern, callee.split('(').next().unwrap_or_default()))
    };
    let is_observer: Vec<_> = names.callees.iter().map(is_observer).collect();
    // An `assert` that holds calls nothing, so every statement of its method counts.
    let asserts = |method: u32| {
        let bodies = build.bodies(&names.class_of(method).name, &names.methods[method as usize].signature);
        bodies.flat_map(|body| &body.ops).any(|op| op.classes.iter().any(|class| class == "java.lang.AssertionError"))
    };
    let asserts: Vec<_> = difa_model::numbers(&names.methods).map(asserts).collect();
    let mut observes: Vec<_> = names.statements.iter().map(|statement| asserts[statement.method as usize]).collect();
    for call in profile.untraced_calls.iter().filter(|call| is_observer[call.callee as usize]) {
        observes[call.statement as usize] = true;
    }

    let sets = &profile.sets(ProfileType::Slicep).sets;
    let mut is_observed = vec![false; sets.set_count()];
    for action in profile.sets(ProfileType::Slicep).counts.iter().filter(|action| observes[action.to as usize]) {
        is_observed[action.set as usize] = true;
    }
    for (union, parts) in sets.unions.iter().enumerate().rev() {
        if is_observed[1 + sets.elements as usize + union] {
            parts.iter().for_each(|&part| is_observed[part as usize] = true);
        }
    }
    let statements = names.statements.iter().zip(&is_observed[1..=sets.elements as usize]);
    statements.filter(|(_, is_observed)| **is_observed).map(|(statement, _)| *statement).collect()
}

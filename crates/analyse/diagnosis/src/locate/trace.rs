//! Stack traces, as a framework reported them or as the JVM printed them.

use anyhow::Result;
use difa_model::{Failure, Names, Place, Statement, TestHeader};
use difa_store::Store;

const UNCAUGHT: &str = "Exception in thread \"";
const CAUSE: &str = "Caused by: ";

/// For a run of a program, it is the last uncaught exception in the output that was kept.
pub fn failure_of(store: &Store, header: &TestHeader) -> Result<Option<Failure>> {
    if header.failure().is_some() || !header.outcome.is_failure() {
        return Ok(header.failure());
    }
    Ok(store.output(&header.name)?.and_then(|output| last_uncaught(&String::from_utf8_lossy(&output))))
}

fn last_uncaught(output: &str) -> Option<Failure> {
    let (_, printed) = output[output.rfind(UNCAUGHT)? + UNCAUGHT.len()..].split_once("\" ")?;
    let mut lines = printed.lines();
    let message = lines.next()?.to_owned();
    let trace = lines.filter(|line| line.starts_with("\tat ") || line.starts_with(CAUSE));
    Some(Failure { message, trace: trace.flat_map(|line| [line, "\n"]).collect() })
}

/// The frames that lie in methods which the test ran, innermost first, starting with those of the deepest cause.
pub(crate) fn traced_frames(failure: &Failure, names: &Names) -> Vec<Frame> {
    let lines = failure.trace.rsplit(&format!("\n{CAUSE}")).flat_map(str::lines).map(str::to_owned).collect::<Vec<_>>();
    let frames = lines.iter().filter_map(|line| parse(line)).map(|(class, name, line)| {
        let is_named = |&method: &u32| {
            names.class_of(method).name == class
                && names.methods[method as usize].signature.split('(').next() == Some(name)
        };
        Frame { methods: difa_model::numbers(&names.methods).filter(is_named).collect(), line }
    });
    frames.filter(|frame| !frame.methods.is_empty()).collect()
}

pub(crate) fn is_on_stack(failure: &Failure, class: &str, signature: &str, line: u16) -> bool {
    let name = signature.split('(').next().unwrap_or_default();
    failure.trace.lines().filter_map(parse).any(|frame| frame == (class, name, Some(line)))
}

/// The class and message of the deepest cause, if the exception has a cause.
pub fn root_cause(failure: &Failure) -> Option<&str> {
    failure.trace.lines().rev().find_map(|line| line.strip_prefix(CAUSE))
}

/// The exception's class, and the method that threw it.
pub(crate) fn thrower(failure: &Failure) -> Option<[&str; 3]> {
    let (class, name, _) = parse(failure.trace.lines().next()?)?;
    Some([failure.message.split(':').next()?, class, name])
}

pub(crate) struct Frame {
    /// A trace does not tell overloads apart.
    pub methods: Vec<u32>,
    pub line: Option<u16>,
}

impl Frame {
    pub fn is_at(&self, statement: Statement) -> bool {
        self.methods.contains(&statement.method) && self.line.is_none_or(|line| statement.place == Place::Line(line))
    }
}

/// A loader and a module may stand before the class, each with a slash.
fn parse(line: &str) -> Option<(&str, &str, Option<u16>)> {
    let (method, place) = line.strip_prefix("\tat ")?.rsplit_once('(')?;
    let (class, name) = method.rsplit('/').next()?.rsplit_once('.')?;
    Some((class, name, place.trim_end_matches(')').rsplit_once(':').and_then(|(_, line)| line.parse().ok())))
}

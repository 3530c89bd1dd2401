//! Why a statement is a suspect, in words that a person can check.

use crate::checks::Omission;
use crate::locate::joined::Joined;
use crate::locate::signals::Signal;
use crate::locate::symptom::Kind;
use difa_model::counted;

pub const RUN_BY: &str = "run by ";

/// `edit` says how the line was edited, where the class files tell.
pub fn reason(joined: &Joined, edit: Option<&str>, failing: usize, passing: usize) -> String {
    let (finding, signals) = (joined.finding, &joined.finding.signals);
    let mut parts = Vec::new();
    let first_of = |choices: &[(Signal, &str)]| choices.iter().find(|it| signals.has(it.0)).map(|it| it.1.to_owned());
    parts.extend(edit.map(str::to_owned).or_else(|| {
        first_of(&[
            (Signal::ChangedLine, "changed since the test last passed"),
            (Signal::ChangedMethod, "its method changed since the test last passed"),
        ])
    }));
    parts.extend(first_of(&[
        (Signal::Threw, "the exception arose here"),
        (Signal::OnStack, "on the exception's stack"),
    ]));
    parts.extend(place_in_slice(joined).filter(|_| !signals.has(Signal::Threw)));
    if joined.evidence.symptom.as_ref().is_some_and(|it| it.last_check > 0) && signals.has(Signal::NewSinceCheck) {
        parts.push("first ran after the last assertion that held".into());
    }
    if finding.passing > 0 {
        parts.extend(first_of(&[
            (Signal::OnlyFailingPair, "has a def-use pair that no passing test shows"),
            (Signal::NewFlow, "writes a flow that the nearest passing tests lack"),
        ]));
    }
    parts.push(coverage(joined.failing, failing, finding.passing as usize, passing));
    parts.join("; ")
}

pub fn coverage(failing: usize, all_failing: usize, passing: usize, all_passing: usize) -> String {
    format!("{RUN_BY}{failing} of {all_failing} failing and {passing} of {}", counted(all_passing, "passing test"))
}

fn place_in_slice(Joined { evidence, finding, .. }: &Joined) -> Option<String> {
    let (symptom, statement) = (evidence.symptom.as_ref()?, finding.number? as usize);
    let end = match symptom.kind {
        Kind::Assertion => "the failed assertion",
        Kind::Exception => "the exception",
        Kind::Result => "the test's result",
    };
    Some(match (symptom.ways[statement], &finding.omission) {
        (Some(way), _) if way.steps == 0 => format!("gives {end}"),
        (Some(way), _) => format!("in the slice of {end}, {} away", counted(way.steps, "step")),
        _ if symptom.slice[statement] => format!("in the slice of {end}"),
        (_, Some(Omission::Write(name))) => format!("its other branch would write `{name}`, on which {end} depends"),
        (_, Some(Omission::Use(name))) => format!("its other branch may change `{name}`, on which {end} depends"),
        (_, Some(Omission::Throw)) => "its other branch would throw".into(),
        _ if finding.signals.has(Signal::OnlyRelevant) => format!("in the relevant slice of {end}"),
        _ if finding.signals.has(Signal::InSlice) => "its effect leaves traced code".into(),
        _ => return None,
    })
}

//! When a statement ran. Up to its last assertion that held, a failing test is a passing one.

use super::finding::{Finding, log_of_count};
use crate::checks::Run;
use crate::locate::signals::Signal;
use crate::locate::symptom::Symptom;
use difa_model::Course;

pub fn measure(findings: &mut [Finding], run: &Run, symptom: &Symptom, course: &Course) {
    let before_failure = || course.spans.iter().filter(|span| span.first <= symptom.time);
    let mut endings: Vec<_> = before_failure().filter(|it| run.is_program(it.statement)).map(|it| it.last).collect();
    endings.retain(|&time| time <= symptom.time);
    endings.sort_unstable();
    let of_test = before_failure().filter(|it| !run.is_program(it.statement)).flat_map(|it| [it.first, it.last]);
    let last_step = of_test.filter(|time| Some(time) < endings.last()).max().unwrap_or(0);
    let mut previous = None;
    for Finding { number, signals, candidate, .. } in findings {
        let own = number.and_then(|it| course.spans.binary_search_by_key(&it, |span| span.statement).ok());
        // A line that only jumps has no times, and runs with the line before it.
        let method = candidate.statement.method;
        previous = own.map(|at| (method, course.spans[at])).or(previous).filter(|it| it.0 == method);
        signals.set(Signal::HasPassed, number.is_some_and(|it| symptom.has_passed[it as usize]));
        let Some((_, span)) = previous.filter(|(_, span)| span.first <= symptom.time) else { continue };
        let later = endings.len() - endings.partition_point(|&time| time <= span.last);
        signals.set(Signal::RanSinceCheck, span.last > symptom.last_check);
        signals.set(Signal::NewSinceCheck, span.first > symptom.last_check);
        signals.set(Signal::InLastStep, span.last > last_step);
        signals.set(Signal::Recency, log_of_count(endings.len()) - log_of_count(later));
        signals.set(Signal::RanOnce, span.first == span.last);
    }
}

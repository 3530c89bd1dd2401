//! A driver's marks: how it sends one, and what `run` makes of it.

use crate::helping::roles::{DRIVER, Roles};
use crate::supervise::chooser::Chooser;
use anyhow::{Context, Result, bail};
use difa_model::{Outcome, one_line};
use difa_protocol::{
    ADDRESS_VARIABLE, Answer, Candidate, ChoiceNotice, ChoiceQuestion, Mark, Notice, Order, Question, TestJvm,
};
use std::path::Path;

pub enum Marked {
    Answered(Answer),
    /// The answers to these two wait for the helpers.
    Began(Result<()>),
    Ended(String, Option<Outcome>, Result<()>),
}

/// Returns the tests that are due, best first. Outside a run, that is all that were asked about.
pub fn send_mark(mark: Mark) -> Result<Vec<String>> {
    let asked = if let Mark::Due(tests) = &mark { tests.clone() } else { Vec::new() };
    let Some(address) = std::env::var_os(ADDRESS_VARIABLE).filter(|it| !it.is_empty()) else { return Ok(asked) };
    let unreachable = || {
        format!(
            "cannot reach the `difa-profile run` that ${ADDRESS_VARIABLE} names: it has ended, or is another user's"
        )
    };
    let (mut notices, mut orders) = difa_protocol::connect(Path::new(&address)).with_context(unreachable)?;
    notices.send(&Notice::Question(Question::Mark(mark))).with_context(unreachable)?;
    match orders.find_map(|order| if let Order::Answer(answer) = order { Some(answer) } else { None }) {
        Some(Answer::Ranks(ranks)) => {
            let mut due: Vec<_> = ranks.into_iter().zip(asked).filter(|(rank, _)| rank.is_some()).collect();
            due.sort_by_key(|(rank, _)| *rank);
            Ok(due.into_iter().map(|(_, test)| test).collect())
        }
        Some(Answer::Refusal(reason)) => bail!("{reason}"),
        Some(_) => Ok(asked),
        None => bail!("{}", unreachable()),
    }
}

pub fn take(mark: Mark, roles: &mut Roles, mut chooser: Option<&mut (dyn Chooser + 'static)>) -> Marked {
    let setting = roles.setting;
    if !std::mem::replace(&mut roles.driver.has_spoken, true) {
        roles.adopt_servers();
        let introduce =
            |it: &mut &mut (dyn Chooser + 'static)| it.hear(DRIVER, ChoiceNotice::Introduction(TestJvm::default()));
        roles.driver.unwatched(setting, || chooser.iter_mut().for_each(introduce));
    }
    let masked = |name: &str| difa_model::Secrets::of_process().mask_name(name);
    let refuse =
        |name: &str, problem| Marked::Answered(Answer::Refusal(format!("the test `{}` {problem}", one_line(name))));
    match mark {
        Mark::Due(tests) => {
            let question = ChoiceQuestion::Ranks(tests.iter().map(|test| Candidate::Test(masked(test))).collect());
            Marked::Answered(chooser.map_or(Answer::Done, |chooser| chooser.answer(DRIVER, question)))
        }
        Mark::Begin(name, file) => {
            let name = masked(&name);
            if roles.driver.is_running(&name) {
                return refuse(&name, "is running already: end it first, or give this one another name");
            }
            chooser.into_iter().for_each(|chooser| chooser.test_began(DRIVER, &name));
            roles.driver.begin(setting, name.clone(), file);
            Marked::Began(roles.begin_test(DRIVER, name, Vec::new()))
        }
        Mark::End(name, outcome) => {
            let name = masked(&name);
            if !roles.driver.is_running(&name) {
                return refuse(&name, "is not running: mark it with `begin` first");
            }
            if let Some(chooser) = chooser {
                chooser.test_ended(DRIVER, &name);
                outcome.filter(|it| it.is_failure()).inspect(|_| chooser.test_failed(DRIVER));
            }
            let result = roles.end_test(DRIVER, &name, Vec::new());
            Marked::Ended(name, outcome, result)
        }
    }
}

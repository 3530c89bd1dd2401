//! Scenarios that are steps of one history, or need one folder: the steps run once and in order, and each is a test.

use super::sharing::caught;
use std::cell::RefCell;
use std::collections::BTreeMap;

/// `history! { NAME: START => STEP, ... }` makes a module with a test for each step, which is a function of what `START`
/// gives. A step that fails fails its own test, and the next still runs. With `START, if CONDITION`, all need a tool.
macro_rules! history {
    ($name:ident: $start:expr $(, if $has_tool:expr)? => $($step:ident),+ $(,)?) => {
        mod $name {
            use super::*;

            static OUTCOMES: $crate::support::Shared<$crate::support::Outcomes> = $crate::support::Shared::new(|| {
                let mut history = $crate::support::History::new(module_path!(), $start);
                $(history.step(stringify!($step), |state| super::$step(state));)+
                history.outcomes()
            });

            fn check(step: &str) {
                $(if !$has_tool {
                    return;
                })?
                OUTCOMES.check(step);
            }

            $(#[test]
            fn $step() {
                check(stringify!($step));
            })+
        }
    };
}
pub(crate) use history;

thread_local! {
    static STEP: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Whichever test of a history comes first runs the steps of all, so the thread's name may be another's.
pub fn running_test() -> String {
    STEP.with_borrow(Clone::clone).unwrap_or_else(|| std::thread::current().name().unwrap().to_owned())
}

pub struct History<State> {
    module: &'static str,
    state: State,
    first_failed: Option<&'static str>,
    outcomes: Outcomes,
}

pub struct Outcomes(BTreeMap<&'static str, Result<(), String>>);

impl<State> History<State> {
    pub fn new(module_path: &'static str, state: State) -> Self {
        let module = module_path.split_once("::").unwrap().1;
        Self { module, state, first_failed: None, outcomes: Outcomes(BTreeMap::new()) }
    }

    pub fn step(&mut self, name: &'static str, step: impl FnOnce(&mut State)) {
        STEP.set(Some(format!("{}::{name}", self.module)));
        let outcome = caught(|| step(&mut self.state)).map_err(|failure| match self.first_failed {
            Some(earlier) => format!("{failure}\nThis may follow from the failure of `{earlier}`, an earlier step."),
            None => {
                self.first_failed = Some(name);
                failure
            }
        });
        STEP.set(None);
        self.outcomes.0.insert(name, outcome);
    }

    pub fn outcomes(self) -> Outcomes {
        self.outcomes
    }
}

impl Outcomes {
    pub fn check(&self, step: &str) {
        if let Err(failure) = &self.0[step] {
            panic!("the step {failure}");
        }
    }
}

#[test]
fn a_failed_step_is_kept_with_its_place_and_hides_no_later_one() {
    let mut history = History::new(module_path!(), 0);
    history.step("first", |count| assert_eq!(*count, 1, "too early"));
    history.step("second", |count| *count += 1);
    history.step("third", |count| assert_eq!(*count, 2));
    let outcomes = history.outcomes();
    let [first, second, third] = ["first", "second", "third"].map(|step| caught(|| outcomes.check(step)));
    assert!(first.is_err_and(|it| it.contains("too early") && it.matches("history.rs:").count() == 2));
    assert_eq!(second, Ok(()));
    assert!(third.is_err_and(|it| it.contains("left: 1") && it.contains("the failure of `first`")));
}

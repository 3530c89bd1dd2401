//! Cuts a ranked list to a budget before anything runs.

use crate::known::Known;
use difa_impact::{Due, DueTest};
use difa_model::TestHeader;
use difa_selection::techniques::{Allowance, Budget, Companions, Selector};
use std::collections::HashMap;

/// The tests of a list, such as items, that fit a budget, in the list's order.
pub fn within_budget(list: Vec<String>, tests: Vec<TestHeader>, budget: Budget, suite_size: usize) -> Vec<String> {
    let (known, mut allowance) = (Known::new(tests), Allowance::new(Some(budget), suite_size));
    let fits = |test: &String| {
        let price = allowance.price(1, known.duration(test).as_secs_f64());
        allowance.affords(price).then(|| allowance.spend(price)).is_some()
    };
    list.into_iter().filter(fits).collect()
}

/// The due tests that fit, each by its position in `tests` and with its reason. `tests` ends with the new ones.
pub fn due_within_budget(
    due: &Due,
    tests: &[&TestHeader],
    budget: Option<Budget>,
    companions: Option<&Companions>,
) -> Vec<(usize, String)> {
    let mut new_positions = tests.len() - due.new_tests.len()..;
    let position = |test: &DueTest| test.known.or_else(|| new_positions.next()).expect("the range has no end");
    let order: Vec<_> = due.tests.iter().map(position).collect();
    let reasons: HashMap<_, _> = order.iter().copied().zip(due.tests.iter().map(|test| &test.reason)).collect();
    let seconds: Vec<_> = tests.iter().map(|test| test.duration.as_secs_f64()).collect();
    let mut selector = Selector::new(&seconds, budget, 0);
    companions.iter().for_each(|companions| selector.price_together(companions));
    selector.fitting(order.into_iter()).into_iter().map(|test| (test, reasons[&test].clone())).collect()
}

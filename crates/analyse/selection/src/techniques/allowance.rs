//! What is left of a budget. Every selection and every run keeps its account here.

use super::budget::Budget;

/// For rounding, so that the sum of the durations pays for every test.
const MARGIN: f64 = 1e-7;

/// Amounts are in the budget's unit: seconds, or else tests.
pub struct Allowance {
    is_timed: bool,
    left: f64,
}

impl Allowance {
    pub fn new(budget: Option<Budget>, suite_size: usize) -> Self {
        let left = match budget {
            None => f64::INFINITY,
            Some(Budget::Seconds(seconds)) => seconds,
            // A run may come to more tests than the store has.
            Some(Budget::Tests(count)) => count as f64,
            Some(share) => share.tests(suite_size).unwrap_or_default() as f64,
        };
        Self { is_timed: matches!(budget, Some(Budget::Seconds(_))), left }
    }

    pub fn is_timed(&self) -> bool {
        self.is_timed
    }

    /// Below zero once more was spent than there was.
    pub fn left(&self) -> f64 {
        self.left
    }

    /// Of so many tests, which together take so many seconds.
    pub fn price(&self, tests: usize, seconds: f64) -> f64 {
        if self.is_timed { seconds } else { tests as f64 }
    }

    /// How much more it would take to pay the price, if that is above zero.
    pub fn lack(&self, price: f64) -> f64 {
        price - self.left - MARGIN
    }

    /// No further test is always affordable under a count.
    pub fn affords(&self, price: f64) -> bool {
        self.lack(price) <= 0.0 || !self.is_timed && price == 0.0
    }

    /// A price below zero gives back.
    pub fn spend(&mut self, price: f64) {
        self.left -= price;
    }

    /// A share of what is left, in whole tests under a count. `None` without a budget.
    pub fn part(&self, share: f64) -> Option<f64> {
        let part = self.left * share;
        self.left.is_finite().then(|| if self.is_timed { part } else { (part + MARGIN).floor() })
    }
}

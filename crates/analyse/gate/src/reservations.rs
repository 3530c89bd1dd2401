//! A budget, spent while the tests run.
//!
//! Frameworks come to tests in their own order, so room is first reserved for the best that fit. A better test that
//! nobody knew of, or one that takes longer than it did, then takes the room of the worst.

use crate::known::Known;
use difa_protocol::Rank;
use difa_selection::techniques::{Allowance, Budget};
use std::collections::HashMap;
use std::time::Duration;

pub struct Reservations {
    /// Neither spent nor reserved.
    free: Allowance,
    /// Of `free`: what is kept for modules that have not begun.
    kept_back: f64,
    /// In the order in which they were made.
    reservations: Vec<Reservation>,
    /// The price of each test that has room and has not begun.
    reserved: HashMap<String, f64>,
    /// What each test that has begun is counted for.
    paid: HashMap<String, f64>,
}

/// Who asks for room.
#[derive(Clone, Copy)]
pub struct Claim {
    /// The ranking that the rank belongs to.
    pub ranking: usize,
    pub rank: Rank,
    /// A test that failed last time keeps its room, and may use what is kept back.
    pub is_firm: bool,
}

struct Reservation {
    claim: Claim,
    tests: Vec<String>,
}

impl Reservations {
    pub fn new(budget: Option<Budget>, suite_size: usize) -> Self {
        let (reservations, reserved, paid) = Default::default();
        Self { free: Allowance::new(budget, suite_size), kept_back: 0.0, reservations, reserved, paid }
    }

    pub fn price(&self, known: &Known, test: &str) -> f64 {
        self.free.price(1, known.duration(test).as_secs_f64())
    }

    /// Keeps back the part `share` of what is free, or else `at_least`.
    pub fn keep_back(&mut self, share: f64, at_least: f64) {
        self.kept_back = self.free.part(share).map_or(0.0, |part| part.max(at_least));
    }

    pub fn has_room(&self, test: &str) -> bool {
        self.reserved.contains_key(test) || self.paid.contains_key(test)
    }

    /// Reserves room for all of the tests or none. With `may_displace`, as for a new test, it may use what is kept
    /// back, and then takes the room of worse tests.
    pub fn reserve(&mut self, known: &Known, mut tests: Vec<String>, claim: Claim, may_displace: bool) -> bool {
        tests.sort_unstable();
        tests.dedup();
        tests.retain(|test| !self.has_room(test));
        let price: f64 = tests.iter().map(|test| self.price(known, test)).sum();
        let lacking = self.free.lack(price + if claim.is_firm || may_displace { 0.0 } else { self.kept_back });
        if lacking > 0.0 && !(may_displace && self.displace(lacking, Some(claim))) {
            return false;
        }
        self.free.spend(price);
        for test in &tests {
            self.reserved.insert(test.clone(), self.price(known, test));
        }
        self.reservations.push(Reservation { claim, tests });
        true
    }

    /// For a test that begins, with room or without.
    pub fn pay(&mut self, known: &Known, test: &str) {
        if !self.paid.contains_key(test) {
            let price = self.price(known, test);
            self.free.spend(price - self.reserved.remove(test).unwrap_or_default());
            self.paid.insert(test.to_owned(), price);
            self.cover_debt();
        }
    }

    /// Counts what a test really took, each time that it runs.
    pub fn settle(&mut self, test: &str, took: Duration) {
        if let (true, Some(price)) = (self.free.is_timed(), self.paid.get_mut(test)) {
            self.free.spend(took.as_secs_f64() - std::mem::take(price));
            self.cover_debt();
        }
    }

    /// Frees the room of tests that will not come.
    pub fn release(&mut self, is_over: impl Fn(usize) -> bool) {
        let over: Vec<_> = self.reservations.extract_if(.., |it| is_over(it.claim.ranking)).collect();
        over.iter().for_each(|reservation| self.cancel(reservation));
    }

    fn cover_debt(&mut self) {
        if self.free.lack(0.0) > 0.0 {
            self.displace(-self.free.left(), None);
        }
    }

    /// Cancels the last reservations until `amount` is free. For a claim, it cancels only worse ones, and only if they
    /// are enough.
    fn displace(&mut self, amount: f64, claim: Option<Claim>) -> bool {
        let (mut displaced, mut gained) = (Vec::new(), 0.0);
        for (at, reservation) in self.reservations.iter().enumerate().rev() {
            let is_worse = claim.is_none_or(|claim| reservation.claim.rank > claim.rank);
            if gained < amount && is_worse && !reservation.claim.is_firm {
                gained += reservation.tests.iter().filter_map(|test| self.reserved.get(test)).sum::<f64>();
                displaced.push(at);
            }
        }
        if gained >= amount || claim.is_none() {
            for at in displaced {
                let reservation = self.reservations.remove(at);
                self.cancel(&reservation);
            }
        }
        gained >= amount
    }

    fn cancel(&mut self, reservation: &Reservation) {
        self.free.spend(-reservation.tests.iter().filter_map(|test| self.reserved.remove(test)).sum::<f64>());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use difa_model::{ProfileTypes, TestHeader};

    fn known(seconds: &[(&str, u64)]) -> Known {
        let header = |&(name, seconds): &(&str, u64)| TestHeader {
            duration: Duration::from_secs(seconds),
            ..TestHeader::new(name, ProfileTypes::NONE)
        };
        Known::new(seconds.iter().map(header).collect())
    }

    fn reserve(room: &mut Reservations, known: &Known, tests: &str, rank: Rank) -> bool {
        let claim = Claim { ranking: 0, rank, is_firm: tests == "failed" };
        room.reserve(known, tests.split(' ').map(String::from).collect(), claim, rank == 0)
    }

    #[test]
    fn a_new_test_takes_the_room_of_the_worst_but_not_of_a_failure() {
        let (known, mut room) = (known(&[]), Reservations::new(Some(Budget::Tests(3)), 0));
        let tests = [("failed", 1), ("a", 2), ("b", 3), ("c", 4), ("new", 0)];
        assert_eq!(tests.map(|(test, rank)| reserve(&mut room, &known, test, rank)), [true, true, true, false, true]);
        assert_eq!(["a", "b"].map(|test| room.has_room(test)), [true, false]);
        assert!(!reserve(&mut room, &known, "two more", 0));
        assert!(room.has_room("a") && room.has_room("failed"));
    }

    #[test]
    fn a_test_that_runs_late_takes_the_room_of_the_worst() {
        let known = known(&[("a", 2), ("b", 2), ("c", 2), ("slow", 9)]);
        let mut room = Reservations::new(Some(Budget::Seconds(6.0)), 4);
        let tests = [("a", 1), ("slow", 2), ("b", 3), ("c", 4)];
        assert_eq!(tests.map(|(test, rank)| reserve(&mut room, &known, test, rank)), [true, false, true, true]);
        room.pay(&known, "a");
        room.settle("a", Duration::from_secs(3));
        assert_eq!(["b", "c"].map(|test| room.has_room(test)), [true, false]);
    }

    #[test]
    fn later_modules_keep_their_share() {
        let (known, mut room) = (known(&[]), Reservations::new(Some(Budget::Percent(10.0)), 40));
        room.keep_back(0.6, 0.0);
        assert_eq!(
            ["a", "b", "c", "failed"].map(|test| reserve(&mut room, &known, test, 1)),
            [true, true, false, true]
        );
    }
}

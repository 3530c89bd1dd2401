//! Which tests each helper's work counts for. It does no input or output.
//!
//! A helper's first window belongs to the tests that started it, and lasts as long as they do. From then on it may serve
//! anybody, so each of its windows counts for all the tests and set-ups that are under way.

use difa_model::Served;
use difa_protocol::WindowChange;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

/// JVMs are known by the numbers of their connections. A *host* is whatever runs tests.
#[derive(Default)]
pub struct Windows {
    helpers: BTreeMap<usize, Helper>,
    /// Each with its host.
    running: Vec<(usize, String)>,
    /// By host.
    setups: BTreeMap<usize, Vec<String>>,
    /// By test.
    pub work: HashMap<String, Work>,
    /// To be sent.
    pub changes: Vec<(usize, WindowChange)>,
    /// The helpers of which the store has all that they did until their last saved window.
    pub whole: BTreeSet<usize>,
    /// Those that have come and gone while no test ran.
    pub only_for_setup: BTreeSet<usize>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Work {
    pub helpers: BTreeSet<usize>,
    /// Those that died before they had saved it.
    pub lost: BTreeSet<usize>,
}

struct Helper {
    /// The one that it is in, and then those that it has been told of.
    windows: VecDeque<Served>,
    /// Until it is told to end its first window.
    start_up: Option<StartUp>,
    /// The tests that ran beside its first window, and so may have used it if it outlives that.
    bystanders: BTreeSet<String>,
    has_failed: bool,
}

struct StartUp {
    /// That whose set-up has started it.
    host: Option<usize>,
}

impl Windows {
    pub fn add(&mut self, helper: usize, first: Served, host: Option<usize>) {
        let bystanders = self.running_tests().into_iter().collect();
        let start_up = Some(StartUp { host: host.filter(|_| first.tests.is_empty()) });
        self.helpers.insert(helper, Helper { windows: [first].into(), start_up, bystanders, has_failed: false });
    }

    pub fn running_tests(&self) -> Vec<String> {
        Vec::from_iter(BTreeSet::from_iter(self.running.iter().map(|(_, test)| test.clone())))
    }

    pub fn tests_of(&self, host: usize) -> Vec<String> {
        self.running.iter().filter(|it| it.0 == host).map(|it| it.1.clone()).collect()
    }

    /// That which a helper is in.
    pub fn present(&self, helper: usize) -> Option<&Served> {
        self.helpers.get(&helper)?.windows.front()
    }

    pub fn is_starting(&self, helper: usize) -> bool {
        self.helpers.get(&helper).is_some_and(|helper| helper.start_up.is_some())
    }

    /// Those that have yet to follow an order.
    pub fn behind(&self) -> Vec<usize> {
        self.helpers.iter().filter(|(_, helper)| helper.windows.len() > 1).map(|(&number, _)| number).collect()
    }

    pub fn begin_test(&mut self, host: usize, test: String, setups: Vec<String>) {
        self.running.push((host, test));
        self.set_setups(host, setups);
    }

    pub fn end_test(&mut self, host: usize, test: &str, setups: Vec<String>) {
        if let Some(position) = self.running.iter().position(|it| it.0 == host && it.1 == test) {
            self.running.remove(position);
        }
        self.set_setups(host, setups);
    }

    pub fn set_setups(&mut self, host: usize, setups: Vec<String>) {
        self.setups.insert(host, setups);
        self.change_windows();
    }

    pub fn end_host(&mut self, host: usize) {
        self.running.retain(|it| it.0 != host);
        if self.setups.remove(&host).is_some() {
            self.change_windows();
        }
    }

    pub fn note_saved(&mut self, number: usize, is_whole: bool, is_last: bool) {
        let Some(helper) = self.helpers.get_mut(&number).filter(|it| is_last || it.windows.len() > 1) else { return };
        let saved = helper.windows.pop_front().unwrap_or_default();
        let is_only_for_setup = saved.tests.is_empty() && !self.whole.contains(&number) && !helper.has_failed;
        let bystanders = std::mem::take(&mut helper.bystanders).into_iter().filter(|_| !is_last);
        for test in saved.tests.into_iter().chain(bystanders) {
            self.work.entry(test).or_default().helpers.insert(number);
        }
        helper.has_failed |= !is_whole;
        if helper.has_failed {
            self.whole.remove(&number)
        } else {
            self.whole.insert(number)
        };
        if is_last {
            self.only_for_setup.extend(is_only_for_setup.then_some(number));
            self.helpers.remove(&number);
        }
    }

    /// For one that has died or does not answer.
    pub fn lose(&mut self, number: usize) {
        let present = self.helpers.remove(&number).and_then(|mut helper| helper.windows.pop_front());
        for test in present.unwrap_or_default().tests {
            self.work.entry(test).or_default().lost.insert(number);
        }
    }

    /// For one that has turned out to run tests of its own.
    pub fn dismiss(&mut self, number: usize) {
        if self.helpers.remove(&number).is_some() {
            self.whole.remove(&number);
        }
    }

    fn change_windows(&mut self) {
        let tests = self.running_tests();
        let setups = Vec::from_iter(BTreeSet::from_iter(self.setups.values().flatten().cloned()));
        let is_idle = tests.is_empty() && setups.is_empty();
        let next = Served { tests, setups: if is_idle { vec![String::new()] } else { setups } };
        for (&number, helper) in &mut self.helpers {
            let latest = helper.windows.back().expect("it is always in one");
            let goes_on = match &helper.start_up {
                Some(StartUp { host: Some(host) }) if self.setups.contains_key(host) => {
                    !self.running.iter().any(|it| it.0 == *host)
                }
                Some(_) if latest.tests.is_empty() => next.tests.is_empty(),
                Some(_) => latest.tests.iter().any(|test| next.tests.contains(test)),
                None => *latest == next,
            };
            if !goes_on {
                self.changes.push((number, WindowChange { ended: latest.clone(), next: next.clone() }));
                helper.windows.push_back(next.clone());
                helper.start_up = None;
            } else if helper.start_up.is_some() {
                helper.bystanders.extend(next.tests.iter().cloned());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELPER: usize = 9;

    fn served(tests: &[&str], setups: &[&str]) -> Served {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        Served { tests: owned(tests), setups: owned(setups) }
    }

    /// Has the helper follow its orders, and gives the tests of each window that it ends.
    fn follow(windows: &mut Windows) -> Vec<String> {
        let changes = std::mem::take(&mut windows.changes);
        changes.iter().for_each(|_| windows.note_saved(HELPER, true, false));
        changes.iter().map(|(_, change)| change.ended.tests.join("+")).collect()
    }

    fn users(windows: &Windows) -> BTreeSet<&str> {
        windows.work.iter().filter(|(_, work)| !work.helpers.is_empty()).map(|(test, _)| test.as_str()).collect()
    }

    fn child_of_one_of_two_tests() -> Windows {
        let mut windows = Windows::default();
        windows.begin_test(0, "starter".into(), Vec::new());
        windows.add(HELPER, served(&["starter"], &[]), Some(0));
        windows.begin_test(0, "beside".into(), Vec::new());
        windows.end_test(0, "beside", Vec::new());
        windows
    }

    #[test]
    fn a_child_that_ends_within_its_test_is_that_tests_alone() {
        let mut windows = child_of_one_of_two_tests();
        windows.end_test(0, "starter", Vec::new());
        windows.note_saved(HELPER, true, true);
        assert_eq!((users(&windows), windows.behind()), (["starter"].into(), vec![]));
    }

    #[test]
    fn a_child_that_outlives_its_test_may_have_served_those_beside_it() {
        let mut windows = child_of_one_of_two_tests();
        windows.end_test(0, "starter", Vec::new());
        assert_eq!(follow(&mut windows), ["starter"]);
        assert_eq!(users(&windows), ["beside", "starter"].into());
    }

    #[test]
    fn a_server_starts_until_its_own_host_tests_and_then_works_for_all_that_run() {
        let mut windows = Windows::default();
        windows.set_setups(0, vec!["A".into()]);
        windows.add(HELPER, served(&[], &[""]), Some(0));
        windows.begin_test(1, "b".into(), Vec::new());
        assert!(windows.changes.is_empty());
        windows.begin_test(0, "a".into(), Vec::new());
        windows.end_test(0, "a", vec!["A".into()]);
        assert_eq!(windows.changes[1].1.next, served(&["b"], &["A"]));
        windows.end_test(1, "b", Vec::new());
        assert_eq!(follow(&mut windows), ["", "a+b", "b"]);
    }

    #[test]
    fn a_killed_server_is_lost_only_to_the_tests_that_it_had_begun_to_serve() {
        let mut windows = Windows::default();
        windows.add(HELPER, served(&[], &[""]), None);
        windows.begin_test(0, "a".into(), Vec::new());
        follow(&mut windows);
        windows.end_test(0, "a", Vec::new());
        windows.begin_test(0, "b".into(), Vec::new());
        windows.lose(HELPER);
        assert_eq!(Vec::from_iter(windows.work.keys()), ["a"]);
        assert_eq!(windows.work["a"].lost, [HELPER].into());
    }
}

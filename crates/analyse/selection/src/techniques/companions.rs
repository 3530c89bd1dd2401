//! Tests that a tool cannot run apart, which a budget prices together.

/// The tests of a bundle all run, or none does.
pub struct Companions {
    /// By test.
    bundle_of: Vec<usize>,
    members: Vec<Vec<usize>>,
    /// By bundle: itself, and all the others that run if it does.
    closures: Vec<Vec<usize>>,
    /// The tests that run even if none is chosen.
    pub(crate) unavoidable: Vec<usize>,
}

/// What each test costs with its companions, given what a selection has paid for so far.
pub(crate) struct CompanionPrices<'a> {
    companions: &'a Companions,
    /// By bundle: the tests and the seconds that are not paid for.
    unpaid: Vec<(usize, f64)>,
    is_paid: Vec<bool>,
}

impl Companions {
    pub fn new(members: Vec<Vec<usize>>, closures: Vec<Vec<usize>>, unavoidable: Vec<usize>) -> Self {
        let mut bundle_of = vec![0; members.iter().map(Vec::len).sum()];
        for (bundle, tests) in members.iter().enumerate() {
            tests.iter().for_each(|&test| bundle_of[test] = bundle);
        }
        Self { bundle_of, members, closures, unavoidable }
    }
}

impl<'a> CompanionPrices<'a> {
    pub fn new(companions: &'a Companions, seconds: &[f64]) -> Self {
        let price = |tests: &Vec<usize>| (tests.len(), tests.iter().map(|&test| seconds[test]).sum());
        Self { companions, unpaid: companions.members.iter().map(price).collect(), is_paid: vec![false; seconds.len()] }
    }

    /// The tests and the seconds that choosing this test would add.
    pub fn price(&self, test: usize) -> (usize, f64) {
        let bundles = self.companions.closures[self.companions.bundle_of[test]].iter();
        bundles.fold((0, 0.0), |sum, &bundle| (sum.0 + self.unpaid[bundle].0, sum.1 + self.unpaid[bundle].1))
    }

    /// Returns the tests that run with this one and did not before.
    pub fn pay(&mut self, test: usize) -> Vec<usize> {
        let mut added = Vec::new();
        for &bundle in &self.companions.closures[self.companions.bundle_of[test]] {
            self.unpaid[bundle] = (0, 0.0);
            let members = self.companions.members[bundle].iter();
            added.extend(members.filter(|&&member| !std::mem::replace(&mut self.is_paid[member], true)));
        }
        added
    }
}

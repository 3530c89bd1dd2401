use fixedbitset::FixedBitSet;

/// Which tests reveal which defects. A failure is a test that reveals any.
pub struct Defects {
    /// By test.
    revealed_by: Vec<Vec<u32>>,
    count: usize,
    /// By sample size: how many defects a random sample reveals on average.
    revealed_at_random: Vec<f64>,
}

/// What one selection found.
#[derive(Clone, Copy)]
pub(super) struct Findings {
    pub tests: usize,
    pub failures: usize,
    pub defects: usize,
}

impl Defects {
    /// Each of `defects` lists the tests that reveal it. One that no test reveals is left out.
    pub fn new(test_count: usize, defects: impl IntoIterator<Item = Vec<usize>>) -> Self {
        let mut revealed_by = vec![Vec::new(); test_count];
        let mut defects_by_size = vec![0u32; test_count + 1];
        let mut count = 0;
        for mut tests in defects.into_iter().filter(|tests| !tests.is_empty()) {
            tests.sort_unstable();
            tests.dedup();
            tests.iter().for_each(|&test| revealed_by[test].push(count));
            defects_by_size[tests.len()] += 1;
            count += 1;
        }
        let mut revealed_at_random = vec![0.0; test_count + 1];
        for (size, &defects) in defects_by_size.iter().enumerate().filter(|&(_, &defects)| defects > 0) {
            // The hypergeometric chance that every draw so far has missed the defect's tests.
            let mut missed = 1.0;
            for drawn in 0..test_count {
                missed *= (test_count - drawn).saturating_sub(size) as f64 / (test_count - drawn) as f64;
                revealed_at_random[drawn + 1] += f64::from(defects) * (1.0 - missed);
            }
        }
        Self { revealed_by, count: count as usize, revealed_at_random }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The defects that a test reveals, numbered from 0.
    pub fn of_test(&self, test: usize) -> &[u32] {
        &self.revealed_by[test]
    }

    pub fn is_failure(&self, test: usize) -> bool {
        !self.revealed_by[test].is_empty()
    }

    pub fn failure_count(&self) -> usize {
        (0..self.test_count()).filter(|&test| self.is_failure(test)).count()
    }

    /// The percentage of defects that a random sample of that many tests reveals on average. Exact, not simulated.
    pub fn percent_revealed_at_random(&self, tests: usize) -> f64 {
        100.0 * self.revealed_at_random[tests] / self.count as f64
    }

    pub(super) fn test_count(&self) -> usize {
        self.revealed_by.len()
    }

    pub(super) fn findings(&self, tests: &[usize]) -> Findings {
        let mut revealed = FixedBitSet::with_capacity(self.count);
        tests.iter().flat_map(|&test| &self.revealed_by[test]).for_each(|&defect| revealed.insert(defect as usize));
        let failures = tests.iter().filter(|&&test| self.is_failure(test)).count();
        Findings { tests: tests.len(), failures, defects: revealed.count_ones(..) }
    }
}

#[cfg(test)]
mod tests {
    use super::Defects;

    #[test]
    fn random_sampling_is_the_mean_over_all_samples() {
        let defects = Defects::new(6, [vec![0], vec![0, 3, 3, 5], vec![], vec![1, 2]]);
        assert_eq!((defects.count(), defects.failure_count()), (3, 5));
        for size in 0..=6 {
            let subsets = (0..64u32).filter(|subset| subset.count_ones() == size);
            let samples: Vec<Vec<_>> =
                subsets.map(|bits| (0..6).filter(|test| bits >> test & 1 == 1).collect()).collect();
            let revealed: usize = samples.iter().map(|sample| defects.findings(sample).defects).sum();
            let expected = 100.0 * revealed as f64 / 3.0 / samples.len() as f64;
            assert!((defects.percent_revealed_at_random(size as usize) - expected).abs() < 1e-9);
        }
    }
}

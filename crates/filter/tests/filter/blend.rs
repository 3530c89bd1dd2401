use crate::{Counts, generate, having, tests_of, with_features};
use difa_filter::{Blend, Budget, Choice, Reason, Selector};

fn blend(counts: &Counts, seconds: &[f64], budget: Budget, given: &[usize]) -> Vec<Choice> {
    let mut selector = Selector::new(seconds, Some(budget), 0);
    given.iter().for_each(|&test| selector.give(test));
    selector.by_blend(&Blend::new(&with_features(counts, |features| features.presence(u64::MAX).unwrap())));
    selector.finish()
}

#[test]
fn a_full_budget_orders_every_test_with_repeats_last_and_a_smaller_one_is_its_start() {
    for seed in 0..60 {
        let tests = seed as usize;
        let (counts, seconds) = (generate(seed, tests, 7, 0.6), vec![0.0; tests]);
        let order = blend(&counts, &seconds, Budget::Percent(100.0), &[]);
        assert!(order.starts_with(&blend(&counts, &seconds, Budget::Percent(20.0), &[])), "seed {seed}");
        let had = |test: usize| counts[test].iter().map(|&count| count > 0).collect::<Vec<_>>();
        let repeats = |at: usize| order[..at].iter().any(|earlier| had(earlier.test) == had(order[at].test));
        assert!((0..tests).map(repeats).is_sorted(), "seed {seed}");
        assert!((0..tests).all(|at| repeats(at) == matches!(order[at].reason, Reason::Repeats { .. })), "seed {seed}");
        let mut sorted = tests_of(&order);
        sorted.sort_unstable();
        assert_eq!(sorted, Vec::from_iter(0..tests));
    }
}

#[test]
fn rare_features_come_first_unless_they_are_given_or_slow() {
    // Test 0 has two rare sets of features, and test 1 shares one of them.
    let counts = having(&[&[0, 1], &[1], &[2], &[2], &[2], &[2]]);
    assert_eq!(tests_of(&blend(&counts, &[1.0; 6], Budget::Tests(1), &[])), [0]);
    assert!(blend(&counts, &[1.0; 6], Budget::Tests(1), &[0])[0].test >= 2);
    assert_eq!(blend(&counts, &[9.0, 1.0, 1.0, 1.0, 1.0, 1.0], Budget::Seconds(9.0), &[])[0].test, 1);
}

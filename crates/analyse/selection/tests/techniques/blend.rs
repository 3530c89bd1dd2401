use crate::{Counts, generate, having, tests_of, with_features};
use az::StrictAs;
use difa_features::Features;
use difa_model::{Block, ClassRef, Count, Method, Names, Profile, ProfileType, Table};
use difa_selection::techniques::{Blend, Budget, Choice, Reason, Selector};

fn blend(counts: &Counts, seconds: &[f64], budget: Budget, given: &[usize]) -> Vec<Choice> {
    let mut selector = Selector::new(seconds, Some(budget), 0);
    given.iter().for_each(|&test| selector.give(test));
    selector.by_blend(&Blend::new(with_features(counts, |features| features.sightings(u64::MAX).unwrap())));
    selector.finish()
}

#[test]
fn a_full_budget_orders_every_test_with_repeats_last_and_a_smaller_one_is_its_start() {
    for seed in 0..60 {
        let tests = seed.strict_as::<usize>();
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

/// Each test is the offsets of the blocks that it ran in `large()V` and in `small()V`.
fn order_of_blocks(tests: &[[&[u16]; 2]]) -> Vec<usize> {
    let profile = |by_method: &[&[u16]; 2]| {
        let blocks =
            (0..).zip(by_method).flat_map(|(method, at)| at.iter().map(move |&offset| Block { method, offset }));
        let names = Names {
            classes: vec![ClassRef { name: "C".into(), checksum: 0, is_test_code: false }],
            methods: ["large()V", "small()V"].map(|name| Method { class: 0, signature: name.into() }).into(),
            blocks: blocks.collect(),
            ..Names::default()
        };
        let counts = difa_model::numbers(&names.blocks).map(|to| Count { to, count: 1 }).collect();
        Profile::new(names).with_table(ProfileType::Bb, Table::Singles(counts))
    };
    let (profiles, seconds) = (tests.iter().map(profile).collect::<Vec<_>>(), vec![0.0; tests.len()]);
    let sightings = Features::merge(&profiles, ProfileType::Bb.into()).unwrap().sightings(u64::MAX).unwrap();
    let mut selector = Selector::new(&seconds, Some(Budget::Percent(100.0)), 0);
    selector.by_blend(&Blend::new(sightings));
    tests_of(&selector.finish())
}

#[test]
fn one_rare_block_of_a_large_method_outweighs_two_of_a_small_one() {
    let (common, rare): (Vec<_>, Vec<_>) = ((0..20).collect(), (0..21).collect());
    let mut tests = vec![[&common[..], &[0]]; 30];
    tests.extend([[&common[..], &[0, 1, 2]], [&rare[..], &[0]]]);
    assert_eq!(order_of_blocks(&tests)[..2], [31, 30]);
}

use crate::{generate, having, profiles, tests_of};
use difa_model::{
    Block, BlockEnd, BlockInfo, ClassInfo, ClassRef, Count, Method, MethodInfo, Names, PairCount, Profile, ProfileType,
    ProfileTypes, Table,
};
use difa_selection::techniques::{Budget, Grouping, Selector, Signatures, Weights};

/// `while (..) switch (..) { three cases }`, and then an `if`. Block N is at offset N.
fn class() -> ClassInfo {
    let back = || BlockEnd::Jump(vec![0]);
    let ends = [
        BlockEnd::Conditional { taken: 5, not_taken: 1 },
        BlockEnd::Switch(vec![4, 2, 3]),
        back(),
        back(),
        back(),
        BlockEnd::Conditional { taken: 7, not_taken: 6 },
        BlockEnd::Exit,
        BlockEnd::Exit,
    ];
    let blocks = ends.into_iter().zip(0..).map(|(end, offset)| BlockInfo { offset, lines: vec![], end }).collect();
    let method = MethodInfo { signature: "m()V".into(), access: 0, checksum: 0, checksum_with_debug_data: 0, blocks };
    ClassInfo { methods: vec![method], ..ClassInfo::default() }
}

/// A run that takes each case so many times, and ends in block `last`.
fn run(cases: [u64; 3], last: u32, is_test_code: bool) -> Profile {
    let turns = cases.iter().sum();
    let by_case = cases.into_iter().zip(2..).flat_map(|(count, case)| [(1, case, count), (case, 0, count)]);
    let edges = by_case.chain([(0, 1, turns), (0, 5, 1), (5, last, 1)]).filter(|edge| edge.2 > 0);
    let bbe: Vec<_> = edges.map(|(from, to, count)| PairCount { from, to, count }).collect();
    let entries = |block| bbe.iter().filter(|edge| edge.to == block).map(|edge| edge.count).sum::<u64>();
    let bb =
        (0..8).map(|to| Count { to, count: entries(to) + u64::from(to == 0) }).filter(|row| row.count > 0).collect();
    let names = Names {
        classes: vec![ClassRef { name: "C".into(), checksum: 0, is_test_code }],
        methods: vec![Method { class: 0, signature: "m()V".into() }],
        blocks: (0..8).map(|offset| Block { method: 0, offset }).collect(),
        ..Names::default()
    };
    Profile::new(names).with_table(ProfileType::Bb, Table::Singles(bb)).with_table(ProfileType::Bbe, Table::Pairs(bbe))
}

fn load(profiles: Vec<Profile>) -> Signatures {
    Signatures::load(&profiles, ProfileTypes::BASIC.union(ProfileType::Imported.into()), |_| Ok(class())).unwrap()
}

#[test]
fn a_switch_weighs_as_one_conditional_with_the_mean_spread_of_its_targets() {
    let signatures = load(vec![run([3, 1, 0], 6, false), run([0, 1, 1], 7, false)]);
    // Blocks: 0, 1, 3 and 5 are common, of 8. Neither test has def-use pairs.
    // The loop:   T,F = 1,4 and 1,2. CF = -3/5 and -1/3, spread 8/225. DF = -3/2 and -1/2, spread 1/2.
    // The switch: CF = (1/2, -1/2, -1) and (-1, 0, 0), spreads 9/8, 1/8 and 1/2, mean 7/12.
    //             DF = (1, -1, -2) and (-1, 0, 0), spreads 2, 1/2 and 2, mean 3/2.
    // The `if`:   CF = -1 and 1, spread 2. It is in no loop.
    let expected = [0.5, (8.0 / 225.0 + 7.0 / 12.0 + 2.0) / 3.0, 1.0, (0.5 + 1.5) / 2.0];
    let comparison = signatures.compare(0, 1);
    assert!(
        comparison.measures.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12),
        "{comparison:?}"
    );
    assert_eq!(signatures.compare(1, 0), comparison);
    let weights = Weights([3.0, 0.0, 1.0, 0.5]);
    assert_eq!(comparison.equivalence(weights), (3.0 * 0.5 + 1.0) / 2.0);
    assert_eq!(comparison.divergence(weights), 0.5 * comparison.measures[3]);
}

#[test]
fn test_code_makes_no_difference() {
    assert_eq!(
        load(vec![run([3, 1, 0], 6, true), run([0, 1, 1], 7, true)]).compare(0, 1).measures,
        [1.0, 0.0, 1.0, 0.0]
    );
}

#[test]
fn every_pair_in_a_group_meets_the_thresholds_and_no_test_could_have_joined_an_earlier_group() {
    let weights = Weights([1.0, 0.0, 0.0, 0.0]);
    for (seed, min_equivalence) in (0..30).zip([1.0, 0.6, 0.3].into_iter().cycle()) {
        let signatures = load(profiles(&generate(seed, 40, 6, 0.9)));
        let groups = signatures.groups(&Grouping { weights, min_equivalence, max_divergence: 0.0 });
        let fits = |test, group: &[usize]| {
            group.iter().all(|&other| signatures.compare(test, other).measures[0] >= min_equivalence)
        };
        assert_eq!(groups.concat().len(), 40);
        for (index, group) in groups.iter().enumerate() {
            assert!(group.iter().all(|&test| fits(test, group)), "seed {seed}");
            assert!(
                !group.iter().any(|&test| groups[..index].iter().any(|earlier| fits(test, earlier))),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_larger_budget_adds_the_most_different_test_of_a_group() {
    let signatures = load(profiles(&having(&[&[0, 1, 2, 3], &[0, 1, 2, 3], &[0, 1, 2], &[0, 1], &[9]])));
    let grouping = Grouping { weights: Weights([1.0, 0.0, 0.0, 0.0]), min_equivalence: 0.5, max_divergence: 0.0 };
    for (budget, expected) in [(None, vec![4]), (Some(Budget::Tests(9)), vec![4, 3, 2, 1])] {
        let mut selector = Selector::new(&[0.0; 5], budget, 0);
        selector.give(0);
        selector.by_signature(&signatures, &grouping);
        assert_eq!(tests_of(&selector.finish()), expected);
    }
}

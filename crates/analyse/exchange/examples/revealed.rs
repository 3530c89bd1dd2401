//! For `scripts/studies/choosing.py`: prints how often each technique reveals each defect of one store.
//!
//! It takes the store, its defects as for `evaluate`, and a file with the names of tests to leave out. With the further
//! word `types`, it compares profile types instead, for `scripts/studies/defects4j/types_compared.py`.

use anyhow::Result;
use az::StrictAs;
use difa_features::Features;
use difa_model::{ProfileType, ProfileTypes};
use difa_selection::suite::{Clustering, Listener, MAX_PRESENCE_BYTES, Suite};
use difa_selection::techniques::{Blend, Budget, Defects, Linkage, Metric, RiskModel, Selector};
use difa_store::Store;
use std::collections::BTreeSet;
use std::path::PathBuf;

const PERCENTS: [f64; 5] = [5.0, 10.0, 25.0, 50.0, 75.0];
/// Blend has ties only between tests that look the same to it.
const SEEDS_OF_BLEND: u64 = 2;
const SEEDS: u64 = 20;
const SEEDS_OF_TYPES: u64 = 2;
const COVERED: [&str; 12] =
    ["mc", "mcp", "bb", "bbe", "dup", "chain", "context", "ifp", "slicep", "values", "basic", "full"];
/// The candidates for the default. Blend leaves out `ifp` and `slicep` if it has any other type.
const BLENDED: [&str; 7] =
    ["bb", "basic", "basic,values", "basic,chain,context", "basic,values,chain,context", "ifp", "slicep"];

struct Quiet;

impl Listener for Quiet {
    fn say(&self, _: &str) {}

    fn progress(&self, _: &str, _: u64, _: u64) {}
}

struct Trial {
    seconds: Vec<f64>,
    defects: Defects,
}

impl Trial {
    /// For a technique whose smaller selections are the beginnings of its larger ones.
    fn of_order(&self, name: &str, seeds: u64, choose: impl Fn(&mut Selector)) {
        let largest = PERCENTS[PERCENTS.len() - 1];
        let orders: Vec<_> = (0..seeds).map(|seed| self.select(Some(largest), seed, &choose)).collect();
        for percent in PERCENTS {
            let count = Budget::Percent(percent).tests(self.seconds.len()).unwrap_or_default();
            self.print(name, percent, orders.iter().map(|order| order.iter().copied().take(count).collect()));
        }
    }

    fn select(&self, percent: Option<f64>, seed: u64, choose: &impl Fn(&mut Selector)) -> Vec<usize> {
        let mut selector = Selector::new(&self.seconds, percent.map(Budget::Percent), seed);
        choose(&mut selector);
        selector.finish().iter().map(|choice| choice.test).collect()
    }

    fn print(&self, name: &str, percent: f64, selections: impl ExactSizeIterator<Item = Vec<usize>>) {
        let (mut shares, each) = (vec![0.0; self.defects.count()], 1.0 / selections.len() as f64);
        for tests in selections {
            let mut is_revealed = vec![false; shares.len()];
            tests.iter().flat_map(|&test| self.defects.of_test(test)).for_each(|&it| is_revealed[it as usize] = true);
            shares.iter_mut().zip(is_revealed).for_each(|(share, is_revealed)| *share += each * f64::from(is_revealed));
        }
        let shares: Vec<_> = shares.iter().map(|share| format!("{share:.3}")).collect();
        println!("{name}\t{percent}\t{}", shares.join(" "));
    }
}

fn models() -> Vec<RiskModel> {
    let mut models = Vec::new();
    for shallow_per_deep in [0.3, 1.0] {
        for size_exponent in [0.75, 1.25] {
            for use_exponent in [0.0, 0.5] {
                for focus_exponent in [0.0, 0.5, 1.0] {
                    models.push(RiskModel { shallow_per_deep, size_exponent, use_exponent, focus_exponent });
                }
            }
        }
    }
    models
}

fn main() -> Result<()> {
    let words: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [store, defects, left_out, rest @ ..] = &words[..] else {
        anyhow::bail!("give a store, its defects and a list of tests")
    };
    let (store, left_out) = (Store::open(store)?, std::fs::read_to_string(left_out)?);
    let mut tests = store.list()?.tests;
    tests.retain(|test| !left_out.lines().any(|name| name == test.header.name));
    let suite = Suite::new(store, tests, None, &Quiet)?;
    let trial = Trial { seconds: vec![1.0; suite.tests.len()], defects: difa_exchange::read_defects(defects, &suite)? };
    if rest.is_empty() { compare_techniques(&suite, &trial) } else { compare_types(&suite, &trial) }
}

/// A complete cover has the budget 100, and its row `size` gives its share of the tests.
fn compare_types(suite: &Suite, trial: &Trial) -> Result<()> {
    trial.of_order("random", 10 * SEEDS, |selector| selector.at_random());
    for name in BTreeSet::from_iter(COVERED.iter().chain(&BLENDED)) {
        let features = Features::merge(suite, name.parse()?)?;
        if COVERED.contains(name) {
            let cover = |selector: &mut Selector| _ = selector.by_coverage(&features).expect("the store was read");
            trial.of_order(&format!("cover {name}"), SEEDS_OF_TYPES, cover);
            let covers = Vec::from_iter((0..SEEDS_OF_TYPES).map(|seed| trial.select(None, seed, &cover)));
            let size = covers.iter().map(Vec::len).sum::<usize>() as f64 / (covers.len() * suite.tests.len()) as f64;
            println!("size {name}\t100\t{size:.4}");
            trial.print(&format!("cover {name}"), 100.0, covers.into_iter());
        }
        if BLENDED.contains(name) {
            let blend = Blend::new(features.sightings(MAX_PRESENCE_BYTES)?);
            trial.of_order(&format!("blend {name}"), 1, |selector| selector.by_blend(&blend));
        }
    }
    Ok(())
}

fn compare_techniques(suite: &Suite, trial: &Trial) -> Result<()> {
    let merged = |types: ProfileTypes| {
        Features::merge(suite, types.union(ProfileType::Imported.into()).intersection(suite.types))
    };
    let (blocks, basic) = (merged(ProfileType::Bb.into())?, merged(ProfileTypes::BASIC)?);

    trial.of_order("random", 10 * SEEDS, |selector| selector.at_random());
    trial.of_order("blocks", SEEDS / 2, |selector| _ = selector.by_coverage(&blocks).expect("the store was read"));
    let clustering = Clustering { metric: Metric::ProportionalBinary, linkage: Linkage::Average };
    let hierarchy = clustering.hierarchy(suite, &basic, 0)?;
    for percent in PERCENTS {
        let draw = |seed| trial.select(Some(percent), seed as u64, &|selector| selector.by_cluster(&hierarchy, None));
        trial.print("clusters", percent, (0..SEEDS.strict_as::<usize>()).map(draw));
    }
    let mut blend = Blend::new(basic.sightings(MAX_PRESENCE_BYTES)?);
    trial.of_order("blend", SEEDS_OF_BLEND, |selector| selector.by_blend(&blend));
    for model in models() {
        blend.set_model(model);
        trial.of_order(&format!("{model:?}"), SEEDS_OF_BLEND, |selector| selector.by_blend(&blend));
    }
    let with_values = merged(ProfileTypes::BASIC.union(ProfileType::Values.into()))?;
    for (name, features) in [("blend on blocks", &blocks), ("blend with values", &with_values)] {
        let blend = Blend::new(features.sightings(MAX_PRESENCE_BYTES)?);
        trial.of_order(name, SEEDS_OF_BLEND, |selector| selector.by_blend(&blend));
    }
    Ok(())
}

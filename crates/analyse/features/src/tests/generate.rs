//! Random suites whose tests overlap much, and number the same names differently.

use az::StrictAs;
use difa_model::{
    Block, ClassRef, Count, Factored, Method, PairCount, Place, Profile, ProfileType, SetCount, SetTable, Table,
};
use difa_model::{Statement, Variable};
use rand::prelude::*;
use rand_chacha::ChaCha8Rng;
use std::collections::{BTreeMap, BTreeSet};

/// Each test draws on `universe` statements, blocks and variables. Classes whose names start with `Test` are test code.
pub fn suite(seed: u64, tests: usize, universe: u16) -> Vec<Profile> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut suite: Vec<Profile> = Vec::new();
    for _ in 0..tests {
        let profile = match random.random_range(0..10) {
            0 => Profile::default(),
            1 if !suite.is_empty() => suite.choose(&mut random).unwrap().clone(),
            _ => profile(&mut random, universe),
        };
        suite.push(profile);
    }
    suite
}

/// Tests with only `slicep`, whose every statement has a row, and whose sets hold elements from all over.
pub fn dense_suite(seed: u64, tests: usize, statements: u16) -> Vec<Profile> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let elements = u32::from(statements);
    let test = |_| {
        let mut profile = Profile::default();
        profile.names.classes.push(ClassRef { name: "a.A".into(), checksum: 0, is_test_code: false });
        profile.names.methods.push(Method { class: 0, signature: "f()V".into() });
        profile.names.statements.extend((0..statements).map(|line| Statement { method: 0, place: Place::Line(line) }));
        let union = |set: u32| [if set.is_multiple_of(4) { 0 } else { set - 1 }, random.random_range(1..=elements)];
        let sets = SetTable { elements, unions: (1 + elements..1 + 2 * elements).map(union).collect() };
        let entry = |to| SetCount { to, set: 1 + elements + (7 * to) % elements, count: random.random_range(1..1000) };
        let counts = (0..elements).map(entry).collect();
        profile.with_table(ProfileType::Slicep, Table::Sets(Factored { sets, counts }))
    };
    (0..tests).map(test).collect()
}

fn profile(random: &mut ChaCha8Rng, universe: u16) -> Profile {
    let mut profile = Profile::default();
    let names = &mut profile.names;
    let mut classes = ["a.A", "a.B", "TestA"];
    classes.shuffle(random);
    for (name, class) in classes.into_iter().zip(0..) {
        names.classes.push(ClassRef { name: name.into(), checksum: random.random(), is_test_code: name == "TestA" });
        names.methods.extend(["f()V", "g()V"].map(|signature| Method { class, signature: signature.into() }));
    }
    names.methods.shuffle(random);
    let mut by_name: Vec<_> = (0..6).collect();
    by_name.sort_by_key(|&method| names.method(method));
    let mut used: Vec<_> = (0..universe).filter(|&thing| thing == 0 || random.random_bool(0.7)).collect();
    used.shuffle(random);
    for &thing in &used {
        let method = by_name[thing as usize % 6];
        let place = if thing / 6 % 2 == 0 { Place::Line(thing / 12) } else { Place::Block(thing / 12) };
        names.statements.push(Statement { method, place });
        names.blocks.push(Block { method, offset: thing / 6 });
        names.variables.push(match thing % 5 {
            0 => Variable::Field { class: "TestA".into(), name: format!("v{thing}"), is_test_code: true },
            1 => Variable::Field { class: "a.Base".into(), name: format!("v{thing}"), is_test_code: false },
            _ => Variable::Local { method, name: format!("v{}", thing / 6) },
        });
    }
    let things = used.len().strict_as();
    let singles = |rows: Vec<PairCount>| rows.iter().map(|row| Count { to: row.to, count: row.count }).collect();
    profile.set_table(ProfileType::Mc, Table::Singles(singles(pairs(random, 6, 1))));
    profile.set_table(ProfileType::Mcp, Table::Pairs(pairs(random, 6, 6)));
    profile.set_table(ProfileType::Bb, Table::Singles(singles(pairs(random, things, 1))));
    profile.set_table(ProfileType::Bbe, Table::Pairs(pairs(random, things, things)));
    profile.set_table(ProfileType::Dup, Table::Pairs(pairs(random, things, things)));
    profile.set_table(ProfileType::Ifp, Table::Sets(factored(random, things)));
    profile.set_table(ProfileType::Slicep, Table::Sets(factored(random, things)));
    profile.set_table(
        ProfileType::Imported,
        Table::Named(pairs(random, 20, 1).iter().map(|row| (format!("x{}", row.to), row.count)).collect()),
    );
    let ends = |row: PairCount| [row.from, (row.from + 1) % things];
    let chains = pairs(random, things, things).into_iter().map(|row| (row.to, ends(row).to_vec(), row.count));
    profile.set_table(ProfileType::Chain, Table::Lists(chains.collect()));
    let group = |row: PairCount| (row.to, Vec::from_iter(BTreeSet::from(ends(row))), row.count);
    profile
        .set_table(ProfileType::Context, Table::Lists(pairs(random, things, things).into_iter().map(group).collect()));
    profile
}

fn pairs(random: &mut ChaCha8Rng, tos: u32, froms: u32) -> Vec<PairCount> {
    let count = |random: &mut ChaCha8Rng| *[1, 1, 1, 2, 3, 1 << 40].choose(random).unwrap();
    let row = |_| ((random.random_range(0..tos), random.random_range(0..froms)), count(random));
    let rows: BTreeMap<_, _> = (0..tos.min(60)).map(row).collect();
    rows.into_iter().map(|((to, from), count)| PairCount { to, from, count }).collect()
}

fn factored(random: &mut ChaCha8Rng, elements: u32) -> Factored {
    let union = |set: u32| [random.random_range(set.saturating_sub(4)..set), random.random_range(0..set)];
    let sets = SetTable { elements, unions: (1 + elements..1 + 2 * elements).map(union).collect() };
    let rows = elements.min(25);
    let entries = [0, 1, 2].map(|_| pairs(random, rows, sets.set_count().strict_as())).concat();
    let entries: BTreeMap<_, _> = entries.iter().map(|row| ((row.to, row.from), row.count)).collect();
    Factored { sets, counts: entries.into_iter().map(|((to, set), count)| SetCount { to, set, count }).collect() }
}

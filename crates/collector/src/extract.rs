//! Turns a finished test's tallies into a profile.
//!
//! Names are sorted, so the same behaviour gives the same tables whatever else the JVM had run.

use crate::program::Program;
use crate::sets::{Ancestry, Set};
use crate::symbols::VariableKey;
use crate::test::Test;
use difa_model::{
    Block, ClassRef, Count, Dependence, DependenceKind, Factored, Method, Names, PairCount, Place, Profile,
};
use difa_model::{ProfileType, ProfileTypes, SetCount, Statement, UntracedCall, Variable};
use rustc_hash::FxHashMap;

/// The JVM's numbers that a test uses, and their numbers in its profile.
struct Numbering {
    used: Vec<u32>,
    local: Vec<u32>,
}

impl Numbering {
    fn new<K: Ord>(count: usize, mentions: impl Iterator<Item = u32>, key: impl Fn(u32) -> K) -> Self {
        let mut local = vec![0; count];
        let mut used: Vec<_> =
            mentions.filter(|&number| std::mem::replace(&mut local[number as usize], 1) == 0).collect();
        used.sort_by_cached_key(|&number| key(number));
        used.iter().zip(0..).for_each(|(&number, position)| local[number as usize] = position);
        Self { used, local }
    }

    fn of(&self, number: u32) -> u32 {
        self.local[number as usize]
    }

    fn map<T>(&self, name: impl FnMut(u32) -> T) -> Vec<T> {
        self.used.iter().copied().map(name).collect()
    }

    fn singles(&self, rows: impl Iterator<Item = (u32, u64)>) -> Vec<Count> {
        let mut sums = vec![0; self.used.len()];
        rows.for_each(|(to, count)| sums[self.of(to) as usize] += count);
        (0..).zip(sums).filter(|&(_, count)| count > 0).map(|(to, count)| Count { to, count }).collect()
    }

    fn pairs(&self, rows: impl Iterator<Item = ((u32, u32), u64)>) -> Vec<PairCount> {
        let mut pairs =
            sorted(rows.map(|((from, to), count)| PairCount { to: self.of(to), from: self.of(from), count }));
        pairs.dedup_by(|next, kept| {
            let is_same = (next.to, next.from) == (kept.to, kept.from);
            kept.count += if is_same { next.count } else { 0 };
            is_same
        });
        pairs
    }

    fn factored(&self, ancestry: &Ancestry, rows: &FxHashMap<(u32, Set), u64>) -> (Factored, Vec<u32>) {
        let (sets, stored) = ancestry.table(self.used.len() as u32, |element| self.of(element));
        let counts = sorted(rows.iter().map(|(&(to, set), &count)| SetCount {
            to: self.of(to),
            set: stored[set as usize],
            count,
        }));
        (Factored { sets, counts }, stored)
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    items
}

fn both<T>(pairs: &FxHashMap<(u32, u32), T>) -> impl Iterator<Item = u32> {
    pairs.keys().flat_map(|&(a, b)| [a, b])
}

/// Returns the profile, and the program's methods that it names.
pub fn extract(program: &Program, test: &mut Test, types: ProfileTypes) -> (Profile, Vec<u32>) {
    test.tally.flush(&program.paths);
    let wants = |kind| types.contains(kind);
    if !wants(ProfileType::Slicep) {
        test.tally.tables.dependences.clear();
    }
    let (tally, tables, symbols) = (&test.tally, &test.tally.tables, &program.symbols);
    let name_of = |method: u32| program.methods[method as usize].name;
    let block_runs = || {
        let runs = tally.paths.iter().zip(&program.paths).filter(|(state, _)| state.runs > 0);
        runs.flat_map(|(state, path)| path.blocks.iter().map(|&block| (block, state.runs)))
    };
    let slices = test.histories.slices.ancestry(tables.actions.keys().map(|&(_, slice)| slice));
    let flows = tables.writes.keys().map(|&(_, flow)| flow).chain(tables.untraced_calls.keys().map(|&(.., flow)| flow));
    let flows = test.histories.flows.ancestry(flows);
    let dependences =
        || tables.dependences.iter().filter_map(|&(from, to)| Some((from.statement()?, to, from.dependence_kind())));
    let statement_mentions = || {
        (both(&tables.def_uses).chain(tables.actions.keys().map(|&(statement, _)| statement)).chain(slices.elements()))
            .chain(tables.untraced_calls.keys().map(|&(statement, ..)| statement))
            .chain(dependences().flat_map(|(from, to, _)| [from, to]))
    };

    // A frame that was running when the test began has paths and callees, but no entry.
    let mut ran: Vec<u32> =
        (0..).zip(&tally.methods).filter(|(_, state)| state.entries > 0).map(|(method, _)| method).collect();
    ran.extend(tally.paths.iter().zip(&program.paths).filter(|(state, _)| state.runs > 0).map(|(_, path)| path.method));
    ran.extend(tables.call_pairs.keys().map(|&(caller, _)| caller));
    ran.sort_unstable();
    ran.dedup();
    let class_key =
        |class: u32| (&program.classes[class as usize].info.name, program.classes[class as usize].info.checksum);
    let mut builds =
        sorted(ran.iter().map(|&method| program.methods[method as usize].class).map(|class| (class_key(class), class)));
    builds.dedup_by_key(|(key, _)| *key);
    let build_of_name: FxHashMap<u32, u32> =
        ran.iter().map(|&method| (name_of(method), program.methods[method as usize].class)).collect();

    let methods = Numbering::new(symbols.methods.len(), ran.iter().map(|&method| name_of(method)), |method| {
        symbols.method_name(method)
    });
    let block_mentions = block_runs().map(|(block, _)| block).chain(both(&tables.edges));
    let blocks = Numbering::new(symbols.blocks.len(), block_mentions, |block| {
        (methods.of(symbols.blocks[block].0), symbols.blocks[block].1)
    });
    let statement_key = |statement: u32| (methods.of(symbols.statements[statement].0), symbols.statements[statement].1);
    let statements = Numbering::new(symbols.statements.len(), statement_mentions(), statement_key);
    let variable_mentions = tables.writes.keys().map(|&(variable, _)| variable).chain(flows.elements());
    let variables =
        Numbering::new(symbols.variables.len(), variable_mentions, |variable| match symbols.variables[variable] {
            VariableKey::Local { method, name } => (Some(methods.of(method)), "", &symbols.texts[name]),
            VariableKey::Field { class, name, .. } => (None, &symbols.texts[class][..], &symbols.texts[name]),
        });
    let callee_mentions = tables.untraced_calls.keys().map(|&(_, callee, _)| callee);
    let callees = Numbering::new(symbols.methods.len(), callee_mentions, |callee| symbols.method_name(callee));

    let class_ref = |&((name, checksum), class): &((&String, u64), u32)| ClassRef {
        name: name.clone(),
        checksum,
        is_test_code: program.classes[class as usize].is_test_code,
    };
    let names = Names {
        classes: builds.iter().map(class_ref).collect(),
        methods: methods.map(|method| Method {
            class: builds.partition_point(|&(key, _)| key < class_key(build_of_name[&method])) as u32,
            signature: symbols.method_name(method).1.to_owned(),
        }),
        blocks: blocks
            .map(|block| Block { method: methods.of(symbols.blocks[block].0), offset: symbols.blocks[block].1 }),
        statements: statements
            .map(statement_key)
            .into_iter()
            .map(|(method, place)| Statement { method, place })
            .collect(),
        variables: variables.map(|variable| match symbols.variables[variable] {
            VariableKey::Local { method, name } => {
                Variable::Local { method: methods.of(method), name: symbols.texts[name].clone() }
            }
            VariableKey::Field { class, name, is_test_code } => {
                Variable::Field { class: symbols.texts[class].clone(), name: symbols.texts[name].clone(), is_test_code }
            }
        }),
        callees: callees.map(|callee| <[&str; 2]>::from(symbols.method_name(callee)).join(".")),
    };

    let mut profile = Profile::default();
    fn rows(table: &FxHashMap<(u32, u32), u64>) -> impl Iterator<Item = ((u32, u32), u64)> {
        table.iter().map(|(&pair, &count)| (pair, count))
    }
    let (ifp, stored_flows) = variables.factored(&flows, &tables.writes);
    for kind in types.iter() {
        match kind {
            ProfileType::Mc => {
                let entries = (0..).zip(&tally.methods).filter(|(_, state)| state.entries > 0);
                profile.mc = methods.singles(entries.map(|(method, state)| (name_of(method), state.entries)));
            }
            ProfileType::Mcp => {
                profile.mcp = methods
                    .pairs(rows(&tables.call_pairs).map(|((from, to), count)| ((name_of(from), name_of(to)), count)));
            }
            ProfileType::Bb => profile.bb = blocks.singles(block_runs()),
            ProfileType::Bbe => profile.bbe = blocks.pairs(rows(&tables.edges)),
            ProfileType::Dup => profile.dup = statements.pairs(rows(&tables.def_uses)),
            ProfileType::Slicep => profile.slicep = statements.factored(&slices, &tables.actions).0,
            ProfileType::Ifp | ProfileType::Imported => {}
        }
    }
    profile.ifp = ifp;
    profile.dependences = sorted(dependences().filter(|(from, to, _)| from != to).map(|(from, to, kind)| {
        let is_call = [from, to].iter().any(|&statement| symbols.statements[statement].1 == Place::Entry);
        Dependence {
            to: statements.of(to),
            from: statements.of(from),
            kind: if is_call { DependenceKind::Call } else { kind },
        }
    }));
    profile.dependences.dedup();
    profile.untraced_calls =
        sorted(tables.untraced_calls.iter().map(|(&(statement, callee, flow), &count)| UntracedCall {
            statement: statements.of(statement),
            callee: callees.of(callee),
            flow: stored_flows[flow as usize],
            count,
        }));
    profile.names = names;
    (profile, ran)
}

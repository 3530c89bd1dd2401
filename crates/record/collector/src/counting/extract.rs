//! Turns a finished test's tallies into a profile.
//!
//! Names are sorted, so the same behaviour gives the same tables whatever else the JVM had run.

use crate::counting::counters::{Rows, counter};
use crate::counting::course;
use crate::counting::set_counts::SetCounts;
use crate::counting::tally::Tally;
use crate::decode::program::Program;
use crate::decode::symbols::VariableKey;
use crate::ids::Ids;
use crate::sets::ancestry::Ancestry;
use crate::sets::history::Histories;
use az::StrictAs;
use difa_model::{
    Block, ClassRef, Count, Dependence, DependenceKind, Factored, Method, Names, PairCount, Place, Profile,
};
use difa_model::{Ends, ProfileTypes, SeenValue, SetCount, SetTable, Shape, Statement, Table, UntracedCall, Variable};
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

    fn lists(&self, rows: Vec<(u32, Vec<u32>, u64)>, shape: Shape) -> Table {
        let renumber = |(to, mut from, count): (u32, Vec<u32>, u64)| {
            from.iter_mut().for_each(|end| *end = self.of(*end));
            if shape == Shape::Groups {
                from.sort_unstable();
            }
            (self.of(to), from, count)
        };
        Table::Lists(rows.into_iter().map(renumber).collect())
    }

    /// Also gives the stored number of each set.
    fn set_table(&self, ancestry: &Ancestry) -> (SetTable, Vec<u32>) {
        ancestry.table(self.used.next_id(), |element| self.of(element))
    }

    fn sets(&self, sets: SetTable, stored: &[u32], rows: &SetCounts) -> Table {
        let counts =
            sorted(rows.rows().map(|(to, set, count)| SetCount { to: self.of(to), set: stored[set as usize], count }));
        Table::Sets(Factored { sets, counts })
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
pub fn extract(
    program: &Program,
    tally: &mut Tally,
    histories: &Histories,
    types: ProfileTypes,
) -> (Profile, Vec<u32>) {
    tally.flush(&program.paths);
    if !program.analyses.slices {
        tally.tables.dependences.clear();
    }
    let (tally, tables, symbols) = (&*tally, &tally.tables, &program.symbols);
    let counted: Vec<_> = types.iter().filter_map(|kind| Some((kind, (counter(kind)?.rows)(program, tally)))).collect();
    let counted_ends =
        |ends: Ends| counted.iter().filter(move |(kind, _)| kind.ends() == ends).flat_map(|(_, rows)| rows.ends());
    let name_of = |method: u32| program.methods[method as usize].name;
    let was_remembered = |path: usize| tally.paths[path].repeats > 0;
    let mut course = program.analyses.slices.then(|| tally.course.finish(&program.paths, was_remembered));
    let handed_over = course.iter().flat_map(|course| &course.handovers).map(|handover| handover.slice);
    let slices = histories.slices.ancestry(tables.actions.rows().map(|(_, slice, _)| slice).chain(handed_over));
    let flows =
        tables.writes.rows().map(|(_, flow, _)| flow).chain(tables.untraced_calls.keys().map(|&(.., flow)| flow));
    let flows = histories.flows.ancestry(flows);
    let dependences =
        || tables.dependences.iter().filter_map(|&(from, to)| Some((from.statement()?, to, from.dependence_kind())));
    let statement_mentions = || {
        (both(&tables.def_uses).chain(counted_ends(Ends::Statements)).chain(slices.elements()))
            .chain(tables.untraced_calls.keys().map(|&(statement, ..)| statement))
            .chain(dependences().flat_map(|(from, to, _)| [from, to]))
            .chain(course.iter().flat_map(course::statements_of))
    };

    // A frame that was running when the test began has paths and callees, but no entry.
    let mut ran: Vec<u32> =
        (0..).zip(&tally.methods).filter(|(_, state)| state.entries > 0).map(|(method, _)| method).collect();
    ran.extend(tally.path_runs(&program.paths).map(|(path, _)| path.method));
    ran.extend(tables.call_pairs.keys().map(|&(caller, _)| caller));
    ran.extend(tables.values.iter().map(|&(method, _)| method));
    ran.extend(&tables.counted_methods);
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
    let block_mentions = tally.path_runs(&program.paths).flat_map(|(path, _)| path.blocks.iter().copied());
    let block_mentions = block_mentions
        .chain(tables.blocks.keys().copied())
        .chain(both(&tables.edges))
        .chain(counted_ends(Ends::Blocks));
    let blocks = Numbering::new(symbols.blocks.len(), block_mentions, |block| {
        (methods.of(symbols.blocks[block].0), symbols.blocks[block].1)
    });
    let statement_key = |statement: u32| (methods.of(symbols.statements[statement].0), symbols.statements[statement].1);
    let statements = Numbering::new(symbols.statements.len(), statement_mentions(), statement_key);
    let variable_mentions = counted_ends(Ends::Variables).chain(flows.elements());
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
            class: builds.partition_point(|&(key, _)| key < class_key(build_of_name[&method])).strict_as(),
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

    let mut profile = Profile::new(names);
    let (flow_sets, stored_flows) = variables.set_table(&flows);
    for (kind, rows) in counted {
        let numbering = match kind.ends() {
            Ends::Methods => &methods,
            Ends::Blocks => &blocks,
            Ends::Statements => &statements,
            Ends::Variables => &variables,
            Ends::Texts => unreachable!("the collector counts no texts"),
        };
        let table = match rows {
            Rows::Singles(rows) => Table::Singles(numbering.singles(rows.into_iter())),
            Rows::Pairs(rows) => Table::Pairs(numbering.pairs(rows.into_iter())),
            Rows::Lists(rows) => numbering.lists(rows, kind.shape()),
            Rows::Values(rows) => {
                let mut rows =
                    sorted(rows.into_iter().map(|row| SeenValue { method: numbering.of(row.method), ..row }));
                rows.dedup();
                Table::Values(rows)
            }
            Rows::Sets(rows) if kind.ends() == Ends::Variables => {
                numbering.sets(flow_sets.clone(), &stored_flows, rows)
            }
            Rows::Sets(rows) => {
                let (slice_sets, stored) = numbering.set_table(&slices);
                profile.course = course.take().map(|course| course::renumber(course, |it| statements.of(it), &stored));
                numbering.sets(slice_sets, &stored, rows)
            }
        };
        profile.set_table(kind, table);
    }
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
    (profile, ran)
}

//! Adds up the profiles that several JVMs, or several windows of one, have made of one test.

use crate::{
    Block, ClassRef, Count, Course, Dependence, Ends, Factored, Handover, ListCount, Method, Names, PairCount, Profile,
    ProfileType, SeenValue, SetCount, SetTable, Shape, Span, Statement, Table, UntracedCall, Variable, numbers,
};
use az::StrictAs;
use std::collections::{BTreeMap, BTreeSet};

/// By part, and then by an entry's number there: its number in the whole.
type Numbers = Vec<Vec<u32>>;

struct Renumbering {
    methods: Numbers,
    blocks: Numbers,
    statements: Numbers,
    variables: Numbers,
    callees: Numbers,
}

impl Profile {
    /// No dependence leads from one part to another. Each part counts as having run after those before it.
    pub fn joined(mut parts: Vec<Self>) -> Self {
        parts.retain(|part| !part.names.methods.is_empty());
        if parts.len() <= 1 {
            return parts.pop().unwrap_or_default();
        }
        let (names, new) = joined_names(&parts);
        let mut whole = Self::new(names);
        let mut sets = BTreeMap::new();
        for kind in ProfileType::ALL.into_iter().filter(|kind| kind.ends() != Ends::Texts) {
            let of_parts = || parts.iter().zip(new.of(kind.ends()));
            let table = match kind.shape() {
                Shape::Singles => {
                    let rows = of_parts()
                        .flat_map(|(part, new)| part.singles(kind).iter().map(|row| (new[row.to as usize], row.count)));
                    Table::Singles(summed(rows).map(|(to, count)| Count { to, count }).collect())
                }
                Shape::Pairs => {
                    let rows = of_parts().flat_map(|(part, new)| {
                        part.pairs(kind).iter().map(|row| ((new[row.to as usize], new[row.from as usize]), row.count))
                    });
                    Table::Pairs(summed(rows).map(|((to, from), count)| PairCount { to, from, count }).collect())
                }
                Shape::Sets => {
                    let tables = of_parts().map(|(part, new)| (part.sets(kind), &new[..]));
                    let (table, numbers) = joined_sets(tables, whole.names.count(kind.ends()).strict_as());
                    sets.insert(kind, numbers);
                    Table::Sets(table)
                }
                Shape::Values => {
                    let rows = of_parts().flat_map(|(part, new)| {
                        part.values().iter().map(|&row| SeenValue { method: new[row.method as usize], ..row })
                    });
                    Table::Values(Vec::from_iter(BTreeSet::from_iter(rows)))
                }
                Shape::Chains | Shape::Groups => {
                    let row = |row: ListCount, new: &[u32]| {
                        let mut from = Vec::from_iter(row.from.iter().map(|&end| new[end as usize]));
                        if kind.shape() == Shape::Groups {
                            from.sort_unstable();
                        }
                        (new[row.to as usize], from, row.count)
                    };
                    let rows = of_parts().filter_map(|(part, new)| match part.table(kind) {
                        Table::Lists(rows) => Some(rows.iter().map(|it| row(it, new))),
                        _ => None,
                    });
                    Table::Lists(rows.flatten().collect())
                }
                Shape::Named => unreachable!("only texts are counted by name"),
            };
            whole.set_table(kind, table);
        }
        let dependences = parts.iter().zip(&new.statements).flat_map(|(part, new)| {
            part.dependences.iter().map(|it| Dependence { to: new[it.to as usize], from: new[it.from as usize], ..*it })
        });
        whole.dependences = Vec::from_iter(BTreeSet::from_iter(dependences));
        whole.untraced_calls = joined_calls(&parts, &new, &sets[&ProfileType::Ifp]);
        whole.course = joined_course(&parts, &new.statements, &sets[&ProfileType::Slicep]);
        whole
    }
}

impl Renumbering {
    fn of(&self, ends: Ends) -> &Numbers {
        match ends {
            Ends::Methods => &self.methods,
            Ends::Blocks => &self.blocks,
            Ends::Statements => &self.statements,
            Ends::Variables => &self.variables,
            Ends::Texts => unreachable!("texts lie in their table"),
        }
    }
}

/// In the collector's order. Of two entries with one key, the later part's stays.
fn united<Key: Ord, Entry>(
    parts: &[Profile],
    entries: impl Fn(usize, &Names) -> Vec<(Key, Entry)>,
) -> (Vec<Entry>, Numbers) {
    let mut all = BTreeMap::<Key, (Vec<(usize, usize)>, Option<Entry>)>::new();
    let mut new = Numbers::new();
    for (part, profile) in parts.iter().enumerate() {
        let entries = entries(part, &profile.names);
        new.push(vec![0; entries.len()]);
        for (old, (key, entry)) in entries.into_iter().enumerate() {
            let (places, kept) = all.entry(key).or_default();
            places.push((part, old));
            *kept = Some(entry);
        }
    }
    for (number, (places, _)) in (0..).zip(all.values()) {
        places.iter().for_each(|&(part, old)| new[part][old] = number);
    }
    (all.into_values().filter_map(|(_, entry)| entry).collect(), new)
}

fn joined_names(parts: &[Profile]) -> (Names, Renumbering) {
    let class = |it: &ClassRef| ((it.name.clone(), it.checksum), it.clone());
    let (classes, new_classes) = united(parts, |_, names| names.classes.iter().map(class).collect());
    let (methods, new_methods) = united(parts, |part, names| {
        let method = |Method { class, signature }: &Method| {
            let method = Method { class: new_classes[part][*class as usize], signature: signature.clone() };
            ((names.classes[*class as usize].name.clone(), signature.clone()), method)
        };
        names.methods.iter().map(method).collect()
    });
    let new_method = |part: usize, method: u32| new_methods[part][method as usize];
    let (blocks, new_blocks) = united(parts, |part, names| {
        let blocks = names.blocks.iter().map(|&it| Block { method: new_method(part, it.method), ..it });
        blocks.map(|it| ((it.method, it.offset), it)).collect()
    });
    let (statements, new_statements) = united(parts, |part, names| {
        let statements = names.statements.iter().map(|&it| Statement { method: new_method(part, it.method), ..it });
        statements.map(|it| ((it.method, it.place), it)).collect()
    });
    let (variables, new_variables) = united(parts, |part, names| {
        let variable = |old: &Variable| match old.clone() {
            Variable::Local { method, name } => {
                let method = new_method(part, method);
                ((Some(method), String::new(), name.clone()), Variable::Local { method, name })
            }
            Variable::Field { class, name, .. } => ((None, class, name), old.clone()),
        };
        names.variables.iter().map(variable).collect()
    });
    let (callees, new_callees) =
        united(parts, |_, names| names.callees.iter().map(|it| (it.clone(), it.clone())).collect());
    let new = Renumbering {
        methods: new_methods,
        blocks: new_blocks,
        statements: new_statements,
        variables: new_variables,
        callees: new_callees,
    };
    (Names { classes, methods, blocks, statements, variables, callees }, new)
}

fn summed<Key: Ord>(rows: impl Iterator<Item = (Key, u64)>) -> impl Iterator<Item = (Key, u64)> {
    let mut sums = BTreeMap::new();
    rows.for_each(|(key, count)| *sums.entry(key).or_default() += count);
    sums.into_iter()
}

/// Each table comes with the new numbers of its elements. Also gives those of the sets.
fn joined_sets<'a>(tables: impl Iterator<Item = (&'a Factored, &'a [u32])>, elements: u32) -> (Factored, Numbers) {
    let (mut sets, mut rows, mut new_sets) = (SetTable { elements, unions: Vec::new() }, Vec::new(), Vec::new());
    for (table, new_ends) in tables {
        let singles = new_ends[..table.sets.elements as usize].iter().map(|element| 1 + element);
        let first_union: u32 = sets.set_count().strict_as();
        let unions = numbers(&table.sets.unions).map(|union| first_union + union);
        let new: Vec<_> = [0].into_iter().chain(singles).chain(unions).collect();
        sets.unions.extend(table.sets.unions.iter().map(|parts| parts.map(|part| new[part as usize])));
        rows.extend(table.counts.iter().map(|row| ((new_ends[row.to as usize], new[row.set as usize]), row.count)));
        new_sets.push(new);
    }
    let counts = summed(rows.into_iter()).map(|((to, set), count)| SetCount { to, set, count }).collect();
    let is_unused = new_sets.iter().all(|sets| sets.len() == 1);
    (if is_unused { Factored::default() } else { Factored { sets, counts } }, new_sets)
}

fn joined_calls(parts: &[Profile], new: &Renumbering, new_flows: &Numbers) -> Vec<UntracedCall> {
    let rows = parts.iter().enumerate().flat_map(|(part, profile)| {
        profile.untraced_calls.iter().map(move |call| {
            let (statement, callee) = (call.statement as usize, call.callee as usize);
            let key = (new.statements[part][statement], new.callees[part][callee], new_flows[part][call.flow as usize]);
            (key, call.count)
        })
    });
    summed(rows).map(|((statement, callee, flow), count)| UntracedCall { statement, callee, flow, count }).collect()
}

fn joined_course(parts: &[Profile], new_statements: &Numbers, new_slices: &Numbers) -> Option<Course> {
    let (mut whole, mut spans, mut start) = (Course::default(), BTreeMap::<u32, Span>::new(), 0);

    for ((part, statements), slices) in parts.iter().zip(new_statements).zip(new_slices) {
        let course = part.course.as_ref()?;
        whole.handovers.extend(course.handovers.iter().map(|it| Handover {
            time: start + it.time,
            at: statements[it.at as usize],
            from: statements[it.from as usize],
            slice: slices[it.slice as usize],
            kind: it.kind,
        }));
        let times = course.handovers.iter().map(|it| it.time).chain(course.spans.iter().map(|it| it.last));
        let end = times.max().unwrap_or_default();
        for span in &course.spans {
            let (statement, first, last) = (statements[span.statement as usize], start + span.first, start + span.last);
            spans.entry(statement).or_insert(Span { statement, first, last }).last = last;
        }
        start += end + 1;
    }
    whole.spans = spans.into_values().collect();
    Some(whole)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Place;

    /// Of one class whose methods each have one statement, with a slice of all the statements up to it.
    fn part(methods: &[&str]) -> Profile {
        let count: u32 = methods.len().strict_as();
        let names = Names {
            classes: vec![ClassRef { name: "C".into(), checksum: 1, is_test_code: false }],
            methods: methods.iter().map(|&signature| Method { class: 0, signature: signature.into() }).collect(),
            statements: (0..count).map(|method| Statement { method, place: Place::Line(1) }).collect(),
            ..Names::default()
        };
        let set_up_to = |last: u32| if last == 0 { 1 } else { count + last };
        let slices = Factored {
            sets: SetTable { elements: count, unions: (1..count).map(|it| [set_up_to(it - 1), 1 + it]).collect() },
            counts: (0..count).map(|to| SetCount { to, set: set_up_to(to), count: 1 }).collect(),
        };
        let calls = (1..count).map(|to| PairCount { to, from: to - 1, count: 2 }).collect();
        Profile::new(names)
            .with_table(ProfileType::Mc, Table::Singles((0..count).map(|to| Count { to, count: 3 }).collect()))
            .with_table(ProfileType::Mcp, Table::Pairs(calls))
            .with_table(ProfileType::Slicep, Table::Sets(slices))
            .with_table(ProfileType::Chain, Table::Lists((2..count).map(|to| (to, vec![to - 1, to - 2], 1)).collect()))
    }

    fn rows(profiles: &[Profile], kind: ProfileType) -> Vec<((String, String), u64)> {
        let mut rows = Vec::new();
        for profile in profiles {
            let add = |row: crate::Row| {
                rows.push(((row.from.to_owned(), row.to.to_owned()), row.count));
                Ok::<_, ()>(())
            };
            profile.try_for_each_row(kind, add).unwrap();
        }
        summed(rows.into_iter()).collect()
    }

    #[test]
    fn each_row_counts_the_sum_of_the_parts() {
        let parts = [part(&["b()V", "c()V", "e()V"]), Profile::default(), part(&["a()V", "b()V", "c()V", "d()V"])];
        let whole = [Profile::joined(parts.to_vec())];
        assert_eq!(whole[0].names.methods.len(), 5);
        for kind in ProfileType::ALL {
            assert_eq!(rows(&whole, kind), rows(&parts, kind), "{kind}");
        }
        assert_eq!(rows(&whole, ProfileType::Mcp)[1], (("C.b()V".into(), "C.c()V".into()), 4));
    }
}

//! The sections of a test's file. Tables are stored column by column and delta-coded, which compresses best.
//!
//! A section's tag is its place in the file, and each profile type's description has its own. A file ends after the
//! last section that its test needs, but has at least those that are named here.

use crate::Result;
use crate::container::{Container, Section, assemble};
use difa_model::{ClassRef, Count, Factored, Names, PairCount, Profile, ProfileType, ProfileTypes, SetCount, SetTable};
use difa_model::{SeenValue, Shape, Table, TestHeader, ValueClass, ValueSite, Variable};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const HEADER: usize = 0;
const CLASSES: usize = 1;
const NAMES: usize = 2;
const DEPENDENCES: usize = 11;
const UNTRACED_CALLS: usize = 12;
const COURSE: usize = 14;

const OUT_OF_RANGE: &str = "an index is out of range";

pub fn encode_test(header: &TestHeader, profile: &Profile) -> Vec<u8> {
    let names = &profile.names;
    let mut sections = BTreeMap::from([
        (HEADER, Section::of(header)),
        (CLASSES, Section::of(&names.classes)),
        (NAMES, Section::of(&(&names.methods, &names.blocks, &names.statements, &names.variables, &names.callees))),
        (DEPENDENCES, Section::of(&profile.dependences)),
        (UNTRACED_CALLS, Section::of(&profile.untraced_calls)),
    ]);
    let needed = header.types.iter().map(section_of).chain(profile.course.as_ref().map(|_| COURSE));
    let last = needed.fold(UNTRACED_CALLS, usize::max);
    sections.extend((COURSE <= last).then(|| (COURSE, Section::of(&profile.course))));
    for kind in ProfileType::ALL.into_iter().filter(|&kind| section_of(kind) <= last) {
        sections.insert(section_of(kind), encode_table(profile.table(kind)));
    }
    assemble(&sections.into_values().collect::<Vec<_>>())
}

fn section_of(kind: ProfileType) -> usize {
    kind.description().section
}

fn encode_table(table: &Table) -> Section {
    match table {
        Table::Singles(rows) => Section::of(&Columns::of(rows.iter().map(|row| (row.to, 0, row.count)))),
        Table::Pairs(rows) => Section::of(&Columns::of(rows.iter().map(|row| (row.to, row.from, row.count)))),
        Table::Sets(table) => Section::of(&StoredFactored::of(table)),
        Table::Named(rows) => Section::of(rows),
        Table::Lists(rows) => Section::of(rows),
        Table::Values(rows) => {
            Section::of(&Columns::of(rows.iter().map(|row| (row.method, row.site.0.into(), row.class.0.into()))))
        }
    }
}

fn read_table(file: &mut Container, kind: ProfileType) -> Result<Table> {
    let mut rows = || file.read(section_of(kind)).map(Columns::rows);
    Ok(match kind.shape() {
        Shape::Singles => Table::Singles(rows()?.map(|(to, _, count)| Count { to, count }).collect()),
        Shape::Pairs => Table::Pairs(rows()?.map(|(to, from, count)| PairCount { to, from, count }).collect()),
        Shape::Sets => Table::Sets(read_factored(file, kind)?),
        Shape::Named => Table::Named(file.read(section_of(kind))?),
        Shape::Chains | Shape::Groups => Table::Lists(file.read(section_of(kind))?),
        Shape::Values => {
            let seen = |(method, site, class): (u32, u32, u64)| {
                Some(SeenValue {
                    method,
                    site: ValueSite(site.try_into().ok()?),
                    class: ValueClass(class.try_into().ok()?),
                })
            };
            let values: Option<_> = rows()?.map(seen).collect();
            Table::Values(values.ok_or_else(|| file.damaged(OUT_OF_RANGE))?)
        }
    })
}

pub fn replace_header(file: &mut Container, header: &TestHeader) -> Result<Vec<u8>> {
    let mut sections = vec![Section::of(header)];
    for index in HEADER + 1..file.section_count() {
        sections.push(file.section(index)?);
    }
    Ok(assemble(&sections))
}

pub fn read_header(file: &mut Container) -> Result<TestHeader> {
    file.read(HEADER)
}

pub fn read_classes(file: &mut Container) -> Result<Vec<ClassRef>> {
    file.read(CLASSES)
}

pub fn read_profile(file: &mut Container, types: ProfileTypes) -> Result<Profile> {
    let (methods, blocks, statements, variables, callees) = file.read(NAMES)?;
    let names = Names { classes: read_classes(file)?, methods, blocks, statements, variables, callees };
    let (mut profile, section_count) = (Profile::new(names), file.section_count());
    for kind in types.iter().filter(|&kind| section_of(kind) < section_count) {
        profile.set_table(kind, read_table(file, kind)?);
    }
    if types.contains(ProfileType::Slicep) {
        profile.dependences = file.read(DEPENDENCES)?;
        profile.course = if COURSE < section_count { file.read(COURSE)? } else { None };
    }
    if types.contains(ProfileType::Slicep) || types.contains(ProfileType::Ifp) {
        profile.untraced_calls = file.read(UNTRACED_CALLS)?;
    }
    if !types.contains(ProfileType::Ifp) {
        profile.untraced_calls.iter_mut().for_each(|call| call.flow = 0);
    }
    if indexes_are_in_range(&profile) { Ok(profile) } else { Err(file.damaged(OUT_OF_RANGE)) }
}

pub fn read_factored(file: &mut Container, kind: ProfileType) -> Result<Factored> {
    let table = file.read::<StoredFactored>(section_of(kind))?.into_factored();
    if sets_are_in_range(&table) { Ok(table) } else { Err(file.damaged(OUT_OF_RANGE)) }
}

fn sets_are_in_range(table: &Factored) -> bool {
    let first_union = 1 + table.sets.elements as usize;
    (table.sets.unions.iter().zip(first_union..)).all(|(parts, set)| (parts[0].max(parts[1]) as usize) < set)
        && table.counts.iter().all(|row| (row.set as usize) < table.sets.set_count())
}

/// Lets every reader index a profile without checks of its own.
fn indexes_are_in_range(profile: &Profile) -> bool {
    let names = &profile.names;
    let within = |index: u32, length: usize| (index as usize) < length;
    let (methods, statements) = (names.methods.len(), names.statements.len());
    let fits_names = |kind: ProfileType| {
        let length = names.count(kind.ends());
        match profile.table(kind) {
            Table::Singles(rows) => rows.iter().all(|row| within(row.to, length)),
            Table::Pairs(rows) => rows.iter().all(|row| within(row.from.max(row.to), length)),
            Table::Sets(table) => {
                table.sets.elements as usize <= length && table.counts.iter().all(|row| within(row.to, length))
            }
            Table::Named(rows) => rows.is_well_formed(),
            Table::Lists(rows) => rows.is_well_formed(length),
            Table::Values(rows) => rows.iter().all(|row| within(row.method, length) && row.class.name().is_some()),
        }
    };
    names.methods.iter().all(|method| within(method.class, names.classes.len()))
        && names.blocks.iter().all(|block| within(block.method, methods))
        && names.statements.iter().all(|statement| within(statement.method, methods))
        && names
            .variables
            .iter()
            .all(|name| !matches!(name, Variable::Local { method, .. } if !within(*method, methods)))
        && ProfileType::ALL.into_iter().all(fits_names)
        && profile.dependences.iter().all(|edge| within(edge.from.max(edge.to), statements))
        && profile.course.iter().flat_map(|course| &course.spans).all(|span| within(span.statement, statements))
        && profile.course.iter().flat_map(|course| &course.handovers).all(|handover| {
            within(handover.at.max(handover.from), statements)
                && within(handover.slice, profile.sets(ProfileType::Slicep).sets.set_count())
        })
        && profile.untraced_calls.iter().all(|call| {
            within(call.statement, statements)
                && within(call.callee, names.callees.len())
                && within(call.flow, profile.sets(ProfileType::Ifp).sets.set_count())
        })
}

/// Rows of two keys and a count. Each key is stored as its difference from the row before.
#[derive(Default, Serialize, Deserialize)]
struct Columns {
    first: Vec<i32>,
    second: Vec<i32>,
    counts: Vec<u64>,
}

impl Columns {
    fn of(rows: impl Iterator<Item = (u32, u32, u64)>) -> Self {
        let mut columns = Self::default();
        let mut last = (0u32, 0u32);
        for (first, second, count) in rows {
            columns.first.push(first.wrapping_sub(last.0).cast_signed());
            columns.second.push(second.wrapping_sub(last.1).cast_signed());
            columns.counts.push(count);
            last = (first, second);
        }
        columns
    }

    fn rows(self) -> impl Iterator<Item = (u32, u32, u64)> {
        let mut last = (0u32, 0u32);
        self.first.into_iter().zip(self.second).zip(self.counts).map(move |((first, second), count)| {
            last = (last.0.wrapping_add_signed(first), last.1.wrapping_add_signed(second));
            (last.0, last.1, count)
        })
    }
}

/// Each part of a union is stored as its distance back from the union, or if it is a single element as the
/// distance from the last single element.
#[derive(Serialize, Deserialize)]
struct StoredFactored {
    elements: u32,
    parts: [Vec<(bool, i32)>; 2],
    counts: Columns,
}

impl StoredFactored {
    fn of(table: &Factored) -> Self {
        let elements = table.sets.elements;
        let parts = [0, 1].map(|side| {
            let mut last_single = 0u32;
            let encode = |(parts, set): (&[u32; 2], u32)| match parts[side] {
                part if part > elements => (false, (set - part).cast_signed()),
                single => (true, single.wrapping_sub(std::mem::replace(&mut last_single, single)).cast_signed()),
            };
            table.sets.unions.iter().zip(elements + 1..).map(encode).collect()
        });
        Self { elements, parts, counts: Columns::of(table.counts.iter().map(|row| (row.to, row.set, row.count))) }
    }

    fn into_factored(self) -> Factored {
        let elements = self.elements;
        let [left, right] = self.parts.map(|parts| {
            let mut last_single = 0u32;
            (1..).zip(parts).map(move |(number, (is_single, distance))| {
                if is_single {
                    last_single = last_single.wrapping_add_signed(distance);
                    last_single
                } else {
                    elements.wrapping_add(number).wrapping_sub_signed(distance)
                }
            })
        });
        let unions = left.zip(right).map(|(left, right)| [left, right]).collect();
        let counts = self.counts.rows().map(|(to, set, count)| SetCount { to, set, count }).collect();
        Factored { sets: SetTable { elements, unions }, counts }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_whose_site_or_class_does_not_fit_is_damage() {
        let read = |row| {
            let section = |_| Section::of(&Columns::of([row].into_iter()));
            let bytes = assemble(&Vec::from_iter((0..=section_of(ProfileType::Values)).map(section)));
            read_table(&mut Container::of_bytes("test".as_ref(), bytes).unwrap(), ProfileType::Values)
        };
        assert!(read((0, 7, 3)).is_ok());
        assert!(read((0, 7 + (1 << 16), 3)).is_err());
        assert!(read((0, 7, 3 + (1 << 8))).is_err());
    }

    #[test]
    fn no_two_sections_share_a_tag_and_none_is_left_out() {
        let mut tags = vec![HEADER, CLASSES, NAMES, DEPENDENCES, UNTRACED_CALLS, COURSE];
        tags.extend(ProfileType::ALL.map(section_of));
        tags.sort_unstable();
        assert_eq!(tags, Vec::from_iter(0..tags.len()));
    }
}

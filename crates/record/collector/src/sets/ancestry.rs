//! Which sets some sets were made from, which is how profiles store them.

use crate::ids::Ids;
use difa_model::SetTable;

/// Two earlier sets, or an element and [`SINGLE`].
pub(super) type Parts = [u32; 2];

pub(super) const SINGLE: u32 = u32::MAX;

pub struct Ancestry<'s> {
    parts: &'s [Parts],
    is_needed: Vec<bool>,
}

impl<'s> Ancestry<'s> {
    pub(super) fn of(sets: impl Iterator<Item = u32>, parts: &'s [Parts]) -> Self {
        let mut is_needed = vec![false; parts.len()];
        sets.for_each(|set| is_needed[set as usize] = true);
        for (set, parts) in parts.iter().enumerate().rev() {
            if is_needed[set] && parts[1] != SINGLE {
                parts.iter().for_each(|&part| is_needed[part as usize] = true);
            }
        }
        Self { parts, is_needed }
    }

    fn needed(&self) -> impl Iterator<Item = (usize, Parts)> {
        self.parts.iter().copied().enumerate().skip(1).filter(|&(set, _)| self.is_needed[set])
    }

    pub fn elements(&self) -> impl Iterator<Item = u32> {
        self.needed().filter(|(_, parts)| parts[1] == SINGLE).map(|(_, parts)| parts[0])
    }

    /// The stored form, with elements renumbered below `elements`, and the stored number of each set.
    pub fn table(&self, elements: u32, renumber: impl Fn(u32) -> u32) -> (SetTable, Vec<u32>) {
        let mut table = SetTable { elements, unions: Vec::new() };
        let mut stored = vec![0; self.is_needed.len()];
        for (set, parts) in self.needed() {
            stored[set] = if parts[1] == SINGLE {
                1 + renumber(parts[0])
            } else {
                1 + elements + table.unions.push_with_id(parts.map(|part| stored[part as usize]))
            };
        }
        (table, stored)
    }
}

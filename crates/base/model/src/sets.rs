use serde::{Deserialize, Serialize};

/// Sets of statements or variables, each stored as what it was made from.
///
/// Set 0 is empty, set `1 + e` holds element `e` alone, and set `1 + elements + i` is the union of the two earlier
/// sets `unions[i]`. So a reader can rebuild the sets in one pass, in any numbering of the elements.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SetTable {
    pub elements: u32,
    pub unions: Vec<[u32; 2]>,
}

impl SetTable {
    pub fn set_count(&self) -> usize {
        1 + self.elements as usize + self.unions.len()
    }

    pub fn expand(&self) -> ExpandedSets<'_> {
        ExpandedSets { table: self, visited_in: vec![0; self.set_count()], walk: 0 }
    }
}

/// Lists the elements of sets, in memory proportional to the table and not to the sets.
pub struct ExpandedSets<'a> {
    table: &'a SetTable,
    visited_in: Vec<u32>,
    walk: u32,
}

impl ExpandedSets<'_> {
    /// Calls `visit` once for each element of `set`, in no particular order.
    pub fn for_each(&mut self, set: u32, mut visit: impl FnMut(u32)) {
        self.walk += 1;
        let mut pending = vec![set];
        while let Some(set) = pending.pop() {
            if set == 0 || std::mem::replace(&mut self.visited_in[set as usize], self.walk) == self.walk {
                continue;
            }
            match (set - 1).checked_sub(self.table.elements) {
                None => visit(set - 1),
                Some(union) => pending.extend(self.table.unions[union as usize]),
            }
        }
    }
}

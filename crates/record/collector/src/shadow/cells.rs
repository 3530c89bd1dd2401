//! The shadows of one object's fields or elements, in memory proportional to how many were written.

use crate::sets::history::Value;
use crate::shadow::numbered::{Cell, ValueNumber, ValueNumbers};
use az::StrictAs;
use rustc_hash::FxHashMap;

/// Each write pays for this many cells of the dense part at most.
const CELLS_FOR_EACH_WRITE: usize = 32;
const SPARSE_CELL_BYTES: usize = 40;
const ALLOCATION_BYTES: usize = 16;

#[derive(Clone, Default)]
pub struct Cells {
    dense: Vec<Cell>,
    sparse: Option<Box<Sparse>>,
}

/// Slots past the dense part.
#[derive(Clone, Default)]
struct Sparse {
    cells: FxHashMap<u32, Cell>,
    highest: u32,
}

impl Cells {
    #[inline]
    pub fn get(&self, slot: u32) -> Value {
        match (self.dense.get(slot as usize), &self.sparse) {
            (Some(cell), _) => cell.value(),
            (None, None) => Value::default(),
            (None, Some(sparse)) => sparse.cells.get(&slot).copied().unwrap_or_default().value(),
        }
    }

    #[inline(always)]
    pub fn number_at(&mut self, slot: u32, numbers: &mut ValueNumbers) -> ValueNumber {
        match (self.dense.get(slot as usize), &self.sparse) {
            (Some(cell), _) if cell.number != ValueNumber::NOT_YET => cell.number,
            (None, None) => ValueNumber::default(),
            _ => self.find_number_at(slot, numbers),
        }
    }

    #[inline(never)]
    fn find_number_at(&mut self, slot: u32, numbers: &mut ValueNumbers) -> ValueNumber {
        let numbered = numbers.cell(self.get(slot));
        self.dense.get_mut(slot as usize).into_iter().for_each(|cell| *cell = numbered);
        numbered.number
    }

    /// Keeps `bytes`, which counts these cells among others, up to date.
    #[inline(always)]
    pub fn set(&mut self, slot: u32, value: Cell, bytes: &mut usize) {
        match self.dense.get_mut(slot as usize) {
            Some(cell) => *cell = value,
            None => self.grow_and_set(slot, value, bytes),
        }
    }

    #[inline(never)]
    fn grow_and_set(&mut self, slot: u32, value: Cell, bytes: &mut usize) {
        let (before, length) = (self.bytes(), self.dense.len());
        if (slot as usize) < length + CELLS_FOR_EACH_WRITE {
            self.extend_dense(slot);
            self.dense[slot as usize] = value;
        } else {
            let sparse = self.sparse.get_or_insert_default();
            sparse.cells.insert(slot, value);
            sparse.highest = sparse.highest.max(slot);
            let highest = sparse.highest;
            if (highest as usize) < length + sparse.cells.len() * CELLS_FOR_EACH_WRITE / 2 {
                self.extend_dense(highest);
            }
        }
        *bytes = *bytes + self.bytes() - before;
    }

    fn extend_dense(&mut self, slot: u32) {
        let (start, end) = (self.dense.len(), (slot as usize + 1).next_multiple_of(4));
        // Most objects stop at a few cells, where doubling would waste a third.
        if end > self.dense.capacity() {
            self.dense.reserve_exact((end - start).max(start / 4));
        }
        let Some(sparse) = &mut self.sparse else { return self.dense.resize(end, Cell::default()) };
        self.dense.extend((start..end).map(|slot| sparse.cells.remove(&slot.strict_as()).unwrap_or_default()));
        self.sparse.take_if(|sparse| sparse.cells.is_empty());
    }

    pub fn bytes(&self) -> usize {
        let dense = self.dense.capacity() * size_of::<Cell>() + ALLOCATION_BYTES.min(self.dense.capacity() * 4);
        dense + self.sparse.as_ref().map_or(0, |sparse| (sparse.cells.len() + 3) * SPARSE_CELL_BYTES)
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        let sparse = self.sparse.iter().flat_map(|sparse| sparse.cells.values());
        self.dense.iter().chain(sparse).map(|cell| cell.value())
    }

    /// `change` gets each slot and its value.
    pub fn change_all(&mut self, change: impl Fn(u32, Value) -> Value) {
        let sparse = self.sparse.iter_mut().flat_map(|sparse| &mut sparse.cells);
        for (slot, cell) in (0..).zip(&mut self.dense).chain(sparse.map(|(&slot, cell)| (slot, cell))) {
            *cell = change(slot, cell.value()).into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sets::history::{Origin, Role};

    #[test]
    fn any_order_of_writes_reads_back_and_costs_in_proportion() {
        let orders: [fn(u32) -> u32; 5] =
            [|n| n, |n| 3000 - n, |n| n * 65_537, |n| 1 << (n % 31), |n| n.wrapping_mul(2_654_435_761) % 9000];
        for slot_of in orders {
            let (mut cells, mut bytes, mut expected) = (Cells::default(), 0, FxHashMap::default());
            for step in 0..3000 {
                let value = Value { origin: Origin::new(step, Role::Written), ..Value::default() };
                cells.set(slot_of(step), value.into(), &mut bytes);
                expected.insert(slot_of(step), value);
                assert!(bytes == cells.bytes() && bytes <= expected.len() * 1200);
            }
            for slot in (0..10_000).chain(expected.keys().copied()) {
                assert_eq!(cells.get(slot), expected.get(&slot).copied().unwrap_or_default());
            }
        }
    }
}

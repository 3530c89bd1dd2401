//! Which pairs of one band have a column, and which column that is.

use crate::band::Part;
use crate::bits::all_ones;
use crate::dictionary::NONE;
use az::StrictAs;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize)]
pub struct BandColumns {
    /// By row, as far as any has a column: its position in the two lists below.
    positions: Vec<u32>,
    elements: Vec<Part>,
    first_columns: Vec<u32>,
    width: usize,
}

impl BandColumns {
    /// In order of row, then of element.
    pub fn push(&mut self, row: u32, element: usize, column: u32) {
        if self.positions.len() <= row as usize {
            self.positions.resize(row as usize, NONE);
            self.positions.push(self.elements.len().strict_as());
            self.elements.push(Part::default());
            self.first_columns.push(column);
        }
        self.elements.last_mut().expect("the row is there").insert(element);
        self.width += 1;
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The columns that get a new number. The new numbers must be consecutive.
    pub fn subset(&self, mut renumber: impl FnMut(u32) -> Option<u32>) -> Self {
        let mut subset = Self::default();
        for row in 0..self.positions.len().strict_as() {
            let Some((elements, first_column)) = self.of_row(row) else { continue };
            for (element, column) in all_ones(elements.0).zip(first_column..) {
                if let Some(column) = renumber(column) {
                    subset.push(row, element as usize, column);
                }
            }
        }
        subset
    }

    #[inline(always)]
    pub fn of_row(&self, row: u32) -> Option<(&Part, u32)> {
        let position = *self.positions.get(row as usize)? as usize;
        Some((self.elements.get(position)?, self.first_columns[position]))
    }
}

//! Values with a number of four bytes, so that several can be compared and hashed at once.

use crate::ids::Ids;
use crate::sets::history::{History, Origin, Value};
use rustc_hash::FxHashMap;

/// Equal values of one test have equal numbers. A value without a history is numbered by its origin.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ValueNumber(pub u32);

const HAS_HISTORY: u32 = 1 << 31;

impl ValueNumber {
    /// Most values are never asked for their number.
    pub const NOT_YET: Self = Self(u32::MAX);
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    history: History,
    origin: Origin,
    pub number: ValueNumber,
}

impl Cell {
    #[inline(always)]
    pub fn value(self) -> Value {
        Value { history: self.history, origin: self.origin }
    }
}

impl From<Value> for Cell {
    #[inline(always)]
    fn from(Value { history, origin }: Value) -> Self {
        let number = if history == History::EMPTY { ValueNumber(origin.bits()) } else { ValueNumber::NOT_YET };
        Self { history, origin, number }
    }
}

#[derive(Default)]
pub struct ValueNumbers {
    values: Vec<Value>,
    numbers: FxHashMap<Value, ValueNumber>,
}

impl ValueNumbers {
    #[inline]
    pub fn cell(&mut self, value: Value) -> Cell {
        let mut cell = Cell::from(value);
        if cell.number == ValueNumber::NOT_YET {
            cell.number = *self
                .numbers
                .entry(value)
                .or_insert_with(|| ValueNumber(HAS_HISTORY | self.values.push_with_id(value)));
        }
        cell
    }

    #[inline(always)]
    pub fn cell_of(&self, number: ValueNumber) -> Cell {
        let plain = Value { history: History::EMPTY, origin: Origin::from_bits(number.0) };
        let Value { history, origin } = self.values.get((number.0 ^ HAS_HISTORY) as usize).copied().unwrap_or(plain);
        Cell { history, origin, number }
    }

    pub fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<Value>() + self.numbers.capacity() * 25
    }
}

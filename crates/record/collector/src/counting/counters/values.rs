//! `values`: the classes of values that each site has seen. The JVM reports few of the repeats, so each counts once.

use super::rows::{Counter, Rows};
use az::WrappingAs;
use difa_model::{SeenValue, ValueClass, ValueSite};

pub const COUNTER: Counter = Counter {
    wants: |_| {},
    rows: |program, tally| {
        let reports = tally.tables.values.iter();
        Rows::Values(reports.flat_map(|&(method, word)| unpack(program.methods[method as usize].name, word)).collect())
    },
};

/// Below its top bit, `word` has 16 bits for the site, 3 for a family of classes, and one for each class of it.
fn unpack(method: u32, word: u32) -> impl Iterator<Item = SeenValue> {
    let (site, family) =
        (ValueSite((word >> 15).wrapping_as()), (word >> ValueClass::PER_FAMILY).wrapping_as::<u8>() & 7);
    (0..ValueClass::PER_FAMILY)
        .filter(move |bit| word >> bit & 1 != 0)
        .map(move |bit| SeenValue { method, site, class: ValueClass(family * ValueClass::PER_FAMILY + bit) })
        .filter(|seen| seen.class.name().is_some())
}

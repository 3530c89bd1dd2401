//! The pairs of one factored type, merged among themselves into *classes* with equal fingerprints.

use crate::band_columns::BandColumns;
use crate::keys::Key;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize)]
pub struct MergedPairs {
    /// By number.
    pub elements: Vec<Key>,
    /// How many pairs some test has.
    pub features: u64,
    /// By class.
    pub fingerprints: Vec<u128>,
    /// By band: the first pair of each class, with the class as its column.
    pub firsts: Vec<BandColumns>,
    /// By band, compressed: for each word of pairs its place in the band, and the classes of its 64 pairs.
    pub classes: Vec<Vec<u8>>,
}

//! From many tests' profiles to merged features: features whose counts are equal in every test are one.
//!
//! `index` lines the tests' names up, `merge` finds the equal columns by their fingerprints, and `columns` keeps one
//! feature of each merged feature, through which any test is then read. `ifp` and `slicep` are never expanded to pairs:
//! see `split`. Tests are numbered as the [`Source`] numbers them. No result depends on the number of threads.

// Two functions use instructions that not every processor has.
#![deny(unsafe_code)]

mod band;
mod band_columns;
mod band_sums;
mod bits;
mod cache;
mod columns;
mod cover;
mod dictionary;
mod elements;
mod features;
mod fingerprint;
mod greedy;
mod index;
mod kept_rows;
mod keys;
mod matrix;
mod merge;
mod merged_pairs;
mod pairs;
mod presence;
mod sightings;
mod source;
mod split;
mod sums;
#[cfg(test)]
mod tests;
mod update;

pub use cache::{Cache, CachedMerge, Recording};
pub use features::{Features, MEMORY_BYTES, TypeCount};
pub use greedy::{Greedy, Pick};
pub use matrix::{Matrix, MatrixRow};
pub use presence::Presence;
pub use sightings::{FeaturesByMethod, LocatedFeature};
pub use source::{Source, is_blank};

//! Dynamic slices, from stored profiles.

mod slice;
mod start;

pub(crate) use slice::sets_holding;
pub use slice::{Direction, SliceStatement, Via, relevant_slice, slice};
pub use start::slice_start;

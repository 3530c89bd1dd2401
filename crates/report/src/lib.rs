//! Results as pictures and pages.

mod plot;

pub use plot::{Panel, Plot, Point, Series};

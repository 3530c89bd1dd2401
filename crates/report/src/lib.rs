//! Results as pictures and pages.

mod page;
mod plot;

pub use page::{Answer, Contents, Gap, Page, SoleMethod, TestRow};
pub use plot::{Panel, Plot, Point, Series};

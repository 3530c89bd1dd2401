//! Why a test is kept or dropped, and how two tests differ, in the methods and lines that a reader knows.
//!
//! Verdicts follow from the profiles and the kept tests alone, so they hold for any technique.

mod builds;
mod excerpt;
mod parts;
mod reach;
mod stand_ins;
mod text;
mod verdict;
mod wording;

pub use excerpt::{Excerpt, ExcerptLine};
pub use parts::{Method, Parts};
pub use reach::Reach;
pub use stand_ins::StandIn;
pub use text::Text;
pub use verdict::{Explanation, Status, Verdict, kept_reasons};
pub use wording::{type_meaning, type_title};

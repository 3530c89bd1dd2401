//! Results as pictures and pages.

#![forbid(unsafe_code)]

mod assembly;
mod curves;
mod defects_plot;
mod page;
mod plot;

pub use assembly::Report;
pub use defects_plot::plot_results;
pub use plot::Plot;

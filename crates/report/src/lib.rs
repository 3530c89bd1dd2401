//! Results as pictures and pages.

#![forbid(unsafe_code)]

mod curves;
mod defects_plot;
mod page;
mod plot;
mod reporter;

pub use defects_plot::plot_results;
pub use plot::Plot;
pub use reporter::Reporter;

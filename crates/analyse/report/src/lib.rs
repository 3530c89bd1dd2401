//! Results as pictures and pages.

#![forbid(unsafe_code)]

mod answer;
mod assembly;
mod commands;
mod contents;
mod curves;
mod defects_plot;
mod failures;
mod page;
mod plot;
mod program;
mod prose;
mod rows;
mod run_summary;
mod subject;
mod test_sets;

pub use commands::Commands;
pub use defects_plot::plot_results;
pub use plot::Plot;
pub use run_summary::RunSummary;
pub use subject::Report;

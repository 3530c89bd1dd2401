//! Users' tables and other tools' formats, in and out.

#![forbid(unsafe_code)]

mod defects;
mod export;
mod import;
mod limits;
mod lists;
mod pit;
mod tables;
mod test_names;
mod wanted;

pub use defects::read_defects;
pub use export::{has_more_cells, sarif_of_checks, sarif_of_gaps, write_lcov, write_mtx, write_tsv};
pub use import::Imported;
pub use lists::{read_items, read_stored_names, read_tests, read_verdicts};
pub use tables::{as_line, tsv_cell};
pub use test_names::{find_test, name_meant, test_among, test_meant};
pub use wanted::read_wanted;

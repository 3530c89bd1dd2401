//! What every command shares.

use crate::support::Workspace;

#[test]
fn a_missing_store_names_the_remedy() {
    Workspace::new().difa(&["list"]).exits_with(1).says("difa-profile run");
}

#[test]
fn an_unknown_option_is_a_usage_error() {
    Workspace::new().difa(&["list", "--colour"]).exits_with(2).says("--colour");
}

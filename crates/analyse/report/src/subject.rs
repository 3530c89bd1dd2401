//! What a report is about.

use crate::Commands;
use difa_features::{Features, Matrix};
use difa_selection::suite::{Selection, SelectionPlan, Suite};
use difa_sources::Recompiled;

pub struct Report<'a> {
    pub suite: &'a Suite,
    pub features: &'a Features<'a>,
    /// From `Clustering::overview_matrix`.
    pub matrix: &'a Matrix,
    pub plan: &'a SelectionPlan,
    pub selection: &'a Selection,
    pub commands: Commands,
    /// Patterns of further methods that assert.
    pub assertions: &'a [String],
    pub recompiled: Option<&'a Recompiled>,
}

use difa_model::ProfileTypes;

/// Counts, by test and merged feature.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Matrix {
    /// By test.
    pub rows: Vec<MatrixRow>,
    /// By column: the types of the features that were merged into it.
    pub types: Vec<ProfileTypes>,
    /// Whether the columns are a uniform sample of the merged features, and not all of them.
    pub is_sample: bool,
    /// By test: see [`is_blank`](crate::is_blank).
    pub blanks: Vec<bool>,
}

/// A test's nonzero counts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MatrixRow {
    /// Ascending.
    pub columns: Vec<u32>,
    pub counts: Vec<u64>,
}

//! What the page's script gets. `page/data.js` has the same types.
//!
//! A number that stands for a test, a method, a file or a set of tests is its position in that list.

use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Contents {
    pub tests: Vec<TestRow>,
    /// Whether features are counted in a sample of them.
    pub is_sample: bool,
    pub methods: Vec<MethodRow>,
    pub files: Vec<SourceFile>,
    pub test_sets: Vec<TestSet>,
    pub failures: Vec<Failure>,
    /// The failing tests that are in no cause, each with its exception where that is known.
    pub unranked: Vec<(usize, Option<String>)>,
    /// These want an option that names a test.
    pub explain_command: String,
    pub locate_command: String,
    pub groups: Vec<Vec<usize>>,
    pub gaps: Vec<Gap>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TestRow {
    pub name: String,
    pub outcome: &'static str,
    pub failed: bool,
    pub seconds: f32,
    pub status: &'static str,
    /// Its place in the selection, from 1.
    pub rank: Option<usize>,
    pub reason: String,
    pub cause: String,
    pub cautions: Vec<String>,
    pub features: u64,
    pub lost_features: u64,
    /// Each with the features that it adds.
    pub stand_ins: Vec<(usize, u64)>,
    pub more_stand_ins: usize,
    pub code: Vec<ExcerptRow>,
    /// How many lines, and methods without any, are left out of `code`.
    pub more_code: usize,
    pub neighbours: Vec<(usize, f32)>,
    pub cluster: usize,
    pub position: Option<[f32; 2]>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ExcerptRow {
    pub method: usize,
    pub is_sole: bool,
    /// Number, whether no other test reaches it, and notes.
    pub lines: Vec<(u16, bool, Vec<String>)>,
}

#[derive(Serialize)]
pub struct MethodRow {
    pub signature: String,
    pub file: Option<usize>,
    /// The set of tests that ran it.
    pub runners: Option<usize>,
}

#[derive(Serialize)]
pub struct SourceFile {
    pub path: String,
    pub text: Option<Vec<String>>,
    /// Why the text is not the one that was profiled, or may not be.
    pub doubt: Option<String>,
    /// The lines of the program that have code, ascending, each with the set of tests that ran it.
    pub marks: Vec<(u16, LineState, Option<usize>)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum LineState {
    Missed,
    /// In a method that ran outside any test, or that has no probes.
    Unknown,
    /// With nothing to check, or with an effect that left traced code, or in a store that cannot tell.
    Run,
    Unchecked,
    Checked,
}

#[derive(Serialize)]
pub struct TestSet {
    pub count: u64,
    /// Each test less the one before. In a large suite, they are only some of the set.
    pub steps: Vec<u32>,
}

/// The tests that fail for one cause.
#[derive(Serialize)]
pub struct Failure {
    /// Each with its exception, where that is known.
    pub tests: Vec<(usize, Option<String>)>,
    /// Best first.
    pub suspects: Vec<Suspect>,
}

#[derive(Serialize)]
pub struct Suspect {
    #[serde(flatten)]
    pub place: Place,
    pub reason: String,
    /// After the suspect, up to the assertion or exception.
    pub chain: Vec<Step>,
}

#[derive(Serialize)]
pub struct Step {
    #[serde(flatten)]
    pub place: Place,
    pub how: &'static str,
}

#[derive(Serialize)]
pub struct Place {
    pub file: usize,
    pub line: Option<u16>,
    pub method: String,
}

/// Something that the profiles do not show.
#[derive(Serialize)]
pub struct Gap {
    pub kind: &'static str,
    pub name: String,
    pub reason: String,
}

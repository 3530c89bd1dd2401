//! The report: one HTML file that needs nothing else.
//!
//! Whatever comes from the user's tests travels as JSON, and the script shows it through text nodes alone.

use crate::Plot;
use quick_xml::escape::escape;
use serde::Serialize;

const TEMPLATE: &str = include_str!("../page/page.html");
const STYLE: &str = include_str!("../page/page.css");
/// They share one scope, in this order.
const SCRIPTS: [&str; 5] = [
    include_str!("../page/data.js"),
    include_str!("../page/details.js"),
    include_str!("../page/map.js"),
    include_str!("../page/table.js"),
    include_str!("../page/groups.js"),
];

pub struct Page {
    pub answer: Answer,
    pub plots: Vec<Plot>,
    /// How the map's distances were taken.
    pub distances: String,
    /// What makes the tests of a group equivalent.
    pub equivalence: String,
    pub contents: Contents,
}

pub struct Answer {
    pub kept_tests: usize,
    pub all_tests: usize,
    /// Tests that count as covered, though they are not among the kept ones.
    pub given_tests: usize,
    pub kept_features: u64,
    pub all_features: u64,
    pub kept_seconds: f64,
    pub all_seconds: f64,
    pub kept_failures: usize,
    pub all_failures: usize,
    pub profile_types: String,
    /// Each with what it is for.
    pub commands: Vec<(String, String)>,
}

/// `page/data.js` has the same types. A number that stands for a test is its position in `tests`.
#[derive(Serialize)]
pub struct Contents {
    pub tests: Vec<TestRow>,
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
    /// Its place in the selection, from 1.
    pub rank: Option<usize>,
    /// Why it is kept or given.
    pub reason: Option<String>,
    pub stand_in: Option<usize>,
    pub neighbours: Vec<(usize, f32)>,
    pub cluster: usize,
    pub position: Option<[f32; 2]>,
    pub sole_code: Vec<SoleMethod>,
}

#[derive(Serialize)]
pub struct SoleMethod {
    pub name: String,
    /// Numbers, with their text where the source was found.
    pub lines: Vec<(u16, Option<String>)>,
}

/// Something that the profiles do not show.
#[derive(Serialize)]
pub struct Gap {
    pub kind: &'static str,
    pub name: String,
    pub reason: String,
}

impl Page {
    pub fn to_html(&self) -> String {
        // With no `<` left, nothing in the data can end its element or open a comment.
        let data = serde_json::to_string(&self.contents).expect("it has no maps").replace('<', "\\u003c");
        let filling = |slot: &str| match slot {
            "style" => STYLE.to_owned(),
            "headline" => self.answer.headline(),
            "figures" => self.answer.figures(),
            "commands" => self.answer.commands(),
            "plots" => self.plots.iter().map(|plot| plot.to_svg(1)).collect(),
            "distances" => escape(&self.distances).into_owned(),
            "equivalence" => escape(&self.equivalence).into_owned(),
            "data" => data.clone(),
            "script" => SCRIPTS.concat(),
            _ => unreachable!("the template has no slot `{slot}`"),
        };
        // In one pass, so that a filling is never searched for slots.
        TEMPLATE
            .split("@@")
            .enumerate()
            .map(|(at, part)| if at % 2 == 0 { part.into() } else { filling(part) })
            .collect()
    }
}

impl Answer {
    fn headline(&self) -> String {
        let (kept, all) = (grouped(self.kept_tests as u64), grouped(self.all_tests as u64));
        let (tests, keep) = (if all == "1" { "test" } else { "tests" }, if kept == "1" { "keeps" } else { "keep" });
        let given = if self.given_tests > 0 { format!(", with the {} given,", self.given_tests) } else { "".into() };
        let share = percent(self.kept_features as f64, self.all_features as f64);
        format!("{kept} of {all} {tests}{given} {keep} {share} of the recorded behaviour")
    }

    fn figures(&self) -> String {
        let figure = |title: &str, value: String, detail: String| {
            format!("<div><dt>{title}</dt><dd><strong>{value}</strong> {}</dd></div>\n", escape(&detail))
        };
        let (tests, features) = (grouped(self.all_tests as u64), grouped(self.all_features));
        let share = percent(self.kept_tests as f64, self.all_tests as f64);
        let mut html = figure("Tests kept", grouped(self.kept_tests as u64), format!("of {tests} ({share})"));
        html +=
            &figure("Unique features", grouped(self.kept_features), format!("of {features} ({})", self.profile_types));
        if self.all_seconds > 0.0 {
            let saved = (self.all_seconds - self.kept_seconds).max(0.0);
            let detail = format!("{} of {}, as timed with the agent", duration(saved), duration(self.all_seconds));
            html += &figure("Time saved", percent(saved, self.all_seconds), detail);
        }
        if self.all_failures > 0 {
            html += &figure("Failures kept", grouped(self.kept_failures as u64), format!("of {}", self.all_failures));
        }
        html
    }

    fn commands(&self) -> String {
        let command = |(purpose, line): &(String, String)| {
            format!("<p>{}</p><pre><code>{}</code></pre>\n", escape(purpose), escape(line))
        };
        self.commands.iter().map(command).collect()
    }
}

/// Never rounds a part up to the whole.
fn percent(part: f64, whole: f64) -> String {
    if part >= whole { "100%".into() } else { format!("{:.1}%", (100.0 * part / whole).min(99.9)) }
}

fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

fn duration(seconds: f64) -> String {
    match seconds {
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        ..120.0 => format!("{seconds:.1} s"),
        ..7200.0 => format!("{:.1} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

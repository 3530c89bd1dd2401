//! Verdicts and differences for a terminal.

use crate::explanation::{Excerpt, Explanation, Parts, Reach, Status};
use crate::suite::Suite;
use anyhow::Result;
use difa_model::{counted, one_line};
use difa_sources::{Edit, Sources, source_path};
use std::collections::BTreeSet;
use std::fmt::Write;

pub struct Text {
    pub text: String,
    /// Of the sources that it quotes.
    pub edits: Vec<Edit>,
}

impl Explanation<'_> {
    pub fn text(&self, test: usize, sources: &mut Sources) -> Result<Text> {
        let (verdict, name) = (self.verdict(test), |test| one_line(self.suite.name(test)));
        let place = if let Status::Kept(place) = verdict.status { format!(", as no. {place}") } else { String::new() };
        let mut text = format!("{} is {}{place}: {}.\n", name(test), verdict.status.name(), one_line(&verdict.reason));
        writeln!(text, "{}", one_line(&verdict.cause))?;
        verdict.cautions.iter().try_for_each(|caution| writeln!(text, "Caution: {}", one_line(caution)))?;

        let features = counted(verdict.features, if self.is_sample() { "sampled feature" } else { "feature" });
        let kept = if verdict.status == Status::Dropped { "Kept" } else { "Other kept" };
        writeln!(text, "\n{kept} tests have {} of its {features}.", verdict.features - verdict.lost_features)?;
        if !verdict.stand_ins.is_empty() {
            writeln!(text, "These stand in for it, each for this many:")?;
        }
        verdict.stand_ins.iter().try_for_each(|it| writeln!(text, "  {:>7}  {}", it.features, name(it.test)))?;

        let excerpts = self.excerpts(&verdict);
        if !excerpts.is_empty() {
            let has_mark = |it: &Excerpt| it.is_sole || it.lines.iter().any(|line| line.is_sole);
            let key = if excerpts.iter().any(has_mark) { " (* only this test does)" } else { "" };
            write!(text, "\n{}{key}\n{}", verdict.code_title(), self.reach.listing(&excerpts, sources)?)?;
        }
        Ok(Text { text, edits: self.reach.edits(self.suite, &excerpts, sources)? })
    }
}

impl Reach {
    /// What each of two tests reaches and the other does not.
    pub fn differences(&self, suite: &Suite, [a, b]: [usize; 2], sources: &mut Sources) -> Result<Text> {
        let (mut text, mut all) = (String::new(), Vec::new());
        for (test, other) in [(a, b), (b, a)] {
            let excerpts = self.excerpts(&(self.parts(test) - self.parts(other)), &Parts::new());
            let (name, other) = (one_line(suite.name(test)), one_line(suite.name(other)));
            match excerpts.is_empty() {
                true => writeln!(text, "\n{name} reaches nothing that {other} does not.")?,
                false => write!(text, "\nOnly in {name}\n{}", self.listing(&excerpts, sources)?)?,
            }
            all.extend(excerpts);
        }
        Ok(Text { text, edits: self.edits(suite, &all, sources)? })
    }

    fn listing(&self, excerpts: &[Excerpt], sources: &mut Sources) -> Result<String> {
        let mut text = String::new();
        for excerpt in excerpts {
            let method = &self.methods()[excerpt.method];
            let file = method.file.as_deref().unwrap_or_default();
            let mark = if excerpt.is_sole { '*' } else { ' ' };
            writeln!(text, "{mark} {}", one_line(format!("{}  {file}", method.signature).trim_end()))?;
            let source = if excerpt.lines.is_empty() { &[][..] } else { sources.text(file)?.unwrap_or_default() };
            let written = |line: u16| usize::from(line).checked_sub(1).and_then(|at| source.get(at));
            let indents = excerpt.lines.iter().filter_map(|it| written(it.line)?.find(|letter| letter != ' '));
            let indent = indents.min().unwrap_or(0);
            for line in &excerpt.lines {
                let code = written(line.line).and_then(|code| code.get(indent..)).unwrap_or_default();
                let notes =
                    if line.notes.is_empty() { String::new() } else { format!("  <- {}", line.notes.join("; ")) };
                let row = format!("{} {:>6}  {code}{notes}", if line.is_sole { '*' } else { ' ' }, line.line);
                writeln!(text, "{}", one_line(row.trim_end()))?;
            }
        }
        Ok(text)
    }

    fn edits(&self, suite: &Suite, excerpts: &[Excerpt], sources: &mut Sources) -> Result<Vec<Edit>> {
        let files = BTreeSet::from_iter(excerpts.iter().filter_map(|it| self.methods()[it.method].file.as_ref()));
        let quoted = self.classes().map(|(class, _)| class).filter(|class| files.contains(&source_path(class)));
        sources.edits(quoted, suite.last_recorded_at())
    }
}

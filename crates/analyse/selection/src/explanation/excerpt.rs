//! Parts as a reader takes them in: by method and line, less what goes without saying.

use crate::explanation::Reach;
use crate::explanation::parts::{Kind, Part, Parts, Site};
use rustc_hash::FxHashSet;

pub struct Excerpt {
    /// A position in [`Reach::methods`].
    pub method: usize,
    /// Whether it has no lines to show, and no other test runs it.
    pub is_sole: bool,
    pub lines: Vec<ExcerptLine>,
}

pub struct ExcerptLine {
    pub line: u16,
    /// Whether no other test runs it.
    pub is_sole: bool,
    /// What the parts hold of a line, where they do not hold the line itself.
    pub notes: Vec<String>,
}

impl Reach {
    /// Methods with something of `sole` come first, and then they are in the order of the source.
    pub fn excerpts(&self, parts: &Parts, sole: &Parts) -> Vec<Excerpt> {
        let mut parts: Vec<_> = parts.iter().map(|number| (self.part(number), sole.contains(number))).collect();
        let is_code = |part: &Part| matches!(part.kind, Kind::Method | Kind::Line);
        let code: FxHashSet<_> = parts.iter().filter(|(part, _)| is_code(part)).map(|(part, _)| part.site).collect();
        parts.retain(|(part, _)| match part.kind {
            Kind::Method | Kind::Line => true,
            Kind::Pair { written } if code.contains(&written) => false,
            _ => !code.contains(&part.site),
        });
        parts.sort_unstable();
        let has_sole = |parts: &[(Part, bool)], kind| parts.iter().any(|&(part, is_sole)| is_sole && part.kind == kind);
        let line = |parts: &[(Part, bool)]| {
            let note = |&(part, is_sole): &(Part, bool)| {
                Some(self.note(part)? + if is_sole { ", as in no other test" } else { "" })
            };
            let (is_sole, notes) = (has_sole(parts, Kind::Line), parts.iter().filter_map(note).collect());
            Some(ExcerptLine { line: parts[0].0.site.line?, is_sole, notes })
        };
        let excerpt = |parts: &[(Part, bool)]| {
            let lines: Vec<_> = parts.chunk_by(|a, b| a.0.site == b.0.site).filter_map(line).collect();
            let is_sole = lines.is_empty() && has_sole(parts, Kind::Method);
            (parts.iter().any(|it| it.1), Excerpt { method: parts[0].0.site.method as usize, is_sole, lines })
        };
        let mut excerpts: Vec<_> = parts.chunk_by(|a, b| a.0.site.method == b.0.site.method).map(excerpt).collect();
        excerpts.sort_by_key(|(has_sole_part, it)| {
            let method = &self.methods()[it.method];
            (!has_sole_part, &method.file, it.lines.first().map(|line| line.line), &method.signature)
        });
        excerpts.into_iter().map(|(_, excerpt)| excerpt).collect()
    }

    /// As `a/B.java:42`, in order.
    pub fn lines_in(&self, parts: &Parts) -> Vec<String> {
        let lines = parts.iter().map(|part| self.part(part)).filter(|part| part.kind == Kind::Line);
        let place = |part: Part| self.methods()[part.site.method as usize].file.as_ref().zip(part.site.line);
        let places = std::collections::BTreeSet::from_iter(lines.filter_map(place));
        places.into_iter().map(|(file, line)| format!("{file}:{line}")).collect()
    }

    fn note(&self, Part { site, kind }: Part) -> Option<String> {
        match kind {
            Kind::Method | Kind::Line => None,
            Kind::Branch { condition, way, to } => {
                let condition = condition.map(|number| format!("condition {number} ")).unwrap_or_default();
                let is_near = site.line == Some(to);
                let target = if is_near { format!("within the line, way {way}") } else { format!("to line {to}") };
                Some(format!("{condition}branches {target}"))
            }
            Kind::Pair { written: Site { line: None, .. } } => Some("reads a parameter".into()),
            Kind::Pair { written: Site { method, line: Some(line) } } => Some(match method == site.method {
                true => format!("reads what line {line} wrote"),
                false => format!("reads what line {line} of {} wrote", self.methods()[method as usize].name),
            }),
        }
    }
}

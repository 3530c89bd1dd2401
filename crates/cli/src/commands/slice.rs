use crate::options::{SourceOption, StoreOption};
use crate::output::{Format, FormatOption, Table};
use crate::terminal::{TERMINAL, warn_of_gaps, warn_of_recompiling};
use anyhow::Result;
use difa_diagnosis::slices::{Direction, SliceStatement, Via, relevant_slice, slice, slice_start};
use difa_model::{DependenceKind, Names, ProfileType, Statement, counted, one_line};
use difa_selection::suite::require_types;
use difa_sources::{Location, Sources, StatementLines};
use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::process::ExitCode;

/// Print the source lines that influenced a line in one test, nearest first
#[derive(clap::Args)]
#[command(after_help = "Examples:
  difa-profile slice Cart.java:42 --test 'shop.CartTest#adds' --depth 3
  difa-profile slice shop/Cart.java:17 --test 'shop.CartTest#adds' --forward
  difa-profile slice Parser.java:310 --test inputs/a.xml --source parser-sources.jar --format tsv")]
pub struct Slice {
    /// A source file, with as much of its package as tells it apart, and a line; or a frame of a stack trace
    #[arg(value_name = "FILE.java:LINE")]
    location: Location,
    /// The test's name, as `list` prints it
    #[arg(long)]
    test: String,
    /// Print the lines that it influenced instead
    #[arg(long)]
    forward: bool,
    /// Add the decisions that could have changed it by going another way, and what influenced them
    #[arg(long, conflicts_with = "forward")]
    relevant: bool,
    /// Stop after this many direct dependences
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
    #[command(flatten)]
    sources: SourceOption,
    #[command(flatten)]
    output: FormatOption,
}

impl Slice {
    pub fn execute(self, store: &StoreOption) -> Result<ExitCode> {
        let store = store.open()?;
        let test = difa_exchange::test_meant(&self.test, &store)?;
        let header = store.header(&test)?;
        require_types(ProfileType::Slicep.into(), header.types)?;
        warn_of_gaps(&header);
        warn_of_recompiling(&store, &[&header]);
        let mut sources = self.sources.open()?;
        let profile = store.profile(&test, ProfileType::Slicep.into())?;
        let lines = StatementLines::read(&profile.names, |checksum| Ok(store.class(checksum)?))?;
        let direction = if self.forward { Direction::Forward } else { Direction::Backward };
        let warn_of_edits = |sources: &mut Sources, files: &[&str]| {
            let shown = lines.classes().filter(|(file, _)| files.contains(file)).map(|(_, class)| class);
            sources.edits(shown, header.recorded_at).map(|edits| TERMINAL.tell_of_edits(&edits))
        };
        // An edit may be the very reason why the line has no slice.
        let start = slice_start(&store, &test, &profile, &lines, &self.location, direction)
            .or_else(|error| warn_of_edits(&mut sources, &self.location.files_among(lines.files())).and(Err(error)))?;
        let mut members =
            if self.relevant { relevant_slice(&store, &profile, &start)? } else { slice(&profile, &start, direction) };
        let whole = members.len();
        members.retain(|member| self.depth.is_none_or(|depth| member.distance.is_some_and(|it| it <= depth)));
        members.sort_by_key(|member| (member.distance.unwrap_or(u32::MAX), lines.of(member.statement)));

        if self.output.format == Format::Text {
            print_text(&members, &profile.names, &lines, &mut sources)?;
        } else {
            let mut table = Table::new(self.output.format, &["statement", "file", "line", "count"])?;
            for member in &members {
                let (name, (file, line)) = (profile.names.statement(member.statement), lines.of(member.statement));
                table.row(&[name.into(), file.into(), line.into(), member.count.into()])?;
            }
            table.finish()?;
        }
        let files = BTreeSet::from_iter(members.iter().map(|member| lines.of(member.statement).0));
        warn_of_edits(&mut sources, &Vec::from_iter(files))?;
        let cut = if members.len() < whole { format!(", of which --depth shows {}", members.len()) } else { "".into() };
        eprintln!("The slice has {}{cut}.", counted(whole, "statement"));
        Ok(ExitCode::SUCCESS)
    }
}

fn print_text(members: &[SliceStatement], names: &Names, lines: &StatementLines, sources: &mut Sources) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    let width = members.iter().map(|member| member.count.to_string().len()).max().unwrap_or(0);
    for equally_far in members.chunk_by(|a, b| a.distance == b.distance) {
        match equally_far[0].distance {
            Some(0) => writeln!(out, "Start")?,
            Some(distance) => writeln!(out, "\nDistance {distance}")?,
            None => writeln!(out, "\nFarther")?,
        }
        for in_file in equally_far.chunk_by(|a, b| lines.of(a.statement).0 == lines.of(b.statement).0) {
            writeln!(out, "  {}", one_line(lines.of(in_file[0].statement).0))?;
            for member in in_file {
                let (file, line) = lines.of(member.statement);
                let source = line.map(|line| sources.line(file, line)).transpose()?.flatten().map(str::to_owned);
                let text = one_line(&source.unwrap_or_else(|| short_name(names, member.statement)));
                let (line, count) = (line.map(|line| line.to_string()).unwrap_or_default(), member.count);
                writeln!(out, "  {line:>6}  {:7}  {count:>width$}x  {text}", member.via.map_or("", kind_name))?;
            }
        }
    }
    Ok(out.flush()?)
}

/// The file and the line are printed beside it, so the package and the descriptor would only make it hard to read.
fn short_name(names: &Names, statement: u32) -> String {
    let Statement { method, place } = names.statements[statement as usize];
    let class = names.class_of(method).name.rsplit('.').next().unwrap_or_default();
    let method = names.methods[method as usize].signature.split('(').next().unwrap_or_default();
    format!("{class}.{method}{place}")
}

fn kind_name(via: Via) -> &'static str {
    match via {
        Via::Dependence(DependenceKind::Data) => "data",
        Via::Dependence(DependenceKind::Control) => "control",
        Via::Dependence(DependenceKind::Call) => "call",
        Via::Dependence(DependenceKind::Return) => "return",
        Via::Omission => "omits",
    }
}

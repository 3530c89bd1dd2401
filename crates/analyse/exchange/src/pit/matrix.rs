//! Streams the file that PIT's `XMLReportListener` writes.

use super::ids;
use crate::limits::{MAX_LINE_BYTES, size};
use crate::tables::TextFile;
use anyhow::{Context, Result, ensure};
use az::StrictAs;
use indexmap::IndexMap;
use quick_xml::events::Event;
use rustc_hash::FxBuildHasher;

const END_OF_MUTANT: &str = "</mutation>";

#[derive(Default)]
pub struct Matrix {
    /// Every test that is named, with the line of its first kill.
    pub ids: IndexMap<String, Option<u64>, FxBuildHasher>,
    /// By mutant: positions in `ids`.
    pub killers: Vec<Vec<u32>>,
}

impl Matrix {
    /// A mutant at a time, as the file names each test over and over.
    pub fn read(mut file: TextFile) -> Result<Self> {
        let (mut matrix, mut pending) = (Self::default(), String::new());
        let path = file.path.display();
        while let Some(line) = file.next_line()? {
            for piece in line.with_end.split_inclusive(END_OF_MUTANT) {
                pending.push_str(piece);
                if piece.ends_with(END_OF_MUTANT) {
                    matrix.add_mutant(&pending, line.place.line).with_context(|| line.place.to_string())?;
                    pending.clear();
                }
            }
            let is_short = pending.len() as u64 <= MAX_LINE_BYTES;
            ensure!(is_short, "{}: a mutant is past the limit of {}", line.place, size(MAX_LINE_BYTES));
        }
        ensure!(pending.contains("</mutations>"), "{path} is not a whole mutations.xml: run PIT again");
        Ok(matrix)
    }

    fn add_mutant(&mut self, xml: &str, line: u64) -> Result<()> {
        let (mut reader, mut killers) = (quick_xml::Reader::from_str(xml), None);
        loop {
            match reader.read_event().context("this is not PIT's XML: run PIT again")? {
                Event::Empty(tag) if tag.name().0 == "killingTests" => killers = Some(Vec::new()),
                Event::Start(tag) if ["killingTests", "succeedingTests", "coveringTests"].contains(&tag.name().0) => {
                    let (list, kills) = (reader.read_text(tag.name())?, tag.name().0 == "killingTests");
                    let list = quick_xml::escape::unescape(list.trim())?;
                    let tests =
                        ids::split(&list).into_iter().map(|id| self.number(id, kills.then_some(line))).collect();
                    killers = if kills { Some(tests) } else { killers };
                }
                Event::Eof => break,
                _ => {}
            }
        }
        self.killers
            .push(killers.context("only each mutant's first killer is named: run PIT with -DfullMutationMatrix=true")?);
        Ok(())
    }

    fn number(&mut self, id: &str, kill: Option<u64>) -> u32 {
        let number = self.ids.get_index_of(id).unwrap_or_else(|| self.ids.insert_full(id.to_owned(), None).0);
        self.ids[number] = self.ids[number].or(kill);
        number.strict_as::<u32>()
    }
}

//! PIT's `mutations.xml`, written with `fullMutationMatrix`: each mutant is a defect, revealed by its killing tests.

mod ids;
mod matching;
mod matrix;

use crate::tables::{Place, TextFile};
use anyhow::{Result, ensure};
use difa_model::counted;
use difa_selection::suite::Suite;
use matching::Matcher;
use matrix::Matrix;

/// By mutant: the stored tests that kill it.
pub fn read_killers(file: TextFile, suite: &Suite) -> Result<Vec<Vec<usize>>> {
    let path = file.path;
    let matrix = Matrix::read(file)?;
    let ids: Vec<_> = matrix.ids.keys().map(|id| ids::parse(id)).collect();
    let matcher = Matcher::new(suite, &ids, &std::path::absolute(path)?);
    let found: Vec<_> = ids.iter().map(|id| matcher.find(id)).collect();

    let killing: Vec<_> =
        found.iter().zip(matrix.ids.values()).filter_map(|(found, line)| Some((found, (*line)?))).collect();
    let unmatched: Vec<_> = killing.iter().filter_map(|&(found, line)| Some((line, found.as_ref().err()?))).collect();
    if let Some(&(line, cause)) = unmatched.iter().min() {
        let problem = format!("{}: {cause}", Place { path, line });
        ensure!(unmatched.len() < killing.len(), "{problem}, nor any other of PIT's: profile the tests that PIT ran");
        let all = counted(killing.len(), "killing test");
        suite.listener.warn(&format!("{problem}; left out {} of PIT's {all}", unmatched.len()));
    }
    let stored = |ids: &Vec<u32>| ids.iter().flat_map(|&id| &found[id as usize]).copied().collect();
    let killers: Vec<Vec<usize>> = matrix.killers.iter().map(stored).collect();
    let unkilled = killers.iter().filter(|tests| tests.is_empty()).count();
    if unkilled > 0 {
        let all = counted(killers.len(), "mutant");
        suite.listener.note(&format!("left out {unkilled} of {all}, which no stored test kills"));
    }
    Ok(killers)
}

//! The classic baseline: Ochiai's coefficient of each block, or of each imported feature.

use crate::checks::{Code, Run};
use crate::locate::Suspect;
use crate::locate::candidates::candidates;
use crate::locate::features::{Key, Keys};
use crate::locate::reason::coverage;
use crate::locate::site::Site;
use crate::locate::spectrum::Spectrum;
use crate::locate::suspects::best_by_line;
use anyhow::Result;
use difa_model::{ProfileType, ProfileTypes, TestHeader};
use difa_store::Store;
use rustc_hash::FxHashMap;

fn suspect(site: Site, [failing, passing]: [usize; 2], [all_failing, all_passing]: [usize; 2]) -> Suspect {
    let score = failing as f64 / ((all_failing * (failing + passing)) as f64).sqrt();
    Suspect { site, score, reason: coverage(failing, all_failing, passing, all_passing), chain: Vec::new() }
}

/// A statement has the score of its best block.
pub fn of_blocks(code: &Code, failing: &[&TestHeader], spectrum: &Spectrum, top: usize) -> Result<Vec<Suspect>> {
    let (mut sites, mut counts) = (FxHashMap::<(Key, Key), Site>::default(), FxHashMap::<Key, usize>::default());
    for header in failing {
        let profile = code.store.listed_profile(header, ProfileTypes::NONE)?;
        let (run, keys) = (Run::new(code, &profile)?, Keys::of(&profile));
        keys.all().for_each(|key| *counts.entry(key).or_default() += 1);
        for candidate in candidates(&run, &keys, spectrum) {
            for &feature in &candidate.features {
                let site = || Site::of(&run.class_of(candidate.statement.method).info, run.names, candidate.statement);
                sites.entry((keys.statement(candidate.statement), feature)).or_insert_with(site);
            }
        }
    }
    let totals = [failing.len(), spectrum.passing];
    let all =
        sites.into_iter().map(|((_, key), site)| suspect(site, [counts[&key], spectrum.count(key) as usize], totals));
    Ok(best_by_line(all.collect(), |it| (it.score, &it.site), top))
}

/// A feature's name gives a place if it is a file and a line, as those from LCOV are.
pub fn of_imported(store: &Store, tests: [&[&TestHeader]; 2], top: usize) -> Result<Vec<Suspect>> {
    let mut counts = FxHashMap::<String, [usize; 2]>::default();
    for (side, header) in tests.iter().enumerate().flat_map(|(side, tests)| tests.iter().map(move |it| (side, it))) {
        for (name, _) in store.listed_profile(header, ProfileType::Imported.into())?.named(ProfileType::Imported).iter()
        {
            match counts.get_mut(name) {
                Some(counts) => counts[side] += 1,
                None if side == 0 => drop(counts.insert(name.to_owned(), [1, 0])),
                None => {}
            }
        }
    }
    let all = counts.into_iter().map(|(statement, counts)| {
        let place =
            statement.rsplit_once(':').and_then(|(file, line)| Some((file.to_owned(), Some(line.parse().ok()?))));
        let (file, line) = place.unwrap_or_default();
        suspect(Site { file, line, statement }, counts, tests.map(<[_]>::len))
    });
    Ok(best_by_line(all.collect(), |it| (it.score, &it.site), top))
}

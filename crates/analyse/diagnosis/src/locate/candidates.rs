//! The statements of the program that a test ran, with how common each is among the passing tests.

use crate::checks::Run;
use crate::locate::features::{Key, Keys};
use crate::locate::spectrum::Spectrum;
use difa_model::{BlockInfo, Place, Statement};
use std::collections::BTreeMap;

pub struct Candidate {
    pub statement: Statement,
    /// Those of its blocks that ran; or its method, if blocks were not recorded.
    pub features: Vec<Key>,
    /// The profile's blocks that end on it.
    pub ends_blocks: Vec<u32>,
    pub decides: bool,
}

/// By method and place.
pub fn candidates(run: &Run, keys: &Keys, spectrum: &Spectrum) -> Vec<Candidate> {
    let (names, mut found) = (run.names, BTreeMap::new());
    let blocks_of = |method: u32| {
        let info = run.class_of(method).info.method(&names.methods[method as usize].signature);
        info.filter(|_| !names.class_of(method).is_test_code).map_or(&[][..], |info| &info.blocks)
    };
    let mut add = |method: u32, block: &BlockInfo, number: Option<u32>| {
        let lines = block.lines.iter().map(|&line| Place::Line(line));
        let places: Vec<_> = lines.chain(block.lines.is_empty().then_some(Place::Block(block.offset))).collect();
        for (at, &place) in places.iter().enumerate() {
            let statement = Statement { method, place };
            let new = || Candidate { statement, features: Vec::new(), ends_blocks: Vec::new(), decides: false };
            let candidate = found.entry((method, place)).or_insert_with(new);
            let own = number.filter(|_| spectrum.has_blocks);
            candidate.features.push(own.map_or(keys.methods[method as usize], |block| keys.block(block)));
            if at + 1 == places.len() {
                candidate.ends_blocks.extend(number);
                candidate.decides |= block.end.targets().len() > 1;
            }
        }
    };
    for (number, block) in (0..).zip(&names.blocks) {
        let blocks = blocks_of(block.method);
        if let Ok(at) = blocks.binary_search_by_key(&block.offset, |it| it.offset) {
            add(block.method, &blocks[at], Some(number));
        }
    }
    if names.blocks.is_empty() {
        difa_model::numbers(&names.methods)
            .for_each(|method| blocks_of(method).iter().for_each(|it| add(method, it, None)));
    }
    found.into_values().collect()
}

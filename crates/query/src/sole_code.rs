//! The code that only one test reaches.

use crate::source_path;
use anyhow::Result;
use difa_features::Source;
use difa_model::{Checksum, ClassInfo, ClassRef, ProfileTypes};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::sync::Mutex;

pub struct SoleCode {
    /// Class, name and descriptor.
    pub method: String,
    pub file: String,
    /// Those of the blocks that only this test entered, ascending. Empty without `bb` or line numbers.
    pub lines: Vec<u16>,
}

/// The one test that reached something, with the build that it ran; `None` once a second has.
type SoleTest = Option<(usize, Checksum)>;

/// By block offset, where `None` is the method as a whole.
type SoleTests = FxHashMap<Option<u16>, SoleTest>;

/// By test: the methods with blocks that no other test entered, or that no other test ran at all. Leaves out test code.
pub fn sole_code(suite: &dyn Source, class: impl Fn(Checksum) -> Result<ClassInfo>) -> Result<Vec<Vec<SoleCode>>> {
    let methods = Mutex::new(FxHashMap::<(String, String), SoleTests>::default());
    (0..suite.test_count()).into_par_iter().try_for_each(|test| {
        let names = suite.profile(test, ProfileTypes::NONE)?.names;
        let mut offsets = vec![vec![None]; names.methods.len()];
        names.blocks.iter().for_each(|block| offsets[block.method as usize].push(Some(block.offset)));
        let mut methods = methods.lock().expect("no reader panicked");
        for (method, offsets) in names.methods.into_iter().zip(offsets) {
            let ClassRef { name, checksum, is_test_code: false } = &names.classes[method.class as usize] else {
                continue;
            };
            let visitors = methods.entry((name.clone(), method.signature)).or_default();
            for offset in offsets {
                visitors.entry(offset).and_modify(|visitor| *visitor = None).or_insert(Some((test, *checksum)));
            }
        }
        anyhow::Ok(())
    })?;

    let mut by_test: Vec<Vec<_>> = (0..suite.test_count()).map(|_| Vec::new()).collect();
    let mut classes = FxHashMap::default();
    for ((name, signature), visitors) in BTreeMap::from_iter(methods.into_inner().expect("no reader panicked")) {
        let mut offsets = BTreeMap::<_, Vec<u16>>::new();
        for (visitor, offset) in visitors.into_iter().filter_map(|(offset, visitor)| Some((visitor?, offset))) {
            offsets.entry(visitor).or_default().extend(offset);
        }
        for ((test, checksum), offsets) in offsets {
            let info = match classes.entry(checksum) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => unknown.insert(class(checksum)?),
            };
            let blocks = info.method(&signature).into_iter().flat_map(|method| &method.blocks);
            let blocks = blocks.filter(|block| offsets.contains(&block.offset));
            let mut lines: Vec<_> = blocks.flat_map(|block| block.lines.iter().copied()).collect();
            lines.sort_unstable();
            lines.dedup();
            by_test[test].push(SoleCode { method: format!("{name}.{signature}"), file: source_path(info), lines });
        }
    }
    Ok(by_test)
}

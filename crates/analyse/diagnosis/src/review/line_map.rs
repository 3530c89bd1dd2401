//! Which lines of two builds of a class are the same, wherever they have moved.

use crate::code_lines::{source_lines, without_numbering};
use difa_classfile::ClassFile;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct LineMap {
    /// From a method's signature and a line of the old build to the line of the new.
    pub moved: BTreeMap<(String, u16), u16>,
    /// The lines of the new build that the old one lacks.
    pub new: BTreeSet<u16>,
}

impl LineMap {
    /// Without an `old` build, every line is new.
    pub fn between(old: Option<&[u8]>, new: &[u8]) -> difa_classfile::Result<Self> {
        let lines = |bytes| source_lines(&ClassFile::parse(bytes)?);
        let (old, new) = (old.map(lines).transpose()?.unwrap_or_default(), lines(new)?);
        let [old_keys, new_keys] = [&old, &new].map(|lines| {
            Vec::from_iter(
                lines.iter().map(|it| (without_numbering(it.method.split('(').next().unwrap_or_default()), &it.steps)),
            )
        });
        let mut map = Self::default();
        for difference in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
            let (tag, then, now) = difference.as_tag_tuple();
            let now = new[now].iter().map(|line| line.number);
            match tag {
                DiffTag::Equal => map.moved.extend(old[then].iter().map(|it| (it.method.clone(), it.number)).zip(now)),
                _ => map.new.extend(now),
            }
        }
        Ok(map)
    }
}

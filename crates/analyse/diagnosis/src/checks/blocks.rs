//! A method's outline, block by block.

use difa_model::{BlockInfo, MethodOutline, Part, Place};

pub(crate) fn place_of(part: &Part, blocks: &[BlockInfo]) -> Place {
    part.line.map_or_else(|| Place::Block(blocks[usize::from(part.block)].offset), Place::Line)
}

pub(crate) fn parts_of(outline: &MethodOutline, block: usize) -> &[Part] {
    let start = |block| outline.parts.partition_point(|part| usize::from(part.block) < block);
    &outline.parts[start(block)..start(block + 1)]
}

pub(crate) fn successors(blocks: &[BlockInfo], block: usize) -> impl Iterator<Item = usize> {
    let targets = blocks[block].end.targets().into_iter();
    targets.filter_map(|offset| blocks.binary_search_by_key(&offset, |block| block.offset).ok())
}

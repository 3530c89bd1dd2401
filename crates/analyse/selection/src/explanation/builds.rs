//! The methods of each build of a class, with the lines that they have in its newest build.

use crate::explanation::parts::{Kind, Method};
use crate::suite::Suite;
use anyhow::Result;
use az::StrictAs;
use difa_model::{BlockEnd, BlockInfo, Checksum, ClassInfo, ClassRef, MethodInfo};
use difa_sources::{java_name, java_signature, source_path};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Builds {
    pub methods: Vec<Method>,
    /// By name: the first build that was added, and whether it is test code.
    pub newest: BTreeMap<String, (ClassInfo, bool)>,
    /// By class and signature. An imported feature has no class.
    numbers: FxHashMap<(String, String), u32>,
    /// By build and signature. Test code has none.
    shapes: FxHashMap<Checksum, FxHashMap<String, Shape>>,
}

pub struct Shape {
    pub method: u32,
    /// Empty if the code has changed since, as its lines then mean nothing in the source.
    blocks: Vec<BlockInfo>,
    /// From this build's lines to the newest's.
    lines: FxHashMap<u16, u16>,
    /// By the offsets of the two blocks: the line, and which branch it is.
    branches: FxHashMap<(u16, u16), (u16, Kind)>,
}

impl Builds {
    pub fn add(&mut self, class: &ClassRef, suite: &Suite) -> Result<()> {
        if self.shapes.contains_key(&class.checksum) {
            return Ok(());
        }
        let info = suite.store.class(class.checksum)?;
        self.newest.entry(class.name.clone()).or_insert_with(|| (info.clone(), class.is_test_code));
        let mut shapes = FxHashMap::default();
        for method in info.methods.iter().filter(|_| !class.is_test_code) {
            let number = self.number(&info.name, &method.signature, || Method {
                name: java_name(&info.name, &method.signature),
                signature: java_signature(&info.name, &method.signature),
                file: Some(source_path(&info)),
            });
            let newest = self.newest[&class.name].0.method(&method.signature);
            shapes.insert(method.signature.clone(), Shape::of(number, method, newest));
        }
        self.shapes.insert(class.checksum, shapes);
        Ok(())
    }

    pub fn add_imported(&mut self, feature: &str) -> u32 {
        self.number("", feature, || Method { name: feature.into(), signature: feature.into(), file: None })
    }

    pub fn shape(&self, class: &ClassRef, signature: &str) -> Option<&Shape> {
        self.shapes.get(&class.checksum)?.get(signature).filter(|_| !class.is_test_code)
    }

    fn number(&mut self, class: &str, signature: &str, method: impl FnOnce() -> Method) -> u32 {
        *self.numbers.entry((class.into(), signature.into())).or_insert_with(|| {
            self.methods.push(method());
            self.methods.len().strict_as::<u32>() - 1
        })
    }
}

impl Shape {
    fn of(number: u32, method: &MethodInfo, newest: Option<&MethodInfo>) -> Self {
        let same_code = newest.filter(|newest| newest.checksum == method.checksum);
        let (old, new) = same_code.map_or((&[][..], &[][..]), |newest| (&method.blocks, &newest.blocks));
        let lines = old.iter().zip(new).flat_map(|(old, new)| old.lines.iter().copied().zip(new.lines.iter().copied()));
        let moved = |(old, new): (&BlockInfo, &BlockInfo)| BlockInfo { lines: new.lines.clone(), ..old.clone() };
        let blocks = old.iter().zip(new).map(moved).collect();
        let shape = Self { method: number, blocks, lines: lines.collect(), branches: FxHashMap::default() };
        Self { branches: shape.find_branches(), ..shape }
    }

    pub fn block(&self, offset: u16) -> Option<&BlockInfo> {
        Some(&self.blocks[self.blocks.binary_search_by_key(&offset, |block| block.offset).ok()?])
    }

    pub fn line(&self, line: u16) -> Option<u16> {
        self.lines.get(&line).copied()
    }

    pub fn branch(&self, from: u16, to: u16) -> Option<(u16, Kind)> {
        self.branches.get(&(from, to)).copied()
    }

    fn find_branches(&self) -> FxHashMap<(u16, u16), (u16, Kind)> {
        let decides = |block: &&BlockInfo| matches!(block.end, BlockEnd::Conditional { .. } | BlockEnd::Switch(_));
        let mut by_line = BTreeMap::<_, Vec<_>>::new();
        for (block, &line) in self.blocks.iter().filter(decides).filter_map(|it| Some((it, it.lines.last()?))) {
            by_line.entry(line).or_default().push(block);
        }
        let mut branches = FxHashMap::default();
        for (line, blocks) in by_line {
            for (block, number) in blocks.iter().zip(1..) {
                let condition = (blocks.len() > 1).then_some(number);
                // A conditional lists its jump first, but what follows it comes first in the source.
                for (target, way) in block.end.targets().into_iter().rev().zip(1..) {
                    let to = self.block(target).and_then(|target| target.lines.first().copied()).unwrap_or(line);
                    branches.insert((block.offset, target), (line, Kind::Branch { condition, way, to }));
                }
            }
        }
        branches
    }
}

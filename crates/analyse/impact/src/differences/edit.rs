//! Where in a method a run of the old code would come to differ from one of the new.
//!
//! The two are walked side by side from their starts, as in Rothermel and Harrold's safe selection. A run that passes none
//! of the places where they part executes the same instructions in both.

use crate::world::body::{Body, Op};
use difa_classfile::Operand;
use difa_classfile::opcode::*;
use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag, capture_diff_slices};
use std::collections::BTreeSet;
use std::ops::Range;

/// Calls of these change nothing, apart from the methods in `WITH_EFFECTS`.
const VALUE_CLASSES: [&str; 6] = [
    "java.lang.String",
    "java.lang.Character",
    "java.lang.Integer",
    "java.lang.Long",
    "java.lang.Double",
    "java.lang.Math",
];
/// These write into an argument or a generator, or call the program back.
const WITH_EFFECTS: [&str; 9] =
    ["getChars", "getBytes", "toChars", "random", "valueOf", "format", "formatted", "join", "transform"];

/// Blocks are those of the old code, by offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ChangePoint {
    Block(u16),
    Edge(u16, u16),
    /// The block ended with an exception.
    Failure(u16),
}

#[derive(Debug, Default)]
pub struct Edit {
    pub change_points: BTreeSet<ChangePoint>,
    /// The old blocks with a statement that the new code lacks.
    pub lost_blocks: BTreeSet<u16>,
}

impl Edit {
    /// Any run of the method may differ.
    pub fn whole() -> Self {
        Self { change_points: [ChangePoint::Block(0)].into(), lost_blocks: BTreeSet::new() }
    }

    /// `is_one_sided` tells the static fields that only one of the two builds has. It is for initialisers alone.
    pub fn between(old: &Body, new: &Body, is_one_sided: &dyn Fn(&Op) -> bool) -> Self {
        let mut walk = Walk { old, new, is_one_sided, pending: vec![(None, 0, 0)], change_points: BTreeSet::new() };
        let mut matched = FxHashSet::default();
        while let Some((from, old_index, new_index)) = walk.pending.pop() {
            let (from, old_index) = walk.next_that_counts(old, from, old_index, true);
            let (_, new_index) = walk.next_that_counts(new, None, new_index, false);
            if !matched.contains(&(old_index, new_index)) && walk.step(from, old_index, new_index) {
                matched.insert((old_index, new_index));
            }
        }
        let [lost, _] = differing_statements(old, new);
        Self { change_points: walk.change_points, lost_blocks: lost.iter().map(|it| old.ops[it.start].block).collect() }
    }
}

struct Walk<'a> {
    old: &'a Body,
    new: &'a Body,
    is_one_sided: &'a dyn Fn(&Op) -> bool,
    /// The old instruction that ran last, unless one threw, and the next in each.
    pending: Vec<(Option<usize>, usize, usize)>,
    change_points: BTreeSet<ChangePoint>,
}

impl Walk<'_> {
    /// Returns whether the two go on together.
    fn step(&mut self, from: Option<usize>, old_index: usize, new_index: usize) -> bool {
        let (old, new) = (&self.old.ops[old_index], &self.new.ops[new_index]);
        let (statement, other) = (self.old.statement(old_index), self.new.statement(new_index));
        let are_equal = || {
            statement.len() == other.len()
                && statement.clone().zip(other.clone()).all(|(old, new)| self.are_alike(old, new))
        };
        if old.starts_statement && new.starts_statement && !are_equal() && is_pure_condition(self.old, &statement) {
            // A run that took the way on which the new code goes on was not touched by a condition that is gone.
            let last = statement.end - 1;
            self.change_points.extend(statement.map(|index| ChangePoint::Failure(self.old.ops[index].block)));
            self.pending.extend(self.old.successors(last).map(|next| (Some(last), next, new_index)));
            return true;
        }
        if !self.are_alike(old_index, new_index) {
            let edge = from.filter(|_| old.instruction.offset == old.block).map(|from| self.old.ops[from].block);
            self.change_points
                .insert(edge.map_or(ChangePoint::Block(old.block), |from| ChangePoint::Edge(from, old.block)));
            return false;
        }
        let next: Vec<_> = match (&old.instruction.operand, &new.instruction.operand) {
            (Operand::Switch(old), Operand::Switch(new)) => {
                let target =
                    |cases: &[(i32, u32)], key| cases[1..].iter().find(|it| it.0 == key).unwrap_or(&cases[0]).1;
                let cases = old[1..].iter().chain(&new[1..]).map(|case| (target(old, case.0), target(new, case.0)));
                cases.chain([(old[0].1, new[0].1)]).map(|(old, new)| (old as usize, new as usize)).collect()
            }
            _ => self.old.successors(old_index).zip(self.new.successors(new_index)).collect(),
        };
        self.pending.extend(next.into_iter().map(|(old, new)| (Some(old_index), old, new)));
        let handlers = catches(self.old, old_index).zip(catches(self.new, new_index));
        self.pending.extend(handlers.map(|((_, old), (_, new))| (None, old, new)));
        if !catches(self.old, old_index).map(|it| it.0).eq(catches(self.new, new_index).map(|it| it.0)) {
            self.change_points.insert(ChangePoint::Failure(old.block));
        }
        true
    }

    fn are_alike(&self, old: usize, new: usize) -> bool {
        let (old, new) = (&self.old.ops[old], &self.new.ops[new]);
        match (&old.instruction.operand, &new.instruction.operand) {
            (Operand::Switch(_), Operand::Switch(_)) => true,
            // Where a subroutine returns to is not followed.
            _ if old.opcode() == JSR => false,
            (Operand::Local(a), Operand::Local(b))
            | (Operand::Increment { local: a, .. }, Operand::Increment { local: b, .. }) => {
                a == b && old.key == new.key
            }
            _ => old.key == new.key,
        }
    }

    /// Passes jumps, and what an initialiser does only for a field of the compiler's or one that the other build lacks.
    fn next_that_counts(
        &self,
        body: &Body,
        mut from: Option<usize>,
        mut index: usize,
        is_old: bool,
    ) -> (Option<usize>, usize) {
        for _ in 0..body.ops.len() {
            let end =
                if body.ops[index].opcode() == GOTO { Some(index) } else { self.end_of_idle(body, index, is_old) };
            let Some((end, next)) = end.and_then(|end| Some((end, body.successors(end).next()?))) else { break };
            (from, index) = (Some(end), next);
        }
        (from, index)
    }

    fn end_of_idle(&self, body: &Body, start: usize, is_old: bool) -> Option<usize> {
        let names =
            |index: usize, name| body.ops.get(index).is_some_and(|op| op.members.iter().any(|it| it.name() == name));
        if names(start + 1, "desiredAssertionStatus") && names(start + 6, "$assertionsDisabled") {
            return Some(start + 6);
        }
        let (last, before) =
            body.ops[body.statement(start)].split_last().filter(|_| body.ops[start].starts_statement)?;
        // New code must not be able to fail. Of the old it is known that it did not.
        let is_idle = |op: &Op| match op.opcode() {
            ACONST_NULL..=LDC2_W | DUP | NEWARRAY | ANEWARRAY | IASTORE..=SASTORE => true,
            NEW | INVOKEVIRTUAL..=INVOKEINTERFACE => is_old && op.classes.iter().all(|it| it.starts_with("java.util.")),
            _ => false,
        };
        ((self.is_one_sided)(last) && before.iter().all(is_idle)).then_some(start + before.len())
    }
}

/// The types caught at an instruction, with their handlers.
fn catches(body: &Body, index: usize) -> impl Iterator<Item = (&str, usize)> {
    body.catches
        .iter()
        .filter(move |catch| catch.range.contains(&index))
        .map(|catch| (catch.class.as_str(), catch.target))
}

/// Whether the statement only decides, and leaves nothing behind.
fn is_pure_condition(body: &Body, statement: &Range<usize>) -> bool {
    let Some((last, before)) = body.ops[statement.clone()].split_last() else { return false };
    let is_pure = |op: &Op| match op.opcode() {
        ACONST_NULL..=SALOAD | GETSTATIC | GETFIELD | ARRAYLENGTH | CHECKCAST | INSTANCEOF => true,
        INVOKEVIRTUAL | INVOKESTATIC => {
            op.members.iter().all(|it| VALUE_CLASSES.contains(&it.owner.as_str()) && !WITH_EFFECTS.contains(&it.name()))
        }
        other => arithmetic_effect(other).is_some(),
    };
    matches!(last.opcode(), IFEQ..=IF_ACMPNE | IFNULL | IFNONNULL)
        && body.successors(statement.end - 1).all(|next| body.ops[next].starts_statement)
        && before.iter().all(is_pure)
}

/// The statements that only the old code has, and those that only the new has.
pub fn differing_statements(old: &Body, new: &Body) -> [Vec<Range<usize>>; 2] {
    let statements = |body: &Body| -> (Vec<_>, Vec<_>) {
        let all = body.statements().filter(|it| body.ops[it.start].opcode() != GOTO);
        all.map(|it| (it.clone(), body.ops[it].iter().map(|op| op.key).collect::<Vec<_>>())).unzip()
    };
    let ((old_ranges, old), (new_ranges, new)) = (statements(old), statements(new));
    let mut differences = capture_diff_slices(Algorithm::Myers, &old, &new);
    differences.retain(|it| it.tag() != DiffTag::Equal);
    [
        differences.iter().flat_map(|it| &old_ranges[it.old_range()]).cloned().collect(),
        differences.iter().flat_map(|it| &new_ranges[it.new_range()]).cloned().collect(),
    ]
}

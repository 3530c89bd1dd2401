//! Makes a superblock of the transitions that were just applied.

use super::{Check, ElementWrite, Exit, Expected, Read, Superblock, UntracedCall, WORDS_AT_ONCE};
use crate::counting::transitions::{Ending, Transition, TransitionId};
use crate::decode::segments::{Access, AccessKind};
use crate::sets::history::{Origin, Role};
use crate::shadow::contents::Settled;
use crate::shadow::heap::{Slot, id_of};
use crate::shadow::numbered::{Cell, ValueNumber, ValueNumbers};
use az::StrictAs;
use difa_trace::{Effect, event};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use wide::u32x8;

/// Of each of its lists, so that one more member or exit cannot take it past 16 bits. Few words can stand for many items:
/// a field of `this` needs no operand.
const MOST_ITEMS: usize = 1 << 12;

/// A transition as it was applied. `start` counts from the first word of the first.
pub struct Applied {
    pub id: TransitionId,
    pub start: usize,
    pub this: u32,
    /// The call that ended just before it.
    pub after_call: Option<SettledCall>,
}

pub struct SettledCall {
    pub counted: UntracedCall,
    /// Each object among its operands, and how the call must find it.
    pub objects: Vec<(u32, Settled)>,
}

#[derive(Default)]
struct Builder {
    block: Superblock,
    pattern: Vec<u32>,
    /// The fields that have been read or written, and the elements by the word of their index.
    known: FxHashSet<(Slot, bool)>,
    checked: FxHashSet<(u32, Expected)>,
    /// The values that have been written to the elements of each array.
    stored: FxHashMap<u32, FxHashSet<ValueNumber>>,
    field_writes: IndexMap<Slot, Cell, FxBuildHasher>,
    writers: IndexMap<u32, Origin, FxBuildHasher>,
}

impl Superblock {
    /// `None` if it would be no longer than its first transition.
    pub fn of(applied: &[Applied], words: &[u32], all: &[Transition], numbers: &ValueNumbers) -> Option<Self> {
        let block = Self { this: applied.first()?.this, exits_within: vec![0], ..Self::default() };
        let (mut builder, mut depth) = (Builder { block, pattern: words.to_vec(), ..Builder::default() }, 0);
        for member in applied {
            let transition = &all[member.id as usize];
            let end = member.start + transition.key.operands as usize + 1;
            if end > words.len() || !builder.can_take(member, transition, words) {
                break;
            }
            member.after_call.iter().for_each(|call| builder.add_call(call));
            builder.add(member, transition, words, numbers);
            if depth == 0 && !matches!(transition.ending, Ending::Segment | Ending::Entry) {
                builder.add_exit(member, end);
            }
            depth += i32::from(transition.ending == Ending::Entry) - i32::from(transition.ending == Ending::Return);
        }
        builder.finish()
    }
}

impl Builder {
    /// All is read before anything is written, so nothing may read an element or contents that a write may have changed.
    fn can_take(&self, member: &Applied, transition: &Transition, words: &[u32]) -> bool {
        let Superblock { members, reads, checks, field_writes, element_writes, writers, .. } = &self.block;
        let writes = [field_writes.len(), self.field_writes.len(), element_writes.len(), writers.len()];
        let mut elements = transition.reads().iter().filter(|(access, _)| access.kind == AccessKind::Element);
        let array = |access: &Access| access.place(member.this, &words[member.start..]).object;
        [members.len(), reads.len(), checks.len()].into_iter().chain(writes).all(|length| length < MOST_ITEMS)
            && (member.after_call.is_none() || self.stored.is_empty())
            && !elements.any(|(access, _)| self.stored.contains_key(&array(access)))
    }

    fn add_call(&mut self, SettledCall { counted, objects }: &SettledCall) {
        for &(object, settled) in objects {
            self.check(id_of(object), Expected::ForCall(settled));
            if settled.effect != Effect::Nothing {
                self.writers.insert(id_of(object), Origin::new(counted.0, Role::Computed));
            }
        }
        self.block.calls.push(*counted);
    }

    fn check(&mut self, object: u32, expected: Expected) {
        if self.checked.insert((object, expected)) {
            self.block.checks.push(Check { object, expected, exits_before: self.block.exits.len().strict_as() });
        }
    }

    fn add(&mut self, member: &Applied, transition: &Transition, words: &[u32], numbers: &ValueNumbers) {
        let reads = transition.reads().iter().map(|access| (access, false));
        for (&(access, number), is_write) in reads.chain(transition.writes().iter().map(|access| (access, true))) {
            let (mut place, cell) = (access.place(member.this, &words[member.start..]), numbers.cell_of(number));
            let is_element = access.kind == AccessKind::Element;
            let word: u16 = if is_element { member.start + access.operand() + 1 } else { 0 }.strict_as();
            if is_element {
                self.pattern[usize::from(word)] = 0;
                place.slot = word.into();
            }
            if access.kind == AccessKind::Contents {
                self.check(place.object, Expected::OfArray(cell.value()));
                continue;
            }
            let is_new = self.known.insert((place, is_element));
            match (is_write, is_element) {
                (true, true) => {
                    let is_repeat = !self.stored.entry(place.object).or_default().insert(number);
                    self.block.element_writes.push(ElementWrite { array: place.object, word, is_repeat, cell });
                }
                (true, false) => drop(self.field_writes.insert(place, cell)),
                (false, _) if is_new => {
                    let (slot, index_bits) = if is_element { (0, !event::OPERAND) } else { (place.slot, 0) };
                    let (place, exits_before) = (Slot { slot, ..place }, self.block.exits.len().strict_as());
                    self.block.reads.push(Read { place, index_bits, word, exits_before, number });
                }
                (false, _) => {}
            }
        }
        self.block.members.push(member.id);
    }

    fn add_exit(&mut self, last: &Applied, end: usize) {
        let block = &mut self.block;
        let (first_write, first_writer) = (block.field_writes.len().strict_as(), block.writers.len().strict_as());
        block.field_writes.extend(self.field_writes.iter().map(|(&place, &cell)| (place, cell)));
        block.writers.extend(self.writers.iter().map(|(&object, &origin)| (object, origin)));
        block.exits_within.resize(end, block.exits.len().strict_as());
        block.exits.push(Exit {
            reads: block.reads.len().strict_as(),
            checks: block.checks.len().strict_as(),
            element_writes: block.element_writes.len().strict_as(),
            members: block.members.len().strict_as(),
            calls: block.calls.len().strict_as(),
            start: last.start.strict_as(),
            field_writes: first_write..block.field_writes.len().strict_as(),
            writers: first_writer..block.writers.len().strict_as(),
            last: last.id,
            runs: 0,
        });
        block.exits_within.push(block.exits.len().strict_as());
    }

    fn finish(self) -> Option<Superblock> {
        let Self { mut block, mut pattern, .. } = self;
        pattern.resize((block.exits_within.len() - 1).next_multiple_of(WORDS_AT_ONCE), 0);
        block.pattern = pattern.as_chunks().0.iter().copied().map(u32x8::from_array).collect();
        (block.exits.last()?.start > 0).then_some(block)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sets::history::Histories;
    use crate::shadow::heap::Heap;

    #[test]
    fn ends_before_a_path_with_more_members_than_it_can_number() {
        let (cut, nine_writes) = (0, 1);
        let all =
            [Transition::default(), Transition { ending: Ending::Segment, access_count: 9, ..Default::default() }];
        let members = [vec![(0, cut), (1, cut)], vec![(2, nine_writes); 70_000], vec![(2, cut)]].concat();
        let at = |(start, id)| Applied { id, start, this: event::FIRST_OBJECT, after_call: None };
        let (applied, words) = (Vec::from_iter(members.into_iter().map(at)), [7; WORDS_AT_ONCE]);
        let mut block = Superblock::of(&applied, &words, &all, &ValueNumbers::default()).unwrap();
        let exit = block.apply(&words, event::FIRST_OBJECT, &mut Heap::new(Vec::new()), &mut Histories::new(), drop);
        assert_eq!(exit, Some((cut, 1)));
    }
}

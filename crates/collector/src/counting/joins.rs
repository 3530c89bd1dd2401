//! What a test remembers of each join, so that it rarely has to touch a set or a table.
//!
//! A join keeps its last inputs. One that alternates between several, as in a small method with many callers, finds the
//! others in a cache that all joins share. Counts wait in both until they are displaced or the test ends.

use crate::counting::tables::Tables;
use crate::decode::path::{JOIN_INPUTS, Join};
use crate::sets::history::{Histories, History, Origin};
use crate::sets::interned::{Set, Sets};

pub type Inputs = [History; JOIN_INPUTS];

const NONE: u32 = u32::MAX;
const FIRST_CACHE_ENTRIES: usize = 1 << 9;
const MOST_CACHE_ENTRIES: usize = 1 << 18;

/// One cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Joined {
    pub inputs: Inputs,
    pub output: History,
    /// As a join's last result: the run from which it has held, or 0. In the cache: how many runs had it.
    runs: u64,
    /// As a join's last result: its entry in the cache. In the cache: its join.
    partner: u32,
    action: u32,
    written: u32,
}

const UNUSED: Joined = Joined {
    inputs: [History::new(Set::MAX, Set::MAX); JOIN_INPUTS],
    output: History::EMPTY,
    runs: 0,
    partner: NONE,
    action: NONE,
    written: NONE,
};

/// What is needed only to compute a join afresh.
#[derive(Clone, Copy, Default)]
struct Constants {
    constant: History,
    origins: [Origin; JOIN_INPUTS],
}

#[derive(Default)]
pub struct Joins {
    pub last: Vec<Joined>,
    constants: Vec<Constants>,
    cache: Vec<Joined>,
    misses: usize,
}

#[inline(always)]
pub fn differ(a: &Inputs, b: &Inputs) -> bool {
    (a[0].bits() ^ b[0].bits())
        | (a[1].bits() ^ b[1].bits())
        | (a[2].bits() ^ b[2].bits())
        | (a[3].bits() ^ b[3].bits())
        != 0
}

impl Joined {
    fn count(&self, runs: u64, tables: &mut Tables) {
        let known = |number| (number != NONE).then_some(number);
        if runs > 0 {
            tables.count(known(self.action), known(self.written), self.output, runs);
        }
    }
}

impl Joins {
    /// Returns the index of the first.
    pub fn add(&mut self, joins: &[Join]) -> u32 {
        let first = self.last.len();
        let unused = |join: &Join| Joined {
            action: join.action.unwrap_or(NONE),
            written: join.written.unwrap_or(NONE),
            ..UNUSED
        };
        self.last.extend(joins.iter().map(unused));
        self.constants.resize(self.last.len(), Constants::default());
        self.cache.resize(self.cache.len().max(FIRST_CACHE_ENTRIES), UNUSED);
        first as u32
    }

    /// Takes new inputs from this run on, if their result is in the cache.
    #[inline(always)]
    pub fn recall(&mut self, index: usize, inputs: &Inputs, run: u64, tables: &mut Tables) -> bool {
        let slot = self.slot(index, inputs);
        let last = &mut self.last[index];
        if last.runs != 0 && last.action & last.written != NONE {
            match self.cache.get_mut(last.partner as usize) {
                Some(entry) if entry.partner == index as u32 && entry.output == last.output => {
                    entry.runs += run - last.runs
                }
                _ => last.count(run - last.runs, tables),
            }
        }
        let entry = &self.cache[slot];
        let is_known = entry.partner == index as u32 && !differ(&entry.inputs, inputs);
        if is_known {
            (last.inputs, last.output, last.runs, last.partner) = (*inputs, entry.output, run, slot as u32);
        }
        is_known
    }

    #[inline(always)]
    fn slot(&self, index: usize, inputs: &Inputs) -> usize {
        let [a, b, c, d] = inputs;
        let folded = a.bits() ^ b.bits().rotate_left(13) ^ c.bits().rotate_left(27) ^ d.bits().rotate_left(41);
        let product = u128::from(folded.wrapping_add((index as u64) << 19)) * 0x9E37_79B9_7F4A_7C15;
        ((product >> 64) as u64 ^ (product as u64 >> 32)) as usize & (self.cache.len() - 1)
    }

    /// Takes new inputs from this run on, after [`Self::recall`] has failed.
    #[inline(never)]
    pub fn compute(
        &mut self,
        index: usize,
        inputs: Inputs,
        join: &Join,
        run: u64,
        histories: &mut Histories,
        tables: &mut Tables,
    ) {
        self.misses += 1;
        // First runs miss in a cache of any size.
        if self.misses > self.last.len() + 2 * self.cache.len() && self.cache.len() < MOST_CACHE_ENTRIES {
            self.flush_cache(4 * self.cache.len(), tables);
        }
        let slot = self.slot(index, &inputs);
        let (last, constant) = (&mut self.last[index], &mut self.constants[index].constant);
        if last.runs == 0 {
            *constant = histories.of(&join.statements, &join.variables);
        }
        let part = |of: fn(History) -> Set, sets: &mut Sets| {
            let [a, b, c, d] = [of(inputs[0]), of(inputs[1]), of(inputs[2]), of(inputs[3])];
            if (a, b, c, d) == (of(last.inputs[0]), of(last.inputs[1]), of(last.inputs[2]), of(last.inputs[3])) {
                return of(last.output);
            }
            sets.join([a, b, c, d], of(*constant))
        };
        let output =
            History::new(part(History::slice, &mut histories.slices), part(History::flow, &mut histories.flows));
        (last.inputs, last.output, last.runs, last.partner) = (inputs, output, run, slot as u32);
        let displaced = std::mem::replace(&mut self.cache[slot], Joined { runs: 0, partner: index as u32, ..*last });
        displaced.count(displaced.runs, tables);
    }

    /// A statement enters a slice only where a join is computed afresh, so noting its origins then finds every link.
    #[inline]
    pub fn note_origins(&mut self, index: usize, origins: [Origin; JOIN_INPUTS], join: &Join, tables: &mut Tables) {
        for ((last, origin), reader) in self.constants[index].origins.iter_mut().zip(origins).zip(join.readers) {
            if let Some(reader) = reader.filter(|_| std::mem::replace(last, origin) != origin) {
                tables.depend(origin, reader);
            }
        }
    }

    /// Counts the last results of a path's joins, which will not run again.
    pub fn flush_path(&self, first: u32, count: usize, runs: u64, tables: &mut Tables) {
        self.last[first as usize..][..count].iter().for_each(|last| last.count(runs + 1 - last.runs, tables));
    }

    pub fn flush_cache(&mut self, new_size: usize, tables: &mut Tables) {
        let entries = std::mem::replace(&mut self.cache, vec![UNUSED; new_size]);
        entries.iter().for_each(|entry| entry.count(entry.runs, tables));
        self.misses = self.last.len();
    }

    pub fn for_each_history(&self, visit: impl FnMut(History)) {
        let outputs = self.last.iter().chain(&self.cache).map(|result| result.output);
        outputs.chain(self.constants.iter().map(|constants| constants.constant)).for_each(visit);
    }

    pub fn bytes(&self) -> usize {
        (self.last.len() + self.cache.len()) * size_of::<Joined>() + self.constants.len() * size_of::<Constants>()
    }
}

//! The members of sets. A bitmap is a row of the numbers of its chunks, and equal chunks are one.
//!
//! A long test's bitmaps do not fit the processor's caches. With no tree to descend, all the chunks that a union needs
//! are known at once, and are fetched side by side.

use crate::hashing::spread;
use crate::ids::Ids;
use crate::prefetch;
use az::{StrictAs, WrappingAs};
use hashbrown::HashTable;
use xxhash_rust::xxh3::xxh3_128_with_seed;

const CHUNK_BYTES: usize = 128;
const CHUNK_BITS: usize = 8 * CHUNK_BYTES;

/// The words ahead of a row: its owner and its length.
const HEAD: usize = 2;

/// Where a row starts. 0 is the empty one.
pub type Bitmap = u32;

/// The sum of the hashes of a bitmap's chunks, so a union pays only for those that it changes.
pub type Digest = u128;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Chunk([u8; CHUNK_BYTES]);

impl Chunk {
    const EMPTY: Self = Self([0; CHUNK_BYTES]);

    #[inline(always)]
    fn includes(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).fold(0, |lacking, (own, other)| lacking | (other & !own)) == 0
    }

    #[inline(always)]
    fn with(mut self, other: &Self) -> Self {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own |= other);
        self
    }

    fn digest(&self, position: usize) -> Digest {
        xxh3_128_with_seed(&self.0, position as u64)
    }
}

/// A chunk that a union has in place of its first side's.
struct Change {
    position: usize,
    chunk: Chunk,
    hash: u32,
    /// If it is the second side's.
    number: Option<u32>,
}

pub struct Bitmaps {
    rows: Vec<u32>,
    /// Chunk 0 is empty.
    chunks: Vec<Chunk>,
    free_chunks: Vec<u32>,
    /// Each chunk's hash and number, so that growing the table reads no chunk.
    table: HashTable<(u32, u32)>,
    differing: Vec<usize>,
    changes: Vec<Change>,
}

#[inline(always)]
fn row(rows: &[u32], bitmap: Bitmap) -> &[u32] {
    let start = bitmap as usize + HEAD;
    &rows[start..][..rows[start - 1] as usize]
}

impl Bitmaps {
    pub fn new() -> Self {
        Self {
            rows: vec![0; HEAD],
            chunks: vec![Chunk::EMPTY],
            free_chunks: Vec::new(),
            table: HashTable::new(),
            differing: Vec::new(),
            changes: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn prefetch(&self, bitmap: Bitmap) {
        (0..3).for_each(|line| prefetch::item(&self.rows, bitmap as usize + 16 * line));
    }

    /// Works out the union of `base` and `other`, for [`Self::add_planned`]. Returns what that adds to the digest of
    /// `base`, or `None` if it is `base`.
    #[inline]
    pub fn plan_union(&mut self, base: Bitmap, other: Bitmap) -> Option<Digest> {
        let (base, other) = (row(&self.rows, base), row(&self.rows, other));
        let own_at = |position: usize| base.get(position).map_or(0, |&number| number);
        self.differing.resize(self.differing.len().max(other.len()), 0);
        let mut count = 0;
        for (position, &number) in other.iter().enumerate() {
            // Without a branch, which no processor could predict.
            self.differing[count] = position;
            count += usize::from((number != 0) & (number != own_at(position)));
        }
        let differing = self.differing[..count].iter().copied();
        for number in differing.clone().flat_map(|position| [own_at(position), other[position]]) {
            prefetch::all(&self.chunks[number as usize].0);
        }
        self.changes.clear();
        let mut added: Digest = 0;
        for position in differing {
            let (own, more) = (&self.chunks[own_at(position) as usize], &self.chunks[other[position] as usize]);
            if !own.includes(more) {
                let chunk = own.with(more);
                let (new, old) = (chunk.digest(position), if own_at(position) == 0 { 0 } else { own.digest(position) });
                added = added.wrapping_add(new).wrapping_sub(old);
                let number = more.includes(own).then_some(other[position]);
                self.changes.push(Change { position, chunk, hash: new.wrapping_as(), number });
            }
        }
        (!self.changes.is_empty()).then_some(added)
    }

    /// Works out the bitmap of one bit, for [`Self::add_planned`] with the empty one as its base. Returns its digest.
    pub fn plan_single(&mut self, bit: u32) -> Digest {
        let (position, bit, mut chunk) = (bit as usize / CHUNK_BITS, bit as usize % CHUNK_BITS, Chunk::EMPTY);
        chunk.0[bit / 8] = 1 << (bit % 8);
        let digest = chunk.digest(position);
        self.changes.clear();
        self.changes.push(Change { position, chunk, hash: digest.wrapping_as(), number: None });
        digest
    }

    pub fn add_planned(&mut self, base: Bitmap, owner: u32) -> Bitmap {
        let (start, base_length) = (self.rows.len(), row(&self.rows, base).len());
        let length = self.changes.last().map_or(0, |last| last.position + 1).max(base_length);
        self.rows.extend([owner, length.strict_as()]);
        self.rows.extend_from_within(base as usize + HEAD..base as usize + HEAD + base_length);
        self.rows.resize(start + HEAD + length, 0);
        let mut changes = std::mem::take(&mut self.changes);
        for change in changes.drain(..) {
            self.rows[start + HEAD + change.position] = change.number.unwrap_or_else(|| self.intern(&change));
        }
        self.changes = changes;
        Bitmap::try_from(start).expect("the rows are compacted long before they take 16 GiB")
    }

    /// Adds the union of `bitmaps` and `bits`.
    pub fn add_union_of(&mut self, bitmaps: &[Bitmap], bits: &[u32], owner: u32) -> Bitmap {
        let ends = bits.iter().map(|&bit| bit as usize / CHUNK_BITS + 1);
        let length = ends.chain(bitmaps.iter().map(|&bitmap| row(&self.rows, bitmap).len())).max().unwrap_or(0);
        let mut chunks = vec![Chunk::EMPTY; length];
        for &bitmap in bitmaps {
            for (chunk, &number) in chunks.iter_mut().zip(row(&self.rows, bitmap)) {
                *chunk = chunk.with(&self.chunks[number as usize]);
            }
        }
        for &bit in bits {
            chunks[bit as usize / CHUNK_BITS].0[bit as usize % CHUNK_BITS / 8] |= 1 << (bit % 8);
        }
        let filled = chunks.into_iter().enumerate().filter(|(_, chunk)| !Chunk::EMPTY.includes(chunk));
        self.changes.clear();
        self.changes.extend(filled.map(|(position, chunk)| {
            let hash = chunk.digest(position).wrapping_as();
            Change { position, chunk, hash, number: None }
        }));
        self.add_planned(0, owner)
    }

    fn intern(&mut self, &Change { ref chunk, hash, .. }: &Change) -> u32 {
        let is_it = |&(known, number): &(u32, u32)| known == hash && self.chunks[number as usize].0 == chunk.0;
        let entry = self.table.entry(spread(hash), is_it, |&(hash, _)| spread(hash));
        let add = || {
            let number = self.free_chunks.pop().unwrap_or_else(|| self.chunks.push_with_id(Chunk::EMPTY));
            self.chunks[number as usize] = *chunk;
            (hash, number)
        };
        entry.or_insert_with(add).get().1
    }

    /// Frees all but the bitmaps that `keep` wants. It gets each owner, and the place that its bitmap would move to.
    pub fn retain(&mut self, mut keep: impl FnMut(u32, Bitmap) -> bool) {
        let mut is_used = vec![false; self.chunks.len()];
        let (mut from, mut to) = (HEAD, HEAD);
        while from < self.rows.len() {
            let numbers = row(&self.rows, from.strict_as());
            let end = from + HEAD + numbers.len();
            if keep(self.rows[from], to.strict_as()) {
                numbers.iter().for_each(|&number| is_used[number as usize] = true);
                self.rows.copy_within(from..end, to);
                to += end - from;
            }
            from = end;
        }
        self.rows.truncate(to);
        self.table.retain(|&mut (_, number)| is_used[number as usize]);
        self.free_chunks = (1..self.chunks.next_id()).rev().filter(|&number| !is_used[number as usize]).collect();
    }

    pub fn bytes_in_use(&self) -> usize {
        size_of_val(&self.rows[..]) + self.table.len() * (CHUNK_BYTES + 16)
    }

    pub fn bytes(&self) -> usize {
        self.bytes_in_use() + self.free_chunks.len() * CHUNK_BYTES
    }
}

//! The fingerprints of the pairs in one band.
//!
//! The cells of many tests are gathered before they are added. Those with the same row and part are then one, a run of
//! equal words in a row's parts is added as one, and a row's sums are fetched from memory once.

use crate::band::{Part, Parts, WORDS};
use crate::dictionary::NONE;
use crate::fingerprint::{Fingerprint, WordSums};
use crate::split::BandTable;
use az::StrictAs;
use multiversion::multiversion;

/// Cells that are yet to be added.
#[derive(Default)]
pub struct Gathered {
    parts: Parts,
    /// Row, part and weight.
    cells: Vec<(u32, u32, Fingerprint)>,
}

impl Gathered {
    pub fn add(&mut self, table: &BandTable, weight: Fingerprint) {
        let mut numbers = vec![0; table.parts.len()];
        self.cells.extend(table.cells.iter().map(|cell| {
            let number = &mut numbers[cell.part as usize];
            if *number == 0 {
                *number = self.parts.number(&table.parts[cell.part as usize]);
            }
            (cell.row, *number, weight.times(cell.count))
        }));
    }

    pub fn bytes(&self) -> u64 {
        (size_of_val(&self.cells[..]) + size_of_val(self.parts.all())) as u64
    }
}

/// Memory for sorting cells by row: their parts and weights.
pub type Sorted = Vec<(u32, Fingerprint)>;

pub struct BandSums {
    /// By row and word: its position in `sums`, if any pair of it was counted.
    positions: Vec<u32>,
    sums: Vec<WordSums>,
}

impl BandSums {
    /// The memory is only reserved until it is used, and goes back to the system in one piece.
    pub fn new(rows: usize) -> Self {
        Self { positions: vec![NONE; rows * WORDS], sums: Vec::with_capacity(rows * WORDS) }
    }

    pub fn most_bytes(rows: usize) -> u64 {
        (rows * WORDS * size_of::<WordSums>()) as u64
    }

    pub fn bytes(&self) -> u64 {
        (size_of_val(&self.positions[..]) + size_of_val(&self.sums[..])) as u64
    }

    /// No fewer than have been counted.
    pub fn most_pairs(&self) -> usize {
        64 * self.sums.len()
    }

    #[inline(always)]
    fn word(&mut self, row: usize, word: usize) -> &mut WordSums {
        let position = &mut self.positions[row * WORDS + word];
        if *position == NONE {
            *position = self.sums.len().strict_as();
            self.sums.push(WordSums::ZERO);
        }
        &mut self.sums[*position as usize]
    }

    #[inline]
    pub fn add_pair(&mut self, row: u32, element: usize, weight: Fingerprint) {
        self.word(row as usize, element / 64).add_one(element % 64, weight);
    }

    /// Leaves `gathered` empty.
    pub fn add(&mut self, gathered: &mut Gathered, sorted: &mut Sorted) {
        let mut next_of_row = vec![0u32; self.positions.len() / WORDS];
        gathered.cells.iter().for_each(|&(row, ..)| next_of_row[row as usize] += 1);
        next_of_row.iter_mut().fold(0, |start, next| start + std::mem::replace(next, start));
        if sorted.len() < gathered.cells.len() {
            sorted.resize(gathered.cells.len(), Default::default());
        }
        for (row, part, weight) in gathered.cells.drain(..) {
            sorted[next_of_row[row as usize] as usize] = (part, weight);
            next_of_row[row as usize] += 1;
        }
        add_rows(self, &next_of_row, sorted, gathered.parts.all());
        gathered.parts.clear();
    }

    /// In order, each with its row and its place in the row.
    pub fn words(&self) -> impl Iterator<Item = (u32, usize, &WordSums)> {
        let word = |(at, &position): (usize, _)| {
            Some(((at / WORDS).strict_as(), at % WORDS, self.sums.get(position as usize)?))
        };
        self.positions.iter().enumerate().filter_map(word)
    }
}

/// `ends` says by row where its cells end.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw", "x86_64+avx2"))]
fn add_rows(sums: &mut BandSums, ends: &[u32], cells: &[(u32, Fingerprint)], parts: &[Part]) {
    // By part: the last row that had it, and its place among that row's parts.
    let mut places = vec![(usize::MAX, 0); parts.len()];
    let (mut of_row, mut weights, mut runs) = (Vec::<Part>::new(), Vec::new(), Vec::new());
    let mut start = 0;
    for (row, &end) in ends.iter().enumerate() {
        of_row.clear();
        weights.clear();
        for &(part, weight) in &cells[std::mem::replace(&mut start, end as usize)..end as usize] {
            let place = &mut places[part as usize];
            if place.0 == row {
                weights[place.1] += weight;
            } else {
                *place = (row, of_row.len());
                of_row.push(parts[part as usize]);
                weights.push(weight);
            }
        }
        // From here on, each has the weight of all before it.
        let total =
            weights.iter_mut().fold(Fingerprint::ZERO, |total, weight| total + std::mem::replace(weight, total));
        runs.resize(of_row.len(), (0, Fingerprint::ZERO));
        let union = of_row.iter().fold(Part::default(), |union, part| union.union(part));
        for word in (0..WORDS).filter(|&word| union.0[word] != 0) {
            // Whether a part starts a run cannot be predicted, so each is written and then kept or not.
            let (mut run_count, mut last) = (0, 0);
            for (part, &before) in of_row.iter().zip(&weights) {
                runs[run_count] = (part.0[word], before);
                run_count += usize::from(std::mem::replace(&mut last, part.0[word]) != part.0[word]);
            }
            let mut after = total;
            for (_, weight) in runs[..run_count].iter_mut().rev() {
                (*weight, after) = (after - *weight, *weight);
            }
            sums.word(row, word).add(&runs[..run_count]);
        }
    }
}

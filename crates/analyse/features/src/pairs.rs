//! Finds the classes of a factored type's pairs, from all tests or from earlier classes and the tests that changed.

use crate::band::{BAND, WORDS};
use crate::band_columns::BandColumns;
use crate::band_sums::BandSums;
use crate::dictionary::{NONE, Numbers, ensure_numbers_for};
use crate::elements::Elements;
use crate::fingerprint::Fingerprint;
use crate::index::Index;
use crate::merged_pairs::MergedPairs;
use crate::sums::{self, Pass, Term};
use anyhow::Result;
use az::StrictAs;

/// Fingerprints recur among nearby pairs, and this many stay in the processor's cache.
const RECENT: usize = 1 << 14;
/// In a list of classes: a pair that no test has, and the first pair of a class. Others have their class, plus 2.
const ABSENT: u32 = 0;
const FIRST: u32 = 1;

/// What a test adds to the fingerprints.
pub fn term<'a>(index: &'a Index, elements: &'a Elements, test: usize) -> Term<'a> {
    let read = Box::new(move || index.source.factored(test, elements.kind));
    Term { elements: &elements.by_test[test], weight: index.weights[test], read }
}

impl MergedPairs {
    pub fn of_all_tests(index: &Index, elements: &Elements, sums_bytes: u64) -> Result<Self> {
        let terms: Vec<_> = (0..elements.by_test.len()).map(|test| term(index, elements, test)).collect();
        Self::default().updated(index, elements, &[], &terms, sums_bytes)
    }

    /// With `terms` added to the fingerprints. `renumbered` has the number in `elements` of each of our own.
    pub fn updated(
        &self,
        index: &Index,
        elements: &Elements,
        renumbered: &[u32],
        terms: &[Term],
        sums_bytes: u64,
    ) -> Result<Self> {
        let mut classes = Classes {
            merged: Self { elements: elements.keys.clone(), ..Self::default() },
            numbers: Numbers::default(),
            recent: vec![(Fingerprint::ZERO, ABSENT); RECENT],
            list: Vec::new(),
        };
        let start = |pass: &mut Pass| self.add_to(pass, renumbered);
        sums::for_each_band(index.source, elements, terms, sums_bytes, start, |sums| classes.add_band(sums))?;
        Ok(Self { fingerprints: classes.numbers.keys, ..classes.merged })
    }

    fn add_to(&self, pass: &mut Pass, renumbered: &[u32]) -> Result<()> {
        let (mut list, mut classes_before) = (Vec::new(), 0);
        for ((classes, firsts), numbers) in self.classes.iter().zip(&self.firsts).zip(renumbered.chunks(BAND)) {
            let mut next_class = classes_before;
            classes_before += firsts.width();
            if !numbers.iter().any(|&number| pass.bands().contains(&(number as usize / BAND))) {
                continue;
            }
            list.clear();
            zstd::stream::copy_decode(&classes[..], &mut list)?;
            let words = list.as_chunks::<4>().0.as_chunks::<65>().0.iter().map(|word| word.map(u32::from_le_bytes));
            let pairs = words.flat_map(|word| {
                let (row, first) = (renumbered[word[0] as usize / WORDS], word[0] as usize % WORDS * 64);
                numbers[first..].iter().zip(word.into_iter().skip(1)).map(move |(&element, code)| (row, element, code))
            });
            pass.add_pairs(pairs.filter_map(|(row, element, code)| {
                next_class += usize::from(code == FIRST);
                let class = match code {
                    ABSENT => return None,
                    FIRST => next_class - 1,
                    _ => code as usize - 2,
                };
                (row != NONE).then(|| (row, element, Fingerprint::from_key(self.fingerprints[class])))
            }));
        }
        Ok(())
    }
}

struct Classes {
    merged: MergedPairs,
    numbers: Numbers,
    /// With what stands for their classes in a list.
    recent: Vec<(Fingerprint, u32)>,
    list: Vec<[u8; 4]>,
}

impl Classes {
    fn add_band(&mut self, sums: &BandSums) -> Result<()> {
        ensure_numbers_for(self.numbers.keys.len() + sums.most_pairs() + 2)?;
        let mut firsts = BandColumns::default();
        self.list.clear();
        for (row, word, sums) in sums.words() {
            let mut codes = [ABSENT; 64];
            for (bit, sum) in sums.iter().enumerate().filter(|&(_, sum)| sum != Fingerprint::ZERO) {
                self.merged.features += 1;
                let recent = &mut self.recent[(sum.0[0] >> 32) as usize % RECENT];
                if recent.0 != sum {
                    let next = self.numbers.keys.len().strict_as::<u32>();
                    *recent = (sum, self.numbers.get_or_add(sum.key()) + 2);
                    if recent.1 == next + 2 {
                        firsts.push(row, 64 * word + bit, next);
                        codes[bit] = FIRST;
                        continue;
                    }
                }
                codes[bit] = recent.1;
            }
            self.list.push((row as usize * WORDS + word).strict_as::<u32>().to_le_bytes());
            self.list.extend(codes.map(u32::to_le_bytes));
        }
        self.merged.firsts.push(firsts);
        self.merged.classes.push(crate::kept_rows::compress(self.list.as_flattened()));
        Ok(())
    }
}

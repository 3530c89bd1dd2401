use az::StrictAs;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Counts whose `from` is a list. The lists share one vector, since a large suite has millions of them to read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListCounts {
    tos: Vec<u32>,
    lengths: Vec<u32>,
    froms: Vec<u32>,
    counts: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListCount<'a> {
    pub to: u32,
    pub from: &'a [u32],
    pub count: u64,
}

impl ListCounts {
    pub fn iter(&self) -> impl Iterator<Item = ListCount<'_>> {
        let mut rest = self.froms.as_slice();
        self.tos.iter().zip(&self.lengths).zip(&self.counts).map(move |((&to, &length), &count)| {
            let from;
            (from, rest) = rest.split_at(length as usize);
            ListCount { to, from, count }
        })
    }

    /// Whether the columns fit one another and name only this many ends, as they must in what was read from a file.
    pub fn is_well_formed(&self, ends: usize) -> bool {
        [self.lengths.len(), self.counts.len()] == [self.tos.len(); 2]
            && self.lengths.iter().copied().map(u64::from).sum::<u64>() == self.froms.len() as u64
            && self.tos.iter().chain(&self.froms).all(|&end| (end as usize) < ends)
    }
}

/// Takes `to`, `from` and a count. Rows are sorted, and those of the same ends are summed.
impl FromIterator<(u32, Vec<u32>, u64)> for ListCounts {
    fn from_iter<I: IntoIterator<Item = (u32, Vec<u32>, u64)>>(rows: I) -> Self {
        let mut sums = BTreeMap::<_, u64>::new();
        rows.into_iter().for_each(|(to, from, count)| *sums.entry((to, from)).or_default() += count);
        let mut all = Self::default();
        for ((to, from), count) in sums {
            all.tos.push(to);
            all.lengths.push(from.len().strict_as());
            all.froms.extend(from);
            all.counts.push(count);
        }
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_that_do_not_fit_are_not_well_formed() {
        let whole: ListCounts = [(2, vec![0, 1], 5), (1, vec![0, 1, 3], 1)].into_iter().collect();
        assert!(whole.is_well_formed(4) && !whole.is_well_formed(3));
        assert!(!ListCounts { lengths: vec![3, 3], ..whole.clone() }.is_well_formed(4));
        assert!(!ListCounts { counts: vec![1], ..whole }.is_well_formed(4));
    }
}

use az::StrictAs;
use serde::{Deserialize, Serialize};

/// Counts by name. The names share one string, since a large suite has hundreds of millions of them to read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NamedCounts {
    names: String,
    lengths: Vec<u32>,
    counts: Vec<u64>,
}

impl NamedCounts {
    pub fn iter(&self) -> impl Iterator<Item = (&str, u64)> {
        let mut rest = self.names.as_str();
        self.lengths.iter().zip(&self.counts).map(move |(&length, &count)| {
            let name;
            (name, rest) = rest.split_at(length as usize);
            (name, count)
        })
    }

    /// Whether the lengths fit the names, as they must in what was read from a file.
    pub fn is_well_formed(&self) -> bool {
        let rest = self.lengths.iter().try_fold(self.names.as_str(), |rest, &length| rest.get(length as usize..));
        rest == Some("") && self.lengths.len() == self.counts.len()
    }
}

impl<Name: AsRef<str>> FromIterator<(Name, u64)> for NamedCounts {
    fn from_iter<I: IntoIterator<Item = (Name, u64)>>(rows: I) -> Self {
        let mut all = Self::default();
        for (name, count) in rows {
            all.names.push_str(name.as_ref());
            all.lengths.push(name.as_ref().len().strict_as::<u32>());
            all.counts.push(count);
        }
        all
    }
}

//! One of several parts of a suite.

use std::str::FromStr;

/// The `index`-th of `count` parts, from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 1.
    pub index: u64,
    pub count: u64,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| text.trim().parse::<u64>().ok();
        match text.split_once('/').and_then(|(index, count)| number(index).zip(number(count))) {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Self { index, count }),
            _ => Err("write it as I/N, with I from 1 to N, such as 2/8"),
        }
    }
}

use az::SaturatingAs;
use difa_model::parse_duration;
use std::{fmt, str::FromStr};

/// The most that a selection may hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    Tests(usize),
    /// Of the suite's tests.
    Percent(f64),
    Seconds(f64),
}

impl Budget {
    /// How many tests of a suite fit, or `None` for a time. A share is rounded down, but is at least one test.
    pub fn tests(self, suite_size: usize) -> Option<usize> {
        match self {
            Self::Tests(count) => Some(count.min(suite_size)),
            // The margin keeps 29% of 100 from being 28.
            Self::Percent(percent) => {
                Some((percent / 100.0 * suite_size as f64 + 1e-9).saturating_as::<usize>().max(1).min(suite_size))
            }
            Self::Seconds(_) => None,
        }
    }
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_lowercase();
        let budget = match text.strip_suffix('%') {
            Some(share) => share.trim().parse().ok().filter(|&it| it > 0.0 && it <= 100.0).map(Self::Percent),
            None if text.ends_with(char::is_alphabetic) => {
                parse_duration(&text).filter(|time| !time.is_zero()).map(|time| Self::Seconds(time.as_secs_f64()))
            }
            None => text.parse().ok().filter(|&count| count > 0).map(Self::Tests),
        };
        budget.ok_or_else(|| "give a count (50), a share up to 100% (10%) or a time (90s, 5m, 1h), above zero".into())
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tests(count) => write!(formatter, "{count}"),
            Self::Percent(percent) => write!(formatter, "{percent}%"),
            Self::Seconds(seconds) => write!(formatter, "{seconds}s"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Budget::{self, *};

    #[test]
    fn reads_counts_shares_and_times() {
        for (text, budget) in
            [("50", Tests(50)), ("2.5 %", Percent(2.5)), ("90S", Seconds(90.0)), ("1.5m", Seconds(90.0))]
        {
            assert_eq!(text.parse(), Ok(budget));
        }
        for text in ["", "0", "0%", "-1", "0.1", "101%", "nan", "infs", "5 tests"] {
            assert!(text.parse::<Budget>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_share_rounds_down_to_at_least_one_test() {
        let sizes = [(29.0, 100), (10.0, 29), (1.0, 5), (1.0, 0)].map(|(percent, suite)| Percent(percent).tests(suite));
        assert_eq!(sizes, [29, 2, 1, 0].map(Some));
    }
}

//! Times as users type them.

use fundu::TimeUnit::{Hour, MilliSecond, Minute, Second};
use fundu::{CustomDurationParser, CustomTimeUnit};
use std::time::Duration;

/// Such as `90s`, `1.5m` or `1h`. A bare number is seconds.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let units = [
        CustomTimeUnit::with_default(MilliSecond, &["ms"]),
        CustomTimeUnit::with_default(Second, &["s", "sec"]),
        CustomTimeUnit::with_default(Minute, &["m", "min"]),
        CustomTimeUnit::with_default(Hour, &["h"]),
    ];
    let parser = CustomDurationParser::builder().time_units(&units).allow_time_unit_delimiter().build();
    parser.parse(&text.trim().to_ascii_lowercase()).ok()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::parse_duration;

    #[test]
    fn reads_numbers_with_and_without_units() {
        let millis = |text| parse_duration(text).map(|time| time.as_millis());
        assert_eq!(["60", " .5S", "1.5 min", "20ms", "1h"].map(millis), [60_000, 500, 90_000, 20, 3_600_000].map(Some));
        assert_eq!(["", "-1", "nan", "5 tests", "s"].map(millis), [None; 5]);
    }
}

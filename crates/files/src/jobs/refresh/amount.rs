//! How much a scrub reads.

use std::str::FromStr;
use std::time::Duration;

/// How much to [scrub](crate::RefreshOptions::scrub). It parses from `10%`, `500GB` or `2h`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Amount {
    /// A share of the bytes of all files, in percent.
    Percent(f64),
    /// A number of bytes.
    Bytes(u64),
    /// As much as can be read until the refresh has run for this long.
    Time(Duration),
}

impl FromStr for Amount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let amount = if let Some(number) = text.strip_suffix('%') {
            number.trim().parse().ok().filter(|it| *it > 0.0 && *it <= 100.0).map(Self::Percent)
        } else if text.ends_with(['b', 'B', 'K', 'M', 'G', 'T']) {
            parse_size::parse_size(text).ok().filter(|&len| len > 0).map(Self::Bytes)
        } else {
            humantime::parse_duration(text).ok().filter(|it| !it.is_zero()).map(Self::Time)
        };
        amount.ok_or("give a share, a size or a time above zero, such as 10%, 500GB or 2h")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_tells_the_kind() {
        assert_eq!("2.5 %".parse(), Ok(Amount::Percent(2.5)));
        assert_eq!("500GB".parse(), Ok(Amount::Bytes(500_000_000_000)));
        assert_eq!("30M".parse(), Ok(Amount::Bytes(30_000_000)));
        assert_eq!("1h 30m".parse(), Ok(Amount::Time(Duration::from_secs(5400))));
        for text in ["", "10", "0%", "101%", "NaN%", "0s", "-1GB", "soon"] {
            assert!(text.parse::<Amount>().is_err(), "{text}");
        }
    }
}

//! Figures as people type and read them.

use std::{fmt, str::FromStr};

use anyhow::{Context, Result};

/// A count, read from `150000`, `150,000`, `150k` or `1.5m`. It prints as `150k`, or with `{:#}`
/// as `150,000`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tokens(pub u64);

impl Tokens {
    /// An estimate, for text that no host has counted.
    pub const BYTES_EACH: u64 = 4;

    pub fn in_bytes(bytes: u64) -> Tokens {
        Tokens(bytes / Tokens::BYTES_EACH)
    }
}

impl FromStr for Tokens {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Tokens> {
        // Separators count only between groups of three: "1,5m" is not fifteen million.
        let mut groups = text.trim().split([',', '_', ' ']);
        let lead = groups.next().unwrap_or_default();
        let grouped = groups.clone().all(|g| g.len() == 3 && g.bytes().all(|b| b.is_ascii_digit()));
        let plain =
            if grouped { groups.fold(lead.to_owned(), |all, g| all + g) } else { text.into() };
        // "150.000" is a hundred and fifty thousand in much of the world, so it is refused.
        let ambiguous = plain.contains('.')
            && plain.ends_with(|c: char| c.is_ascii_digit())
            && !plain.ends_with(".0");
        scaled(&plain, &[("k", 1e3), ("m", 1e6)])
            .filter(|count| !ambiguous && *count <= 1e12)
            .map(|count| Tokens(count.round() as u64))
            .context("expected a size such as 150000, 150k or 1.5m")
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let count = self.0;
        if f.alternate() && count >= 1000 {
            return write!(f, "{:#},{:03}", Tokens(count / 1000), count % 1000);
        }
        let rounded = |unit: f64, digits: f64| (count as f64 / unit * digits).round() / digits;
        match count {
            0..1000 => write!(f, "{count}"),
            1000..10_000 => write!(f, "{}k", rounded(1e3, 10.0)),
            10_000..999_500 => write!(f, "{}k", rounded(1e3, 1.0)),
            _ => write!(f, "{}M", rounded(1e6, 100.0)),
        }
    }
}

/// A part of a whole, from 0 to 1, read from `0.5` or `50%`.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, serde::Serialize, serde::Deserialize)]
pub struct Share(pub f64);

impl FromStr for Share {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Share> {
        scaled(text, &[("%", 0.01)])
            .filter(|share| *share <= 1.0)
            .map(|share| Share((share * 1e6).round() / 1e6))
            .context("expected a share from 0 to 1, such as 0.5 or 50%")
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}%", (self.0 * 1000.0).round() / 10.0)
    }
}

/// US dollars, read from `1.50` or `$1.50`. An amount under a cent prints with two more digits.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Dollars(pub f64);

impl FromStr for Dollars {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Dollars> {
        let amount = scaled(text.trim().trim_start_matches('$'), &[]);
        amount.map(Dollars).context("expected dollars, such as 0.50")
    }
}

impl fmt::Display for Dollars {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (sign, amount) = (if self.0 < 0.0 { "-" } else { "" }, self.0.abs());
        let (digits, unit) = if amount > 0.0 && amount < 0.01 { (4, 10_000) } else { (2, 100) };
        // In whole numbers, since printing a float touches pages that a hook has no other use for.
        let units = (amount * unit as f64 + 0.5) as u64;
        write!(f, "{sign}${}.{:0digits$}", units / unit, units % unit)
    }
}

/// A number that is not negative, times the unit that follows it, if any.
pub(crate) fn scaled(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let text = text.trim().to_ascii_lowercase();
    let (number, scale) = units
        .iter()
        .find_map(|&(unit, scale)| Some((text.strip_suffix(unit)?, scale)))
        .unwrap_or((&text, 1.0));
    let value = number.trim_end().parse::<f64>().ok()? * scale;
    (value.is_finite() && value >= 0.0).then_some(value)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn sizes_as_people_type_them() {
        for text in [
            "150000", "150k", " 150K ", "0.15m", "150,000", "150 000", "150_000", "150 k",
            "150000.0",
        ] {
            assert_eq!(text.parse::<Tokens>().unwrap(), Tokens(150_000), "{text}");
        }
        for text in ["", "k", "-1", "1,5m", "150.000", "lots", "inf", "NaN", "1e99"] {
            assert!(text.parse::<Tokens>().is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_print_short() {
        let shown =
            [999, 1000, 3433, 21_060, 999_499, 999_500, 1_050_000].map(|n| Tokens(n).to_string());
        assert_eq!(shown, ["999", "1k", "3.4k", "21k", "999k", "1M", "1.05M"]);
    }

    #[test]
    fn a_share_is_a_fraction_or_has_a_percent_sign() {
        assert_eq!("85%".parse::<Share>().unwrap(), "0.85".parse().unwrap());
        assert!("85".parse::<Share>().is_err());
    }

    #[test]
    fn small_and_negative_amounts_are_not_hidden() {
        let shown = [3.3, 0.0042, 0.0, -0.25].map(|amount| Dollars(amount).to_string());
        assert_eq!(shown, ["$3.30", "$0.0042", "$0.00", "-$0.25"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn a_size_with_commas_reads_back(count in 0..1_000_000_000_000u64) {
            prop_assert_eq!(format!("{:#}", Tokens(count)).parse::<Tokens>().unwrap(), Tokens(count));
        }
    }
}

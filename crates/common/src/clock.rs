//! Moments and the time between them.

use std::{
    fmt,
    ops::{Add, Sub},
    str::FromStr,
    time::{SystemTime, UNIX_EPOCH},
};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use time::{OffsetDateTime, PrimitiveDateTime, UtcOffset, format_description::well_known::Rfc3339};

/// A moment, to the millisecond. As text and in JSON it is RFC 3339, in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(i64);

impl Timestamp {
    /// `OCTET_TEST_NOW` stops the clock, so that tests can compare whole outputs.
    pub fn now() -> Timestamp {
        let stopped = crate::env("OCTET_TEST_NOW").and_then(|time| time.parse().ok());
        stopped.unwrap_or_else(|| SystemTime::now().into())
    }

    pub fn from_unix(seconds: i64) -> Timestamp {
        // The year 9999, after which no date can be written.
        Timestamp(seconds.clamp(0, 253_402_214_400) * 1000)
    }

    pub fn from_millis(millis: i64) -> Timestamp {
        Timestamp(Timestamp::from_unix(millis / 1000).0 + millis.rem_euclid(1000))
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    pub fn unix(self) -> i64 {
        self.0 / 1000
    }

    pub fn utc(self) -> OffsetDateTime {
        OffsetDateTime::from_unix_timestamp_nanos(i128::from(self.0) * 1_000_000)
            .unwrap_or(OffsetDateTime::UNIX_EPOCH)
    }

    /// The same moment on the user's wall clock.
    pub fn local(self) -> OffsetDateTime {
        let utc = self.utc();
        UtcOffset::local_offset_at(utc).ok().and_then(|at| utc.checked_to_offset(at)).unwrap_or(utc)
    }
}

impl Timestamp {
    /// The moment at which the user's wall clock shows this.
    pub fn from_local(time: PrimitiveDateTime) -> Timestamp {
        let with = |guess: Timestamp| {
            Timestamp::from_unix(time.assume_offset(guess.local().offset()).unix_timestamp())
        };
        // The second round gets the offset right on a day that changes it.
        with(with(Timestamp::from_unix(time.assume_utc().unix_timestamp())))
    }

    /// `14:05`, `Tue 14:05` for a moment over 12 hours from `now`, or `Mar 3 14:05` for one over a week.
    pub fn clock(self, now: Timestamp) -> String {
        let local = self.local();
        let time = format!("{:02}:{:02}", local.hour(), local.minute());
        match (self - now).max(now - self) {
            far if far > Span::days(7) => {
                format!("{:.3} {} {time}", local.month().to_string(), local.day())
            }
            far if far > Span::minutes(12 * 60) => {
                format!("{:.3} {time}", local.weekday().to_string())
            }
            _ => time,
        }
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Timestamp {
        Timestamp(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64)
    }
}

impl FromStr for Timestamp {
    type Err = time::error::Parse;

    fn from_str(text: &str) -> Result<Timestamp, Self::Err> {
        let time = OffsetDateTime::parse(text, &Rfc3339)?;
        Ok(Timestamp(time.unix_timestamp() * 1000 + i64::from(time.millisecond())))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let time = self.utc();
        let (hour, minute, second, milli) = time.to_hms_milli();
        write!(f, "{}T{hour:02}:{minute:02}:{second:02}.{milli:03}Z", time.date())
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Add<Span> for Timestamp {
    type Output = Timestamp;

    fn add(self, span: Span) -> Timestamp {
        Timestamp(self.0.saturating_add(span.0))
    }
}

impl Sub<Span> for Timestamp {
    type Output = Timestamp;

    fn sub(self, span: Span) -> Timestamp {
        Timestamp(self.0.saturating_sub(span.0).max(0))
    }
}

/// The time since an earlier moment; none if the clock has gone back.
impl Sub for Timestamp {
    type Output = Span;

    fn sub(self, earlier: Timestamp) -> Span {
        Span(self.0.saturating_sub(earlier.0).max(0))
    }
}

/// A length of time. It prints as `45s`, `12m`, `2h 10m` or `3d 4h`, and parses from `90s`,
/// `30m`, `1.5h`, `7d`, `2w`, `6mo` (of 30 days), `1y` or a bare number of seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(i64);

impl Span {
    pub const fn seconds(count: u32) -> Span {
        Span(count as i64 * 1000)
    }

    pub const fn minutes(count: u32) -> Span {
        Span(count as i64 * 60_000)
    }

    pub const fn days(count: u32) -> Span {
        Span(count as i64 * 86_400_000)
    }

    pub fn whole_seconds(self) -> u64 {
        self.0 as u64 / 1000
    }
}

impl FromStr for Span {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Span> {
        const DAY: f64 = 86_400.0;
        let units = [
            ("s", 1.0),
            ("m", 60.0),
            ("h", 3600.0),
            ("d", DAY),
            ("w", 7.0 * DAY),
            ("mo", 30.0 * DAY),
            ("y", 365.0 * DAY),
        ];
        match crate::units::scaled(text, &units) {
            Some(seconds) => Ok(Span((seconds * 1000.0).round() as i64)),
            None => anyhow::bail!("expected a time such as 90s, 30m, 2h or 7d"),
        }
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let seconds = self.whole_seconds();
        match (seconds / 86_400, seconds / 3600 % 24, seconds / 60 % 60) {
            (0, 0, 0) => write!(f, "{seconds}s"),
            (0, 0, minutes) => write!(f, "{minutes}m"),
            (0, hours, 0) => write!(f, "{hours}h"),
            (0, hours, minutes) => write!(f, "{hours}h {minutes}m"),
            (days, 0, _) => write!(f, "{days}d"),
            (days, hours, _) => write!(f, "{days}d {hours}h"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timestamp_in_any_zone_prints_in_utc() {
        let time: Timestamp = "2026-03-01T00:30:00.25+02:00".parse().unwrap();
        assert_eq!(time.to_string(), "2026-02-28T22:30:00.250Z");
    }

    #[test]
    fn spans_read_and_print() {
        for (text, shown) in [("45", "45s"), ("90s", "1m"), ("130M", "2h 10m"), ("1.5d", "1d 12h")]
        {
            assert_eq!(text.parse::<Span>().unwrap().to_string(), shown);
        }
    }

    #[test]
    fn weeks_months_and_years_are_whole_days() {
        for (text, days) in [("2w", 14), ("6mo", 180), ("1 Y", 365)] {
            assert_eq!(text.parse::<Span>().unwrap(), Span::days(days));
        }
    }

    #[test]
    fn a_clock_that_went_back_gives_no_time() {
        let now = Timestamp::now();
        assert_eq!(now - (now + Span::minutes(5)), Span::seconds(0));
    }
}

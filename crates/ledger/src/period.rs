//! The time that a command is about, and times as people type them.

use anyhow::{Context, Result};
use octet_common::{Span, Timestamp};
use time::{Date, Duration, PrimitiveDateTime};

/// The first and the last moment that count.
#[derive(Clone, Copy, Default)]
pub struct Period {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Period {
    /// What a person means by a time. A day lasts from midnight to midnight.
    pub fn typed(text: &str, now: Timestamp) -> Result<Period> {
        let (typed, today) = (text.trim().to_uppercase(), now.local().date());
        if let Some(day) = day(&typed, today) {
            let next = Timestamp::from_local(day.next_day().unwrap_or(day).midnight());
            return Ok(Period {
                since: Some(Timestamp::from_local(day.midnight())),
                until: Some(Timestamp::from_millis(next.millis() - 1)),
            });
        }
        let ago = typed
            .ends_with(char::is_alphabetic)
            .then(|| typed.trim_end_matches(" AGO").parse::<Span>());
        let moment = typed
            .parse()
            .ok()
            .or_else(|| Some(now - ago?.ok()?))
            .or_else(|| on_the_clock(&typed, today).map(Timestamp::from_local))
            .or((typed == "NOW").then_some(now));
        let moment = moment.with_context(|| {
            format!(r#"{text:?} is not a day or a time such as 2026-03-01, "2026-03-01 14:00", yesterday, 7d or 5h"#)
        })?;
        Ok(Period { since: Some(moment), until: Some(moment) })
    }

    /// Today and the six days before it.
    pub fn last_week(now: Timestamp) -> Result<Period> {
        Ok(Period { until: None, ..Period::typed("7d", now)? })
    }

    pub fn covers(self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| since.millis() <= time.millis())
            && self.until.is_none_or(|until| time.millis() <= until.millis())
    }

    /// Whether it starts or ends between these times, in milliseconds since 1970.
    pub(crate) fn cuts(self, first: i64, last: i64) -> bool {
        self.since.is_some_and(|since| (first + 1..=last).contains(&since.millis()))
            || self.until.is_some_and(|until| (first..last).contains(&until.millis()))
    }
}

/// `7D` is the first of the last seven days.
fn day(text: &str, today: Date) -> Option<Date> {
    if let Some(days) = text.strip_suffix('D').and_then(|number| number.parse::<u16>().ok()) {
        return today.checked_sub(Duration::days(i64::from(days.max(1)) - 1));
    }
    let dashed = match text {
        "TODAY" => return Some(today),
        "YESTERDAY" => return today.previous_day(),
        _ if text.len() == 8 && text.is_ascii() => {
            format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..])
        }
        _ => text.to_owned(),
    };
    Some(as_written(&dashed, "00:00:00")?.date())
}

/// `14:00`, alone or after a day.
fn on_the_clock(text: &str, today: Date) -> Option<PrimitiveDateTime> {
    let (day, time) = match text.rsplit_once([' ', 'T']) {
        Some((first, time)) => (day(first.trim(), today)?, time),
        None => (today, text),
    };
    let (hour, rest) = time.split_once(':')?;
    let seconds = if rest.contains(':') { "" } else { ":00" };
    as_written(&day.to_string(), &format!("{hour:0>2}:{rest}{seconds}"))
}

fn as_written(day: &str, time: &str) -> Option<PrimitiveDateTime> {
    let time = format!("{day}T{time}Z").parse::<Timestamp>().ok()?.utc();
    Some(PrimitiveDateTime::new(time.date(), time.time()))
}

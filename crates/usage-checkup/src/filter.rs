//! Which calls count: times as people type them, projects and models.

use std::path::Path;

use anyhow::{Context, Result};
use octet_cli::Arguments;
use octet_common::{Span, Timestamp};
use time::{Date, Duration, PrimitiveDateTime};

use crate::calls::Log;

/// An empty list lets all pass. The texts are in lower case.
#[derive(Default)]
pub struct Filter {
    projects: Vec<String>,
    models: Vec<String>,
}

impl Filter {
    pub fn read(arguments: &Arguments) -> Filter {
        let project = |text: &str| {
            let is_path = text.starts_with('.') || text.contains(['/', '\\']);
            let folder =
                std::path::absolute(text).ok().filter(|_| is_path && Path::new(text).is_dir());
            folder.map_or(text.to_owned(), |folder| tidy(&folder)).to_lowercase()
        };
        Filter {
            projects: arguments.texts("project").map(project).collect(),
            models: arguments.list("model").map(str::to_lowercase).collect(),
        }
    }

    pub fn has_project(&self, log: &Log) -> bool {
        let fits = |part: &String| {
            let mut folders =
                [&log.project].into_iter().chain(&log.repository).map(|it| it.to_lowercase());
            match Path::new(part).is_absolute() {
                true => folders.any(|folder| Path::new(&folder).starts_with(part)),
                false => folders.any(|folder| folder.contains(part)),
            }
        };
        self.projects.is_empty() || self.projects.iter().any(fits)
    }

    pub fn has_model(&self, name: &str) -> bool {
        self.models.is_empty() || self.models.iter().any(|part| name.to_lowercase().contains(part))
    }
}

/// As the hosts log a folder, which is with its links resolved.
fn tidy(folder: &Path) -> String {
    octet_common::files::canonical(folder).unwrap_or(folder.to_owned()).display().to_string()
}

/// The first and the last moment of what a person means by a time. A day lasts from midnight to midnight.
pub fn moments(text: &str, now: Timestamp) -> Result<(Timestamp, Timestamp)> {
    let (typed, today) = (text.trim().to_uppercase(), now.local().date());
    if let Some(day) = day(&typed, today) {
        let next = Timestamp::from_local(day.next_day().unwrap_or(day).midnight());
        return Ok((
            Timestamp::from_local(day.midnight()),
            Timestamp::from_millis(next.millis() - 1),
        ));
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
    Ok((moment, moment))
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

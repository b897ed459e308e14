//! The windows of each limit on a time axis.

use octet_common::{Span, Timestamp};
use octet_session::limits::name;

use super::markup::{axis, escape};
use crate::{
    history::History,
    table::Cell,
    views::{limits::Shown, minute},
};

/// More would make a 5-hour window too thin to see.
const LONGEST: Span = Span::days(21);

const KEY: &str = "Each box is a window, as high as it was used. A red line marks where the limit was hit. A striped box is inferred, and as high as its cost beside the others. Each chart has an account's latest three weeks.";

pub fn section(history: &History, shown: &[Shown]) -> String {
    let accounts = shown.chunk_by(|a, b| a.usage.account == b.usage.account);
    match String::from_iter(accounts.filter_map(|it| account(history, it))) {
        charts if charts.is_empty() => charts,
        charts => format!("<h2>Limits</h2>\n<p>{KEY}</p>\n{charts}"),
    }
}

/// A lane for each length of window, over one axis.
fn account(history: &History, shown: &[Shown]) -> Option<String> {
    let short = || shown.iter().map(|it| it.window).filter(|window| window.minutes < 1440);
    let end = short().map(|it| it.end).max()?;
    let start = short().map(|it| it.start).min()?.max(end - LONGEST);
    let visible =
        Vec::from_iter(shown.iter().filter(|it| it.window.end > start && it.window.start < end));
    let lanes = visible.chunk_by(|a, b| a.window.minutes == b.window.minutes);
    let middle = Timestamp::from_millis(start.millis().midpoint(end.millis()));
    let labels = axis([start, middle, end].map(|time| minute(time)[5..].to_owned()));
    Some(String::from_iter(lanes.map(|it| lane(history, it, start, end))) + &labels)
}

fn lane(history: &History, windows: &[&Shown], start: Timestamp, end: Timestamp) -> String {
    let place = |time: Timestamp| {
        (time.min(end) - start).whole_seconds() as f64 * 100.0
            / (end - start).whole_seconds().max(1) as f64
    };
    let heaviest = windows.iter().map(|it| it.breakdown.weight).fold(f64::MIN_POSITIVE, f64::max);

    let mut boxes = String::new();
    for Shown { window, breakdown, .. } in windows {
        let used =
            window.percent().map_or("inferred".into(), |percent| format!("{percent:.0}% used"));
        let most = breakdown.sessions.first().map(|(log, _)| history.title_and_project(log, 60));
        let cost = Cell::Usd(breakdown.sum.cost()).shown();
        let title =
            format!("{}: {used}, {cost}. {}", minute(window.start), most.unwrap_or_default());
        boxes += &format!(
            "<div class=\"window{}\" style=\"left:{:.2}%;width:{:.2}%;height:{:.0}%\" title=\"{}\"></div>\n",
            if window.is_inferred() { " inferred" } else { "" },
            place(window.start),
            place(window.end) - place(window.start),
            window.percent().unwrap_or(breakdown.weight / heaviest * 100.0),
            escape(&title),
        );
        if let Some(hit) = window.hit_at.filter(|hit| *hit >= start) {
            let (left, time) = (place(hit), minute(hit));
            boxes += &format!(
                "<div class=\"hit\" style=\"left:{left:.2}%\" title=\"Hit at {time}\"></div>\n"
            );
        }
    }

    let hits = windows.iter().filter(|it| it.window.hit_at.is_some()).count();
    let heading = format!(
        "{}, {}: {} of {} hit",
        windows[0].usage.account,
        name(windows[0].window.minutes),
        hits,
        windows.len()
    );
    format!("<h3>{}</h3>\n<div class=\"lane\">\n{boxes}</div>\n", escape(&heading))
}

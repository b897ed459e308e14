//! The windows of each limit on a time axis.

use octet_cli::Cell;
use octet_common::{Span, Timestamp};
use octet_ledger::breakdown::Breakdown;
use octet_limits::shown_percent;

use super::markup::{axis, escape};
use crate::views::rows::{minute, minute_of_year};

/// More would make a 5-hour window too thin to see.
const LONGEST: Span = Span::days(21);

const KEY: &str = "Each box is a window, as high as it was used. A red line marks where the limit was hit. A striped box is inferred, and as high as its cost beside the others. Each chart has an account's latest three weeks.";

pub fn section(windows: &[Breakdown]) -> String {
    let accounts = windows.chunk_by(|a, b| a.account == b.account);
    match String::from_iter(accounts.filter_map(account)) {
        charts if charts.is_empty() => charts,
        charts => format!("<h2>Limits</h2>\n<p>{KEY}</p>\n{charts}"),
    }
}

/// A lane for each allowance, over one axis.
fn account(windows: &[Breakdown]) -> Option<String> {
    let now = Timestamp::now();
    let blocks = || windows.iter().filter(|window| window.is_block() && window.began_at <= now);
    let end = blocks().map(|it| it.end).max()?;
    let start = blocks().map(|it| it.began_at).min()?.max(end - LONGEST);
    let visible = Vec::from_iter(windows.iter().filter(|it| it.end > start && it.began_at < end));
    let lanes = visible.chunk_by(|a, b| a.allowance == b.allowance);
    let middle = Timestamp::from_millis(start.millis().midpoint(end.millis()));
    let labels = axis([start, middle, end].map(minute_of_year));
    Some(String::from_iter(lanes.map(|it| lane(it, start, end))) + &labels)
}

fn lane(windows: &[&Breakdown], start: Timestamp, end: Timestamp) -> String {
    let place = |time: Timestamp| {
        (time.min(end) - start).whole_seconds() as f64 * 100.0
            / (end - start).whole_seconds().max(1) as f64
    };
    let heaviest = windows.iter().map(|it| it.weight).fold(f64::MIN_POSITIVE, f64::max);

    let mut boxes = String::new();
    for window in windows {
        let used = window.used_percent.map(shown_percent);
        let used = used.map_or("inferred".into(), |percent| format!("{percent}% used"));
        let cost = Cell::Usd(window.total.sum.cost()).shown();
        let title = format!("{}: {used}, {cost}. {}", minute(window.began_at), window.heaviest(60));
        boxes += &format!(
            "<div class=\"window{}\" style=\"left:{:.2}%;width:{:.2}%;height:{:.0}%\" title=\"{}\"></div>\n",
            if window.inferred { " inferred" } else { "" },
            place(window.began_at),
            place(window.end) - place(window.began_at),
            window.used_percent.unwrap_or(window.weight / heaviest * 100.0),
            escape(&title),
        );
        if let Some(hit) = window.hit_at.filter(|hit| *hit >= start) {
            let (left, time) = (place(hit), minute(hit));
            boxes += &format!(
                "<div class=\"hit\" style=\"left:{left:.2}%\" title=\"Hit at {time}\"></div>\n"
            );
        }
    }

    let hits = windows.iter().filter(|it| it.hit_at.is_some()).count();
    let heading = format!(
        "{}, {}: {} of {} hit",
        windows[0].account,
        windows[0].allowance,
        hits,
        windows.len()
    );
    format!("<h3>{}</h3>\n<div class=\"lane\">\n{boxes}</div>\n", escape(&heading))
}

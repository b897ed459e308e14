//! The windows, for a reader.

use octet_common::{
    Timestamp,
    text::{clip, count},
};
use octet_session::limits::name;

use super::Shown;
use crate::{
    calls::last_name,
    history::History,
    limits::{Usage, fit::Fitted, windows::Window},
    table::{Cell, Table},
    views::minute,
};

const PARTS_SHOWN: usize = 3;
const INFERRED: &str = "An inferred window is a guess: five hours from the full hour before its first call. The host gave no reading then.";

pub fn table(history: &History, shown: &[Shown], now: Timestamp) -> Table {
    let row = |Shown { usage, window, breakdown }: &Shown| {
        let time = |time: Timestamp| time_within(window, time);
        let open = if window.contains(now) { " (open)" } else { "" };
        let heaviest =
            breakdown.sessions.first().map(|(log, _)| history.title_and_project(log, 40));
        vec![
            Cell::text(usage.account.host.id()),
            Cell::text(name(window.minutes)),
            Cell::text(&minute(window.start)[5..]),
            Cell::text(format!("{}{open}", time(window.end))),
            Cell::text(window.percent().map_or("inferred".into(), |it| format!("{it:.0}%"))),
            Cell::text(window.hit_at.map(time).unwrap_or_default()),
            Cell::Count(breakdown.sum.calls),
            Cell::Usd(breakdown.sum.cost()),
            Cell::text(heaviest.unwrap_or_default()),
        ]
    };
    let columns = ["host", "window", "began", "reset", "used", "hit", "calls", "usd", "used_most"];
    Table { spare: &["calls", "usd"], ..Table::new(&columns, shown.iter().map(row)) }
}

/// With its day only where the window's start does not tell that.
fn time_within(window: &Window, time: Timestamp) -> String {
    minute(time)[if window.minutes < 1440 { 11.. } else { 5.. }].to_owned()
}

pub fn notes(
    history: &History,
    usages: &[Usage],
    shown: &[Shown],
    advice: Option<&str>,
    now: Timestamp,
) -> Vec<String> {
    if shown.is_empty() {
        return vec!["No calls were found.".into()];
    }
    let mut lines = Vec::new();
    for window in worth_a_look(shown, now) {
        lines.extend(details(history, window, now));
        lines.push(String::new());
    }
    if shown.iter().any(|it| it.window.is_inferred()) {
        lines.push(INFERRED.into());
    }
    for usage in usages {
        lines.extend(usage.fits.iter().map(|fitted| about_the_fit(usage, fitted)));
    }
    lines.extend(history.footnotes().pop().filter(|_| history.calls().next().is_some()));
    lines.push("The shares go by list price, since no vendor says how it weighs a call.".into());
    lines.extend(advice.map(|advice| format!("What would have helped most: {advice}")));
    lines
}

/// For each account and length: the latest window that was hit, and the open one. Else the very latest.
fn worth_a_look<'a>(shown: &'a [Shown<'a>], now: Timestamp) -> Vec<&'a Shown<'a>> {
    let mut chosen = Vec::new();
    for lane in shown
        .chunk_by(|a, b| a.usage.account == b.usage.account && a.window.minutes == b.window.minutes)
    {
        let hit = lane.iter().rfind(|it| it.window.hit_at.is_some());
        chosen.extend(hit.filter(|it| !it.window.contains(now)));
        chosen.extend(lane.iter().rfind(|it| it.window.contains(now)));
    }
    if chosen.is_empty() {
        chosen.extend(shown.iter().max_by_key(|it| it.window.start));
    }
    chosen
}

fn details(
    history: &History,
    Shown { usage, window, breakdown }: &Shown,
    now: Timestamp,
) -> Vec<String> {
    let state = match (window.hit_at, window.percent(), window.contains(now)) {
        (Some(hit), ..) => format!("hit its limit at {}", time_within(window, hit)),
        (None, Some(percent), true) => format!("is {percent:.0}% used"),
        (None, Some(percent), false) => format!("got to {percent:.0}%"),
        (None, None, _) => "is inferred".to_owned(),
    };
    let reset = match window.contains(now) {
        true => format!(", and resets in {}", window.end - now),
        false => String::new(),
    };
    let mut lines = vec![format!(
        "{}: the {} window from {} {state}{reset}. What used it:",
        usage.account,
        name(window.minutes),
        minute(window.start)
    )];

    let percent = |share: f64| format!("{:.0}%", share * 100.0);
    let mut add = |heading: &str, text: String| lines.push(format!("  {heading:<10} {text}"));
    for (index, (log, share)) in breakdown.sessions.iter().take(PARTS_SHOWN).enumerate() {
        let title = history.title_and_project(log, 50);
        add(if index == 0 { "sessions" } else { "" }, format!("{} {title}", percent(*share)));
    }
    let projects = breakdown.projects.iter().map(|(path, share)| (last_name(path), *share));
    let causes = breakdown.causes.iter().map(|(cause, share)| (cause.name(), *share));
    for (heading, parts) in [
        ("projects", projects.collect()),
        ("models", breakdown.models.clone()),
        ("causes", Vec::from_iter(causes)),
    ] {
        let parts = parts.iter().take(PARTS_SHOWN);
        let parts = Vec::from_iter(
            parts.map(|(name, share)| format!("{} {}", percent(*share), clip(name, 24))),
        );
        if !parts.is_empty() {
            add(heading, parts.join(", "));
        }
    }
    if breakdown.subagents > 0.0 {
        add("subagents", percent(breakdown.subagents));
    }
    if window.unexplained > 0.0 {
        let points = window.unexplained;
        add(
            "elsewhere",
            format!(
                "About {points:.0}% of the limit is in no log here: the web, or another machine."
            ),
        );
    }
    lines
}

fn about_the_fit(usage: &Usage, fitted: &Fitted) -> String {
    let (account, limit) = (&usage.account, name(fitted.fit.minutes));
    let checked = count(fitted.errors.len() as u64, "window");
    let Some(error) = fitted.median_error().map(|error| error * 100.0) else {
        return format!(
            "{account}: there are too few readings yet to tell how much of the {limit} limit a call uses."
        );
    };
    match fitted.fit.rates.is_empty() {
        true => format!(
            "{account}: Octet gives no prices as a share of the {limit} limit, since that estimate was off by {error:.0}% on {checked}."
        ),
        false => format!(
            "{account}: costs predict the {limit} limit to within {error:.0}%, checked on {checked}."
        ),
    }
}

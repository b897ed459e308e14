//! The windows, for a script or a sheet.

use octet_common::Timestamp;
use serde_json::{Value, json};

use super::Shown;
use crate::{
    history::History,
    limits::{Usage, fit::Fitted},
    sum::Sum,
    table::{Cell, Table},
};

pub fn page(
    history: &History,
    usages: &[Usage],
    shown: &[Shown],
    advice: Option<String>,
    now: Timestamp,
) -> Value {
    let short = shown.iter().filter(|it| it.window.minutes < 1440);
    let total = short.fold(Sum::default(), |all, it| all.plus(&it.breakdown.sum));
    let fits = usages.iter().flat_map(|usage| usage.fits.iter().map(|it| fit(usage, it)));
    json!({
        "windows": Value::from_iter(shown.iter().map(|it| window(history, it, now))),
        "total": total.json("total"),
        "fits": Value::from_iter(fits),
        "advice": advice,
        "unpriced": history.unpriced(),
    })
}

fn window(history: &History, Shown { usage, window, breakdown }: &Shown, now: Timestamp) -> Value {
    let listed = |parts: &[(&str, f64)]| {
        Value::from_iter(parts.iter().map(|(key, share)| json!({"key": key, "share": share})))
    };
    let sessions = breakdown.sessions.iter().map(|(log, share)| {
        let title = &history.session_of(log).facts.labels.title;
        json!({"key": log.session, "title": title, "project": log.project, "share": share})
    });
    let causes =
        Vec::from_iter(breakdown.causes.iter().map(|(cause, share)| (cause.name(), *share)));
    let mut json = breakdown.sum.json(&window.start.to_string());
    let fields = json!({
        "host": usage.account.host,
        "root": usage.account.folder,
        "minutes": window.minutes,
        "began_at": window.start,
        "resets_at": window.end,
        "is_open": window.contains(now),
        "inferred": window.is_inferred(),
        "used_percent": window.percent(),
        "unexplained_percent": window.unexplained,
        "hit_at": window.hit_at,
        "sessions": Value::from_iter(sessions),
        "projects": listed(&breakdown.projects),
        "models": listed(&breakdown.models),
        "subagents_share": breakdown.subagents,
        "causes": listed(&causes),
    });
    for (key, value) in fields.as_object().into_iter().flatten() {
        json[key] = value.clone();
    }
    json
}

fn fit(usage: &Usage, fitted: &Fitted) -> Value {
    json!({
        "host": usage.account.host,
        "root": usage.account.folder,
        "minutes": fitted.fit.minutes,
        "is_good": !fitted.fit.rates.is_empty(),
        "percent_per_unit": fitted.fit.rates,
        "checks": fitted.record,
        "median_error": fitted.median_error(),
    })
}

pub fn sheet(shown: &[Shown]) -> Table {
    let row = |Shown { usage, window, breakdown }: &Shown| {
        let head = vec![
            Cell::text(usage.account.host.id()),
            Cell::Count(window.minutes),
            Cell::text(window.start),
            Cell::text(window.end),
            Cell::text(window.percent().map(|percent| percent.to_string()).unwrap_or_default()),
        ];
        let hit = window.hit_at.map(|time| time.to_string()).unwrap_or_default();
        [head, breakdown.sum.cells(&hit)].concat()
    };
    let head = ["host", "minutes", "began_at", "resets_at", "used_percent", "hit_at"];
    Table::new(&[&head[..], &Sum::COLUMNS].concat(), shown.iter().map(row))
}

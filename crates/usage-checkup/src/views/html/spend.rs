//! Spend over time, as stacked columns.

use octet_common::Dollars;
use octet_ledger::{History, last_name};
use time::{Date, Duration};

use super::markup::{axis, escape};
use crate::views::report::{self, By, Row};

/// The page has so many colours, and one more for the rest.
const COLOURS: usize = 6;
/// A longer period is shown by week.
const MAX_DAYS: i64 = 120;

/// From the first day that has calls to the last.
pub fn section(history: &History, first: Date, last: Date) -> String {
    let (unit, by) = match (last - first).whole_days() > MAX_DAYS {
        true => ("week", By::Week),
        false => ("day", By::Day),
    };
    let charts = [("model", By::Model), ("project", By::Project)].map(|(name, split)| {
        format!("<h3>By {name}</h3>\n{}", chart(history, &columns(first, last, by), by, split))
    });
    format!("<h2>Spend by {unit}</h2>\n{}", charts.concat())
}

/// The key of every day or week, also of those without calls.
fn columns(first: Date, last: Date, by: By) -> Vec<String> {
    let (start, step) = match by {
        By::Week => (first - Duration::days(first.weekday().number_days_from_monday().into()), 7),
        _ => (first, 1),
    };
    let days = std::iter::successors(Some(start), |day| day.checked_add(Duration::days(step)));
    days.take_while(|day| *day <= last).map(|day| day.to_string()).collect()
}

fn chart(history: &History, keys: &[String], by: By, split: By) -> String {
    let (rows, series) =
        (report::rows(history, by, Some(split)), report::rows(history, split, None));
    let colour = |part: &Row| {
        series.iter().take(COLOURS).position(|it| it.total.key == part.total.key).unwrap_or(COLOURS)
    };
    let highest = rows.iter().map(|row| row.total.sum.usd).fold(0.0, f64::max);

    let column = |key: &String| {
        let Some(row) = rows.iter().find(|row| row.total.key == *key) else {
            return "<div></div>".to_owned();
        };
        let mut parts = Vec::from_iter(row.parts.iter().filter(|part| part.total.sum.usd > 0.0));
        parts.sort_by_key(|part| colour(part));
        let blocks = parts.iter().map(|part| {
            let title = escape(&format!(
                "{key}, {}: {}",
                last_name(&part.total.key),
                Dollars(part.total.sum.usd)
            ));
            let height = part.total.sum.usd / highest * 100.0;
            format!(
                "<i class=\"c{}\" style=\"height:{height:.1}%\" title=\"{title}\"></i>",
                colour(part)
            )
        });
        format!("<div>{}</div>\n", String::from_iter(blocks))
    };

    let named = series.iter().take(COLOURS).map(|it| (last_name(&it.total.key), it.total.sum.usd));
    let rest = (series.len() > COLOURS)
        .then(|| ("others", series[COLOURS..].iter().map(|it| it.total.sum.usd).sum()));
    let legend = named.chain(rest).enumerate().filter(|(_, (_, usd))| *usd > 0.0).map(
        |(colour, (name, usd))| {
            format!("<li><i class=\"c{colour}\"></i>{} {}</li>", escape(name), Dollars(usd))
        },
    );
    let middle = if keys.len() > 2 { keys[keys.len() / 2].clone() } else { String::new() };
    format!(
        "<div class=\"axis\">{}</div>\n<div class=\"columns\">\n{}</div>\n{}<ul class=\"legend\">{}</ul>\n",
        Dollars(highest),
        String::from_iter(keys.iter().map(column)),
        axis([keys[0].clone(), middle, keys[keys.len() - 1].clone()]),
        String::from_iter(legend),
    )
}

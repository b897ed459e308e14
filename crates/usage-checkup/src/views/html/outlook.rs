//! Each weekly limit so far, and where it is heading.

use octet_common::{Span, Timestamp};
use octet_limits::{Week, shown_percent};
use octet_replay::outlook::Outlook;

use super::markup::{escape, paragraphs};

const KEY: &str = "The solid line is what the host has reported, and the dashed one the forecast. Where the week runs out, a red dot marks the time, and the dotted line is the course that lasts.";

/// The edges of the plot, in the picture's own units.
const LEFT: f64 = 34.0;
const RIGHT: f64 = 394.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 130.0;

pub fn section(outlooks: &[Outlook]) -> String {
    let plots = outlooks.iter().filter_map(|it| Some(figure(it, Plot(it.week?))));
    let unread = outlooks.iter().filter(|it| it.week.is_none()).map(Outlook::headline);
    let mut body = String::from_iter(plots);
    if !body.is_empty() {
        body = format!("<p>{KEY}</p>\n<div class=\"curves\">\n{body}</div>\n");
    }
    body += &paragraphs(&Vec::from_iter(unread));
    if body.is_empty() { body } else { format!("<h3>Will the week last?</h3>\n{body}") }
}

fn figure(outlook: &Outlook, plot: Plot) -> String {
    let headline = escape(&outlook.headline());
    let rest = Vec::from_iter(outlook.advice().into_iter().chain(outlook.basis()));
    format!(
        "<figure><svg viewBox=\"0 0 400 148\" role=\"img\" aria-label=\"{headline}\">{}{}{}</svg><figcaption><b>{headline}</b> {}</figcaption></figure>\n",
        plot.grid(),
        plot.readings(outlook),
        plot.forecast(outlook).unwrap_or_default(),
        escape(&rest.join(" ")),
    )
}

struct Plot(Week);

impl Plot {
    fn x(&self, time: Timestamp) -> f64 {
        let Week { began_at, resets_at, .. } = self.0;
        let seconds = |time: Timestamp| (time.min(resets_at) - began_at).whole_seconds() as f64;
        LEFT + (RIGHT - LEFT) * seconds(time) / seconds(resets_at).max(1.0)
    }

    fn y(percent: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * percent.min(100.0) / 100.0
    }

    fn point(&self, time: Timestamp, percent: f64) -> String {
        format!("{:.1},{:.1} ", self.x(time), Plot::y(percent))
    }

    /// A line for each half of the limit and for each midnight, and the names of the days.
    fn grid(&self) -> String {
        let mut grid = String::new();
        for percent in [0.0, 50.0, 100.0] {
            let y = Plot::y(percent);
            grid += &format!(
                "<text y=\"{}\">{percent}%</text><line x1=\"{LEFT}\" x2=\"{RIGHT}\" y1=\"{y}\" y2=\"{y}\"/>",
                y + 4.0
            );
        }
        let Week { began_at, resets_at, .. } = self.0;
        let days = std::iter::successors(Some(began_at.local().date()), |day| day.next_day());
        for day in days.take(8) {
            let midnight = Timestamp::from_local(day.midnight());
            let noon = midnight + Span::minutes(12 * 60);
            if (began_at..resets_at).contains(&midnight) {
                let x = self.x(midnight);
                grid +=
                    &format!("<line x1=\"{x:.1}\" x2=\"{x:.1}\" y1=\"{TOP}\" y2=\"{BOTTOM}\"/>");
            }
            if (began_at..resets_at).contains(&noon) {
                let (x, name) = (self.x(noon).min(RIGHT - 6.0), day.weekday().to_string());
                grid += &format!("<text class=\"day\" x=\"{x:.1}\" y=\"144\">{name:.3}</text>");
            }
        }
        grid
    }

    /// Nothing is known of the time before the first. After each, the line stays level until the next.
    fn readings(&self, outlook: &Outlook) -> String {
        let Week { now, used_percent, .. } = self.0;
        let (mut points, mut before) = (String::new(), None);
        for reading in &outlook.readings {
            points.extend(before.replace(reading.percent).map(|it| self.point(reading.at, it)));
            points += &self.point(reading.at, reading.percent);
        }
        points += &self.point(now, used_percent);
        let (x, y) = (self.x(now), Plot::y(used_percent));
        format!(
            "<polyline points=\"{points}\"/><circle class=\"now\" cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"2.5\"><title>Now: {}% used</title></circle>",
            shown_percent(used_percent)
        )
    }

    fn forecast(&self, outlook: &Outlook) -> Option<String> {
        let (Week { now, resets_at, used_percent, .. }, forecast) = (self.0, outlook.forecast?);
        let line = |class: &str, end: Timestamp, share_of_pace: f64| {
            let hours = (now.unix()..end.unix()).step_by(3600).map(Timestamp::from_unix);
            let points = String::from_iter(hours.chain([end]).map(|time| {
                let rise = forecast.percent_at(time) - used_percent;
                self.point(time, used_percent + rise * share_of_pace)
            }));
            format!("<polyline class=\"{class}\" points=\"{points}\"/>")
        };
        let Some(end) = forecast.runs_out_at else { return Some(line("forecast", resets_at, 1.0)) };
        Some(format!(
            "{}{}<circle class=\"out\" cx=\"{:.1}\" cy=\"{TOP}\" r=\"3.5\"><title>Runs out around {}</title></circle>",
            line("lasting", resets_at, 1.0 - forecast.gap()?),
            line("forecast", end, 1.0),
            self.x(end),
            end.clock(now),
        ))
    }
}

//! A pulse as one line that fits.

use octet_cli::{Format, Output};
use octet_common::{
    Dollars, Span, Timestamp, Tokens, env,
    settings::{Segment, Settings, catalog},
    text::printable,
};
use octet_session::limits::shown_percent;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::pulse::{Compaction, Hint, Limit, Pulse};

/// What the flags say of the line.
pub struct Look {
    pub segments: Option<Vec<Segment>>,
    pub detail: bool,
    pub ascii: bool,
    pub format: Format,
}

pub struct Style {
    pub segments: Vec<Segment>,
    detail: bool,
    ascii: bool,
    pub colour: bool,
    pub width: Option<usize>,
}

impl Style {
    /// What stands between two pieces.
    pub fn joint(&self) -> &'static str {
        if self.ascii { " | " } else { " · " }
    }
}

impl Look {
    pub fn style(&self, settings: &Settings) -> Style {
        Style {
            segments: self.segments.clone().unwrap_or_else(|| settings.get(&catalog::SEGMENTS)),
            detail: self.detail || settings.get(&catalog::DETAIL),
            ascii: self.ascii || settings.get(&catalog::ASCII),
            colour: env("NO_COLOR").is_none(),
            width: env("COLUMNS").and_then(|text| text.parse().ok()).filter(|width| *width > 0),
        }
    }
}

#[derive(Serialize)]
#[serde(transparent)]
pub struct Line {
    pub pulse: Pulse,
    #[serde(skip)]
    pub style: Style,
}

impl Output for Line {
    fn text(&self) -> String {
        draw(&self.pulse, &self.style)
    }

    fn is_painted(&self) -> bool {
        true
    }
}

/// As numbers of the 256-colour palette, which read well on light and on dark.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Warning = 166,
    Alarm = 196,
}

pub struct Piece {
    pub text: String,
    pub tone: Tone,
    /// The lowest is dropped first.
    rank: u8,
}

fn draw(pulse: &Pulse, style: &Style) -> String {
    let mut pieces: Vec<_> =
        style.segments.iter().flat_map(|segment| pieces(pulse, *segment, style)).collect();
    let (joint, width) = (style.joint(), style.width.unwrap_or(usize::MAX));
    while pieces.len() > 1
        && pieces.iter().map(|piece| piece.text.width() + 3).sum::<usize>() - 3 > width
    {
        let least = (0..pieces.len()).rev().min_by_key(|index| pieces[*index].rank);
        pieces.remove(least.unwrap_or_default());
    }
    let paint = |Piece { mut text, tone, .. }| {
        while text.width() > width {
            text.pop();
        }
        if style.colour && tone != Tone::Plain {
            format!("\x1b[38;5;{}m{text}\x1b[39m", tone as u8)
        } else {
            text
        }
    };
    pieces.into_iter().map(paint).collect::<Vec<_>>().join(joint)
}

pub fn pieces(pulse: &Pulse, segment: Segment, style: &Style) -> Vec<Piece> {
    let plain = |rank, text| Piece { text, tone: Tone::Plain, rank };
    let piece = match segment {
        Segment::Model => pulse.model.as_ref().map(|name| {
            plain(
                2,
                printable(name).chars().filter(|c| c.is_ascii() || !style.ascii).take(40).collect(),
            )
        }),
        Segment::Context => context(pulse, style),
        Segment::Cache => pulse.cache.as_ref().map(|cache| match cache.cold_usd {
            _ if cache.warm => plain(6, format!("cache {}", short(cache.expires_at - pulse.now))),
            Some(usd) => {
                let tone = if usd >= 0.5 { Tone::Warning } else { Tone::Plain };
                let state = if cache.is_certain { "cold" } else { "may be cold" };
                Piece { text: format!("{state}: {} to resume", Dollars(usd)), tone, rank: 6 }
            }
            None if cache.is_certain => plain(6, "cache cold".into()),
            None => plain(6, "cache may be cold".into()),
        }),
        Segment::Cost => pulse.cost_usd.map(|usd| match (usd, pulse.cost_is_partial) {
            (usd, false) => plain(3, Dollars(usd).to_string()),
            (0.0, true) => plain(3, "unpriced".into()),
            (usd, true) => plain(3, format!("{}+", Dollars(usd))),
        }),
        Segment::Limits => {
            return pulse.limits.iter().map(|it| limit(it, pulse.now, style)).collect();
        }
        Segment::Queue => pulse.compaction.map(|state| match state {
            Compaction::Queued => plain(5, "compaction queued".into()),
            Compaction::Compacting => plain(5, "compacting".into()),
        }),
    };
    piece.into_iter().collect()
}

fn context(pulse: &Pulse, style: &Style) -> Option<Piece> {
    let mut text = match (pulse.tokens.map(Tokens), pulse.percent) {
        (Some(tokens), _) if pulse.compacted => format!("~{tokens} compacted"),
        (None, _) if pulse.compacted => "compacted".into(),
        (Some(tokens), Some(percent)) => format!("{tokens} {}", gauge(percent, style)),
        (Some(tokens), None) => tokens.to_string(),
        (None, percent) => format!("context {}", gauge(percent?, style)),
    };
    text += match pulse.hint {
        Some(Hint::Compact) => " compact soon",
        Some(Hint::Nap) => " nap soon",
        None => "",
    };
    Some(Piece {
        text,
        tone: if pulse.hint.is_some() { Tone::Warning } else { Tone::Plain },
        rank: 9,
    })
}

fn limit(limit: &Limit, now: Timestamp, style: &Style) -> Piece {
    let mut text = String::from_iter(limit.label.chars().filter(|c| c.is_ascii() || !style.ascii));
    let (reset, eta) = (limit.resets_at.map(|reset| short(reset - now)), limit.cap_in_seconds);
    if limit.used_percent >= 100.0 {
        text += " limit reached";
        text.extend(reset.map(|reset| format!(", resets in {reset}")));
    } else {
        text += &format!(" {}", gauge(shown_percent(limit.used_percent), style));
        text.extend(
            reset.map(|it| if style.ascii { format!(" ({it})") } else { format!(" ↻{it}") }),
        );
        text.extend(eta.map(|seconds| format!(" cap in {}", short(Span::seconds(seconds as u32)))));
        text.extend(limit.forecast.map(|it| format!(", {}%/day lasts", it.budget())));
    }
    let is_heading_for_it = match limit.forecast {
        Some(forecast) => forecast.is_likely_to_run_out,
        // Early in a window a pace says little.
        None => eta.is_some() && limit.used_percent > 60.0,
    };
    let is_close = is_heading_for_it || limit.used_percent >= 90.0;
    match limit.used_percent {
        _ if limit.is_other_models => Piece { text, tone: Tone::Plain, rank: 0 },
        100.0.. => Piece { text, tone: Tone::Alarm, rank: 8 },
        _ if is_close => Piece { text, tone: Tone::Warning, rank: 7 },
        _ => Piece { text, tone: Tone::Plain, rank: if limit.is_short { 4 } else { 1 } },
    }
}

fn gauge(percent: f64, style: &Style) -> String {
    let whole = percent.round() as u32;
    if !style.detail {
        return format!("{whole}%");
    }
    let (filled, [on, off]) = (
        (whole.min(100) as usize + 6) * 8 / 100,
        if style.ascii { ["#", "-"] } else { ["█", "░"] },
    );
    format!("{}{} {whole}%", on.repeat(filled), off.repeat(8 - filled))
}

/// `<1m`, `54m`, `2.2h`, `4.1d`
fn short(span: Span) -> String {
    let tenths = |unit: u64| (span.whole_seconds() * 10 + unit / 2) / unit;
    match span.whole_seconds() {
        ..60 => "<1m".into(),
        seconds @ 60..3570 => format!("{}m", (seconds + 30) / 60),
        3570..86_220 => format!("{}.{}h", tenths(3600) / 10, tenths(3600) % 10),
        _ => format!("{}.{}d", tenths(86_400) / 10, tenths(86_400) % 10),
    }
}

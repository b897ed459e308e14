//! A pulse as one line that fits, or as JSON.

use octet_common::{Dollars, Span, Timestamp, Tokens, settings::Segment, text::printable};
use octet_session::{compaction::State, limits::Limit};
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::pulse::{Hint, Pulse};

pub struct Style {
    pub segments: Vec<Segment>,
    pub detail: bool,
    pub ascii: bool,
    pub colour: bool,
    pub width: Option<usize>,
    pub json: bool,
}

/// As numbers of the 256-colour palette, which read well on light and on dark.
#[derive(Clone, Copy, PartialEq)]
enum Tone {
    Plain,
    Warning = 166,
    Alarm = 196,
}

struct Piece {
    text: String,
    tone: Tone,
    /// The lowest is dropped first.
    rank: u8,
}

pub fn draw(pulse: &Pulse, style: &Style) -> String {
    if style.json {
        return json(pulse).to_string();
    }
    let mut pieces: Vec<_> =
        style.segments.iter().flat_map(|segment| pieces(pulse, *segment, style)).collect();
    let (joint, width) =
        (if style.ascii { " | " } else { " · " }, style.width.unwrap_or(usize::MAX));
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

fn pieces(pulse: &Pulse, segment: Segment, style: &Style) -> Vec<Piece> {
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
            _ if pulse.now < cache.expires => {
                plain(6, format!("cache {}", short(cache.expires - pulse.now)))
            }
            Some(usd) => {
                let tone = if usd >= 0.5 { Tone::Warning } else { Tone::Plain };
                let state = if cache.is_certain { "cold" } else { "may be cold" };
                Piece { text: format!("{state}: {} to resume", Dollars(usd)), tone, rank: 6 }
            }
            None if cache.is_certain => plain(6, "cache cold".into()),
            None => plain(6, "cache may be cold".into()),
        }),
        Segment::Cost => pulse.cost.map(|cost| match (cost.usd, cost.is_partial) {
            (usd, false) => plain(3, Dollars(usd).to_string()),
            (0.0, true) => plain(3, "unpriced".into()),
            (usd, true) => plain(3, format!("{}+", Dollars(usd))),
        }),
        Segment::Limits => {
            return pulse.limits.iter().map(|it| limit(it, pulse.now, style)).collect();
        }
        Segment::Queue => pulse.compaction.as_ref().map(|state| {
            plain(
                5,
                if *state == State::Compacting { "compacting" } else { "compaction queued" }.into(),
            )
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
    let (label, reset) = (limit.label(), short(Timestamp::from_unix(limit.resets_at) - now));
    if limit.percent >= 100.0 {
        return Piece {
            text: format!("{label} limit reached, resets in {reset}"),
            tone: Tone::Alarm,
            rank: 8,
        };
    }
    let reset = if style.ascii { format!("({reset})") } else { format!("↻{reset}") };
    let mut text = format!("{label} {} {reset}", gauge(limit.percent.min(99.0), style));
    let eta = limit.eta(now.unix());
    text.extend(eta.map(|seconds| format!(" cap in {}", short(Span::seconds(seconds as u32)))));
    // Early in a window a pace says little.
    match eta.is_some() && limit.percent > 60.0 || limit.percent >= 90.0 {
        true => Piece { text, tone: Tone::Warning, rank: 7 },
        false => Piece { text, tone: Tone::Plain, rank: if limit.minutes < 1440 { 4 } else { 1 } },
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

fn json(pulse: &Pulse) -> serde_json::Value {
    let limit = |limit: &Limit| {
        json!({
            "label": limit.label(),
            "used_percent": limit.percent,
            "resets_at": Timestamp::from_unix(limit.resets_at),
            "cap_in_seconds": limit.eta(pulse.now.unix()),
        })
    };
    json!({
        "model": pulse.model,
        "tokens": pulse.tokens,
        "percent": pulse.percent,
        "compacted": pulse.compacted,
        "hint": pulse.hint.map(|hint| if hint == Hint::Nap { "nap" } else { "compact" }),
        "cache": pulse.cache.as_ref().map(|it| json!({"warm": pulse.now < it.expires, "expires_at": it.expires, "cold_usd": it.cold_usd})),
        "cost_usd": pulse.cost.map(|cost| cost.usd),
        "cost_is_partial": pulse.cost.is_some_and(|cost| cost.is_partial),
        "limits": Vec::from_iter(pulse.limits.iter().map(limit)),
        "compaction": pulse.compaction.as_ref().map(State::name),
    })
}

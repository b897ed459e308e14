//! `once` and `json`.

use anyhow::Result;
use octet_cli as cli;
use octet_common::{
    Timestamp, Tokens,
    text::{count, printable},
};
use octet_session::Gauge;

use crate::{Context, report::Report};

pub fn run(context: &Context) -> Result<()> {
    let (report, now) = (Report::selected(context)?, Timestamp::now());
    if context.options.json {
        return cli::print_json(&report.fields(now));
    }
    let name = report.transcript.file_name().unwrap_or_default().to_string_lossy();
    let mut lines = vec![printable(&name), report.bar()];
    for (topic, detail) in details(&report.gauge, now) {
        lines.extend(detail.map(|detail| format!("{topic:<13}{}", printable(&detail))));
    }
    cli::print(&lines.join("\n"))
}

fn details(gauge: &Gauge, now: Timestamp) -> [(&'static str, Option<String>); 5] {
    let Gauge { reading, window, .. } = gauge;
    let distance = gauge.tokens_left().map(|left| format!(": {} to go", Tokens(left)));
    let limit = match gauge.compact_at {
        Some(point) => format!("at about {}", Tokens(point)),
        None => "off, so the window is the limit".to_owned(),
    };
    let pace = reading.pace().zip(gauge.turns_left()).map(|(pace, left)| {
        format!("{} a turn lately, so about {} left", Tokens(pace), count(left, "turn"))
    });
    let cache = reading.cache_expires_at().map(|expiry| match expiry > now {
        true => format!("warm for about {}", expiry - now),
        false if octet_transcript::format(reading.host).has_cache_life() => {
            format!("expired about {} ago", now - expiry)
        }
        false => format!("may have expired {} ago", now - expiry),
    });
    [
        ("Model", reading.model.clone()),
        ("Window", Some(format!("{}, {}", Tokens(window.tokens), window.source.describe()))),
        ("Auto-compact", Some(limit + &distance.unwrap_or_default())),
        ("Pace", pace),
        ("Cache", cache),
    ]
}

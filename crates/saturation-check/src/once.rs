//! `once` and `json`.

use std::path::Path;

use octet_cli::Output;
use octet_common::{
    Timestamp, Tokens,
    text::{count, printable},
};
use octet_session::Gauge;
use serde::Serialize;

use crate::report::Report;

#[derive(Serialize)]
pub struct Once(pub Report);

impl Output for Once {
    fn text(&self) -> String {
        let Once(report) = self;
        let name = Path::new(&report.transcript).file_name().unwrap_or_default().to_string_lossy();
        let mut lines = vec![printable(&name), report.bar()];
        lines.extend(details(&report.gauge, report.ts).into_iter().flatten());
        lines.join("\n")
    }

    fn is_painted(&self) -> bool {
        true
    }
}

fn details(gauge: &Gauge, now: Timestamp) -> [Option<String>; 5] {
    let Gauge { reading, window, .. } = gauge;
    let distance = gauge.tokens_left().map(|left| format!(": {} to go", Tokens(left)));
    let limit = match gauge.compact_at {
        Some(point) => format!("at about {}", Tokens(point)),
        None => "off, so the window is the limit".to_owned(),
    };
    let pace = reading.pace().zip(gauge.turns_left()).map(|(pace, left)| {
        format!("{} a call lately, so about {} left", Tokens(pace), count(left, "call"))
    });
    let cache = reading.cache_expires_at().map(|expiry| match expiry > now {
        true => format!("warm for about {}", expiry - now),
        false if octet_transcript::format(reading.host).has_cache_life() => {
            format!("expired about {} ago", now - expiry)
        }
        false => format!("may have expired {} ago", now - expiry),
    });
    let line =
        |topic: &str, detail: Option<String>| Some(format!("{topic:<13}{}", printable(&detail?)));
    [
        line("Model", reading.model.clone()),
        line("Window", Some(format!("{}, {}", Tokens(window.tokens), window.source.describe()))),
        line("Auto-compact", Some(limit + &distance.unwrap_or_default())),
        line("Pace", pace),
        line("Cache", cache),
    ]
}

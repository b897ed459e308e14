//! One session's gauge, as a bar and as JSON.

use std::path::Path;

use anyhow::Result;
use octet_cli::Format;
use octet_common::{
    Home, SessionId, Share, Timestamp, Tokens,
    settings::{Settings, catalog},
    text::{Colour, paint},
};
use octet_host::Host;
use octet_session::{Gauge, Selector, Session, window::Source};
use octet_transcript::Depth;
use serde::Serialize;

const BAR_CELLS: usize = 20;

/// The flags of a command that reports on one session.
pub struct OneSession {
    pub selector: Selector,
    pub window: Option<u64>,
    pub format: Format,
}

impl OneSession {
    /// From its whole log.
    pub fn report(&self, home: &Home, settings: &Settings) -> Result<Report> {
        let session = Session::select(home, settings, &self.selector)?;
        Ok(Report::new(&session, session.gauge_of(session.read(Depth::Whole)?, self.window)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    Warn,
    Critical,
    /// Past a threshold, but of a window that is only assumed.
    Unsure,
    Compacted,
    Empty,
}

impl Status {
    fn of(gauge: &Gauge, settings: &Settings) -> Status {
        if gauge.reading.compacted {
            return Status::Compacted;
        }
        let Some(progress) = gauge.progress() else { return Status::Empty };
        let thresholds = settings.get(&catalog::WARN_AT);
        match thresholds.iter().filter(|threshold| progress > threshold.0).count() {
            0 => Status::Ok,
            _ if !gauge.is_firm() => Status::Unsure,
            passed if passed > 1 && passed == thresholds.len() => Status::Critical,
            _ => Status::Warn,
        }
    }

    pub fn label(self) -> String {
        let label = format!("{self:?}").to_uppercase();
        match self {
            Status::Ok => paint(&label, Colour::Green),
            Status::Warn => paint(&label, Colour::Yellow),
            Status::Critical => paint(&label, Colour::Red),
            Status::Unsure | Status::Compacted | Status::Empty => label,
        }
    }
}

/// docs/saturation-check.md describes each field.
#[derive(Serialize)]
pub struct Report {
    pub ts: Timestamp,
    tokens: Option<u64>,
    window: u64,
    window_source: Source,
    pct: Option<f64>,
    percent: Option<f64>,
    turns: Option<u64>,
    model: Option<String>,
    cache_expires_at: Option<Timestamp>,
    compacted: bool,
    pub status: Status,
    auto_compact_at: Option<u64>,
    auto_compact_pct: Option<f64>,
    tokens_left: Option<u64>,
    tokens_per_turn: Option<u64>,
    turns_left: Option<u64>,
    last_response_at: Option<Timestamp>,
    host: Host,
    pub session: Option<SessionId>,
    pub project: Option<String>,
    pub transcript: String,
    #[serde(skip)]
    pub gauge: Gauge,
}

impl Report {
    pub fn new(session: &Session, gauge: Gauge) -> Report {
        let reading = &gauge.reading;
        let shown = |path: &Path| path.display().to_string();
        let rounded = |share: f64| (share * 1e4).round() / 1e4;
        Report {
            ts: session.now,
            tokens: reading.tokens,
            window: gauge.window.tokens,
            window_source: gauge.window.source,
            pct: gauge.fill().map(rounded),
            percent: gauge.percent().map(|percent| (percent * 10.0).round() / 10.0),
            turns: Some(reading.turns),
            model: reading.model.clone(),
            cache_expires_at: reading.cache_expires_at(),
            compacted: reading.compacted,
            status: Status::of(&gauge, session.settings),
            auto_compact_at: gauge.compact_at,
            auto_compact_pct: gauge.compact_at.and(gauge.progress()).map(rounded),
            tokens_left: gauge.tokens_left(),
            tokens_per_turn: reading.pace(),
            turns_left: gauge.turns_left(),
            last_response_at: reading.at,
            host: reading.host,
            session: session.known_id().cloned(),
            project: session.folder().map(shown),
            transcript: session.transcript.as_deref().map(shown).unwrap_or_default(),
            gauge,
        }
    }

    /// For a reading of only a part of the log.
    pub fn without_turns(self) -> Report {
        Report { turns: None, ..self }
    }

    /// `███░░░░░░░░░░░░░░░░░   15.0%  60,000 / 400,000  calls=12  OK`
    pub fn bar(&self) -> String {
        let reading = &self.gauge.reading;
        let cells = self.gauge.percent().unwrap_or(0.0).min(100.0) / 100.0 * BAR_CELLS as f64;
        let used = "█".repeat(cells.round() as usize);
        let estimate = if reading.compacted { "~" } else { "" };
        let tokens = reading.tokens.map_or("?".into(), |n| format!("{estimate}{:#}", Tokens(n)));
        format!(
            "{used:░<BAR_CELLS$} {:>6}  {tokens} / {:#}  calls={}  {}",
            percent(&self.gauge),
            Tokens(self.gauge.shown_window()),
            reading.turns,
            self.status.label(),
        )
    }

    /// A remark on a share of the window that the context will never reach.
    pub fn out_of_reach(&self, threshold: Share) -> Option<String> {
        let (point, window) = (self.gauge.compact_at?, self.gauge.window.tokens);
        (threshold.0 * window as f64 >= point as f64).then(|| {
            let (point, share) = (Tokens(point), Share(point as f64 / window as f64));
            format!("{threshold} is out of reach: the host compacts at about {point}, {share} of the window.")
        })
    }
}

pub fn percent(gauge: &Gauge) -> String {
    gauge.percent().map_or("?".into(), |percent| format!("{percent:.1}%"))
}

/// What ends the context's growth.
pub fn limit_name(gauge: &Gauge) -> &'static str {
    if gauge.compact_at.is_some() { "auto-compaction" } else { "a full window" }
}

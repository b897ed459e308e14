//! What Claude Code gives its status line. Older versions leave much of it out.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, de::IgnoredAny};

use octet_common::SessionId;

#[derive(Debug, Default, Deserialize)]
pub struct Status {
    pub session_id: Option<SessionId>,
    pub transcript_path: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub model: Option<Model>,
    pub cost: Option<Cost>,
    pub context_window: Option<Context>,
    /// Missing until this process has had a response, so also after a resume.
    pub prompt_cache: Option<Cache>,
    /// For subscribers, and behind a gateway that limits spend.
    pub rate_limits: Option<Limits>,
    pub fast_mode: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
pub struct Model {
    pub id: Option<String>,
    pub display_name: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Cost {
    pub total_cost_usd: Option<f64>,
}

#[derive(Debug, Default, Deserialize)]
pub struct Context {
    pub context_window_size: Option<u64>,
    /// Of the auto-compact window, which may be smaller.
    pub used_percentage: Option<f64>,
    current_usage: Option<Counts>,
}

#[derive(Debug, Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
}

impl Context {
    /// Whether `used_percentage` is, but for rounding, the share of `context_window_size`.
    pub fn is_of_the_whole_window(&self) -> bool {
        let share = || Some(self.tokens()? as f64 * 100.0 / self.context_window_size? as f64);
        share().zip(self.used_percentage).is_some_and(|(share, given)| (share - given).abs() < 1.0)
    }

    /// The last prompt, if that was larger than the window that the host reports.
    pub fn prompt_beyond_the_window(&self) -> Option<u64> {
        let output = self.current_usage.as_ref()?.output_tokens.unwrap_or(0);
        let window = self.context_window_size.filter(|size| *size > 0)?;
        Some(self.tokens()?.saturating_sub(output)).filter(|prompt| *prompt > window)
    }

    /// `None` before a response, and after a compaction.
    pub fn tokens(&self) -> Option<u64> {
        let it = self.current_usage.as_ref()?;
        let counts = [
            it.input_tokens,
            it.output_tokens,
            it.cache_creation_input_tokens,
            it.cache_read_input_tokens,
        ];
        Some(counts.into_iter().flatten().fold(0, u64::saturating_add)).filter(|sum| *sum > 0)
    }
}

#[derive(Debug, Deserialize)]
pub struct Cache {
    pub warm: Option<bool>,
    /// `5m` or `1h`.
    pub ttl: Option<String>,
    /// In seconds since 1970, as are the limits' resets.
    pub expires_at: Option<f64>,
}

/// By the host's names for them, of which there may be new ones.
#[derive(Debug, Default, Deserialize)]
pub struct Limits(BTreeMap<String, Entry>);

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Entry {
    Limit(Limit),
    Other(IgnoredAny),
}

impl Limits {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Limit)> {
        self.0.iter().filter_map(|(name, entry)| match entry {
            Entry::Limit(limit) => Some((name.as_str(), limit)),
            Entry::Other(_) => None,
        })
    }
}

#[derive(Debug, Deserialize)]
pub struct Limit {
    pub used_percentage: f64,
    pub resets_at: Option<f64>,
}

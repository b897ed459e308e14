//! What a host says of an account's usage limits. The ledger stores these types as JSON.

use octet_common::{SessionId, Timestamp, text::gist};
use serde::{Deserialize, Serialize};

/// A host's name for an allowance is shown in a status line.
const LONGEST_NAME: usize = 32;

/// A reading: how much of its allowances an account had used, by one response or refusal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Stored")]
pub struct Limits {
    pub at: Timestamp,
    /// The time by which it is compared with other readings, if that is not `at`. It is later if
    /// further responses said the same. It is earlier if the clock was put back before the next
    /// reading, or if Octet learnt of it only some time after its response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_until: Option<Timestamp>,
    /// For a reading that is in no log: the session that got it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionId>,
    pub plan: Option<String>,
    /// It names the allowance that refused a request, and says nothing of the others.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_refusal: bool,
    pub windows: Vec<Limit>,
}

/// How much of one allowance was used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub used_percent: f64,
    pub window_minutes: Option<u64>,
    /// In seconds since 1970.
    pub resets_at: Option<i64>,
    #[serde(default, skip_serializing_if = "Scope::is_account")]
    pub scope: Scope,
    /// Only where the scope and the length do not tell which allowance it is, as with `spend`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

/// Whose calls an allowance counts.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Account,
    /// One model or family, such as `Opus` or `GPT-5.3-Codex-Spark`.
    Model(String),
    /// One model, but the host gives only a word of its own, such as `codex_bengalfox`.
    UnnamedModel(String),
}

impl Scope {
    pub fn is_account(&self) -> bool {
        *self == Scope::Account
    }
}

impl Limit {
    pub const FIVE_HOURS: u64 = 300;
    pub const WEEK: u64 = 10_080;
    /// A refusal is taken to be for a limit that had got this far, since its reading is from before.
    pub const NEARLY_FULL: f64 = 90.0;
    pub(crate) const SPEND: &str = "spend";
    /// These stand in for a name, where a host gives neither that nor a length.
    pub const PRIMARY: &str = "primary";
    pub const SECONDARY: &str = "secondary";
    pub const UNNAMED: &str = "usage";

    pub fn has_reset(&self, time: Timestamp) -> bool {
        self.resets_at.is_some_and(|reset| reset <= time.unix())
    }
}

/// A name that comes from a server, made fit for a terminal.
pub(crate) fn shown_name(name: &str) -> String {
    gist(name, LONGEST_NAME)
}

impl Limits {
    pub fn new(at: Timestamp, windows: Vec<Limit>) -> Limits {
        Limits { at, held_until: None, session: None, plan: None, is_refusal: false, windows }
    }

    /// That of its first limit. A log has a reading for each scope.
    pub fn scope(&self) -> &Scope {
        self.windows.first().map_or(&Scope::Account, |limit| &limit.scope)
    }

    pub fn last_seen(&self) -> Timestamp {
        self.held_until.unwrap_or(self.at)
    }

    /// Adds it to the readings of one log or spool, which come in the order of their writing.
    pub fn append_to(self, earlier: &mut Vec<Limits>) {
        let time = self.last_seen();
        for overtaken in earlier.iter_mut().rev().take_while(|it| it.last_seen() > time) {
            overtaken.held_until = Some(Timestamp::from_millis(time.millis() - 1));
        }
        earlier.push(self);
    }

    /// The limit for which a request was refused `at` this time, going by the readings of its own
    /// log. They come the newest first, and none is from after the refusal.
    pub fn refused<'a>(
        readings: impl IntoIterator<Item = &'a Limits>,
        at: Timestamp,
    ) -> Option<&'a Limit> {
        let mut newest: Vec<&Limits> = Vec::new();
        for reading in readings {
            if reading.is_refusal && reading.at == at {
                return reading.windows.first();
            }
            if !reading.is_refusal && newest.iter().all(|it| it.scope() != reading.scope()) {
                newest.push(reading);
            }
        }
        // Of two that are equally full, the one that resets later keeps the user waiting.
        let fullest = |reading: &'a Limits| {
            let open = reading.windows.iter().filter(|it| !it.has_reset(at));
            open.filter(|it| it.used_percent >= Limit::NEARLY_FULL)
                .max_by_key(|it| (it.used_percent.min(100.0) as u8, it.resets_at))
        };
        let mut suspects = newest.into_iter().filter_map(fullest);
        suspects.clone().find(|it| it.used_percent >= 100.0).or_else(|| suspects.next())
    }
}

/// Version 2 of the ledger has a model's word as `allowance`, and no scopes.
#[derive(Deserialize)]
struct Stored {
    at: Timestamp,
    held_until: Option<Timestamp>,
    session: Option<SessionId>,
    plan: Option<String>,
    #[serde(default)]
    is_refusal: bool,
    windows: Vec<Limit>,
    allowance: Option<String>,
}

impl From<Stored> for Limits {
    fn from(stored: Stored) -> Limits {
        let Stored { at, held_until, session, plan, is_refusal, mut windows, allowance } = stored;
        if let Some(word) = allowance {
            windows.iter_mut().for_each(|it| it.scope = Scope::UnnamedModel(shown_name(&word)));
        }
        Limits { at, held_until, session, plan, is_refusal, windows }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reading_as_version_2_stored_it_opens_whole() {
        let stored = r#"{"at": "2026-03-01T12:00:00.000Z", "allowance": "codex_preview", "plan": "pro",
            "windows": [{"used_percent": 7.0, "window_minutes": 300, "resets_at": 9}]}"#;

        let reading: Limits = serde_json::from_str(stored).unwrap();

        let limit = Limit {
            used_percent: 7.0,
            window_minutes: Some(300),
            resets_at: Some(9),
            scope: Scope::UnnamedModel("codex_preview".into()),
            name: None,
        };
        let at = "2026-03-01T12:00:00Z".parse().unwrap();
        assert_eq!(reading, Limits { plan: Some("pro".into()), ..Limits::new(at, vec![limit]) });
        let stored_again = serde_json::to_string(&reading).unwrap();
        assert_eq!(serde_json::from_str::<Limits>(&stored_again).unwrap(), reading);
    }
}

//! Which allowance a reading is of, and what it is called.

use std::fmt;

use octet_transcript::record::{self, Scope};
use serde::{Deserialize, Serialize};

/// One of the things that an account may use only so much of: five hours, the week, one model's
/// week, a gateway's spend. It prints as `5-hour`, `weekly Opus` or `spend`, to go before "limit".
///
/// The account's own sort first, and among them the shortest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Allowance {
    #[serde(default, skip_serializing_if = "Scope::is_account")]
    pub scope: Scope,
    /// The host's name for it, where the other two fields do not tell which it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The length of its windows, if that is known.
    pub minutes: Option<u64>,
}

impl Allowance {
    pub const FIVE_HOURS: Allowance = Allowance::lasting(record::Limit::FIVE_HOURS);
    pub const WEEK: Allowance = Allowance::lasting(record::Limit::WEEK);

    pub const fn lasting(minutes: u64) -> Allowance {
        Allowance { scope: Scope::Account, name: None, minutes: Some(minutes) }
    }

    pub fn of(limit: &record::Limit) -> Allowance {
        Allowance {
            scope: limit.scope.clone(),
            name: limit.name.clone(),
            minutes: limit.window_minutes.map(whole_length),
        }
    }

    /// Its length, if it counts every call and has no other name, as five hours and the week do.
    pub fn plain_minutes(&self) -> Option<u64> {
        self.minutes.filter(|_| self.scope.is_account() && self.name.is_none())
    }

    /// The host has given neither its length nor a name.
    pub(crate) fn has_stand_in_name(&self) -> bool {
        use record::Limit;
        matches!(self.name.as_deref(), Some(Limit::PRIMARY | Limit::SECONDARY | Limit::UNNAMED))
    }

    /// It lasts less than a day.
    pub fn is_short(&self) -> bool {
        self.minutes.is_some_and(|minutes| minutes < 1440)
    }

    /// The account's week, or one model's.
    pub fn is_weekly(&self) -> bool {
        self.minutes == Some(record::Limit::WEEK)
    }

    /// Whether it has its name from this model, as `Opus` has from `claude-opus-5-6`.
    pub fn is_named_after(&self, model: &str) -> bool {
        let words = |text: &str| {
            let words = text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
            Vec::from_iter(words.map(str::to_lowercase))
        };
        let name = words(self.model().or(self.name.as_deref()).unwrap_or_default());
        !name.is_empty() && words(model).windows(name.len()).any(|part| part == name)
    }

    /// Whether it is known to leave this model's calls alone.
    pub fn spares(&self, model: &str) -> bool {
        matches!(self.scope, Scope::Model(_)) && !self.is_named_after(model)
    }

    /// For a status line: `5h`, `Opus 7d` or `spend`.
    pub fn label(&self) -> String {
        let length = self.minutes.map(|minutes| match whole_length(minutes) {
            minutes @ ..60 => format!("{minutes}m"),
            minutes @ ..1440 => format!("{}h", minutes / 60),
            minutes => format!("{}d", minutes / 1440),
        });
        joined([self.model(), self.name.as_deref(), length.as_deref()])
    }

    fn model(&self) -> Option<&str> {
        match &self.scope {
            Scope::Account => None,
            Scope::Model(name) | Scope::UnnamedModel(name) => Some(name),
        }
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&joined([self.minutes.map(name).as_deref(), self.model(), self.name.as_deref()]))
    }
}

fn joined(words: [Option<&str>; 3]) -> String {
    Vec::from_iter(words.into_iter().flatten()).join(" ")
}

/// Hosts round a window's reset, and Codex may report its length a minute short.
pub const SAME_RESET_SECONDS: i64 = 600;

pub fn is_same_reset(one: i64, other: i64) -> bool {
    one.abs_diff(other) <= SAME_RESET_SECONDS as u64
}

/// A window's length in minutes, as the whole hours or days that are meant.
pub fn whole_length(minutes: u64) -> u64 {
    match minutes.min(525_600) {
        minutes @ ..55 => minutes,
        minutes @ ..1410 => (minutes + 30) / 60 * 60,
        minutes => (minutes + 720) / 1440 * 1440,
    }
}

/// `5-hour` or `weekly`, by a window's length in minutes.
pub fn name(minutes: u64) -> String {
    match whole_length(minutes) {
        10_080 => "weekly".into(),
        minutes @ ..60 => format!("{minutes}-minute"),
        minutes @ ..1440 => format!("{}-hour", minutes / 60),
        minutes => format!("{}-day", minutes / 1440),
    }
}

/// Use in a window only rises, but responses overtake each other. So it takes a large fall to tell
/// of a reset, or of another account.
pub fn has_fallen(from: f64, to: f64) -> bool {
    from - to >= (from / 2.0).clamp(10.0, 25.0)
}

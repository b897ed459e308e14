//! The levers that a tune can apply, and the line that each gets.

use octet_cli::Cell;
use octet_host::Host;
use serde::Serialize;

use super::hooks::Tally;
use crate::setting::Setting;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Lever {
    Threshold,
    AutomaticCompaction,
    IdleCompaction,
    KeepWarm,
    LongCache,
    OutputCap,
    NameOnlySkills,
    DeferredTools,
    NoSuggestions,
    NoPersonality,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// The logs show each time that the lever acted.
    Measured,
    /// No log shows what it left out.
    Estimated,
}

impl Lever {
    pub fn of(setting: &Setting) -> Lever {
        match setting {
            Setting::CompactAt(_) | Setting::ModelCompactsAt(..) => Lever::Threshold,
            Setting::Automatic => Lever::AutomaticCompaction,
            Setting::IdleCompactAt(_) => Lever::IdleCompaction,
            Setting::KeepWarm(_) => Lever::KeepWarm,
            Setting::LongCache => Lever::LongCache,
            Setting::OutputCap(_) => Lever::OutputCap,
            Setting::NameOnly(_) => Lever::NameOnlySkills,
            Setting::DeferTools(_) => Lever::DeferredTools,
            Setting::NoSuggestions => Lever::NoSuggestions,
            Setting::NoPersonality => Lever::NoPersonality,
        }
    }

    fn title(self) -> &'static str {
        match self {
            Lever::Threshold => "threshold",
            Lever::AutomaticCompaction => "automatic compactions",
            Lever::IdleCompaction => "idle compactions",
            Lever::KeepWarm => "keep-warm",
            Lever::LongCache => "1-hour cache",
            Lever::OutputCap => "cap on output",
            Lever::NameOnlySkills => "skills by name",
            Lever::DeferredTools => "deferred tools",
            Lever::NoSuggestions => "no suggestions",
            Lever::NoPersonality => "no personality",
        }
    }

    fn basis(self) -> Basis {
        match self {
            Lever::Threshold
            | Lever::AutomaticCompaction
            | Lever::IdleCompaction
            | Lever::KeepWarm
            | Lever::LongCache => Basis::Measured,
            _ => Basis::Estimated,
        }
    }

    /// What a hook carries out is in that hook's row already.
    fn row(self) -> &'static str {
        match self {
            Lever::AutomaticCompaction | Lever::IdleCompaction => QUEUE_ROW,
            Lever::KeepWarm => KEEP_WARM_ROW,
            _ => TUNE_ROW,
        }
    }
}

pub const QUEUE_ROW: &str = "compact-queue";
pub const KEEP_WARM_ROW: &str = "keep-warm";
pub const TUNE_ROW: &str = "tune";

#[derive(Serialize)]
pub struct Line {
    pub lever: Lever,
    pub basis: Basis,
    /// The row of the savings that has it.
    pub counted_in: &'static str,
    #[serde(flatten)]
    pub tally: Tally,
    pub net_usd: f64,
}

impl Line {
    pub const COLUMNS: [&str; 6] =
        ["host", "lever", "times", "measured", "estimated", "counted in"];

    pub fn new(lever: Lever, tally: Tally) -> Line {
        let net_usd = tally.net();
        Line { lever, basis: lever.basis(), counted_in: lever.row(), tally, net_usd }
    }

    pub fn cells(&self, host: Host) -> Vec<Cell> {
        let under =
            |basis| if self.basis == basis { Cell::usd(self.net_usd) } else { Cell::text("") };
        vec![
            Cell::text(host.id()),
            Cell::text(self.lever.title()),
            Cell::Count(self.tally.times),
            under(Basis::Measured),
            under(Basis::Estimated),
            Cell::text(self.counted_in),
        ]
    }
}

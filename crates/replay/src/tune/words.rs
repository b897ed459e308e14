//! Settings, and what hinders them, in sentences for the user.

use octet_common::{Tokens, text::count};
use octet_host::{Host, Obstacle};
use octet_ledger::History;

use super::{
    advice::{Advised, Share},
    trial::{Days, Score},
};
use crate::{reach::Hindrance, setting::Setting, simulation::Outcome};

/// Why a lever does not act.
pub fn exception(host: Host, setting: &Setting, hindrance: &Hindrance) -> String {
    let listed = |obstacle: &Obstacle| {
        Vec::from_iter(obstacle.origins.iter().map(ToString::to_string)).join(" and ")
    };
    let lever = lever_in_words(setting);
    match hindrance {
        Hindrance::Overruled(obstacle) => {
            let instead = match (setting, obstacle.compacts_at) {
                (_, Some(size)) => format!(" There {host} compacts at {}.", Tokens(size)),
                (Setting::CompactAt(_), None) => " It switches auto-compaction off.".into(),
                (_, None) => String::new(),
            };
            format!(
                "{lever} has no effect under {}, and is counted as saving nothing there.{instead}",
                listed(obstacle)
            )
        }
        Hindrance::Amplified(obstacle) => format!(
            "{lever} is left out: under {}, it would have {host} compact far sooner than it says.",
            listed(obstacle)
        ),
        Hindrance::SwitchedOff(key) => {
            format!("{lever} is left out, because you have switched off what does it ({key}).")
        }
        Hindrance::Variable(name) => {
            format!("{lever} is left out, because you have set {name}.")
        }
        Hindrance::NotInstalled(binary) => {
            format!("{lever} is left out, because {binary} is not installed.")
        }
    }
}

fn lever_in_words(setting: &Setting) -> &'static str {
    match setting {
        Setting::CompactAt(_) | Setting::ModelCompactsAt(..) => "A threshold",
        Setting::Automatic => "Compacting after an answer",
        Setting::OutputCap(_) => "A cap on output",
        Setting::LongCache => "A 1-hour cache",
        Setting::IdleCompactAt(_) => "Compacting an idle session",
        Setting::KeepWarm(_) => "Keeping the cache warm",
        Setting::NameOnly(_) => "A shorter list of skills",
        Setting::DeferTools(_) => "Deferring tools",
        Setting::NoSuggestions => "Turning prompt suggestions off",
        Setting::NoPersonality => "Leaving out the personality",
    }
}

/// What a setting does, and what the user gives up for it.
pub fn describe(
    history: &History,
    days: usize,
    setting: &Setting,
    without: &Score,
    with: &Score,
) -> Advised {
    let (before, after) = (without.usual(), with.usual());
    let how_often = |times: u64, noun: &str| {
        format!("{} ({:.1} a day)", count(times, noun), times as f64 / days as f64)
    };
    let compactions = match after.compactions.len().checked_sub(before.compactions.len()) {
        Some(more) => format!(
            "Adds {}. Each leaves the model a summary in place of the details.",
            how_often(more as u64, "compaction")
        ),
        None => "Adds no compaction.".to_owned(),
    };
    let also_subagents =
        match after.compactions_of_subagents.saturating_sub(before.compactions_of_subagents) {
            0 => format!("{compactions} Subagents compact at this size too."),
            some => format!(
                "{compactions} Subagents compact at this size too, and have {some} of them."
            ),
        };
    let (setting, cost) = match setting {
        Setting::CompactAt(size) if after.compactions.is_empty() => (
            format!("As a safeguard, compact at {} tokens", Tokens(*size)),
            "It would have changed none of your sessions. It keeps a longer one from growing costly, and holds for subagents too.".into(),
        ),
        Setting::CompactAt(size) => (format!("Compact at {} tokens", Tokens(*size)), also_subagents),
        Setting::ModelCompactsAt(model, size) => (
            format!("On {}, compact at {} tokens", history.name(*model), Tokens(*size)),
            also_subagents,
        ),
        Setting::Automatic => {
            ("Let Octet compact after an answer whenever that pays".into(), compactions)
        }
        Setting::IdleCompactAt(size) => (
            format!("Compact an idle session of {} tokens before its cache expires", Tokens(*size)),
            compactions,
        ),
        Setting::OutputCap(tokens) => (
            format!("Cap a command's output at {} tokens", Tokens(*tokens)),
            format!(
                "Cuts {}. The model has to ask for the rest.",
                how_often(after.capped_results, "result")
            ),
        ),
        Setting::LongCache => (
            "Keep the cache for 1 hour".into(),
            "Loses no detail. Each write to the cache costs more.".into(),
        ),
        Setting::KeepWarm(requests) => (
            format!(
                "Keep a large cache warm with up to {} in a pause",
                count((*requests).into(), "request")
            ),
            format!(
                "Loses no detail. Sends {} that you did not type. Each pause states a cap in dollars, and keeps it.",
                how_often(after.keep_warm_requests, "request")
            ),
        ),
        Setting::NameOnly(skills) => (
            "List the skills that you have never used by name alone".into(),
            format!("All can still be called, but the model no longer reads what they are for: {}.", skills.join(", ")),
        ),
        Setting::DeferTools(tools) => (
            "Describe the tools that you rarely use only when the model asks".into(),
            format!("The model knows their names, and takes one more request to load one: {}.", tools.join(", ")),
        ),
        Setting::NoSuggestions => {
            let basis = match with.has_guessed_suggestions() {
                true => "The saving is at most this much, since it assumes one after nearly every answer.",
                false if after.saved.total() == before.saved.total() => "Your history has none so far.",
                false => "The saving counts only those that the host's own totals show.",
            };
            (
                "Turn prompt suggestions off".into(),
                format!("The prompt box no longer suggests what to type next. Each suggestion sends the whole context again, and no log shows it. {basis}"),
            )
        }
        Setting::NoPersonality => (
            "Leave out the model's personality".into(),
            "It keeps every tool and skill. It is no longer told which style to write in, how often to report progress, or to name the flaws of its work in its answer.".into(),
        ),
    };
    let saving = Share(with.gains_over(without, Days::All).list);
    Advised { setting, saving, cost, is_in_force: false }
}

/// A threshold that the user has named is no safeguard, whatever it would have changed.
pub fn as_users_own(advised: &mut Advised, size: u64, outcome: &Outcome) {
    advised.setting = format!("Compact at {} tokens", Tokens(size));
    if outcome.compactions.is_empty() {
        advised.cost = "It would have added no compaction. It holds for subagents too.".into();
    }
}

//! What `octet tune` would offer now, for the commands that send the user there.
//!
//! The search takes far longer than any of them, so its result is kept.

use anyhow::Result;
use octet_common::{Timestamp, text::fingerprint};
use octet_host::{Host, InForce};
use octet_ledger::{Detail, History, Query};
use octet_session::{
    Selector,
    state::kinds::PROSPECT,
    tuning::{Preset, Tunes},
};
use serde::{Deserialize, Serialize};

use super::{Advice, Wish, advise};
use crate::{reach::Own, setting::Setting};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Prospect {
    pub host: Host,
    /// What a tune without flags would save. `None` if it would change nothing that saves.
    pub saving_percent: Option<f64>,
    /// The gentlest preset comes first.
    pub helps: Vec<Help>,
}

/// A setting that is not in force, and that would have saved.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Help {
    /// The preset that has to be asked for. `None` if a tune without flags has it.
    pub preset: Option<Preset>,
    pub means: Means,
}

/// How a setting saves.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Means {
    LessOverhead,
    NoSuggestions,
    Threshold,
    OutputCap,
    LongCache,
    KeepWarm,
    IdleCompaction,
}

impl Means {
    pub(super) fn of(setting: &Setting) -> Means {
        match setting {
            Setting::NameOnly(_) | Setting::DeferTools(_) | Setting::NoPersonality => {
                Means::LessOverhead
            }
            Setting::NoSuggestions => Means::NoSuggestions,
            Setting::CompactAt(_) | Setting::ModelCompactsAt(..) | Setting::Automatic => {
                Means::Threshold
            }
            Setting::OutputCap(_) => Means::OutputCap,
            Setting::LongCache => Means::LongCache,
            Setting::KeepWarm(_) => Means::KeepWarm,
            Setting::IdleCompactAt(_) => Means::IdleCompaction,
        }
    }
}

/// What the search was made on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Stamp {
    day: i32,
    /// Rounded, since one call in a hundred hardly moves the advice.
    calls: usize,
    /// A fingerprint of each of Octet's files, and of the user's own for each host.
    settings: Vec<String>,
}

impl Prospect {
    /// For each host of a history that was loaded with its facts. A tune goes by all of the user's own
    /// calls, whichever of them the history has, and by none of another folder.
    pub fn all(history: &History, own: Own) -> Result<Vec<Prospect>> {
        let Some(source) = &history.own_source else { return Ok(Vec::new()) };
        let in_force = Host::ALL.into_iter().filter_map(|host| InForce::general(host, None).ok());
        let files = in_force.map(|it| it.users_file().to_owned());
        let files = files.chain([own.home.config(), Tunes::path(own.home)]);
        let stamp = Stamp {
            day: Timestamp::now().local().date().to_julian_day(),
            calls: rounded(source.calls),
            settings: files.map(|it| fingerprint(&std::fs::read(it).unwrap_or_default())).collect(),
        };
        let search = |history: &History| {
            Ok(advise(history, own, &Wish::default())?.iter().map(Prospect::of).collect())
        };
        let place = PROSPECT.of(own.home, &std::env::current_dir()?);
        place.part(source.host.map_or("all", |host| host.id())).cache().get_or_make(stamp, || {
            if history.calls().count() == source.calls {
                return search(history);
            }
            let selector = Selector { host: source.host, ..Selector::default() };
            let query = Query { selector, ..Query::default() };
            search(&History::load(own.home, own.settings, &query, Detail::Facts)?)
        })
    }

    fn of(advice: &Advice) -> Prospect {
        let mut helps = Vec::new();
        for offer in &advice.presets {
            let is_chosen = Some(offer.preset) == advice.preset;
            // A gentler preset would take settings back, and naming any drops the user's own threshold.
            if is_chosen || (Some(offer.preset) > advice.preset && !advice.is_own_threshold) {
                let preset = (!is_chosen).then_some(offer.preset);
                helps.extend(offer.new_means.iter().map(|&means| Help { preset, means }));
            }
        }
        let percent = advice.gain().rounded_percent();
        let saves = percent > 0.0 && helps.iter().any(|help| help.preset.is_none());
        Prospect { host: advice.host, saving_percent: saves.then_some(percent), helps }
    }

    /// What a tune would save, as `31% on Claude Code`. `None` if there is nothing to gain.
    pub fn saving(all: &[Prospect]) -> Option<String> {
        let figure = |it: &Prospect| Some(format!("{:.0}% on {}", it.saving_percent?, it.host));
        let figures = Vec::from_iter(all.iter().filter_map(figure));
        (!figures.is_empty()).then(|| figures.join(" and "))
    }
}

/// Down to its first seven binary digits.
fn rounded(count: usize) -> usize {
    let dropped = count.max(1).ilog2().saturating_sub(6);
    count >> dropped << dropped
}

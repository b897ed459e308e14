//! One thing that a tune can set.

use octet_ledger::{History, Name};
use octet_pricing::{CacheLife, canonical_id};
use octet_session::tuning::{CacheTtl, Levers, Unused};
use octet_transcript::record::PartKind;

use crate::{policies::Policy, simulation::Outcome};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Setting {
    CompactAt(u64),
    ModelCompactsAt(Name, u64),
    Automatic,
    OutputCap(u64),
    LongCache,
    IdleCompactAt(u64),
    KeepWarm(u32),
    /// These skills are listed without their descriptions.
    NameOnly(Vec<String>),
    /// These tools of the host's are described only when the model asks for one.
    DeferTools(Vec<String>),
    NoSuggestions,
    NoPersonality,
}

impl Setting {
    /// It loses no detail, and every preset may have it.
    pub fn is_light(&self) -> bool {
        self.policy().is_none()
    }

    /// Whether a tune can have only one of the two.
    pub fn is_a_rival_of(&self, other: &Setting) -> bool {
        use Setting::*;
        match (self, other) {
            (ModelCompactsAt(one, _), ModelCompactsAt(other, _)) => one == other,
            (CompactAt(_), Automatic) | (Automatic, CompactAt(_)) => true,
            // A pause is either bridged or used for a compaction.
            (KeepWarm(_), IdleCompactAt(_)) | (IdleCompactAt(_), KeepWarm(_)) => true,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// `None` for one that changes no decision, only what is sent.
    pub fn policy(&self) -> Option<Policy> {
        Some(match *self {
            Setting::CompactAt(size) => Policy::BetweenCallsFrom(size),
            Setting::ModelCompactsAt(model, size) => Policy::ModelBetweenCallsFrom(model, size),
            Setting::Automatic => Policy::Automatic,
            Setting::OutputCap(tokens) => Policy::OutputCap(tokens),
            Setting::LongCache => Policy::Cache(CacheLife::Long),
            Setting::IdleCompactAt(size) => Policy::IdleOfferFrom(size),
            Setting::KeepWarm(requests) => Policy::KeepWarm(requests),
            Setting::NameOnly(_)
            | Setting::DeferTools(_)
            | Setting::NoSuggestions
            | Setting::NoPersonality => return None,
        })
    }

    /// `replay` has this setting in it.
    pub fn put_into(&self, levers: &mut Levers, history: &History, replay: &Outcome) {
        match self {
            Setting::CompactAt(size) => levers.compact_at = Some(*size),
            Setting::ModelCompactsAt(model, size) => {
                levers.compact_at_by_model.insert(canonical_id(history.name(*model)), *size);
            }
            Setting::Automatic => {
                let mut sizes = replay.compactions.clone();
                sizes.sort_unstable();
                levers.automatic = true;
                levers.compact_at = sizes.get(sizes.len() / 2).map(|size| size / 1000 * 1000);
            }
            Setting::OutputCap(tokens) => levers.output_cap = Some(*tokens),
            Setting::LongCache => levers.cache_ttl = Some(CacheTtl::OneHour),
            Setting::IdleCompactAt(size) => levers.idle_compact_at = Some(*size),
            Setting::KeepWarm(requests) => levers.keep_warm = *requests,
            Setting::NameOnly(skills) => {
                let unused = |name: &String| Unused { kind: PartKind::Skill, name: name.clone() };
                levers.name_only = skills.iter().map(unused).collect();
            }
            Setting::DeferTools(tools) => levers.deferred_tools.clone_from(tools),
            Setting::NoSuggestions => levers.no_suggestions = true,
            Setting::NoPersonality => levers.no_personality = true,
        }
    }

    pub fn all_in(levers: &Levers, history: &History) -> Vec<Setting> {
        let compaction = match levers.automatic {
            true => Some(Setting::Automatic),
            false => levers.compact_at.map(Setting::CompactAt),
        };
        let by_model = history.names().filter_map(|(model, id)| {
            Some(Setting::ModelCompactsAt(
                model,
                *levers.compact_at_by_model.get(&canonical_id(id))?,
            ))
        });
        let skills = Vec::from_iter(levers.skills().map(str::to_owned));
        let tools = &levers.deferred_tools;
        let others = [
            levers.output_cap.map(Setting::OutputCap),
            levers.cache_ttl.map(|_| Setting::LongCache),
            levers.idle_compact_at.map(Setting::IdleCompactAt),
            (levers.keep_warm > 0).then_some(Setting::KeepWarm(levers.keep_warm)),
            (!skills.is_empty()).then_some(Setting::NameOnly(skills)),
            (!tools.is_empty()).then(|| Setting::DeferTools(tools.clone())),
            levers.no_suggestions.then_some(Setting::NoSuggestions),
            levers.no_personality.then_some(Setting::NoPersonality),
        ];
        compaction.into_iter().chain(by_model).chain(others.into_iter().flatten()).collect()
    }
}

//! Where a setting would really act. The replay counts it only there, and the advice names the rest.

use std::{cell::RefCell, collections::HashMap};

use anyhow::Result;
use octet_common::{
    Home, Tokens,
    settings::{Origin, Settings, Spec, catalog},
};
use octet_host::{Host, InForce, Lever, Model, Obstacle};
use octet_ledger::{History, Name};
use octet_policy::compaction::CARRY_BYTES;
use octet_pricing::canonical_id;
use octet_session::tuning::Tunes;

use crate::{places::Places, policies::Policy, setting::Setting, thread::Thread, tune::basis};

/// The mod is installed with this program.
const QUEUE: &str = "compact-queue";
const GATE: &str = "cache-age-gate";
const NOTES: &str = "nap-note";

/// Octet's own side: what is installed, and what is switched off.
#[derive(Clone, Copy)]
pub struct Own<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
}

impl Own<'_> {
    /// What the carry-over adds after a compaction, at most.
    pub(crate) fn carried_tokens(self) -> u64 {
        let is_on = self.settings.get(&catalog::CARRY) && !self.settings.is_off(NOTES);
        if is_on && !self.lacks(NOTES) { Tokens::in_bytes(CARRY_BYTES as u64).0 } else { 0 }
    }

    /// Before an install, the advice is for a whole one.
    fn lacks(self, binary: &str) -> bool {
        self.home.has("octet") && !self.home.has(binary)
    }
}

/// Why a setting would not do what it says.
#[derive(Clone, Debug, PartialEq)]
pub enum Hindrance {
    /// Other settings of the host decide in its place.
    Overruled(Obstacle),
    /// With other settings of the host, it would bring a compaction far sooner than it says.
    Amplified(Obstacle),
    /// One of Octet's switches, by its key.
    SwitchedOff(String),
    /// A variable that beats Octet's config.json.
    Variable(String),
    NotInstalled(&'static str),
}

impl Hindrance {
    fn under(origin: octet_host::Origin) -> Hindrance {
        Hindrance::Overruled(Obstacle { origins: vec![origin], compacts_at: None })
    }
}

pub struct Reach<'a> {
    history: &'a History,
    pub own: Own<'a>,
    host: Host,
    pub places: Places,
    answers: RefCell<HashMap<Question<'a>, Option<Hindrance>>>,
}

/// Thousands of conversations ask the same few.
#[derive(PartialEq, Eq, Hash)]
struct Question<'a> {
    setting: Setting,
    folder: &'a str,
    model: Name,
}

impl<'a> Reach<'a> {
    pub fn new(history: &'a History, own: Own<'a>, host: Host) -> Result<Reach<'a>> {
        Ok(Reach::among(history, own, host, Places::of(history, host)?))
    }

    /// On the settings that a tune builds on. See [`basis`].
    pub fn untuned(
        history: &'a History,
        own: Own<'a>,
        tunes: &Tunes,
        host: Host,
        is_own_threshold: bool,
    ) -> Result<Reach<'a>> {
        let places = Places::as_if(history, host, |it| basis(tunes, host, &it, is_own_threshold))?;
        Ok(Reach::among(history, own, host, places))
    }

    fn among(history: &'a History, own: Own<'a>, host: Host, places: Places) -> Reach<'a> {
        Reach { history, own, host, places, answers: RefCell::default() }
    }

    /// Whether the user's own file can have the host do this, and no folder would be the worse for it.
    pub fn allows(&self, setting: &Setting) -> bool {
        let is_amplified =
            |place| matches!(self.hindrance(setting, place, None), Some(Hindrance::Amplified(_)));
        let has_a_way = match *setting {
            Setting::ModelCompactsAt(model, size) => {
                self.has_a_way(Lever::CompactAt { size, model: Some(self.history.name(model)) })
            }
            _ => true,
        };
        has_a_way
            && self.hindrance(setting, &self.places.general, None).is_none()
            && !self.places.all().any(is_amplified)
    }

    /// Whether a setting can be had, and would have acted in any of these conversations.
    pub fn is_open(&self, setting: &Setting, threads: &[Thread]) -> bool {
        self.allows(setting) && threads.iter().any(|thread| self.acts_in(setting, thread))
    }

    /// For each conversation, what these settings really do in it.
    pub fn policies(&self, settings: &[Setting], threads: &[Thread]) -> Vec<Vec<Policy>> {
        let in_thread = |thread| {
            let acting = settings.iter().filter(|setting| self.acts_in(setting, thread));
            acting.filter_map(Setting::policy).collect()
        };
        threads.iter().map(in_thread).collect()
    }

    /// A project that has suggestions off already hinders nothing, and gains nothing.
    pub fn acts_in(&self, setting: &Setting, thread: &Thread) -> bool {
        let session = || self.history.session_of(self.history.log(thread.steps[0].call));
        let is_in_vain = *setting == Setting::NoSuggestions
            && self.places.of_session(session()).entries(Lever::NoSuggestions).is_none();
        !is_in_vain && self.hindrance_in(setting, thread).is_none()
    }

    /// Each once, in these conversations or anywhere else that is known.
    pub fn hindrances(&self, setting: &Setting, threads: &[Thread]) -> Vec<Hindrance> {
        let in_places = self.places.all().filter_map(|place| self.hindrance(setting, place, None));
        let in_threads = threads.iter().filter_map(|thread| self.hindrance_in(setting, thread));
        let mut all = Vec::new();
        for hindrance in in_places.chain(in_threads) {
            if !all.contains(&hindrance) {
                all.push(hindrance);
            }
        }
        all
    }

    /// Whether the host has a harmless way to do this.
    pub fn has_a_way(&self, lever: Lever) -> bool {
        self.places.general.entries(lever).is_some()
    }

    fn hindrance_in(&self, setting: &Setting, thread: &Thread) -> Option<Hindrance> {
        let first = &thread.steps[0];
        let (session, model) =
            (self.history.session_of(self.history.log(first.call)), first.model());
        let question = Question { setting: setting.clone(), folder: &session.project, model };
        let answer = || {
            let id = canonical_id(self.history.name(model));
            self.hindrance(setting, self.places.of_session(session), Some(&id))
        };
        self.answers.borrow_mut().entry(question).or_insert_with(answer).clone()
    }

    fn hindrance(
        &self,
        setting: &Setting,
        place: &InForce,
        model: Option<&str>,
    ) -> Option<Hindrance> {
        let of_host =
            |lever: Lever, model: Option<&str>| self.of_host(lever, place, &Model::largest(model));
        match *setting {
            Setting::CompactAt(size) => of_host(Lever::CompactAt { size, model: None }, model),
            Setting::ModelCompactsAt(name, size) => {
                let id = canonical_id(self.history.name(name));
                of_host(Lever::CompactAt { size, model: Some(&id) }, Some(&id))
            }
            Setting::OutputCap(tokens) => of_host(Lever::OutputCap(tokens), model),
            Setting::LongCache => of_host(Lever::LongCache, model),
            // Where a project has its own word on one of them, that is a few tokens.
            Setting::NameOnly(_) => None,
            Setting::DeferTools(_) => {
                let origin = || place.mod_off().or_else(|| place.tool_search_off());
                self.of_hook(QUEUE, &catalog::DEFERRED_TOOLS.spec, place)
                    .or_else(|| origin().map(Hindrance::under))
            }
            Setting::NoSuggestions => of_host(Lever::NoSuggestions, model),
            Setting::NoPersonality => of_host(Lever::NoPersonality, model),
            Setting::Automatic => self.of_hook(QUEUE, &catalog::QUEUE_AUTO.spec, place),
            Setting::IdleCompactAt(_) => self.of_hook(QUEUE, &self.host.idle_at().spec, place),
            Setting::KeepWarm(_) => self.of_hook(GATE, &catalog::KEEP_WARM.spec, place),
        }
    }

    fn of_host(&self, lever: Lever, place: &InForce, model: &Model) -> Option<Hindrance> {
        let obstacle = place.obstacle(lever, &self.places.general.entries(lever)?, model)?;
        let is_amplified = match (lever, obstacle.compacts_at) {
            (Lever::CompactAt { size, .. }, Some(at)) => {
                at < size && Some(at) < place.compaction(model).at
            }
            _ => false,
        };
        Some(if is_amplified {
            Hindrance::Amplified(obstacle)
        } else {
            Hindrance::Overruled(obstacle)
        })
    }

    /// For a setting of Octet's, which this binary carries out.
    fn of_hook(&self, binary: &'static str, spec: &Spec, place: &InForce) -> Option<Hindrance> {
        let settings = self.own.settings;
        if settings.get(&catalog::OFF) {
            return Some(Hindrance::SwitchedOff(catalog::OFF.spec.key.into()));
        }
        if settings.is_off(binary) {
            return Some(Hindrance::SwitchedOff(format!("{binary}.off")));
        }
        if settings.given(spec.key).is_some_and(|(_, origin)| origin == Origin::Environment) {
            return Some(Hindrance::Variable(spec.variable()));
        }
        if let Some(name) = [binary, QUEUE].into_iter().find(|name| self.own.lacks(name)) {
            return Some(Hindrance::NotInstalled(name));
        }
        let has_other_route = binary == QUEUE && settings.get(&catalog::QUEUE_TMUX);
        let origin = place.hooks_off().or(place.mod_off().filter(|_| !has_other_route))?;
        Some(Hindrance::under(origin))
    }
}

//! Which of an allowance's windows a call belongs to. Mostly its time tells, but one model's allowance
//! has only that model's calls, and the windows of two accounts overlap.

use std::{
    cell::OnceCell,
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use octet_common::{Span, Timestamp};
use octet_transcript::record::Scope;

use crate::{
    allowance::Allowance,
    cutting::{Draft, Sighting, WITH_ITS_CALL},
    spend::Spend,
    windows::Window,
};

/// The call that opens a window may be logged shortly before the start that the host gives.
const LEAD: Span = Span::minutes(5);

/// How well a window's readings speak for a call. The greatest wins.
#[derive(PartialEq, PartialOrd)]
struct Claim {
    is_by_own_session: bool,
    nearest: Option<Nearest>,
}

/// The reading that is nearest to a call.
#[derive(PartialEq, PartialOrd)]
enum Nearest {
    Later(Reverse<Timestamp>),
    Earlier(Timestamp),
    WithIt(Reverse<Timestamp>),
}

/// When a window was heard of, in order: by each session, and under `None` by any.
struct Times<'a>(BTreeMap<Option<&'a str>, Vec<Timestamp>>);

impl<'a> Times<'a> {
    fn of(draft: &Draft<'a>) -> Times<'a> {
        let mut times = BTreeMap::<_, Vec<_>>::new();
        for &Sighting { since, at, session } in &draft.sightings {
            times.entry(session).or_default().extend([since, at]);
            times.entry(None).or_default().extend([since, at]);
        }
        times.values_mut().for_each(|times| times.sort());
        Times(times)
    }

    fn claim(&self, spend: &Spend<'a>) -> Claim {
        let own = self.0.get(&Some(spend.session));
        let times = own.or(self.0.get(&None)).map_or(&[][..], Vec::as_slice);
        let (earlier, later) = times.split_at(times.partition_point(|at| *at < spend.at));
        let nearest = match (earlier.last(), later.first()) {
            (_, Some(&at)) if at - spend.at <= WITH_ITS_CALL => Some(Nearest::WithIt(Reverse(at))),
            (Some(&at), _) => Some(Nearest::Earlier(at)),
            (None, later) => later.map(|&at| Nearest::Later(Reverse(at))),
        };
        Claim { is_by_own_session: own.is_some(), nearest }
    }
}

/// `drafts` are one allowance's, by their starts. `spends` are in the order of their times.
pub fn give_out<'a>(spends: &[Spend<'a>], drafts: Vec<Draft<'a>>) -> Vec<Window> {
    let Some(first) = drafts.first() else { return Vec::new() };
    let models = models_of(&first.window.allowance, spends, &drafts);
    let counts = |position: &usize| {
        models.as_ref().is_none_or(|models| models.contains(spends[*position].model))
    };
    let between = |from: Timestamp, to: Timestamp| {
        let position = |time| spends.partition_point(|spend| spend.at < time);
        (position(from)..position(to)).filter(counts)
    };

    let times = Vec::from_iter(drafts.iter().map(|_| OnceCell::new()));
    let claim = |index: usize, position: usize| {
        times[index].get_or_init(|| Times::of(&drafts[index])).claim(&spends[position])
    };
    let mut owners = vec![None; spends.len()];
    for (index, Draft { window, .. }) in drafts.iter().enumerate() {
        for position in between(window.start, window.end) {
            if owners[position].is_none_or(|other| claim(index, position) >= claim(other, position))
            {
                owners[position] = Some(index);
            }
        }
    }
    for (index, Draft { window, .. }) in drafts.iter().enumerate() {
        for position in between(window.start - LEAD, window.start) {
            owners[position].get_or_insert(index);
        }
    }

    let mut windows = Vec::from_iter(drafts.into_iter().map(|draft| draft.window));
    for (position, owner) in owners.into_iter().enumerate() {
        if let Some(window) = owner.map(|index| &mut windows[index]) {
            window.start = window.start.min(spends[position].at);
            window.spends.push(position);
        }
    }
    windows
}

/// The models whose calls an allowance counts. `None` stands for all.
fn models_of<'a>(
    allowance: &Allowance,
    spends: &[Spend<'a>],
    drafts: &[Draft],
) -> Option<BTreeSet<&'a str>> {
    if allowance.plain_minutes().is_some() {
        return None;
    }
    let mut named = BTreeSet::new();
    named.extend(spends.iter().map(|spend| spend.model));
    named.retain(|model| allowance.is_named_after(model));
    match allowance.scope {
        Scope::Account if named.is_empty() => None,
        Scope::UnnamedModel(_) if named.is_empty() => {
            Some(drafts.iter().filter_map(|draft| model_at_the_peak(spends, draft)).collect())
        }
        _ => Some(named),
    }
}

/// The model that the session was on which first saw the window at its highest.
fn model_at_the_peak<'a>(spends: &[Spend<'a>], draft: &Draft) -> Option<&'a str> {
    let peak = draft.window.levels.last()?.at;
    let session = draft.sightings.iter().find(|it| it.at == peak)?.session;
    let so_far = &spends[..spends.partition_point(|spend| spend.at <= peak)];
    let own = so_far.iter().rfind(|it| Some(it.session) == session && it.subagent.is_none());
    own.or(so_far.last()).map(|spend| spend.model)
}

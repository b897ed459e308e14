//! One allowance's readings, cut into windows.
//!
//! Readings with the same reset are of one window, until its use falls. That is a reset which kept
//! the date, unless the old figure comes back: then it was taken back, or a stale reading.

use octet_common::{Span, Timestamp};
use octet_transcript::record;

use crate::{
    allowance::{Allowance, has_fallen, is_same_reset},
    limit::Limit,
    report::is_from_the_future,
    spend::Spend,
    windows::{Level, Window},
};

/// A reading follows its call by no more than this.
pub const WITH_ITS_CALL: Span = Span::minutes(1);
/// A reading is of one of the windows that were last heard of, or of a new one.
const WINDOWS_IN_MIND: usize = 32;
/// An old figure is back if it is reached again in a leap of so many points, or so soon.
const LEAP: f64 = 10.0;
const SOON: Span = Span::minutes(10);

/// A session has been told of a window.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    /// The time of the call that brought it, where Octet learnt of it only later.
    pub since: Timestamp,
    pub at: Timestamp,
    pub session: Option<&'a str>,
}

/// A window, with the readings that tell of it.
pub struct Draft<'a> {
    pub window: Window,
    pub sightings: Vec<Sighting<'a>>,
    latest_percent: f64,
    /// What the window was until its use fell.
    before_a_fall: Option<Box<Draft<'a>>>,
}

/// The windows of one allowance, in the order in which they were last heard of.
pub struct Lane<'a> {
    pub allowance: Allowance,
    pub latest: Option<Limit>,
    drafts: Vec<Draft<'a>>,
}

impl<'a> Draft<'a> {
    fn new(limit: &Limit, at: Timestamp) -> Draft<'a> {
        let mut window = Window::new(limit.allowance.clone(), at, at);
        window.has_known_reset = false;
        window.end = at + length(&limit.allowance).unwrap_or(UNKNOWN_LENGTH);
        Draft { window, sightings: Vec::new(), latest_percent: 0.0, before_a_fall: None }
    }

    fn fits(&self, limit: &Limit, at: Timestamp) -> bool {
        match self.window.reset().zip(limit.resets_at) {
            Some((known, new)) => is_same_reset(known.unix(), new),
            None => at < self.window.end,
        }
    }

    fn highest(&self) -> f64 {
        self.window.percent.unwrap_or_default()
    }

    fn first_seen(&self) -> Timestamp {
        self.sightings.iter().map(|it| it.at).min().unwrap_or(self.window.start)
    }

    fn last_seen(&self) -> Timestamp {
        self.sightings.last().map_or(self.window.start, |it| it.at)
    }

    /// The draft that a reading of this percentage goes on with.
    fn followed_by(mut self, limit: &Limit, at: Timestamp) -> Draft<'a> {
        let has_leapt = limit.percent - self.latest_percent >= LEAP;
        let is_soon = self.sightings.first().is_some_and(|fall| at - fall.at <= SOON);
        let is_back = |before: &mut Box<Draft>| {
            (has_leapt || is_soon) && limit.percent + 1.0 >= before.highest()
        };
        if let Some(mut before) = self.before_a_fall.take_if(is_back) {
            before.sightings.extend(self.sightings);
            return *before;
        }
        match has_fallen(self.highest(), limit.percent) {
            true => Draft { before_a_fall: Some(Box::new(self)), ..Draft::new(limit, at) },
            false => self,
        }
    }

    fn take(&mut self, limit: &Limit, sighting: Sighting<'a>, now: Timestamp) {
        let (window, at, percent) = (&mut self.window, sighting.at, limit.percent);
        match (limit.reset(), length(&limit.allowance)) {
            (Some(reset), _) => (window.end, window.has_known_reset) = (reset, true),
            (None, None) if !window.has_known_reset => window.end = at + UNKNOWN_LENGTH,
            (None, _) => {}
        }
        let is_new_high = percent > window.levels.last().map_or(0.0, |level| level.percent);
        if is_new_high && !is_from_the_future(at, now) {
            window.levels.push(Level { at, percent });
        }
        if percent >= 100.0 {
            window.mark_hit(at);
        }
        window.percent = Some(percent.max(window.percent.unwrap_or_default()));
        self.latest_percent = percent;
        self.sightings.push(sighting);
    }

    /// `free_from` is when the window before it ended.
    fn find_start(&mut self, free_from: Timestamp, spends: &[Spend], now: Timestamp) {
        let (first_seen, length) = (self.first_seen(), length(&self.window.allowance));
        let by_reset = self.window.reset().zip(length).map(|(reset, length)| reset - length);
        // If that is yet to come, the clock is behind.
        self.window.start = by_reset.filter(|it| *it <= now.max(first_seen)).unwrap_or_else(|| {
            let earliest = length.map_or(free_from, |length| free_from.max(first_seen - length));
            let session = self.sightings.first().and_then(|it| it.session);
            let since = &spends[spends.partition_point(|spend| spend.at < earliest)..];
            let mut before = since.iter().take_while(|spend| spend.at < first_seen);
            before.find(|spend| Some(spend.session) == session).map_or(first_seen, |it| it.at)
        });
    }
}

/// A reading with neither length nor reset is believed for so long.
const UNKNOWN_LENGTH: Span = Span::minutes(record::Limit::WEEK as u32);

fn length(allowance: &Allowance) -> Option<Span> {
    allowance.minutes.map(|minutes| Span::minutes(minutes as u32))
}

impl<'a> Lane<'a> {
    pub fn new(allowance: Allowance) -> Lane<'a> {
        Lane { allowance, latest: None, drafts: Vec::new() }
    }

    fn position(&self, limit: &Limit, at: Timestamp) -> Option<usize> {
        let latest_first = self.drafts.iter().enumerate().rev();
        latest_first
            .take(WINDOWS_IN_MIND)
            .find(|(_, it)| it.fits(limit, at))
            .map(|(index, _)| index)
    }

    /// Readings come in the order in which they were taken. This one held until `last_seen`.
    pub fn add(
        &mut self,
        limit: &Limit,
        first: Sighting<'a>,
        last_seen: Timestamp,
        now: Timestamp,
    ) {
        let mut draft = match self.position(limit, first.at) {
            Some(index) => self.drafts.remove(index).followed_by(limit, first.at),
            None => Draft::new(limit, first.at),
        };
        draft.take(limit, first, now);
        if last_seen > first.at {
            draft.sightings.push(Sighting { since: last_seen, at: last_seen, ..first });
        }
        self.drafts.push(draft);
    }

    /// Marks the window that the present limit is of, once all readings have been added.
    pub fn open(&mut self, limit: &Limit, now: Timestamp) {
        let index = self.position(limit, now).unwrap_or_else(|| {
            self.add(limit, Sighting { since: now, at: now, session: None }, now, now);
            self.drafts.len() - 1
        });
        let window = &mut self.drafts[index].window;
        (window.is_open, window.percent) = (true, Some(limit.percent));
        window.has_known_reset = limit.resets_at.is_some();
        window.end = limit.reset().unwrap_or(window.end);
    }

    /// By their starts. `plan_changes` are the times of the first readings of other plans or accounts.
    pub fn finish(
        mut self,
        spends: &[Spend],
        plan_changes: &[Timestamp],
        now: Timestamp,
    ) -> Vec<Draft<'a>> {
        // Until its first use a window has no reset of its own, and each reading gives a new one.
        self.drafts
            .retain(|it| it.highest() > 0.0 || it.window.is_open || it.before_a_fall.is_some());
        self.drafts.sort_by_cached_key(Draft::first_seen);

        let mut all: Vec<Draft> = Vec::new();
        for mut draft in self.drafts {
            while let Some(mut before) = draft.before_a_fall.take() {
                before.window.end = draft.first_seen();
                let since = draft.sightings.first().map_or(before.window.end, |fall| fall.since);
                draft.window.start = since - WITH_ITS_CALL;
                all.push(std::mem::replace(&mut draft, *before));
            }
            let first_seen = draft.first_seen();
            let last_end = all.iter().rev().map(|it| it.window.end).find(|end| *end <= first_seen);
            draft.find_start(last_end.unwrap_or(Timestamp::from_unix(0)), spends, now);
            all.push(draft);
        }
        all.sort_by_key(|draft| draft.window.start);

        // A window ends early where the same account's next one began after its last reading.
        for next in 1..all.len() {
            let (start, first_seen) = (all[next].window.start, all[next].first_seen());
            let earlier = &mut all[next - 1];
            let last_seen = earlier.last_seen();
            let is_other = plan_changes.iter().any(|at| last_seen < *at && *at <= first_seen);
            if !earlier.window.is_open && !is_other && last_seen < start {
                earlier.window.end = earlier.window.end.min(start);
            }
        }
        all
    }
}

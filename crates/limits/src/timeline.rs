//! All that an account's readings and spends say about its limits.

use octet_common::Timestamp;
use octet_transcript::record::{self, Limits};

use crate::{
    allowance::{Allowance, is_same_reset},
    cutting::{Lane, Sighting},
    fit::Fit,
    fitting::{self, Fitted},
    forecast::Week,
    habit::Habit,
    limit::{Limit, identify},
    ownership,
    report::{Report, is_from_the_future},
    spend::Spend,
    windows::{self, Window},
};

/// What one log, or the hooks' spool, says of an account's limits.
#[derive(Clone, Copy, Default)]
pub struct Source<'a> {
    /// The log's, as a [`Spend`] names it.
    pub session: Option<&'a str>,
    /// In the order of their times.
    pub readings: &'a [Limits],
    /// When a request was refused.
    pub hits: &'a [Timestamp],
}

pub struct Timeline {
    /// By their allowance, and then by their start.
    pub windows: Vec<Window>,
    /// For each of the account's plain allowances that has readings, the shortest first.
    pub fits: Vec<Fitted>,
    pub habit: Option<Habit>,
    /// As hooks have them.
    present_limits: Vec<Limit>,
}

#[derive(Clone, Copy)]
struct Reading<'a> {
    limits: &'a Limits,
    session: Option<&'a str>,
}

impl Timeline {
    /// `spends` are in the order of their times.
    pub fn of<'a>(spends: &[Spend<'a>], sources: &[Source<'a>], now: Timestamp) -> Timeline {
        let readings = in_order(sources, now);
        let plan_changes = plan_changes(&readings, now);
        let present = present(sources, now);

        let mut windows = Vec::new();
        for lane in lanes(&readings, &present, now) {
            windows.extend(ownership::give_out(spends, lane.finish(spends, &plan_changes, now)));
        }
        let short =
            Vec::from_iter(windows.iter().filter(|it| it.allowance == Allowance::FIVE_HOURS));
        let blocks = windows::inferred(spends, &short, now);
        windows.extend(blocks);
        windows.sort_by(|a, b| (&a.allowance, a.start).cmp(&(&b.allowance, b.start)));
        for source in sources {
            source.hits.iter().for_each(|hit| mark_hit(&mut windows, source, *hit));
        }

        let lanes = windows.chunk_by_mut(|a, b| a.allowance == b.allowance);
        let fits = lanes.filter_map(|lane| fitting::run(spends, lane, &plan_changes)).collect();
        let weeks = Vec::from_iter(windows.iter().filter(|it| it.allowance == Allowance::WEEK));
        let habit = Habit::learn(spends, &weeks, now);
        Timeline { windows, fits, habit, present_limits: present }
    }

    /// The present week of a weekly allowance.
    pub fn week(&self, allowance: &Allowance, now: Timestamp) -> Option<Week> {
        let limit = self.present_limits.iter().find(|limit| limit.allowance == *allowance)?;
        Some(Week { habit: self.habit.unwrap_or_default(), ..limit.week(now)? })
    }

    /// Each allowance's present window, where a host has reported one.
    pub fn present(&self) -> impl Iterator<Item = &Window> {
        self.windows.iter().filter(|window| window.is_open && !window.is_inferred())
    }

    /// For the shortest window whose fit is good. It has no rates if none is.
    pub fn good_fit(&self) -> Fit {
        let good = self.fits.iter().map(|it| &it.fit).find(|fit| !fit.rates.is_empty());
        good.cloned().unwrap_or_default()
    }
}

fn all_readings<'a>(sources: &[Source<'a>]) -> Vec<Reading<'a>> {
    let mut readings = Vec::new();
    for source in sources {
        readings.extend(source.readings.iter().map(|limits| Reading {
            limits,
            session: source.session.or(limits.session.as_ref().map(|id| id.as_str())),
        }));
    }
    readings
}

/// What hooks would have come to, had they been given all these readings.
fn present(sources: &[Source], now: Timestamp) -> Vec<Limit> {
    let mut readings = all_readings(sources);
    readings.sort_by_key(|reading| reading.limits.last_seen());
    let is_over = |reading: &Reading| reading.limits.windows.iter().all(|it| it.has_reset(now));
    // Of all that is over, only the last whole reading matters: the next may be of another account.
    let over = &readings[..readings.iter().take_while(|it| is_over(it)).count()];
    let first = over.iter().rposition(|it| Report::is_whole_reading(it.limits));

    let mut report = Report::default();
    for Reading { limits, session } in &readings[first.unwrap_or(over.len())..] {
        let session = session.and_then(|id| id.parse().ok());
        report.take(&Report::of(session.as_ref(), limits), now);
    }
    report.present(now)
}

/// In the order in which they were taken, and without those in which a window had already reset.
fn in_order<'a>(sources: &[Source<'a>], now: Timestamp) -> Vec<Reading<'a>> {
    let mut readings = all_readings(sources);
    readings
        .retain(|Reading { limits, .. }| !limits.windows.iter().any(|it| it.has_reset(limits.at)));
    readings.sort_by_key(|reading| {
        let at = reading.limits.at.min(reading.limits.last_seen());
        (!is_from_the_future(at, now), at)
    });
    readings
}

/// When a reading was of another plan or account than the one before.
fn plan_changes(readings: &[Reading], now: Timestamp) -> Vec<Timestamp> {
    let (mut changes, mut earlier) = (Vec::new(), Report::default());
    let past = readings.iter().map(|it| it.limits).filter(|it| !is_from_the_future(it.at, now));
    for limits in past.filter(|it| Report::is_whole_reading(it)) {
        let report = Report::of(None, limits);
        changes.extend(report.is_other_plan_than(&earlier).then_some(limits.at));
        earlier = report;
    }
    changes
}

fn lanes<'a>(readings: &[Reading<'a>], present: &[Limit], now: Timestamp) -> Vec<Lane<'a>> {
    let (mut lanes, mut reading) = (Vec::<Lane>::new(), Vec::new());
    for &Reading { limits, session } in readings {
        let (at, last_seen) = (limits.at, limits.last_seen());
        let sighting = Sighting { since: at.min(last_seen), at, session };
        reading.extend(limits.windows.iter().filter_map(Limit::of));
        identify(&mut reading, lanes.iter().filter_map(|lane| lane.latest.as_ref()));
        for limit in reading.drain(..) {
            let lane = lane_of(&mut lanes, &limit);
            lane.add(&limit, sighting, last_seen, now);
            lane.latest = Some(limit);
        }
    }
    present.iter().for_each(|limit| lane_of(&mut lanes, limit).open(limit, now));
    lanes
}

fn lane_of<'l, 'a>(lanes: &'l mut Vec<Lane<'a>>, limit: &Limit) -> &'l mut Lane<'a> {
    let known = lanes.iter().position(|lane| lane.allowance == limit.allowance);
    let index = known.unwrap_or_else(|| {
        lanes.push(Lane::new(limit.allowance.clone()));
        lanes.len() - 1
    });
    &mut lanes[index]
}

/// A refusal is for the limit that its own log tells of. Without one it is for the account's fullest
/// window of its time, or else for a block of which nothing is known. A window that was far from full
/// is never blamed.
fn mark_hit(windows: &mut [Window], source: &Source, time: Timestamp) {
    let so_far = &source.readings[..source.readings.partition_point(|it| it.at <= time)];
    let of_its_time = windows.iter_mut().filter(|window| window.contains(time)).rev();
    let window = match Limits::refused(so_far.iter().rev(), time) {
        Some(limit) => {
            let allowance = Allowance::of(limit);
            of_its_time.filter(|window| window.allowance == allowance).find(|window| {
                let resets = window.reset().zip(limit.resets_at);
                resets.is_none_or(|(known, named)| is_same_reset(known.unix(), named))
            })
        }
        None => {
            let may_be_full = |window: &&mut Window| {
                window.allowance.scope.is_account()
                    && window.percent.is_none_or(|it| it >= record::Limit::NEARLY_FULL)
            };
            of_its_time.filter(may_be_full).max_by_key(|window| window.percent.map(|it| it as u8))
        }
    };
    window.into_iter().for_each(|window| window.mark_hit(time));
}

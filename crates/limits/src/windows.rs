//! Readings and spends, cut into the windows of a limit.

use std::{collections::BTreeMap, ops::Range};

use octet_common::{Span, Timestamp};
use octet_transcript::record::{Limit, Limits};

use crate::{
    allowance::{is_same_reset, whole_length},
    spend::Spend,
};

const BLOCK: Span = Span::minutes(Limit::FIVE_HOURS as u32);
/// The call that opens a window may be logged shortly before the start that the host gives.
const LEAD: Span = Span::minutes(5);
/// A refusal is taken to be for a window that had got this far. The last reading is from before it.
const NEARLY_FULL: f64 = 90.0;

#[derive(Clone, Copy)]
pub struct Level {
    pub at: Timestamp,
    pub percent: f64,
}

pub struct Window {
    pub minutes: u64,
    pub start: Timestamp,
    /// Its reset, or the start of the next if that came first.
    pub end: Timestamp,
    /// Its first reading and each that was higher than all before. None if it is inferred.
    pub levels: Vec<Level>,
    pub hit_at: Option<Timestamp>,
    /// Their positions among the account's.
    pub spends: Range<usize>,
    /// The percentage that no log explains.
    pub unexplained: f64,
}

impl Window {
    fn new(minutes: u64, start: Timestamp, end: Timestamp) -> Window {
        Window {
            minutes,
            start,
            end,
            levels: Vec::new(),
            hit_at: None,
            spends: 0..0,
            unexplained: 0.0,
        }
    }

    pub fn is_inferred(&self) -> bool {
        self.levels.is_empty()
    }

    pub fn percent(&self) -> Option<f64> {
        self.levels.last().map(|level| level.percent)
    }

    pub fn contains(&self, time: Timestamp) -> bool {
        self.start <= time && time < self.end
    }
}

/// All three lists are in the order of their times.
pub fn cut(readings: &[&Limits], spends: &[Spend], hits: &[Timestamp]) -> Vec<Window> {
    let mut windows = measured(readings);
    let position = |time: Timestamp| spends.partition_point(|spend| spend.at < time);
    for lane in windows.chunk_by_mut(|a, b| a.minutes == b.minutes) {
        let mut free_from = Timestamp::from_unix(0);
        for window in lane {
            let first = position((window.start - LEAD).max(free_from));
            window.spends = first.min(position(window.end))..position(window.end);
            if let Some(first) = spends[window.spends.clone()].first() {
                window.start = window.start.min(first.at);
            }
            free_from = window.end;
        }
    }
    let short = Vec::from_iter(windows.iter().filter(|it| it.minutes == Limit::FIVE_HOURS));
    let blocks = inferred(spends, &short);
    windows.extend(blocks);
    windows.sort_by_key(|window| (window.minutes, window.start));
    hits.iter().for_each(|hit| mark_hit(&mut windows, *hit));
    windows
}

/// The windows that readings tell of.
fn measured(readings: &[&Limits]) -> Vec<Window> {
    // Until its first use a window has no reset of its own, and each reading gives a new one.
    let mut levels = BTreeMap::<(u64, i64), Vec<Level>>::new();
    for reading in readings {
        for limit in reading.windows.iter().filter(|it| (0.0..1000.0).contains(&it.used_percent)) {
            let key = (whole_length(limit.window_minutes), limit.resets_at);
            let level = Level { at: reading.at, percent: limit.used_percent.min(100.0) };
            levels.entry(key).or_default().extend((level.percent > 0.0).then_some(level));
        }
    }
    levels.retain(|(minutes, _), levels| *minutes > 0 && !levels.is_empty());

    let levels = Vec::from_iter(levels);
    let groups = levels.chunk_by(|(a, _), (b, _)| a.0 == b.0 && is_same_reset(a.1, b.1));
    let mut windows = Vec::from_iter(groups.map(|group| {
        let (minutes, reset) = group[0].0;
        let end = Timestamp::from_unix(reset);
        let mut window = Window::new(minutes, end - Span::minutes(minutes as u32), end);
        let mut all = Vec::from_iter(group.iter().flat_map(|(_, levels)| levels).copied());
        all.sort_by_key(|level| level.at);
        for level in all {
            if Some(level.percent) > window.percent() {
                window.levels.push(level);
            }
        }
        window.hit_at =
            window.levels.last().filter(|level| level.percent >= 100.0).map(|level| level.at);
        window
    }));

    for next in 1..windows.len() {
        if windows[next].minutes == windows[next - 1].minutes {
            windows[next - 1].end = windows[next - 1].end.min(windows[next].start);
        }
    }
    windows
}

/// Blocks for the calls that lie in no `measured` window. As in ccusage, one starts at the full hour
/// before its first call, and lasts five hours.
fn inferred(spends: &[Spend], measured: &[&Window]) -> Vec<Window> {
    let mut blocks: Vec<Window> = Vec::new();
    for (position, call) in spends.iter().enumerate() {
        let next = measured.partition_point(|window| window.end <= call.at);
        if measured.get(next).is_some_and(|window| window.contains(call.at)) {
            continue;
        }
        if let Some(block) = blocks.last_mut().filter(|block| call.at <= block.end) {
            block.spends.end = position + 1;
            continue;
        }
        let hour = Timestamp::from_unix(call.at.unix() / 3600 * 3600);
        let start = next.checked_sub(1).map_or(hour, |before| hour.max(measured[before].end));
        let end = measured.get(next).map_or(start + BLOCK, |after| after.start.min(start + BLOCK));
        blocks.push(Window {
            spends: position..position + 1,
            ..Window::new(Limit::FIVE_HOURS, start, end)
        });
    }
    blocks
}

/// A refusal is for the fullest window of its time, and without a full one for the shortest.
fn mark_hit(windows: &mut [Window], time: Timestamp) {
    let fullness =
        |window: &Window| window.percent().filter(|it| *it >= NEARLY_FULL).unwrap_or(0.0);
    let open = windows.iter_mut().filter(|window| window.contains(time));
    if let Some(window) = open.rev().max_by(|a, b| fullness(a).total_cmp(&fullness(b))) {
        window.hit_at = Some(window.hit_at.map_or(time, |known| known.min(time)));
    }
}

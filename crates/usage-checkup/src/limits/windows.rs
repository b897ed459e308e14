//! Readings and calls, cut into the windows of a limit.

use std::collections::BTreeMap;

use octet_common::{Span, Timestamp};
use octet_session::limits::{is_same_reset, whole_length};
use octet_transcript::record::{Limit, Limits};

use crate::calls::Call;

const BLOCK: Span = Span::minutes(Limit::FIVE_HOURS as u32);
/// The call that opens a window may be logged shortly before the start that the host gives.
const LEAD: Span = Span::minutes(5);
/// A refusal is taken to be for a window that had got this far. The last reading is from before it.
const NEARLY_FULL: f64 = 90.0;

pub struct Window<'a> {
    pub minutes: u64,
    pub start: Timestamp,
    /// Its reset, or the start of the next if that came first.
    pub end: Timestamp,
    /// Its first reading and each that was higher than all before, in percent. None if it is inferred.
    pub levels: Vec<(Timestamp, f64)>,
    pub hit_at: Option<Timestamp>,
    /// In the order of their times.
    pub calls: Vec<&'a Call>,
    /// The percentage that no log explains.
    pub unexplained: f64,
}

impl<'a> Window<'a> {
    fn new(minutes: u64, start: Timestamp, end: Timestamp) -> Window<'a> {
        let (levels, calls) = (Vec::new(), Vec::new());
        Window { minutes, start, end, levels, hit_at: None, calls, unexplained: 0.0 }
    }

    pub fn is_inferred(&self) -> bool {
        self.levels.is_empty()
    }

    pub fn percent(&self) -> Option<f64> {
        self.levels.last().map(|(_, percent)| *percent)
    }

    pub fn contains(&self, time: Timestamp) -> bool {
        self.start <= time && time < self.end
    }
}

/// All three lists are in the order of their times.
pub fn cut<'a>(readings: &[&Limits], calls: &[&'a Call], hits: &[Timestamp]) -> Vec<Window<'a>> {
    let mut windows = measured(readings);
    let position = |time: Timestamp| calls.partition_point(|call| call.at < time);
    for lane in windows.chunk_by_mut(|a, b| a.minutes == b.minutes) {
        let mut free_from = Timestamp::from_unix(0);
        for window in lane {
            let first = position((window.start - LEAD).max(free_from));
            window.calls = calls[first.min(position(window.end))..position(window.end)].to_vec();
            window.start =
                window.calls.first().map_or(window.start, |call| call.at.min(window.start));
            free_from = window.end;
        }
    }
    let short = Vec::from_iter(windows.iter().filter(|it| it.minutes == Limit::FIVE_HOURS));
    let blocks = inferred(calls, &short);
    windows.extend(blocks);
    windows.sort_by_key(|window| (window.minutes, window.start));
    hits.iter().for_each(|hit| mark_hit(&mut windows, *hit));
    windows
}

/// The windows that readings tell of.
fn measured<'a>(readings: &[&Limits]) -> Vec<Window<'a>> {
    // Until its first use a window has no reset of its own, and each reading gives a new one.
    let mut levels = BTreeMap::<(u64, i64), Vec<(Timestamp, f64)>>::new();
    for reading in readings {
        for limit in reading.windows.iter().filter(|it| (0.0..1000.0).contains(&it.used_percent)) {
            let key = (whole_length(limit.window_minutes), limit.resets_at);
            let level = (reading.at, limit.used_percent.min(100.0));
            levels.entry(key).or_default().extend((level.1 > 0.0).then_some(level));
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
        all.sort_by_key(|(at, _)| *at);
        for (at, percent) in all {
            if Some(percent) > window.percent() {
                window.levels.push((at, percent));
            }
        }
        window.hit_at =
            window.levels.last().filter(|(_, percent)| *percent >= 100.0).map(|it| it.0);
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
fn inferred<'a>(calls: &[&'a Call], measured: &[&Window]) -> Vec<Window<'a>> {
    let mut blocks: Vec<Window> = Vec::new();
    for &call in calls {
        let next = measured.partition_point(|window| window.end <= call.at);
        if measured.get(next).is_some_and(|window| window.contains(call.at)) {
            continue;
        }
        if let Some(block) = blocks.last_mut().filter(|block| call.at <= block.end) {
            block.calls.push(call);
            continue;
        }
        let hour = Timestamp::from_unix(call.at.unix() / 3600 * 3600);
        let start = next.checked_sub(1).map_or(hour, |before| hour.max(measured[before].end));
        let end = measured.get(next).map_or(start + BLOCK, |after| after.start.min(start + BLOCK));
        blocks.push(Window { calls: vec![call], ..Window::new(Limit::FIVE_HOURS, start, end) });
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

//! One window of an allowance, and the blocks that stand in where no host has reported any.

use octet_common::{Span, Timestamp};
use octet_transcript::record::Limit;

use crate::{allowance::Allowance, spend::Spend};

const BLOCK: Span = Span::minutes(Limit::FIVE_HOURS as u32);

#[derive(Clone, Copy)]
pub struct Level {
    pub at: Timestamp,
    pub percent: f64,
}

pub struct Window {
    pub allowance: Allowance,
    /// Where its length or its reset is unknown, this is the start of the work that first told of it.
    pub start: Timestamp,
    /// Its reset, or the time of an earlier one. Windows of two accounts overlap.
    pub end: Timestamp,
    /// Without one, `end` is the latest that it can be.
    pub has_known_reset: bool,
    /// It is its allowance's present window.
    pub is_open: bool,
    /// The newest reading of an open window, and the highest of any other. None if it is inferred.
    pub percent: Option<f64>,
    /// Its first reading above zero, and each that was higher than all before.
    pub levels: Vec<Level>,
    pub hit_at: Option<Timestamp>,
    /// Their positions among the account's, in order.
    pub spends: Vec<usize>,
    /// The percentage that no log explains.
    pub unexplained: f64,
}

impl Window {
    pub fn new(allowance: Allowance, start: Timestamp, end: Timestamp) -> Window {
        Window {
            allowance,
            start,
            end,
            has_known_reset: true,
            is_open: false,
            percent: None,
            levels: Vec::new(),
            hit_at: None,
            spends: Vec::new(),
            unexplained: 0.0,
        }
    }

    pub fn is_inferred(&self) -> bool {
        self.percent.is_none()
    }

    pub fn reset(&self) -> Option<Timestamp> {
        self.has_known_reset.then_some(self.end)
    }

    pub fn contains(&self, time: Timestamp) -> bool {
        self.start <= time && time < self.end
    }

    pub(crate) fn mark_hit(&mut self, time: Timestamp) {
        self.hit_at = Some(self.hit_at.map_or(time, |known| known.min(time)));
    }
}

/// Blocks for the calls that none of the `measured` 5-hour windows has. As in ccusage, one starts at
/// the full hour before its first call, and lasts five hours.
pub fn inferred(spends: &[Spend], measured: &[&Window], now: Timestamp) -> Vec<Window> {
    let mut is_measured = vec![false; spends.len()];
    measured.iter().flat_map(|window| &window.spends).for_each(|it| is_measured[*it] = true);

    let mut blocks: Vec<Window> = Vec::new();
    for (position, call) in spends.iter().enumerate().filter(|(it, _)| !is_measured[*it]) {
        if let Some(block) = blocks.last_mut().filter(|block| call.at <= block.end) {
            block.spends.push(position);
            continue;
        }
        let (before, after) = measured.split_at(measured.partition_point(|it| it.start <= call.at));
        let hour = Timestamp::from_unix(call.at.unix() / 3600 * 3600);
        let start = before.last().map_or(hour, |window| hour.max(window.end).min(call.at));
        let end = after.first().map_or(start + BLOCK, |window| window.start.min(start + BLOCK));
        blocks.push(Window {
            spends: vec![position],
            ..Window::new(Allowance::FIVE_HOURS, start, end)
        });
    }
    if !measured.iter().any(|window| window.is_open) {
        blocks.iter_mut().for_each(|block| block.is_open = block.contains(now));
    }
    blocks
}

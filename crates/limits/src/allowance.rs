//! When two readings are of the same window or the same plan, and what a window is called.

use octet_transcript::record::Limits;

/// Hosts round a window's reset, and Codex may report its length a minute short.
const SAME_RESET_SECONDS: i64 = 600;

pub fn is_same_reset(one: i64, other: i64) -> bool {
    one.abs_diff(other) <= SAME_RESET_SECONDS as u64
}

/// A window's length in minutes, as the whole hours or days that are meant.
pub fn whole_length(minutes: u64) -> u64 {
    match minutes.min(525_600) {
        minutes @ ..55 => minutes,
        minutes @ ..1410 => (minutes + 30) / 60 * 60,
        minutes => (minutes + 720) / 1440 * 1440,
    }
}

/// `5-hour` or `weekly`, by a window's length in minutes.
pub fn name(minutes: u64) -> String {
    match whole_length(minutes) {
        10_080 => "weekly".into(),
        minutes @ ..60 => format!("{minutes}-minute"),
        minutes @ ..1440 => format!("{}-hour", minutes / 60),
        minutes => format!("{}-day", minutes / 1440),
    }
}

/// Whether the later reading is of another plan or account. Octet reads no login, so it goes by the
/// plan's name, by a week that overlaps the one before, and by a week's use that has halved.
pub fn is_other_plan(earlier: &Limits, later: &Limits) -> bool {
    let has_plans = earlier.plan.is_some() && later.plan.is_some();
    if has_plans && earlier.plan != later.plan {
        return true;
    }
    let week = |limits: &Limits| {
        limits.windows.iter().copied().find(|it| it.window_minutes >= 1440 && it.used_percent > 0.0)
    };
    let Some((old, new)) = week(earlier).zip(week(later)) else { return false };
    if is_same_reset(old.resets_at, new.resets_at) {
        return !has_plans
            && new.used_percent <= (old.used_percent / 2.0).min(old.used_percent - 10.0);
    }
    let is_early = later.at.unix() + SAME_RESET_SECONDS < old.resets_at;
    // A vendor may reset everyone's week. The new one then starts after the earlier reading.
    let start = new.resets_at.saturating_sub(whole_length(new.window_minutes) as i64 * 60);
    is_early && (!has_plans || start < earlier.at.unix())
}

//! Waiting on a condition, so that a test is as quick as the machine allows and no quicker.

use std::ops::RangeInclusive;
use std::thread;
use std::time::{Duration, Instant};

/// Generous, because only a failing test waits it out.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// The pauses between two probes that cost next to nothing.
const BRISK: RangeInclusive<Duration> = Duration::from_micros(200)..=Duration::from_millis(50);
/// The pauses between two probes that start a process, and so take time from the host.
const SPARING: RangeInclusive<Duration> = Duration::from_millis(25)..=Duration::from_millis(100);

/// Waits until `condition` holds, and fails the test, naming `what`, if it never does.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let met = poll_sparingly(PATIENCE, || condition().then_some(()));
    assert!(met.is_some(), "waited {PATIENCE:?} for {what}");
}

/// Asks `probe` until it has an answer or the time is up, more slowly the longer it takes.
pub(crate) fn poll<T>(timeout: Duration, probe: impl FnMut() -> Option<T>) -> Option<T> {
    poll_with_pauses(BRISK, timeout, probe)
}

/// As [`poll`], for a probe that may start a process.
pub(crate) fn poll_sparingly<T>(timeout: Duration, probe: impl FnMut() -> Option<T>) -> Option<T> {
    poll_with_pauses(SPARING, timeout, probe)
}

fn poll_with_pauses<T>(
    pauses: RangeInclusive<Duration>,
    timeout: Duration,
    mut probe: impl FnMut() -> Option<T>,
) -> Option<T> {
    let start = Instant::now();
    loop {
        let answer = probe();
        let waited = start.elapsed();
        if answer.is_some() || waited > timeout {
            return answer;
        }
        thread::sleep((waited / 4).clamp(*pauses.start(), *pauses.end()));
    }
}

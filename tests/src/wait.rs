//! Waiting on a condition, so that a test is as quick as the machine allows and no quicker.

use std::thread;
use std::time::{Duration, Instant};

/// Generous, because only a failing test waits it out.
pub(crate) const PATIENCE: Duration = Duration::from_secs(60);

/// Waits until `condition` holds, and fails the test, naming `what`, if it never does.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let met = poll(PATIENCE, || condition().then_some(()));
    assert!(met.is_some(), "waited {PATIENCE:?} for {what}");
}

/// Asks `probe` until it has an answer or the time is up, more slowly the longer it takes.
pub(crate) fn poll<T>(timeout: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let answer = probe();
        let waited = start.elapsed();
        if answer.is_some() || waited > timeout {
            return answer;
        }
        thread::sleep((waited / 4).clamp(Duration::from_micros(200), Duration::from_millis(50)));
    }
}

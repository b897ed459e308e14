//! The real binary on synthetic input.

mod cost_line;
mod odd_input;
mod provider;
mod show;
mod status_line;

const PROGRAM: &str = env!("CARGO_BIN_EXE_pulse-line");

/// In seconds since 1970.
fn in_minutes(minutes: i64) -> i64 {
    std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() as i64 + minutes * 60
}

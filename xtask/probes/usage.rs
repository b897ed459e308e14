//! Runs a command and prints its peak memory in bytes and its CPU time in microseconds.
//!
//! A child's peak starts at its parent's, so the parent has to be as small as this.

use std::process::{Command, Stdio};

/// `struct rusage` on 64-bit Linux and macOS: two times, the peak, and thirteen counters.
#[repr(C)]
#[derive(Default)]
struct Usage {
    user: Time,
    system: Time,
    peak: i64,
    counters: [i64; 13],
}

/// `struct timeval`. On macOS, padding follows the microseconds.
#[repr(C)]
#[derive(Default)]
struct Time {
    seconds: i64,
    microseconds: i32,
}

unsafe extern "C" {
    fn getrusage(who: i32, usage: *mut Usage) -> i32;
}

const CHILDREN: i32 = -1;

fn main() {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let status = Command::new(&words[0]).args(&words[1..]).stdout(Stdio::null()).status().unwrap();
    assert!(status.success(), "{words:?} ended with {status}");
    let mut usage = Usage::default();
    assert_eq!(unsafe { getrusage(CHILDREN, &mut usage) }, 0);
    let bytes = usage.peak * if cfg!(target_os = "macos") { 1 } else { 1024 };
    let microseconds = |time: Time| time.seconds * 1_000_000 + i64::from(time.microseconds);
    println!("{bytes} {}", microseconds(usage.user) + microseconds(usage.system));
}

//! Runs a command and prints its peak memory in bytes.
//!
//! A child's peak starts at its parent's, so the parent has to be as small as this.

use std::process::{Command, Stdio};

/// `struct rusage` on 64-bit Linux and macOS: two times, the peak, and thirteen counters.
#[repr(C)]
#[derive(Default)]
struct Usage {
    times: [i64; 4],
    peak: i64,
    counters: [i64; 13],
}

unsafe extern "C" {
    fn getrusage(who: i32, usage: *mut Usage) -> i32;
}

const CHILDREN: i32 = -1;

fn main() {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    Command::new(&words[0]).args(&words[1..]).stdout(Stdio::null()).status().unwrap();
    let mut usage = Usage::default();
    assert_eq!(unsafe { getrusage(CHILDREN, &mut usage) }, 0);
    println!("{}", usage.peak * if cfg!(target_os = "macos") { 1 } else { 1024 });
}

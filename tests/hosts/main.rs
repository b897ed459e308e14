//! Tests against the real hosts, a module a topic. Run them with `cargo xtask test --hosts`.
//!
//! A test that opens a window has `terminal` in its name, so that it can be skipped without tmux.

mod harness;
mod install;
mod read_dedup;
mod saturation_check;

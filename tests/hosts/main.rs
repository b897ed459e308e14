//! Tests against the real hosts, a module a topic. Run them with `cargo xtask test --hosts`.
//!
//! A test that opens a window has `terminal` in its name, so that it can be skipped without tmux.

mod allowances;
mod answered;
mod attic_store;
#[cfg(unix)]
mod budgets;
mod cache_age_gate;
mod carry;
mod cold_dialog;
mod compact_queue;
mod doctor;
mod eval;
mod front_door;
mod harness;
mod install;
mod keep_warm;
mod keep_warm_codex;
mod light;
mod limits;
mod long_turn;
mod nap_note;
#[cfg(unix)]
mod packages;
mod permissions;
mod prices;
mod pulse_line;
mod read_dedup;
mod recipes;
mod saturation_check;
mod settings_in_force;
mod status_line_codex;
mod tune;
mod tuned_home;
mod usage_checkup;
mod week;
mod whole_day;

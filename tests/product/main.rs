//! Tests of the whole release build that need no host. Run them with `cargo xtask test --product`.
//!
//! A test that needs `chromium`, `jq`, `zsh`, `fish`, `strace`, a `terminal` or a `mounted` file system has that word in its name.

#[cfg(target_os = "linux")]
mod abuse;
mod agreement;
mod allowances;
#[cfg(target_os = "linux")]
mod budgets;
#[cfg(unix)]
mod completions;
#[cfg(unix)]
mod every_log;
mod examples;
mod front_door;
#[cfg(target_os = "linux")]
mod killed_tune;
mod limits;
#[cfg(unix)]
mod page;
mod permissions;
mod presets;
#[cfg(target_os = "linux")]
mod snapshots;
mod tune;
mod week;

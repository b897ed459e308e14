//! Tests of the whole release build that need no host. Run them with `cargo xtask test --product`.
//!
//! A test that needs `jq`, `zsh`, `fish`, `strace`, a `terminal` or a `mounted` file system has that word in its name.

#[cfg(target_os = "linux")]
mod abuse;
mod agreement;
#[cfg(unix)]
mod completions;
#[cfg(unix)]
mod examples;
mod permissions;
mod tune;

//! What every part of Octet needs, and nothing that differs between hosts.
//!
//! - [`Home`] is where Octet keeps things, and [`files`] writes there safely.
//! - [`settings`] resolves a setting from the environment, `config.json` or its default.
//! - [`SessionId`], [`Timestamp`], [`Tokens`] and [`Share`] are checked once, at the edge.
//! - A [`Shell`] quotes and runs commands.
//!
//! This crate knows no host, no command line and no log.

mod clock;
pub mod files;
mod home;
mod id;
pub mod json;
pub mod links;
pub mod process;
pub mod settings;
mod shell;
pub mod text;
mod units;

pub use clock::{Span, Timestamp};
pub use home::{Home, folder_from};
pub use id::SessionId;
pub use shell::{Shell, git_bash};
pub use units::{Dollars, Share, Tokens};

/// An environment variable's value. Empty counts as unset, as it does for the hosts.
pub fn env(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

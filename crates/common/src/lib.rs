//! What every Octet binary needs in order to be a hook and a command.
//!
//! - [`cli::main`] starts a binary, and hands `on-event` to [`hook`], which reads the host's
//!   [`hook::Event`], prints a [`hook::Reply`] and fails open.
//! - [`Home`] is where Octet keeps things; [`files`] writes there safely, and a sandboxed
//!   command leaves its writes in the [`inbox`].
//! - A [`Shell`] quotes and runs commands.
//! - [`settings`] resolves a setting from the environment, `config.json` or its default.
//! - [`Host`], [`SessionId`], [`Timestamp`], [`Tokens`] and [`Share`] are checked once, at the edge.
//!
//! This is the only crate that knows the hosts' hook protocols. It knows nothing of their logs.

pub mod cli;
mod clock;
pub mod entry;
pub mod files;
mod home;
pub mod hook;
mod host;
mod id;
pub mod inbox;
pub mod input;
pub mod json;
pub mod links;
pub mod process;
pub mod settings;
mod shell;
pub mod text;
mod units;

pub use clock::{Span, Timestamp};
pub use home::Home;
pub use host::{Cut, Host, Traits};
pub use id::SessionId;
pub use shell::Shell;
pub use units::{Dollars, Share, Tokens};

/// An environment variable's value. Empty counts as unset, as it does for the hosts.
pub fn env(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

//! All that differs between the hosts, other than their logs and how Octet is installed in them.
//!
//! - A [`Host`] is a name for one of them, and its [`Adapter`] says where it keeps things and what it can do.
//! - [`hook`] is their hook protocol: the event that comes in, and the reply that goes out.
//! - [`InForce`] is a host's settings for one folder. It says where the host compacts and whether hooks
//!   run, and names the [`Origin`] of each answer. A [`Lever`] is something that a tune may ask of them.
//! - [`Slash`] is the table of Octet's slash commands.
//! - [`control`] is how Octet can act on a running session: the routes to a compaction, and a subagent's model.
//! - [`footer`] is what a host tells an MCP server that draws its status line, and a [`notice`] stands before a session's name.
//! - [`headless`] runs one paid turn, for the checks that a user asks for.
//!
//! Each host has a folder, behind those traits. This crate writes no file, and knows nothing of logs.

mod adapter;
mod claude;
mod codex;
pub mod control;
pub mod footer;
pub mod headless;
pub mod hook;
mod host;
pub mod notice;
pub mod repository;
mod settings;
pub mod slash;

pub use adapter::{Adapter, Builtin, Cut};
pub use claude::MOD_ID;
pub use host::Host;
pub use settings::{
    in_force::{InForce, trust},
    layers::{Layer, Origin, Scope},
    lever::{Entry, Lever, Obstacle},
    rules::{Compaction, Model, Trust},
    sources::Sources,
};
pub use slash::Slash;

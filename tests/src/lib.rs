//! The test harness.
//!
//! A [`Sandbox`] is a throwaway home. It starts a program as a [`Run`], which ends in an [`Output`].
//! A [`Host`] is the real [`Claude`] Code or [`Codex`] in a sandbox, headless or in a [`Window`].
//! It talks to a [`Model`], which plays a script of [`Step`]s and keeps each [`Request`].
//! A test that needs no host writes its transcripts with a [`fixture`].
//! The [`proof`] plays a long session through a host, untuned and under each preset.
//! The [`usual_paths`] of the hooks are held to their [`budgets`].
//!
//! Octet's crates use this one in their tests, so it knows none of them.

pub mod budgets;
mod fail_open;
pub mod fixture;
mod host;
#[cfg(target_os = "linux")]
pub mod kills;
pub mod manual;
mod model;
mod programs;
pub mod proof;
mod registered;
pub mod registry;
mod run;
mod sandbox;
mod scramble;
pub mod tree;
pub mod usual_paths;
mod wait;

pub use fail_open::assert_fails_open;
pub use host::{AppServer, Claude, Codex, Host, ListedHook, Turn, Window};
pub use model::{Kind, Model, Request, Step, ToolResult, Usage};
pub use programs::{BINARIES, provided, release_bin};
pub use registered::{CommandLine, Registration};
pub use run::{Output, Run};
pub use sandbox::Sandbox;
pub use scramble::scramble;
pub use wait::wait_until;

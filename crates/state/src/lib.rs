//! All that is under `state/`, which may vanish at any time and prunes itself.
//!
//! - [`kinds`] declares every kind of state. To add one, add a line there.
//! - A [`Kind`] gives the [`Place`] that it has for one session, account or folder.
//! - A place holds a [`Record`], a [`Cache`], a lock or lines that are only added to.
//! - A type that is kept for each session is [`OfSession`], and a `Session` loads it once.
//!
//! This crate knows where state is and how long it lasts, but not what is in it.

mod kind;
pub mod kinds;
mod prune;
mod record;

pub use kind::{Kind, Place};
pub use prune::{expire_unmasked, prune};
pub use record::{Cache, Content, OfSession, Record};

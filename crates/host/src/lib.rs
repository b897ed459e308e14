//! What a host will really do in a folder, and where each value comes from.
//!
//! - [`InForce`] is a host's settings for one folder: a stack of [`Layer`]s in the host's own order
//!   of precedence. It answers where the host compacts, whether hooks run, and whether it trusts the folder.
//! - Every answer names its [`Origin`], so that a message can say which file to look in.
//! - A [`Lever`] is something that a tune may ask of a host. [`InForce::entries`] says what to write
//!   for it, and [`InForce::obstacle`] what would keep that from acting.
//!
//! Each host has a folder, behind one trait. This crate writes nothing, and knows nothing of logs.

mod claude;
mod codex;
mod in_force;
mod layers;
mod lever;
pub mod repository;
mod sources;

pub use claude::MOD_ID;
pub use in_force::{Compaction, InForce, Model, Trust, trust};
pub use layers::{Layer, Origin, Scope};
pub use lever::{Entry, Lever, Obstacle};
pub use sources::Sources;

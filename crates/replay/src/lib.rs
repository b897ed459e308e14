//! The history again, under other policies.
//!
//! The same calls are made at the same times. A policy only changes what the simulated context holds
//! and what the cache has of it, and adds calls of its own. A compaction that really happened still
//! happens and is paid for, unless it was the host's own, in mid-turn, and the policy has kept the
//! context well below that size.
//!
//! - A [`Replay`] is what each policy would have saved by itself.
//! - [`tune`] searches for the settings that save most, among those that would really act.
//! - [`savings`] prices what hooks and tunes have done, and an [`Overhead`] what every request carries.
//! - An [`outlook`] says whether a weekly limit will last, and which change would make it.
//!
//! It takes a loaded [`octet_ledger::History`], and knows neither logs nor the database. It changes no setting.

mod advice;
pub mod assumptions;
mod cache;
mod choices;
mod context;
mod lean;
pub mod outlook;
mod overhead;
mod places;
mod policies;
mod reach;
pub mod savings;
mod setting;
mod simulation;
mod suggestions;
mod thread;
pub mod tune;

pub use advice::Replay;
pub use overhead::Overhead;
pub use reach::Own;

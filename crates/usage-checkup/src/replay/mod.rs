//! The history again, under other policies.
//!
//! The same calls are made at the same times. A [`policies::Policy`] only changes what the simulated
//! [`context`] holds and what the [`cache`] has of it, and adds calls of its own. A compaction that
//! really happened still happens and is paid for, unless it was the host's own, in mid-turn, and the
//! policy has kept the context well below that size.

pub mod advice;
pub mod assumptions;
mod cache;
mod choices;
mod context;
pub mod policies;
pub mod simulation;
pub mod thread;
pub mod unit;

//! Sessions, and all that more than one binary knows about them.
//!
//! - A [`Session`] gives a hook, a command or the mod its log, reading, gauge, price and [`state`],
//!   each read at most once. [`find`] turns flags, the host's variable or the current folder into a [`LogFile`].
//! - A [`Gauge`] is the meter's reading together with the window, the auto-compaction point and the price.
//! - [`learn_cache_lifetime`] looks at how long this user's cache has really lasted.
//! - [`hook`] runs `on-event`, and fails open. A sandboxed command leaves its writes in the [`inbox`].
//! - The [`envelope`] is what a host's mod and a binary say to each other.
//! - [`compaction`] is the status of a queued compaction, and [`warmth`] that of keeping a cache warm.
//!   [`renewals`] are the requests for that, where the host does not log them.
//! - [`limits`] has an account's usage limits, and a [`Pricing`] says a cost in those or in dollars.
//! - [`tuning`] is what `usage-checkup` advises and `octet` has applied.
//! - The [`journal`] records each time a hook acts. Unlike [`state`], it is meant to last.
//!
//! This crate knows where the hosts keep logs, but not what a row looks like.

mod cache_history;
pub mod compaction;
pub mod envelope;
pub mod error_log;
pub mod find;
mod gauge;
pub mod hook;
pub mod inbox;
pub mod journal;
mod known;
pub mod limits;
mod pricing;
pub mod renewals;
mod session;
pub mod tuning;
pub mod warmth;
pub mod window;

pub use cache_history::learn_cache_lifetime;
pub use find::{LogFile, Selector};
pub use gauge::Gauge;
pub use octet_limits::pace;
pub use octet_state as state;
pub use pricing::{Pricing, prices};
pub use session::Session;

//! The hosts' session logs, and the one meter that every binary reads them with.
//!
//! - A [`Transcript`] is an open log of either host. It yields [`Event`]s.
//! - A [`Meter`] turns events into a [`Reading`]: context size, cache expiry and pace.
//! - The [`bill`] is every request that was paid for, and says why one missed the cache.
//! - A [`spend::Spend`] is a whole log as figures, for reports.
//! - [`window`] decides how large the context may grow.
//! - A [`story::Story`] is what was asked, said and done, for a handoff.
//! - [`claude::thread`] says whether an earlier tool result is still in an agent's context.
//!
//! This is the only crate that knows what a row looks like. A row that cannot be read is passed
//! over. The crate writes nothing, and does not know where logs are kept.

mod abridge;
pub mod bill;
pub mod claude;
mod codex;
mod event;
mod limits;
mod lines;
mod log;
mod meter;
pub mod moments;
mod origin;
pub mod spend;
pub mod story;
pub mod window;

pub use event::{Count, Event, Header, Response};
pub use limits::Limit;
pub use log::{Depth, Transcript};
pub use meter::{Meter, Reading, cache_lifetime};

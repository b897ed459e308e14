//! The hosts' session logs as records, and the views of them.
//!
//! ```text
//! bytes ──► io ──► claude or codex ──► Record ──► views ──► binaries
//! ```
//!
//! A [`Transcript`] is an open log. Its host's decoder turns each row into [`Record`]s, which name no
//! host. Each view is a fold over the [`Kinds`] of record that it asks for:
//!
//! - The [`Meter`] gives a [`Reading`]: context size, cache expiry and pace.
//! - The [`bill`] is every request that a whole log paid for, and a [`tab`] those since a saved place.
//!   [`cache`] says why one missed the cache.
//! - The [`story`] is what a handoff and a carry-over are made from, and the [`timeline`] all that happened in order.
//!
//! A host's [`Format`] has all else that differs, such as the [`presence`] of an earlier tool result.
//!
//! This is the only crate that knows what a row looks like. A row that cannot be read is passed
//! over. The crate writes nothing, and does not know where logs are kept.

mod claude;
mod codex;
mod decoder;
mod format;
mod io;
mod json;
mod limit;
mod listing;
mod log;
mod origin;
pub mod presence;
pub mod record;
mod subject;
mod views;

pub use decoder::{format, named_limit};
pub use format::{Format, LogFolder, Renewal};
pub use log::{Cursor, Transcript};
pub use origin::{HANDOFF_TAG, HELD_FILE, HELD_LEAD, HELD_TEXT, is_from_machine};
pub use record::{Kinds, Payer, Record, Response};
pub use views::{
    bill, cache, labels,
    latest::Depth,
    meter::{Meter, Reading},
    passages,
    queries::{Header, Refusal},
    speed::SetSpeed,
    story, tab, timeline, turn,
    warmth::{kept_warm_since, last_renewal},
};

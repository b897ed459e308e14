//! What tokens cost at list price.
//!
//! [`Prices`] finds a [`Model`] by its id, in the compiled-in table or the user's overrides. A model
//! turns a request's [`Usage`] into dollars. An unknown model, or a kind of token that has no listed
//! price, gives `None`: never zero, and never a sibling's price. [`compaction`] says when compacting pays.
//!
//! This crate does no I/O and knows no host.

pub mod compaction;
mod cost;
mod table;

pub use cost::{CacheLife, Model, Speed, Usage};
pub use table::{FIELDS, Prices, canonical_id};

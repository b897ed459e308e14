//! What tokens cost at list price.
//!
//! [`Prices`] finds a [`Model`] by its id, in the compiled-in table or the user's overrides. A model
//! turns a request's [`Usage`] into dollars. An unknown model, or a kind of token that has no listed
//! price, gives `None`: never zero, and never a sibling's price.
//!
//! This crate does no I/O and knows no host.

mod cost;
mod families;
mod table;

pub use cost::{CacheLife, Model, Speed, Usage};
pub use table::{FIELDS, Prices, canonical_id, has_long_suffix, is_regional, stand_in};

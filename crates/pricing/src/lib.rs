//! What tokens cost at list price.
//!
//! [`Prices`] finds a [`Model`] by its id, as it is priced on a given day, in the compiled-in table or the
//! user's overrides. A [`Schedule`] has its prices of all days. A model turns a request's [`Usage`] into
//! dollars. An unknown model, or a kind of token or a service tier that has no listed price, gives `None`:
//! never zero, and never a sibling's price.
//!
//! This crate reads no file and knows no host.

mod cost;
mod families;
mod rows;
mod schedule;
mod table;

pub use cost::{CacheLife, Model, Speed, Usage};
pub use rows::FIELDS;
pub use schedule::Schedule;
pub use table::{Prices, canonical_id, has_long_suffix, is_regional, stand_in};

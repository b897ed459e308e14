//! A subscription's usage limits, as arithmetic.
//!
//! - An account has any number of [`Allowance`]s, and a [`Limit`] is how much of one is used.
//! - A [`Report`] owns the rule for which reading is the present one, and [`pace`] says when a limit
//!   will be reached.
//! - A [`Timeline`] cuts an account's readings and each [`Spend`] into [`Window`]s, and fits one to the other.
//! - The resulting [`Fit`] turns a cost into a share of a limit.
//! - A [`Forecast`] says whether a [`Week`] will last, going by the user's [`Habit`].
//!
//! Hooks link this crate, so it reads no file and knows neither sessions nor the ledger.

mod allowance;
mod cutting;
mod fit;
mod fitting;
mod forecast;
mod habit;
mod limit;
mod ownership;
pub mod pace;
mod report;
mod spend;
mod timeline;
mod windows;

pub use allowance::{Allowance, is_same_reset, name, whole_length};
pub use fit::{Fit, unit_of};
pub use fitting::{Check, Fitted};
pub use forecast::{Forecast, Week};
pub use habit::Habit;
pub use limit::{Limit, shown_percent};
pub use octet_transcript::record::Scope;
pub use report::Report;
pub use spend::{Costs, Spend};
pub use timeline::{Source, Timeline};
pub use windows::{Level, Window};

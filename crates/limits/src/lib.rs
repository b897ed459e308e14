//! A subscription's usage limits, as arithmetic.
//!
//! - A [`Report`] is the newest reading of each [`Limit`], and [`pace`] says when one will be reached.
//! - A [`Fit`] turns a cost into a share of a limit.
//!
//! Hooks link this crate, so it reads no file and knows neither sessions nor the ledger.

mod allowance;
mod fit;
pub mod pace;
mod report;

pub use allowance::{is_other_plan, is_same_reset, name, whole_length};
pub use fit::{Fit, unit_of};
pub use report::{Limit, Report};

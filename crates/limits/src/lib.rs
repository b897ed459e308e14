//! A subscription's usage limits, as arithmetic.
//!
//! - A [`Report`] is the newest reading of each [`Limit`], and [`pace`] says when one will be reached.
//! - A [`Timeline`] cuts an account's readings and each [`Spend`] into [`Window`]s, and fits one to the other.
//! - The resulting [`Fit`] turns a cost into a share of a limit.
//!
//! Hooks link this crate, so it reads no file and knows neither sessions nor the ledger.

mod allowance;
mod fit;
mod fitting;
pub mod pace;
mod report;
mod spend;
mod timeline;
mod windows;

pub use allowance::{is_other_plan, is_same_reset, name, whole_length};
pub use fit::{Fit, unit_of};
pub use fitting::{Check, Fitted};
pub use report::{Limit, Report};
pub use spend::{Costs, Spend};
pub use timeline::Timeline;
pub use windows::Window;

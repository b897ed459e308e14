//! All history: every call that a log has ever shown, as figures.
//!
//! A [`Query`] says which calls count. [`History::load`] brings the database up to date with the logs
//! and gives those calls, each once and priced, in as much [`Detail`] as the caller needs.
//!
//! - A [`Sum`] adds [`Call`]s up, and [`causes`] splits their cost by what caused it.
//! - What a host has counted beyond those calls is [`Unlogged`], and is in none of their sums.
//! - [`allowances`] has each account's windows, and a [`breakdown`] says what used one.
//!
//! The crate links SQLite, so no hook but `usage-checkup` may use it. It knows no command and no policy,
//! and reads nothing of a conversation but its labels.

pub mod allowances;
pub mod breakdown;
mod calls;
pub mod causes;
mod database;
mod facts;
mod filter;
mod history;
mod masker;
mod period;
mod query;
mod root;
mod total;
pub mod unit;
mod unlogged;
mod worktrees;

pub use calls::{Account, Call, Log, Name, Sum, Tally, ToolOutput, last_name, quarter_hour};
pub use filter::Filter;
pub use history::{Caption, Detail, History, OwnSource};
pub use period::Period;
pub use query::Query;
pub use total::{Total, Unlogged, Unpriced};

//! `ledger.sqlite`: every call that a log has ever shown, as figures, in a [`row`] for each log.
//!
//! The [`store`] keeps the rows, and a catalog that vouches for them. A [`walk`] finds the logs, and an
//! [`update`] reads those that have changed. A [`selection`] gives the calls of some roots, each once, and
//! [`sums`] keeps them added up, so that a report need not read them. [`file`] decides where that work is
//! done, and has [`recovery`] replace a file that is damaged or of an older version.
//!
//! A run may be killed, or run beside another, at any moment.

mod file;
mod links;
mod moves;
mod packed;
mod pages;
mod progress;
mod recovery;
mod row;
mod scan;
mod selection;
mod store;
mod sums;
mod update;
mod walk;

use anyhow::Result;
use octet_common::Home;
use octet_pricing::Prices;

use self::{selection::Selection, store::Store};
pub use self::{
    selection::{Calls, Spooled, ancestors},
    sums::Sums,
};
use crate::{period::Period, root::Root};

const SECONDS_A_DAY: i64 = 86_400;

/// Brings the ledger up to date with these roots, and gives their calls.
pub fn calls(home: &Home, roots: &[Root], prices: &Prices, with_facts: bool) -> Result<Calls> {
    updated(home, roots, |store| Selection::of(store, roots).all_calls(prices, with_facts))
}

/// Brings the ledger up to date with these roots, and gives the sums of their calls in a period.
pub fn sums(home: &Home, roots: &[Root], prices: &Prices, period: Period) -> Result<Sums> {
    updated(home, roots, |store| sums::of(Selection::of(store, roots), prices, period))
}

fn updated<T>(home: &Home, roots: &[Root], read: impl Fn(&Store) -> Result<T>) -> Result<T> {
    file::with_store(&home.ledger(), &|store| {
        for root in roots.iter().filter(|root| root.is_own) {
            moves::follow(store, root)?;
        }
        update::readings(store, home, roots)?;
        update::logs(store, roots)?;
        read(store)
    })
}

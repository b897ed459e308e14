//! What the tables share: the order of their rows, how they give a time, and their footnotes.

use anyhow::{Result, bail};
use octet_cli::Arguments;
use octet_common::Timestamp;
use octet_ledger::{Unlogged, Unpriced};

pub fn footnotes(unpriced: &Unpriced, unlogged: Option<&Unlogged>) -> Vec<String> {
    [unpriced.footnote()].into_iter().chain(unlogged.map(Unlogged::footnote)).collect()
}

/// `2026-03-01 14:05`, on the user's clock.
pub fn minute(time: Timestamp) -> String {
    let local = time.local();
    format!("{} {:02}:{:02}", local.date(), local.hour(), local.minute())
}

/// `03-01 14:05`
pub fn minute_of_year(time: Timestamp) -> String {
    minute(time)[5..].to_owned()
}

/// `--sort` and `--reverse`.
#[derive(Clone, Copy, Default)]
pub struct Order {
    by_cost: bool,
    is_reversed: bool,
}

impl Order {
    pub fn read(arguments: &Arguments) -> Result<Order> {
        let by_cost = match arguments.text("sort") {
            Some("cost") => true,
            Some("time") | None => false,
            Some(_) => bail!("--sort takes cost or time"),
        };
        Ok(Order { by_cost, is_reversed: arguments.has("reverse") })
    }

    pub fn apply<T>(self, rows: &mut [T], usd: impl Fn(&T) -> f64) {
        if self.by_cost {
            rows.sort_by(|a, b| usd(b).total_cmp(&usd(a)));
        }
        if self.is_reversed {
            rows.reverse();
        }
    }
}

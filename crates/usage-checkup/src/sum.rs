//! Calls added up, as a row of a table or of JSON.

use octet_pricing::Usage;
use serde_json::{Value, json};

use crate::{calls::Call, table::Cell};

#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub calls: u64,
    pub usage: Usage,
    /// Of those that have a price.
    pub usd: f64,
    pub unpriced: u64,
}

impl Sum {
    pub const COLUMNS: [&str; 7] =
        ["calls", "input", "output", "cache_read", "cache_write_5m", "cache_write_1h", "usd"];

    pub fn of<'a>(calls: impl IntoIterator<Item = &'a Call>) -> Sum {
        let mut sum = Sum::default();
        calls.into_iter().for_each(|call| sum.add(call));
        sum
    }

    pub fn add(&mut self, call: &Call) {
        (self.calls, self.usage) = (self.calls + 1, self.usage.plus(&call.usage));
        self.usd += call.usd.unwrap_or(0.0);
        self.unpriced += u64::from(call.usd.is_none());
    }

    pub fn plus(&self, other: &Sum) -> Sum {
        Sum {
            calls: self.calls + other.calls,
            usage: self.usage.plus(&other.usage),
            usd: self.usd + other.usd,
            unpriced: self.unpriced + other.unpriced,
        }
    }

    /// `None` if no call has a price.
    pub fn cost(&self) -> Option<f64> {
        (self.calls == 0 || self.unpriced < self.calls).then_some(self.usd)
    }

    fn counts(&self) -> [u64; 5] {
        let Usage { input, output, cache_read, write_short, write_long, .. } = self.usage;
        [input, output, cache_read, write_short, write_long]
    }

    pub fn cells(&self, key: &str) -> Vec<Cell> {
        let tokens = self.counts().map(Cell::Tokens);
        [Cell::text(key), Cell::Count(self.calls)]
            .into_iter()
            .chain(tokens)
            .chain([Cell::Usd(self.cost())])
            .collect()
    }

    pub fn json(&self, key: &str) -> Value {
        let mut json = json!({"key": key, "calls": self.calls});
        Sum::COLUMNS[1..]
            .iter()
            .zip(self.counts())
            .for_each(|(name, count)| json[name] = count.into());
        (json["usd"], json["partial"]) =
            (json!(self.cost().map(|usd| (usd * 1e8).round() / 1e8)), (self.unpriced > 0).into());
        json
    }
}

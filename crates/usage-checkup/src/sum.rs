//! Calls added up, as a row of a table or of JSON.

use octet_pricing::Usage;
use serde_json::{Value, json};

pub use crate::calls::Sum;
use crate::table::Cell;

impl Sum {
    pub const COLUMNS: [&str; 7] =
        ["calls", "input", "output", "cache_read", "cache_write_5m", "cache_write_1h", "usd"];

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

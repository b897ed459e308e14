//! Calls added up, as a result shows them.

use std::collections::BTreeSet;

use octet_cli::Cell;
use octet_pricing::Usage;
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::calls::{Sum, Tally};

pub struct Total {
    pub key: String,
    pub sum: Sum,
}

impl Total {
    pub const COLUMNS: [&str; 7] =
        ["calls", "input", "output", "cache_read", "cache_write_5m", "cache_write_1h", "usd"];

    pub fn new(key: impl ToString, sum: Sum) -> Total {
        Total { key: key.to_string(), sum }
    }

    fn tokens(&self) -> [u64; 5] {
        let usage = self.sum.usage;
        [usage.input, usage.output, usage.cache_read, usage.write_short, usage.write_long]
    }

    /// A cell for each of the [`Total::COLUMNS`], after one for the label.
    pub fn cells(&self, label: &str) -> Vec<Cell> {
        let mut cells = vec![Cell::text(label), Cell::Count(self.sum.calls)];
        cells.extend(self.tokens().map(Cell::Tokens));
        cells.push(Cell::Usd(self.sum.cost()));
        cells
    }

    pub fn rounded_usd(&self) -> Option<f64> {
        self.sum.cost().map(rounded)
    }
}

impl Serialize for Total {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("key", &self.key)?;
        map.serialize_entry("calls", &self.sum.calls)?;
        for (name, tokens) in Total::COLUMNS[1..].iter().zip(self.tokens()) {
            map.serialize_entry(name, &tokens)?;
        }
        map.serialize_entry("usd", &self.rounded_usd())?;
        map.serialize_entry("partial", &(self.sum.unpriced > 0))?;
        map.end()
    }
}

/// The requests that a host has counted and no log shows. Their number is not known.
#[derive(Serialize)]
pub struct Unlogged {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write_5m: u64,
    cache_write_1h: u64,
    /// `None` if none of their models has a price.
    pub usd: Option<f64>,
    partial: bool,
    #[serde(skip)]
    pub usage: Usage,
}

impl Unlogged {
    pub const LABEL: &str = "unlogged requests";

    /// `None` if there were none.
    pub(crate) fn of<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Option<Unlogged> {
        let Sum { usage, usd, unpriced, .. } =
            tallies.fold(Sum::default(), |all, tally| all.plus(&tally.sum));
        (usage.total() > 0).then(|| Unlogged {
            input: usage.input,
            output: usage.output,
            cache_read: usage.cache_read,
            cache_write_5m: usage.write_short,
            cache_write_1h: usage.write_long,
            usd: (usd > 0.0 || unpriced == 0).then(|| rounded(usd)),
            partial: unpriced > 0,
            usage,
        })
    }

    /// As [`Total::cells`].
    pub fn cells(&self) -> Vec<Cell> {
        let tokens =
            [self.input, self.output, self.cache_read, self.cache_write_5m, self.cache_write_1h];
        let mut cells = vec![Cell::text(Unlogged::LABEL), Cell::text("")];
        cells.extend(tokens.map(Cell::Tokens));
        cells.push(Cell::Usd(self.usd));
        cells
    }

    pub fn footnote(&self) -> String {
        let partial = if self.partial { " Some are of a model without a price." } else { "" };
        format!(
            "Unlogged requests, such as prompt suggestions and titles, come on top. Claude Code gives their total when it leaves a session.{partial}"
        )
    }
}

/// Without the last digits, which depend on the order of adding.
fn rounded(usd: f64) -> f64 {
    (usd * 1e8).round() / 1e8
}

/// The models whose calls are missing from a result's dollars.
#[derive(Default, Serialize)]
#[serde(transparent)]
pub struct Unpriced {
    pub models: BTreeSet<String>,
    /// Those of them that have a price, but not for the mode of some calls.
    #[serde(skip)]
    pub partly_priced: BTreeSet<String>,
    #[serde(skip)]
    pub has_calls: bool,
}

impl Unpriced {
    pub fn footnote(&self) -> String {
        let describe = |model: &String| match self.partly_priced.contains(model) {
            true => format!("{model} in the service tier of some calls"),
            false => model.clone(),
        };
        let models = Vec::from_iter(self.models.iter().map(describe)).join(", ");
        if !self.has_calls {
            "No calls were found.".into()
        } else if models.is_empty() {
            "Dollars are list prices.".into()
        } else {
            format!("Dollars are list prices, and partial. No price is known for: {models}")
        }
    }
}

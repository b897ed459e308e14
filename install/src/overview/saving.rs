//! What Octet has saved so far, as `usage-checkup savings` has it.

use octet_common::Dollars;
use octet_ledger::{History, allowances::Allowances};
use octet_replay::savings::{Saved, Split};
use serde::Serialize;

/// Less than this is shown as nothing.
const HALF_A_CENT: f64 = 0.005;

#[derive(Serialize)]
pub struct Saving {
    net_usd: f64,
    #[serde(flatten)]
    split: Split,
    /// `None` without a tune.
    by_tunes_usd: Option<f64>,
    #[serde(skip)]
    in_the_limit: Vec<String>,
}

impl Saving {
    pub fn of(saved: &Saved, history: &History, allowances: &[Allowances]) -> Saving {
        Saving {
            net_usd: saved.net_usd(),
            split: saved.split(),
            by_tunes_usd: saved.by_tunes_usd(),
            in_the_limit: saved.in_the_limit(history, allowances),
        }
    }

    pub fn is_nothing(&self) -> bool {
        [self.split.measured_usd, self.split.estimated_usd]
            .iter()
            .all(|usd| usd.abs() < HALF_A_CENT)
    }

    pub fn lines(&self) -> Vec<String> {
        if self.is_nothing() {
            return vec!["nothing yet".into()];
        }
        let (dollars, split) = (Dollars(self.net_usd.abs()), self.split.words());
        let total = match self.net_usd < 0.0 {
            false => format!("about {dollars} in all: {split}"),
            true => {
                format!("nothing yet. It has cost about {dollars} more than it saved ({split})")
            }
        };
        let tunes = self.by_tunes_usd.filter(|usd| usd.abs() >= HALF_A_CENT);
        let tunes = tunes.map(|usd| format!("That includes {} from your tunes", Dollars(usd)));
        [total].into_iter().chain(tunes).chain(self.in_the_limit.iter().cloned()).collect()
    }
}

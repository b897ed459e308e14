//! The ways to show a history.

pub mod causes;
pub mod html;
pub mod limits;
pub mod overhead;
pub mod report;
pub mod savings;
pub mod session;
pub mod tune;

use octet_common::Timestamp;

use crate::options::Options;

/// `2026-03-01 14:05`, on the user's clock.
pub fn minute(time: Timestamp) -> String {
    let local = time.local();
    format!("{} {:02}:{:02}", local.date(), local.hour(), local.minute())
}

/// Applies `--sort` and `--reverse`.
fn order<T>(rows: &mut [T], options: &Options, usd: impl Fn(&T) -> f64) {
    if options.by_cost {
        rows.sort_by(|a, b| usd(b).total_cmp(&usd(a)));
    }
    if options.reverse {
        rows.reverse();
    }
}

//! What a tune would save. The search takes far longer than the rest of the screen, so its result is kept.

use octet_common::{Timestamp, text::fingerprint};
use octet_host::{Host, InForce};
use octet_ledger::{History, Period};
use octet_replay::Own;
use octet_state::kinds::PROSPECT;
use serde::{Deserialize, Serialize};

use crate::tune;

/// What the search was made on.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Stamp {
    day: i32,
    /// Rounded, since one call in a hundred hardly moves the figure.
    calls: usize,
    /// A fingerprint of Octet's file, and of the user's own for each host.
    settings: Vec<String>,
}

pub fn of(history: &mut History, own: Own) -> Option<String> {
    history.set_period(Period::default());
    let in_force = Host::ALL.into_iter().filter_map(|host| InForce::general(host, None).ok());
    let files = in_force.map(|it| it.users_file().to_owned()).chain([own.home.config()]);
    let stamp = Stamp {
        day: Timestamp::now().local().date().to_julian_day(),
        calls: rounded(history.calls().count()),
        settings: files.map(|file| fingerprint(&std::fs::read(file).unwrap_or_default())).collect(),
    };
    let kept = PROSPECT.of(own.home, &std::env::current_dir().ok()?).cache();
    kept.get_or_make(stamp, || Ok(tune::prospect_in(history, own))).ok()?
}

/// Down to its first seven binary digits.
fn rounded(count: usize) -> usize {
    let dropped = count.max(1).ilog2().saturating_sub(6);
    count >> dropped << dropped
}

//! A session's cost so far, for `show`. Each call reads on from where the last one stopped.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use octet_common::{Home, Host, text::fingerprint};
use octet_pricing::Prices;
use octet_session::{Session, state::Record};
use octet_transcript::{
    Transcript,
    bill::{Item, Tab},
    claude,
};
use serde::{Deserialize, Serialize};

use crate::NAME;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Spent {
    tab: Tab,
    usd: f64,
    has_unpriced: bool,
}

/// The dollars, and whether every call had a price.
pub fn so_far(home: &Home, prices: &Prices, session: &Session) -> Result<(f64, bool)> {
    let key = fingerprint(format!("{:?} {prices:?}", session.path).as_bytes());
    let record = Record::<BTreeMap<PathBuf, Spent>>::at(home, &format!("{NAME}/spent-{key}"));
    let stored = record.load();
    let (mut logs, mut paths) = (stored.clone(), vec![session.path.clone()]);
    if session.host == Host::Claude {
        let agents = std::fs::read_dir(session.path.with_extension("").join("subagents"));
        paths.extend(agents.into_iter().flatten().flatten().map(|entry| entry.path()));
        paths.retain(|path| {
            *path == session.path || path.extension().is_some_and(|it| it == "jsonl")
        });
        paths.push(claude::side_log(&session.path));
    }
    for path in paths {
        let Some(log) = Transcript::open_if_written(&path, session.host)? else { continue };
        let spent = logs.entry(path).or_default();
        if spent.tab.offset > log.length() {
            *spent = Spent::default();
        }
        log.charges(&mut spent.tab, |item| {
            let (Item::Call(charge) | Item::Rest(charge)) = item else { return };
            match prices.find(&charge.model).and_then(|price| price.cost(&charge.usage)) {
                Some(usd) => spent.usd += usd,
                None => spent.has_unpriced = true,
            }
        })?;
    }
    let total =
        (logs.values().fold(0.0, |sum, it| sum + it.usd), logs.values().all(|it| !it.has_unpriced));
    // Without it the next call is only slower.
    let _ = (logs != stored).then(|| record.store(logs));
    Ok(total)
}

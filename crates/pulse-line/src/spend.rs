//! A session's cost so far, for `show`. Each run reads on from where the last one stopped.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::Result;
use octet_session::{Session, renewals, state::kinds};
use octet_transcript::{
    Transcript,
    tab::{Item, Tab},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub usd: f64,
    /// Some calls have no price, and are left out.
    pub is_partial: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Calls {
    tabs: BTreeMap<PathBuf, Tab>,
    /// One log may repeat another's calls.
    by_key: BTreeMap<u64, Call>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Call {
    tokens: u64,
    usd: Option<f64>,
}

/// Of a session's logs.
type Lengths = BTreeMap<PathBuf, u64>;

pub fn so_far(session: &Session) -> Result<Cost> {
    let Some(own) = session.log()? else { return Ok(Calls::default().cost()) };
    let mut lengths = other_logs(session, own);
    lengths.insert(own.path().to_owned(), own.length());
    let prices = session.prices().fingerprint();
    let place = kinds::SPENT.of(session.home, own.path());

    // The total is kept apart, so that a run that finds nothing new need not load the calls.
    let stamp = format!("{prices} {:?}", lengths.values());
    place.part("total").cache().get_or_make(stamp, || {
        let cache = place.part("calls").cache::<String, Calls>();
        let kept = cache.get(&prices).filter(|calls| !calls.is_ahead_of(&lengths));
        let mut calls = kept.unwrap_or_default();
        // A workflow may have more logs than a program can have open.
        for (path, length) in &lengths {
            if calls.offset_in(path) < *length
                && let Some(log) = Transcript::open_if_written(path, session.host)?
            {
                calls.read_on(session, &log)?;
            }
        }
        let cost = calls.cost();
        cache.put(prices, calls);
        Ok(cost)
    })
}

impl Calls {
    /// A log has been cut short since it was read.
    fn is_ahead_of(&self, lengths: &Lengths) -> bool {
        lengths.iter().any(|(path, length)| self.offset_in(path) > *length)
    }

    fn offset_in(&self, log: &Path) -> u64 {
        self.tabs.get(log).map_or(0, Tab::offset)
    }

    fn read_on(&mut self, session: &Session, log: &Transcript) -> Result<()> {
        for item in self.tabs.entry(log.path().to_owned()).or_default().read_on(log)? {
            let Item::Call { response, .. } = item else { continue };
            // A subagent that was forked in an older Codex replays its parent's counters.
            let key = response.counters.unwrap_or(response.key);
            let (known, usage) = (self.by_key.entry(key).or_default(), response.usage);
            if usage.total() > known.tokens {
                let price = session.prices().find_at(&response.model, response.at);
                *known = Call { tokens: usage.total(), usd: price.and_then(|it| it.cost(&usage)) };
            }
        }
        Ok(())
    }

    fn cost(&self) -> Cost {
        let dollars = || self.by_key.values().map(|call| call.usd);
        Cost {
            usd: dollars().flatten().fold(0.0, |sum, usd| sum + usd),
            is_partial: dollars().any(|usd| usd.is_none()),
        }
    }
}

/// Those of the session's subagents, compactions and keep-warm requests.
fn other_logs(session: &Session, own: &Transcript) -> Lengths {
    let format = session.format();
    let paths = format.agent_logs(own.path()).into_iter().chain(format.side_log(own.path()));
    let paths = paths.chain(renewals::log(session.home, session.host, &session.id));
    paths.filter_map(|path| path.metadata().ok().map(|file| (path, file.len()))).collect()
}

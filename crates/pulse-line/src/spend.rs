//! A session's cost so far, for `show`. Each run reads on from where the last one stopped.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use octet_common::text::fingerprint;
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

pub fn so_far(session: &Session) -> Result<Cost> {
    let Some(own) = session.log()? else { return Ok(Calls::default().cost()) };
    let others = other_logs(session, own)?;
    let logs = || [own].into_iter().chain(&others);
    let prices = fingerprint(format!("{:?}", session.prices()).as_bytes());
    let place = kinds::SPENT.of(session.home, own.path());

    // The total is kept apart, so that a run that finds nothing new need not load the calls.
    let stamp = format!("{prices} {:?}", Vec::from_iter(logs().map(Transcript::length)));
    place.part("total").cache().get_or_make(stamp, || {
        let cache = place.part("calls").cache::<String, Calls>();
        let kept = cache.get(&prices).filter(|calls| !logs().any(|log| calls.is_ahead_of(log)));
        let mut calls = kept.unwrap_or_default();
        logs().try_for_each(|log| calls.read_on(session, log))?;
        let cost = calls.cost();
        cache.put(prices, calls);
        Ok(cost)
    })
}

impl Calls {
    /// The log has been cut short since it was read.
    fn is_ahead_of(&self, log: &Transcript) -> bool {
        self.tabs.get(log.path()).is_some_and(|tab| tab.offset() > log.length())
    }

    fn read_on(&mut self, session: &Session, log: &Transcript) -> Result<()> {
        for item in self.tabs.entry(log.path().to_owned()).or_default().read_on(log)? {
            let Item::Call { response, .. } = item else { continue };
            let (known, usage) = (self.by_key.entry(response.key).or_default(), response.usage);
            if usage.total() > known.tokens {
                let price = session.prices().find(&response.model);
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
fn other_logs(session: &Session, own: &Transcript) -> Result<Vec<Transcript>> {
    let format = session.format();
    let paths = format.agent_logs(own.path()).into_iter().chain(format.side_log(own.path()));
    let paths = paths.chain(renewals::log(session.home, session.host, &session.id));
    paths.filter_map(|path| Transcript::open_if_written(&path, session.host).transpose()).collect()
}

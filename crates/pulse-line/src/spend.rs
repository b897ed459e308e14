//! A session's cost so far, for `show`. Each run reads on from where the last one stopped.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use octet_common::{Home, text::fingerprint};
use octet_pricing::Prices;
use octet_session::{LogFile, state::kinds};
use octet_transcript::{
    Transcript, claude,
    tab::{Item, Tab},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    pub usd: f64,
    /// Some calls have no price, and are left out.
    pub is_partial: bool,
}

/// The answer for logs of these lengths, which spares a run that finds nothing new the rest.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Total {
    lengths: Vec<u64>,
    cost: Cost,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Calls {
    tabs: BTreeMap<PathBuf, Tab>,
    /// The tokens and dollars of each call, by its key. One log may repeat another's.
    by_key: BTreeMap<u64, (u64, Option<f64>)>,
}

pub fn so_far(home: &Home, prices: &Prices, session: &LogFile) -> Result<Cost> {
    let key = fingerprint(format!("{prices:?}").as_bytes());
    let total =
        kinds::SPENT.of(home, &session.path).part(&format!("total-{key}")).record::<Total>();
    let logs = logs(session)?;
    let lengths: Vec<u64> = logs.iter().map(|(_, log)| log.length()).collect();
    if let Some(known) = Some(total.load()).filter(|known| known.lengths == lengths) {
        return Ok(known.cost);
    }

    let record =
        kinds::SPENT.of(home, &session.path).part(&format!("calls-{key}")).record::<Calls>();
    let mut calls = record.load();
    if logs
        .iter()
        .any(|(path, log)| calls.tabs.get(path).is_some_and(|tab| tab.offset() > log.length()))
    {
        calls = Calls::default();
    }
    for (path, log) in logs {
        for item in calls.tabs.entry(path).or_default().read_on(&log)? {
            let Item::Call { response, .. } = item else { continue };
            let known = calls.by_key.entry(response.key).or_default();
            if response.usage.total() > known.0 {
                let usd =
                    prices.find(&response.model).and_then(|price| price.cost(&response.usage));
                *known = (response.usage.total(), usd);
            }
        }
    }
    let dollars = || calls.by_key.values().map(|(_, usd)| *usd);
    let cost = Cost {
        usd: dollars().flatten().fold(0.0, |sum, usd| sum + usd),
        is_partial: dollars().any(|usd| usd.is_none()),
    };
    // Without them the next run is only slower.
    let _ = record.store(calls).and_then(|()| total.store(Total { lengths, cost }));
    Ok(cost)
}

/// The session's own, and those of its subagents and compactions.
fn logs(session: &LogFile) -> Result<Vec<(PathBuf, Transcript)>> {
    let mut paths = vec![session.path.clone()];
    if octet_transcript::format(session.host).nests_logs() {
        let agents =
            std::fs::read_dir(claude::agents_folder(&session.path)).into_iter().flatten().flatten();
        paths.extend(
            agents
                .map(|entry| entry.path())
                .filter(|path| path.extension().is_some_and(|it| it == "jsonl")),
        );
        paths.push(claude::side_log(&session.path));
    }
    let open = |path: PathBuf| {
        Ok(Transcript::open_if_written(&path, session.host)?.map(|log| (path, log)))
    };
    paths.into_iter().map(open).filter_map(Result::transpose).collect()
}

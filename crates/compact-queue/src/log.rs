//! `log`: the journal's compactions.

use anyhow::Result;
use octet_common::{
    Dollars, Home,
    settings::{Settings, as_text},
    text::printable,
};
use octet_policy::compaction::Guess;
use octet_pricing::{CacheLife, Usage};
use octet_session::{
    Selector,
    compaction::State,
    journal::{self, Action},
    prices,
};
use serde_json::json;

use crate::{commands::Answer, words};

pub fn run(home: &Home, settings: &Settings, selector: &Selector) -> Result<Answer> {
    let is_named = selector.session.is_some() || selector.transcript.is_some();
    let (only, prices) = (is_named.then(|| selector.id()).transpose()?, prices(settings));
    let (mut rows, mut all) =
        (vec!["WHEN\tSESSION\tBY\tCACHE\tCOST\tOUTCOME".to_owned()], Vec::new());
    for entry in journal::entries(home)? {
        let Action::Compaction { by, outcome, before, warm } = &entry.action else { continue };
        if only.as_ref().is_some_and(|id| *id != entry.session)
            || selector.host.is_some_and(|host| host != entry.host)
        {
            continue;
        }
        let estimate = || {
            let (model, like) = (prices.find(entry.model.as_deref()?)?, Usage::default());
            let read = if (*warm)? {
                model.warm_cost((*before)?, &like)
            } else {
                model.cold_cost((*before)?, CacheLife::Short, &like)
            };
            Some(read? + model.cost(&Usage { output: Guess::USUAL.summary, ..like })?)
        };
        let mut json = json!({"at": entry.at, "host": entry.host, "session_id": entry.session, "by": by, "state": outcome.name(), "warm": warm});
        words::add_outcome(&mut json, outcome, *before);
        let (cost, what) = match outcome {
            State::Compacted { after, usd } => {
                let estimate = estimate().filter(|_| usd.is_none());
                json["estimated_usd"] = json!(estimate);
                let cost = usd
                    .map(|usd| Dollars(usd).to_string())
                    .or(estimate.map(|usd| format!("about {}", Dollars(usd))));
                (
                    cost.unwrap_or("?".into()),
                    format!("{} → {}", words::size(*before), words::size(*after)),
                )
            }
            State::Failed { reason } => ("-".into(), format!("failed: {}", printable(reason))),
            other => ("-".into(), other.name().replace('_', " ")),
        };
        let (at, cache) =
            (entry.at.local(), warm.map_or("-", |warm| if warm { "warm" } else { "cold" }));
        let (session, by) = (entry.host.short_id(&entry.session), as_text(&json["by"]));
        rows.push(format!(
            "{} {:02}:{:02}\t{session}\t{by}\t{cache}\t{cost}\t{what}",
            at.date(),
            at.hour(),
            at.minute()
        ));
        all.push(json);
    }
    let text = match all.is_empty() {
        true => "No compaction has been queued yet.".into(),
        false => {
            octet_cli::table::from_tabbed(rows)
                + "Costs are list prices of the compaction's own request. Sizes afterwards are the host's estimates."
        }
    };
    Ok(Answer { text, json: all.into() })
}

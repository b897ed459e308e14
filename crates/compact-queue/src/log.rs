//! `log`: the journal's compactions.

use anyhow::Result;
use octet_cli::Output;
use octet_common::{
    Dollars, Home, SessionId, Timestamp,
    settings::{Settings, as_text},
    text::printable,
};
use octet_host::Host;
use octet_policy::compaction::Guess;
use octet_pricing::{CacheLife, Model, Usage};
use octet_session::{
    Selector,
    compaction::Asker,
    journal::{self, Action},
    prices,
};
use serde::Serialize;

use crate::words::{Outcome, size};

#[derive(Serialize)]
pub struct Log(Vec<Line>);

#[derive(Serialize)]
struct Line {
    at: Timestamp,
    host: Host,
    session_id: SessionId,
    by: Asker,
    state: &'static str,
    warm: Option<bool>,
    #[serde(flatten)]
    outcome: Option<Outcome>,
    /// Only a compaction that was carried out has this field.
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_usd: Option<Option<f64>>,
}

pub fn read(home: &Home, settings: &Settings, selector: &Selector) -> Result<Log> {
    let is_named = selector.session.is_some() || selector.transcript.is_some();
    let (only, prices) = (is_named.then(|| selector.id()).transpose()?, prices(settings));
    let mut lines = Vec::new();
    for journal::Entry { at, host, session, model, action, .. } in journal::entries(home)? {
        let Action::Compaction { by, outcome: state, before, warm } = action else { continue };
        if only.as_ref().is_some_and(|id| *id != session)
            || selector.host.is_some_and(|it| it != host)
        {
            continue;
        }
        let estimate = || estimate(&prices.find_at(model.as_deref()?, Some(at))?, before?, warm?);
        let outcome = Outcome::of(&state, before);
        let estimated_usd = match outcome {
            Some(Outcome::Compacted { usd, .. }) => Some(estimate().filter(|_| usd.is_none())),
            _ => None,
        };
        let state = state.name();
        lines.push(Line { at, host, session_id: session, by, state, warm, outcome, estimated_usd });
    }
    Ok(Log(lines))
}

fn estimate(model: &Model, tokens: u64, is_warm: bool) -> Option<f64> {
    let like = Usage::default();
    let read = match is_warm {
        true => model.warm_cost(tokens, &like)?,
        false => model.cold_cost(tokens, CacheLife::Short, &like)?,
    };
    Some(read + model.cost(&Usage { output: Guess::USUAL.summary, ..like })?)
}

impl Output for Log {
    fn text(&self) -> String {
        if self.0.is_empty() {
            return "No compaction has been queued yet.".into();
        }
        let mut rows = vec!["WHEN\tSESSION\tBY\tCACHE\tCOST\tOUTCOME".to_owned()];
        rows.extend(self.0.iter().map(Line::row));
        octet_cli::table::from_tabbed(rows)
            + "Costs are list prices of the compaction's own request. Sizes afterwards are the host's estimates."
    }
}

impl Line {
    fn row(&self) -> String {
        let cost = match (&self.outcome, self.estimated_usd) {
            (Some(Outcome::Compacted { usd: Some(usd), .. }), _) => Dollars(*usd).to_string(),
            (_, Some(Some(usd))) => format!("about {}", Dollars(usd)),
            (_, Some(None)) => "?".into(),
            (_, None) => "-".into(),
        };
        let what = match &self.outcome {
            Some(Outcome::Compacted { before, after, .. }) => {
                format!("{} → {}", size(*before), size(*after))
            }
            Some(Outcome::Failed { reason }) => format!("failed: {}", printable(reason)),
            None => self.state.replace('_', " "),
        };
        let (at, session) = (self.at.local(), self.host.short_id(&self.session_id));
        let by = as_text(&serde_json::to_value(self.by).unwrap_or_default());
        let cache = self.warm.map_or("-", |warm| if warm { "warm" } else { "cold" });
        let when = format!("{} {:02}:{:02}", at.date(), at.hour(), at.minute());
        format!("{when}\t{session}\t{by}\t{cache}\t{cost}\t{what}")
    }
}

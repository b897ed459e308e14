//! The last seven days.

use anyhow::Result;
use octet_common::{Dollars, Timestamp, text::count};
use octet_host::Host;
use octet_ledger::{History, Sum, Total, allowances};
use octet_replay::{Own, outlook::Outlook, savings::Savings};
use serde::Serialize;

#[derive(Serialize)]
pub struct Week {
    pub calls: u64,
    usd: f64,
    /// Some of the calls are of a model without a price.
    is_partial: bool,
    saved_usd: f64,
    pub limit_hits: u64,
    /// Those that have not reset yet, and that a host has reported.
    open_windows: Vec<Window>,
    forecasts: Vec<Outlook>,
    pub should_undo_tune: bool,
    #[serde(skip)]
    saved_in_the_limit: Vec<String>,
}

#[derive(Serialize)]
struct Window {
    host: Host,
    allowance: String,
    minutes: Option<u64>,
    used_percent: f64,
    resets_at: Option<Timestamp>,
}

impl Week {
    /// Of the history's period.
    pub fn of(own: Own, history: &History) -> Result<Week> {
        let allowances = allowances::of(history);
        let (mut limit_hits, mut open_windows) = (0, Vec::new());
        for allowance in &allowances {
            allowance.tell_the_hooks(own.home, history);
            let windows = allowance.windows(history.period(), None);
            let is_past_hit = |hit: &Timestamp| *hit <= Timestamp::now();
            limit_hits +=
                windows.iter().filter_map(|it| it.hit_at).filter(is_past_hit).count() as u64;
            open_windows.extend(allowance.timeline.present().map(|window| Window {
                host: allowance.account.host,
                allowance: window.allowance.to_string(),
                minutes: window.allowance.minutes,
                used_percent: window.percent.unwrap_or_default(),
                resets_at: window.reset(),
            }));
        }
        let mut forecasts = Outlook::all(history, own, &allowances);
        // Whoever pays by the token has no readings, and no week that could run out.
        forecasts.retain(|it| open_windows.iter().any(|open| open.host == it.account.host));
        let total = Total::new("total", Sum::of(history.calls()));
        let savings = Savings::of(own, history, &allowances)?;
        Ok(Week {
            calls: total.sum.calls,
            usd: total.rounded_usd().unwrap_or_default(),
            is_partial: total.sum.unpriced > 0,
            saved_usd: savings.total.net_usd,
            limit_hits,
            open_windows,
            forecasts,
            should_undo_tune: savings.should_undo_a_tune(),
            saved_in_the_limit: savings.in_the_limit,
        })
    }

    pub fn text(&self) -> String {
        if self.calls == 0 {
            return "Neither host has made a call in the last 7 days.\n".into();
        }
        let at_least = if self.is_partial { "at least " } else { "" };
        let used = format!(
            "{}, worth {at_least}{} at list prices",
            count(self.calls, "call"),
            Dollars(self.usd)
        );
        let sections = [
            ("Last 7 days", vec![used]),
            ("Limits", self.limits()),
            ("This week", self.outlook()),
            ("Octet saved", self.saved()),
        ];
        let rows = sections.into_iter().flat_map(|(heading, lines)| {
            let headings = [heading].into_iter().chain(std::iter::repeat(""));
            headings.zip(lines).map(|(heading, line)| format!("{heading}\t{line}"))
        });
        octet_cli::table::from_tabbed(rows)
    }

    fn limits(&self) -> Vec<String> {
        let open = self.open_windows.iter().map(|window| {
            let Window { host, allowance, used_percent, resets_at, .. } = window;
            let until = resets_at.map(|reset| format!(", until {}", reset.clock(Timestamp::now())));
            let until = until.unwrap_or_default();
            format!("{host}: {used_percent:.0}% of the {allowance} limit is used{until}")
        });
        let hits = match self.limit_hits {
            0 => None,
            1 => Some("You hit a limit once".to_owned()),
            times => Some(format!("You hit a limit {times} times")),
        };
        open.chain(hits).collect()
    }

    fn outlook(&self) -> Vec<String> {
        let lines = |outlook: &Outlook| [vec![outlook.headline()], outlook.advice()].concat();
        self.forecasts.iter().flat_map(lines).collect()
    }

    fn saved(&self) -> Vec<String> {
        let dollars = match self.saved_usd {
            0.005.. => format!("about {}, which is an estimate", Dollars(self.saved_usd)),
            ..-0.005 => format!(
                "nothing: it has cost about {} more than it saved",
                Dollars(-self.saved_usd)
            ),
            _ => "nothing yet".to_owned(),
        };
        self.saved_in_the_limit.iter().cloned().chain([dollars]).collect()
    }
}

//! The last seven days.

use std::collections::BTreeSet;

use octet_common::{Dollars, Timestamp, text::count};
use octet_host::Host;
use octet_ledger::{History, Period, Sum, Total, allowances::Allowances};
use octet_limits::shown_percent;
use octet_replay::{Own, outlook::Outlook};
use serde::Serialize;

use super::saving::Saving;

#[derive(Serialize)]
pub struct Week {
    pub calls: u64,
    usd: f64,
    /// Some of the calls are of a model without a price.
    is_partial: bool,
    /// It takes a second reckoning, so it is worked out only for JSON.
    pub saved_usd: f64,
    pub limit_hits: u64,
    /// Those that have not reset yet, and that a host has reported.
    open_windows: Vec<Window>,
    forecasts: Vec<Outlook>,
    pub should_undo_tune: bool,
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
    pub fn of(own: Own, history: &History, allowances: &[Allowances], period: Period) -> Week {
        let (mut limit_hits, mut open_windows) = (0, Vec::new());
        for allowance in allowances {
            allowance.tell_the_hooks(own.home, history);
            let windows = allowance.windows(period, None);
            // One refusal may find two windows full.
            let hits = BTreeSet::from_iter(windows.iter().filter_map(|it| it.hit_at));
            limit_hits += hits.range(..=Timestamp::now()).count() as u64;
            open_windows.extend(allowance.timeline.present().map(|window| Window {
                host: allowance.account.host,
                allowance: window.allowance.to_string(),
                minutes: window.allowance.minutes,
                used_percent: window.percent.unwrap_or_default(),
                resets_at: window.reset(),
            }));
        }
        let mut forecasts = Outlook::all(history, own, allowances);
        // Whoever pays by the token has no readings, and no week that could run out.
        forecasts.retain(|it| open_windows.iter().any(|open| open.host == it.account.host));
        let calls = history.calls().filter(|call| period.covers(call.at));
        let total = Total::new("total", Sum::of(calls));
        Week {
            calls: total.sum.calls,
            usd: total.rounded_usd().unwrap_or_default(),
            is_partial: total.sum.unpriced > 0,
            saved_usd: 0.0,
            limit_hits,
            open_windows,
            forecasts,
            should_undo_tune: false,
        }
    }

    pub fn text(&self, saving: &Saving) -> String {
        if self.calls == 0 && saving.is_nothing() {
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
            ("Octet saved", saving.lines()),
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
            let percent = shown_percent(*used_percent);
            format!("{host}: {percent}% of the {allowance} limit is used{until}")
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
}

//! The last seven days, from `usage-checkup`.

use anyhow::Result;
use octet_common::{Dollars, Home, Timestamp, text::count};
use octet_host::Host;
use octet_session::limits;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::forward;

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
    pub should_undo_tune: bool,
    #[serde(skip)]
    saved_in_the_limit: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Window {
    host: Host,
    minutes: u64,
    used_percent: f64,
    resets_at: Timestamp,
}

impl Week {
    pub fn load(home: &Home) -> Result<Week> {
        let ask = |command| forward::report::<Value>(home, &[command, "--since", "7d"]);
        let (report, limits, savings) = (ask("report")?, ask("limits")?, ask("savings")?);
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
        let open = items(&limits["windows"]).filter(|window| window["is_open"] == true);
        Ok(Week {
            calls: report["total"]["calls"].as_u64().unwrap_or_default(),
            usd: report["total"]["usd"].as_f64().unwrap_or_default(),
            is_partial: report["total"]["partial"] == true,
            saved_usd: savings["total"]["net_usd"].as_f64().unwrap_or_default(),
            limit_hits: items(&limits["windows"])
                .filter(|window| window["hit_at"].is_string())
                .count() as u64,
            open_windows: open.flat_map(serde_json::from_value).collect(),
            should_undo_tune: items(&savings["tunes"]).any(|tune| tune["verdict"] == "undo"),
            saved_in_the_limit: items(&savings["in_the_limit"])
                .flat_map(serde_json::from_value)
                .collect(),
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
        let sections =
            [("Last 7 days", vec![used]), ("Limits", self.limits()), ("Octet saved", self.saved())];
        let rows = sections.into_iter().flat_map(|(heading, lines)| {
            let headings = [heading].into_iter().chain(std::iter::repeat(""));
            headings.zip(lines).map(|(heading, line)| format!("{heading}\t{line}"))
        });
        octet_cli::table::from_tabbed(rows)
    }

    fn limits(&self) -> Vec<String> {
        let open =
            self.open_windows.iter().map(|Window { host, minutes, used_percent, resets_at }| {
                let reset = resets_at.clock(Timestamp::now());
                format!(
                    "{host}: {used_percent:.0}% of the {} limit is used, until {reset}",
                    limits::name(*minutes)
                )
            });
        let hits = match self.limit_hits {
            0 => None,
            1 => Some("You hit a limit once".to_owned()),
            times => Some(format!("You hit a limit {times} times")),
        };
        open.chain(hits).collect()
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

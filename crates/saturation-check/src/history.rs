//! `history`: the journal's crossings, by week.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use octet_cli::{Output, table};
use octet_common::{Home, SessionId, Share};
use octet_host::Host;
use octet_session::journal::{self, Action, Entry, Scale};
use serde::Serialize;
use time::Duration;

#[derive(Serialize)]
struct Row {
    /// Its Monday, on the user's calendar.
    week: String,
    threshold: Share,
    of: Scale,
    crossings: usize,
    sessions: usize,
}

#[derive(Serialize)]
pub struct History(Vec<Row>);

pub fn of(home: &Home, host: Option<Host>) -> Result<History> {
    let mut entries = journal::entries(home)?;
    entries.retain(|entry| host.is_none_or(|host| host == entry.host));
    Ok(History(tally(&entries)))
}

impl Output for History {
    fn text(&self) -> String {
        let History(rows) = self;
        if rows.is_empty() {
            return "The hook has seen no threshold crossed yet.".into();
        }
        let line = |Row { week, threshold, of, crossings, sessions }: &Row| {
            let scale = match of {
                Scale::AutoCompaction => "of the way to auto-compaction",
                Scale::Window => "of the window",
            };
            format!("{week}\t{threshold} {scale}\t{crossings}\t{sessions}")
        };
        let header = "WEEK OF\tTHRESHOLD\tCROSSINGS\tSESSIONS".to_owned();
        table::from_tabbed([header].into_iter().chain(rows.iter().map(line)))
    }
}

fn tally(entries: &[Entry]) -> Vec<Row> {
    let mut groups = BTreeMap::<_, Vec<&SessionId>>::new();
    for entry in entries {
        let Action::Crossed { threshold, of, .. } = entry.action else { continue };
        let day = entry.at.local().date();
        let monday =
            day.saturating_sub(Duration::days(day.weekday().number_days_from_monday().into()));
        // The bits of numbers that are not negative sort as the numbers do.
        groups.entry((monday, of, threshold.0.to_bits())).or_default().push(&entry.session);
    }
    let rows = groups.into_iter().map(|((monday, of, threshold), sessions)| Row {
        week: monday.to_string(),
        threshold: Share(f64::from_bits(threshold)),
        of,
        crossings: sessions.len(),
        sessions: BTreeSet::from_iter(sessions).len(),
    });
    rows.collect()
}

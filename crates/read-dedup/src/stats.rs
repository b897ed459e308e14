//! `stats`: what the journal says that the hook has withheld, and what that has cost.

use anyhow::Result;
use octet_cli::{Output, table};
use octet_common::{Home, SessionId, Tokens, text::count};
use octet_session::journal::{self, Action};
use serde::Serialize;

const BYTES_PER_TOKEN: i64 = 4;

#[derive(Default, Serialize)]
pub struct Stats {
    #[serde(skip)]
    session: Option<SessionId>,
    withheld: u64,
    withheld_bytes: u64,
    asked_again: u64,
    asked_again_bytes: u64,
    notice_bytes: u64,
    net_bytes: i64,
    estimated_net_tokens: i64,
    /// The context that was sent once more, each time the model had to ask again.
    estimated_reread_tokens: u64,
}

/// Of one session, or of all.
pub fn of(home: &Home, session: Option<SessionId>) -> Result<Stats> {
    let mut entries = journal::entries(home)?;
    entries.retain(|entry| session.as_ref().is_none_or(|id| *id == entry.session));
    let mut stats = Stats { session, ..Stats::default() };
    for entry in entries {
        match entry.action {
            Action::Withheld { bytes, notice_bytes } => {
                stats.withheld += 1;
                stats.withheld_bytes += bytes;
                stats.notice_bytes += notice_bytes;
            }
            Action::AskedAgain { bytes, context_tokens } => {
                stats.asked_again += 1;
                stats.asked_again_bytes += bytes;
                stats.estimated_reread_tokens += context_tokens.unwrap_or(0);
            }
            _ => {}
        }
    }
    stats.net_bytes =
        stats.withheld_bytes as i64 - (stats.asked_again_bytes + stats.notice_bytes) as i64;
    stats.estimated_net_tokens = stats.net_bytes / BYTES_PER_TOKEN;
    Ok(stats)
}

impl Output for Stats {
    fn text(&self) -> String {
        let signed =
            |n: i64| format!("{}{:#}", if n < 0 { "-" } else { "" }, Tokens(n.unsigned_abs()));
        let row = |what: &str, reads: Option<u64>, bytes: i64| {
            let reads = reads.map(|reads| count(reads, "read")).unwrap_or_default();
            format!("  {what}\t{reads}\t{:>11} bytes", signed(bytes))
        };
        let scope =
            self.session.as_ref().map_or("all sessions".into(), |id| format!("session {id}"));
        let mut text = format!("Measured, in {scope}:\n");
        text += &table::from_tabbed([
            row("Withheld", Some(self.withheld), self.withheld_bytes as i64),
            row("Asked for again", Some(self.asked_again), -(self.asked_again_bytes as i64)),
            row("Notices added", None, -(self.notice_bytes as i64)),
            row("Kept out of context", None, self.net_bytes),
        ]);
        let tokens = signed(self.estimated_net_tokens);
        text += &format!(
            "Estimated:\n  {tokens} tokens kept out, at {BYTES_PER_TOKEN} bytes a token\n"
        );
        if self.asked_again > 0 {
            let tokens = Tokens(self.estimated_reread_tokens);
            text +=
                &format!("  {tokens:#} tokens of context sent once more, in order to ask again\n");
        }
        text
    }
}

//! `stats`: what the journal says that the hook has withheld, and what that has cost.

use anyhow::Result;
use octet_cli as cli;
use octet_common::{Home, SessionId, Tokens, text::count};
use octet_session::journal::{self, Action};
use serde::Serialize;

const BYTES_PER_TOKEN: i64 = 4;

#[derive(Default, Serialize)]
struct Stats {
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

pub fn run(home: &Home, session: Option<SessionId>, as_json: bool) -> Result<()> {
    let mut entries = journal::entries(home)?;
    entries.retain(|entry| session.as_ref().is_none_or(|id| *id == entry.session));
    let stats = add_up(entries.iter().map(|entry| &entry.action));
    if as_json {
        return cli::print_json(&stats);
    }
    let scope = session.map_or("all sessions".to_owned(), |id| format!("session {id}"));
    cli::print(&format!("Measured, in {scope}:\n{}", describe(&stats)?))
}

fn add_up<'a>(actions: impl Iterator<Item = &'a Action>) -> Stats {
    let mut stats = Stats::default();
    for action in actions {
        match *action {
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
    stats
}

fn describe(stats: &Stats) -> Result<String> {
    let signed = |n: i64| format!("{}{:#}", if n < 0 { "-" } else { "" }, Tokens(n.unsigned_abs()));
    let row = |what: &str, reads: Option<u64>, bytes: i64| {
        let reads = reads.map(|reads| count(reads, "read")).unwrap_or_default();
        format!("  {what}\t{reads}\t{:>11} bytes", signed(bytes))
    };
    let mut text = octet_cli::table::from_tabbed([
        row("Withheld", Some(stats.withheld), stats.withheld_bytes as i64),
        row("Asked for again", Some(stats.asked_again), -(stats.asked_again_bytes as i64)),
        row("Notices added", None, -(stats.notice_bytes as i64)),
        row("Kept out of context", None, stats.net_bytes),
    ]);
    let tokens = signed(stats.estimated_net_tokens);
    text +=
        &format!("Estimated:\n  {tokens} tokens kept out, at {BYTES_PER_TOKEN} bytes a token\n");
    if stats.asked_again > 0 {
        let tokens = Tokens(stats.estimated_reread_tokens);
        text += &format!("  {tokens:#} tokens of context sent once more, in order to ask again\n");
    }
    Ok(text)
}

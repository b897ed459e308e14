//! Every kind of state: what it is kept for, its path under `state/`, and how long it outlives its
//! last write. Its comment says who writes it and, for a copy of something else, when it is stale.
//!
//! Hooks of one event run at once, so two that both write at that event never share a file.

use std::{marker::PhantomData, path::Path};

use octet_common::{SessionId, Span};

use crate::kind::{Kind, folder_name};

type Session = SessionId;
type Subagent = SessionId;
/// The host's own folder stands for its account.
type Account = Path;
type Folder = Path;
type Log = Path;
type ToolCall = str;
type Everyone = ();

const DAY: Span = Span::days(1);
pub(crate) const MONTH: Span = Span::days(30);
/// For `prompts/` and `drafts/`, which lie outside `state/` because nothing else has the user's words.
pub(crate) const UNMASKED: Span = Span::days(7);

macro_rules! kinds {
    ($($(#[$comment:meta])* $name:ident: $key:ty = $path:literal, $lifetime:ident;)*) => {
        $($(#[$comment])* pub const $name: Kind<$key> = Kind { path: $path, key: PhantomData };)*

        /// For an entry of `state/`. One that an earlier release has left lasts a month.
        pub(crate) fn lifetime(entry: &str) -> Span {
            let here = [$((folder_name($path) == entry).then_some($lifetime)),*];
            here.into_iter().flatten().max().unwrap_or(MONTH)
        }
    };
}

kinds! {
    /// What hooks have learnt of the window, and have told the user. The point of auto-compaction in
    /// it is stale once the model, the window or the host's settings change.
    KNOWN: Session = "sessions/{key}.json", MONTH;
    /// The request for a compaction and the idle offer, from `compact-queue`.
    QUEUE: Session = "compactions/{key}.json", MONTH;
    /// `compact-queue` locks one for each job that only one process may do at a time.
    JOB_LOCK: Session = "compact-queue/{key}.{part}", MONTH;
    /// The session that has called `compact-queue`'s tool, until the server has read it.
    CALLER: ToolCall = "callers/{key}.json", DAY;
    /// The requests that keep the cache warm, from `cache-age-gate`.
    WARMTH: Session = "warmth/{key}.json", MONTH;
    /// `cache-age-gate` locks it in the process that sends those requests through a daemon.
    KEEPER_LOCK: Session = "warmth/{key}.lock", MONTH;
    /// The daemon's windows and threads, as that process last saw them.
    PRESENCE: Session = "warmth/{key}-presence.json", MONTH;
    /// The latest prompt that `cache-age-gate` has stopped.
    GATE: Session = "cache-age-gate/{key}.json", MONTH;
    /// The thresholds that a hook of `saturation-check` has seen passed. Stale after a compaction.
    CROSSINGS: Session = "saturation-check/{key}{part}.json", MONTH;
    /// The subagents that `saturation-check`'s hook has counted and held back.
    BRAKE: Session = "saturation-check/subagents/{key}.json", MONTH;
    /// What the latest `--on-exceed` command has printed.
    ON_EXCEED_OUTPUT: Everyone = "on-exceed.log", MONTH;
    /// How far `pulse-line`'s cost lines have got in the log. Stale once the session has another log.
    BILLED: Session = "pulse-line/{key}.json", MONTH;
    /// The same for a subagent's log.
    BILLED_AGENT: Subagent = "pulse-line/agents/{key}.json", MONTH;
    /// Samples of how full the context is, from the status line. Stale once that falls.
    FILLING: Session = "pulse-line/context/{key}.json", MONTH;
    /// The calls that `pulse-line show` has priced, and their total. Stale once the prices change,
    /// and the total also once a log grows.
    SPENT: Log = "pulse-line/spent/{key}-{part}.json", MONTH;
    /// The service tier that a log has set, and how far it has been searched for a change.
    SPEED: Log = "speeds/{key}.json", MONTH;
    /// The Reads that `read-dedup` has seen, a line for each, by agent and by the path's hash.
    SIGHTINGS: Session = "read-dedup/{key}/{part}.jsonl", MONTH;
    /// The time of the latest compaction, before which all sightings are stale.
    SIGHTINGS_VOIDED: Session = "read-dedup/{key}/compacted.json", MONTH;
    /// The files that `read-dedup filter` has passed on. Stale after a compaction.
    FILTERED: Session = "read-dedup/{key}/filter.json", MONTH;
    /// How much the session stashes, from `attic-store`.
    ATTIC_LEVEL: Session = "attic-store/{key}.json", MONTH;
    /// An attic's digest and marks. Stale once its index or its list of items changes.
    ATTIC_DIGEST: Folder = "attic-store/digests/{key}{part}.json", MONTH;
    /// The notes that wait to be woken, from `nap-note`. Stale once the store of notes changes.
    PENDING_NOTES: Folder = "nap-note/pending/{key}.json", MONTH;
    /// The handoff that `nap-note` has saved at a usage limit, by session. Stale after the next response.
    STOPPED: Everyone = "nap-note/stopped/{part}.json", MONTH;
    /// The newest limits that any session has seen. Each is stale once it has reset.
    LIMITS: Account = "limits/{key}.json", MONTH;
    /// What share of a limit a cost is, from `usage-checkup`. Stale on another plan.
    FIT: Account = "limits/{key}-fit.json", MONTH;
    /// Readings of the limits that no log has, by month, until the ledger takes them.
    SPOOL: Account = "limits/{key}-{part}.jsonl", MONTH;
    /// What a tune would offer, for one host or all. Stale the next day, once the history has grown by
    /// about a hundredth, or once Octet's settings or the user's own for a host change.
    PROSPECT: Folder = "prospects/{key}-{part}.json", DAY;
    /// There for each host, from an install until its first session has been greeted.
    WELCOME: Everyone = "welcome-{part}", MONTH;
    /// When state was last pruned.
    PRUNED: Everyone = "pruned", MONTH;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_lasts_as_long_as_its_kind_and_an_unknown_one_a_month() {
        assert_eq!(lifetime("callers"), DAY);
        assert_eq!(lifetime("sessions"), MONTH);
        assert_eq!(lifetime("told"), MONTH);
    }
}

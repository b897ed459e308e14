//! Waiting for the end of a compaction that a route has started.

use std::{thread::sleep, time::Duration};

use anyhow::{Result, bail};
use octet_common::Timestamp;
use octet_session::{Session, compaction::State};

use crate::queue::{self, LOST_AFTER};

/// Waits until the transcript says how the compaction ended, or `has_ended` says that it never will.
pub fn await_record(session: &Session, mut has_ended: impl FnMut() -> Result<bool>) -> Result<()> {
    let (started, mut ended) = (Timestamp::now(), 0);
    while ended < 5 && Timestamp::now() - started < LOST_AFTER {
        sleep(Duration::from_millis(200));
        // Codex writes the new size only after the record.
        ended = if has_ended()? { ended + 1 } else { 0 };
        if (ended > 0 || session.format().nests_logs())
            && queue::settled(&session.afresh())?.state() != Some(&State::Compacting)
        {
            return Ok(());
        }
    }
    bail!("the host has recorded no compaction")
}

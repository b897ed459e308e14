//! The daemon's queue of a session's messages. A compaction keeps such a message, and drops a hook's context.

use std::time::Duration;

use anyhow::Result;
use octet_rpc::{Rpc, Terms, thread::Status};
use octet_session::hook::Invocation;

/// Leaves the hook time to send the prompt itself.
const TERMS: Terms = Terms { patience: Duration::from_secs(2), is_experimental: true };

pub struct Queue {
    rpc: Rpc,
    thread: String,
}

impl Queue {
    /// `None` unless a daemon is running this very turn. No other would take a message from the queue.
    pub fn of(hook: &Invocation) -> Option<Queue> {
        let (mut rpc, thread) = (Rpc::to_daemon(hook.host, TERMS).ok()?, hook.id.to_string());
        (rpc.thread(&thread).ok()?.status == Status::Active).then_some(Queue { rpc, thread })
    }

    /// It is sent as the user's own once the present turn is over.
    pub fn add(&mut self, id: &str, text: &str) -> Result<()> {
        self.rpc.queue_message(&self.thread, id, text)
    }
}

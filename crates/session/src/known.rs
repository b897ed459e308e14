//! What hooks have learnt about a session, for other hooks and for commands.

use crate::hook::Invocation;
use anyhow::Result;
use octet_common::{Home, SessionId};
use octet_host::Sources;
use serde::{Deserialize, Serialize};

use crate::state::Record;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Known {
    pub limits: Option<Limits>,
    pub threshold: Option<Threshold>,
    /// A prompt over the standard window has been seen, with this model.
    pub long_context: Option<String>,
    /// The turn in which the user was last given advice.
    advised: Option<String>,
}

/// They hold for one model only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub model: String,
    /// As the host reported it.
    pub window: u64,
}

/// Where the host compacts this model in this window, as a hook has found it. Only a hook has the
/// host's environment, and the settings are worth reading again only once they have changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Threshold {
    pub model: String,
    pub window: u64,
    pub compact_at: Option<u64>,
    pub sources: Sources,
}

pub(crate) fn record<'a>(home: &'a Home, session: &SessionId) -> Record<'a, Known> {
    Record::new(home, "sessions", session)
}

/// Whether this hook may give the user advice in this turn. Only the first to ask may, and never
/// a subagent's. A host that does not number its turns refuses no one.
pub fn claim_advice(hook: &Invocation) -> Result<bool> {
    if hook.event.is_subagent() {
        return Ok(false);
    }
    let Some(turn) = hook.event.turn() else { return Ok(true) };
    record(hook.home, &hook.event.session_id)
        .update(|known| Ok(known.advised.replace(turn.to_owned()).as_deref() != Some(turn)))
}

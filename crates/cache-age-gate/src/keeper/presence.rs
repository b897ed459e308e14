//! Whether the user may just have left the session.
//!
//! Codex keeps a thread loaded for a minute after its last window has left it, and tells nobody of that
//! meanwhile. Leaving shows only in that a window closes, or that another thread opens. After either, a
//! request waits until that minute is over, and the daemon has said which thread was left.

use std::collections::BTreeSet;

use anyhow::Result;
use octet_common::{SessionId, Span, Timestamp};
use octet_session::{
    Session,
    state::{Kind, OfSession, kinds},
};
use serde::{Deserialize, Serialize};

use super::daemon::Visit;

/// A request that is due has five minutes to spare.
const UNLOADED_AFTER: Span = Span::seconds(70);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Presence {
    clients: Option<usize>,
    threads: BTreeSet<String>,
    in_doubt_until: Option<Timestamp>,
}

impl OfSession for Presence {
    const KIND: Kind<SessionId> = kinds::PRESENCE;
}

impl Presence {
    fn now(session: &Session, visit: &mut Visit) -> Result<Presence> {
        Ok(Presence {
            clients: octet_rpc::clients(session.host),
            threads: BTreeSet::from_iter(visit.rpc.loaded_threads()?),
            in_doubt_until: None,
        })
    }
}

/// For the hook, since the user has just typed in this session.
pub fn note_certain(session: &Session, visit: &mut Visit) -> Result<()> {
    Presence::of(session.home, &session.id).store(Presence::now(session, visit)?)
}

pub fn is_in_doubt(session: &Session, visit: &mut Visit) -> Result<bool> {
    let (before, mut present) = (session.load::<Presence>(), Presence::now(session, visit)?);
    // Titles, subagents and our own requests have threads too.
    let is_users = |id: &String| {
        visit.rpc.thread(id).is_ok_and(|it| !it.ephemeral && it.parent_thread_id.is_none())
    };
    let has_opened_another = present.threads.difference(&before.threads).any(is_users);
    present.in_doubt_until = match has_opened_another || present.clients < before.clients {
        true => Some(session.now + UNLOADED_AFTER),
        false => before.in_doubt_until.filter(|until| session.now < *until),
    };
    let is_in_doubt = present.in_doubt_until.is_some();
    if present != before {
        Presence::of(session.home, &session.id).store(present)?;
    }
    Ok(is_in_doubt)
}

//! The line about a pending note at the start of a session.
//!
//! Reading every note would make the hook slower with each one, so the answer is kept per folder
//! until the store changes.

use std::time::SystemTime;

use anyhow::Result;
use octet_common::{Span, Timestamp};
use octet_host::Slash;
use octet_notes::{Kind, NoteId, Store};
use octet_session::{hook::Invocation, state::kinds};
use serde::{Deserialize, Serialize};

use crate::{
    landing::stopped::{self, Stopped},
    notebook::Notebook,
};

/// An older note is still there to wake, but no longer news.
const NEWS_FOR: Span = Span::days(14);
const MAX_KEPT: usize = 10;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Cache {
    stamp: [Option<SystemTime>; 3],
    notes: Vec<Pending>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Pending {
    id: NoteId,
    title: String,
    created: Timestamp,
    window: Option<String>,
    /// For a handoff at a limit.
    stopped: Option<Stopped>,
}

pub fn line(hook: &Invocation) -> Result<Option<String>> {
    let stamp = Store(hook.home).stamp();
    let Some(folder) = hook.event.cwd.as_ref().filter(|_| stamp != [None; 3]) else {
        return Ok(None);
    };
    let record = kinds::PENDING_NOTES.of(hook.home, folder).record::<Cache>();
    let mut cache = record.load();
    let is_overtaken = |it: &Stopped| it.has_gone_on(hook.home, hook.settings);
    if cache.stamp != stamp || cache.notes.iter().flat_map(|it| &it.stopped).any(is_overtaken) {
        cache = Cache { stamp, notes: find(&Notebook::in_hook(hook)?) };
        hook.tolerate(record.store(cache.clone()));
    }
    cache.notes.retain(|note| hook.now - note.created < NEWS_FOR);

    cache.notes.sort_by_key(|note| note.stopped.as_ref().is_some_and(Stopped::was_only_open));

    let window = hook.host.window();
    let own = cache.notes.iter().find(|note| window.is_some() && note.window == window);
    Ok(own.or(cache.notes.first()).map(|Pending { id, title, created, .. }| {
        let more = match cache.notes.len() - 1 {
            0 => String::new(),
            others => format!(" ({others} more: --list)"),
        };
        let (age, wake) = (hook.now - *created, Slash::Wake.on(hook.host));
        format!("A note from {age} ago is waiting: \"{title}\". Load it with {wake} {id}{more}")
    }))
}

/// Of the checkpoints only the newest can be pending, as in oct-toolkit.
fn find(notebook: &Notebook) -> Vec<Pending> {
    let checkpoint = notebook.current().find(|note| note.kind == Kind::Checkpoint);
    let notes = notebook.current().filter(|note| notebook.in_worktree(note)).chain(checkpoint);
    let pending = notes.filter(|note| !note.woken).take(MAX_KEPT).map(|note| Pending {
        id: note.id.clone(),
        title: note.title(),
        created: note.created,
        window: note.window.clone(),
        stopped: stopped::of_note(notebook.store.0, note),
    });
    pending.collect()
}

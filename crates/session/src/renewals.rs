//! Octet's own logs of keep-warm requests, for a host whose daemon logs none.
//!
//! They lie outside `state/`, since nothing else says what was spent. They hold no text of a conversation.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use octet_common::{Home, SessionId, Span, files, text::fingerprint};
use octet_host::Host;
use octet_transcript::Renewal;

use crate::Session;

/// No shorter pause has had such a request, so a hook need not look for one after it.
pub const SHORTEST_PAUSE: Span = Span::minutes(15);

/// For the sessions in the host's own folder. `None` if the host logs these requests itself.
pub fn folder(home: &Home, host: Host) -> Option<PathBuf> {
    let account = host.control().has_daemon().then(|| host.folder().ok())??;
    Some(home.path().join("keep-warm").join(name_of(&account)))
}

fn name_of(account: &Path) -> String {
    fingerprint(PathBuf::from_iter(account).as_os_str().as_encoded_bytes())
}

pub fn log(home: &Home, host: Host, session: &SessionId) -> Option<PathBuf> {
    Some(folder(home, host)?.join(format!("{session}.jsonl")))
}

pub fn add(session: &Session, renewal: &Renewal) -> Result<()> {
    let place = log(session.home, session.host, &session.id).zip(session.format().rows_of(renewal));
    let (path, rows) = place.context("the host logs its own requests")?;
    files::append(&path, rows.as_bytes()).map(drop)
}

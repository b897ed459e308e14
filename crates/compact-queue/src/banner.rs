//! The idle offer on the screen of a session that runs on a daemon, in front of the session's name.
//!
//! Codex shows the name below the prompt box and in the terminal's title, and never gives it to the
//! model. Its other ways to put words on an idle screen take the keyboard, or can cost a request.

use anyhow::{Result, ensure};
use octet_common::text::gist;
use octet_host::{Slash, notice::Labelled};
use octet_rpc::{Rpc, Terms, thread::Status};
use octet_session::{Session, compaction::Queue};

use crate::{NAME, queue};

/// Of the first prompt, where that has to stand in for a name.
const NAME_WIDTH: usize = 40;

/// Fails if the session has been closed, or Octet taken out of its host.
pub fn show(session: &Session, offer: &str) -> Result<()> {
    let (mut rpc, id) = (Rpc::to_daemon(session.host, Terms::default())?, session.id.as_str());
    let thread = rpc.thread(id)?;
    ensure!(thread.status != Status::NotLoaded, "the session is no longer open");
    ensure!(rpc.has_hook(&thread.cwd, NAME)?, "{NAME} has been uninstalled");
    // If this process is killed, the next one learns from this that there is a name to give back.
    queue::edit(session, |queue| queue.has_banner = true)?;
    let notice = format!("{offer} To accept, send {}", Slash::Compact.on(session.host));
    let name = Labelled::read(thread.name.as_deref().unwrap_or_default()).name;
    rpc.rename(id, &Labelled { notice: Some(&notice), name }.to_string())
}

/// Leaves the name that the session has now, which the user may have changed meanwhile.
pub fn remove(session: &Session) -> Result<()> {
    let (mut rpc, id) = (Rpc::to_daemon(session.host, Terms::default())?, session.id.as_str());
    let thread = rpc.thread(id)?;
    match Labelled::read(thread.name.as_deref().unwrap_or_default()) {
        Labelled { notice: None, .. } => {}
        // A name cannot be taken away again. Codex lists a session without one by its first prompt.
        Labelled { name: "", .. } => rpc.rename(id, &gist(&thread.preview, NAME_WIDTH))?,
        Labelled { name, .. } => rpc.rename(id, name)?,
    }
    // After an uninstall there is no state, and none is to be made.
    if session.afresh().load::<Queue>().has_banner {
        queue::edit(session, |queue| queue.has_banner = false)?;
    }
    Ok(())
}

//! The idle offer on the screen of a session that runs on a daemon, in front of the session's name.
//!
//! Codex shows the name below the prompt box and in the terminal's title, and never gives it to the
//! model. Its other ways to put words on an idle screen take the keyboard, or can cost a request.

use anyhow::{Result, ensure};
use octet_common::text::gist;
use octet_host::{
    Slash,
    notice::{self, Labelled},
};
use octet_rpc::{
    Rpc, Terms,
    thread::{Status, Thread},
};
use octet_session::{Session, compaction::Queue};

use crate::{NAME, queue, watcher};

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
    // It is read last, so that a name which the user has just given is not overwritten.
    let present = rpc.thread(id)?.name.unwrap_or_default();
    let name = Labelled::read(&present).name;
    rpc.rename(id, &Labelled { notice: Some(&notice), name }.to_string())
}

/// Takes this session's offer away, and any that nobody else will: a fork inherits the offer with the
/// name, and a watcher that was killed leaves its own behind.
pub fn remove(session: &Session) -> Result<()> {
    let mut rpc = Rpc::to_daemon(session.host, Terms::default())?;
    let own = rpc.thread(session.id.as_str())?;
    give_the_name_back(&mut rpc, &own)?;
    // After an uninstall there is no state, and none is to be made.
    if session.afresh().load::<Queue>().has_banner {
        queue::edit(session, |queue| queue.has_banner = false)?;
    }
    for other in rpc.threads_named(notice::OPENING)? {
        if !watcher::is_showing(session.home, &other.id.parse()?) {
            give_the_name_back(&mut rpc, &other)?;
        }
    }
    Ok(())
}

/// Leaves the name that the session has now, which the user may have changed meanwhile.
fn give_the_name_back(rpc: &mut Rpc, thread: &Thread) -> Result<()> {
    let present = Labelled::read(thread.name.as_deref().unwrap_or_default());
    if present.notice.is_none() {
        return Ok(());
    }
    // A name cannot be taken away again. Codex too falls back on the first prompt, which may have no text.
    let first_prompt = gist(&thread.preview, NAME_WIDTH);
    let name = [present.name, &first_prompt].into_iter().find(|name| !name.is_empty());
    rpc.rename(&thread.id, name.unwrap_or(&thread.id))
}

//! The keeper's part of the prompt hook: the user's wish, and the news of what was done for it.

use std::time::Duration;

use anyhow::{Result, ensure};
use octet_host::{
    Slash,
    hook::{EventName, Reply},
};
use octet_rpc::thread::Status;
use octet_session::hook::Invocation;

use super::{JOB, daemon::Visit, presence};
use crate::{
    memory::Memory,
    on_event,
    warm::{self, News, Situation},
};

/// The daemon answers in milliseconds, and the hook has five seconds.
const PATIENCE: Duration = Duration::from_secs(4);

pub fn around_the_hook(hook: &Invocation) -> Result<Reply> {
    let event = &hook.event;
    let is_prompt = event.name == EventName::UserPromptSubmit && !event.is_subagent();
    if !is_prompt || !hook.host.control().has_daemon() {
        return on_event::run(hook);
    }
    let mut reply = on_event::run(hook)?;
    if let Some((Slash::Warm, words)) = event.slash(hook.host) {
        // Silence would pass the command to the model.
        let failure = |error| format!("The cache is not being kept warm: {error:#}.");
        reply = hook.show(&wish(hook, words).unwrap_or_else(failure));
    }
    if hook.load::<Memory>().keepers_news.is_empty() {
        return Ok(reply);
    }
    let news = hook.update(|memory: &mut Memory| Ok(std::mem::take(&mut memory.keepers_news)));
    Ok(hook.tolerate(news).iter().flatten().fold(reply, |reply, line| reply.and_tell(line)))
}

fn wish(hook: &Invocation, words: &str) -> Result<String> {
    ensure!(hook.transcript.is_some(), "this session keeps no log");
    // This very prompt is a turn, so a daemon that runs the session has it at work.
    let visit = Visit::new(hook, PATIENCE).ok();
    let Some(mut visit) = visit.filter(|visit| visit.thread.status == Status::Active) else {
        if warm::is_wished(hook) {
            return warm::end(hook, "Codex's daemon no longer runs this session");
        }
        let reason = match cfg!(unix) {
            true => hook.host.control().why_unreachable(),
            false => "Octet cannot reach Codex's daemon on this system",
        };
        return Ok(format!("This session's cache cannot be kept warm, because {reason}."));
    };
    presence::note_certain(hook, &mut visit)?;
    let news = News::Wish { words: words.to_owned() };
    let situation = Situation { news, is_working: true, ..visit.situation(hook)? };
    // The keeper would count this connection, and take its end for that of a window.
    drop(visit);
    let orders = warm::orders(hook, &situation)?;
    if warm::is_wished(hook)
        && let Err(error) = hook.detach(JOB)
    {
        return warm::end(hook, &format!("{error:#}"));
    }
    Ok(orders.say.unwrap_or_default())
}

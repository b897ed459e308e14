//! What the tools and the commands about one session do.

use std::io::{IsTerminal, stdin};

use anyhow::{Result, bail, ensure};
use octet_common::{Timestamp, Tokens, settings::catalog, text::printable};
use octet_host::Host;
use octet_session::compaction::{Asker, Route, State, WhenIdle};
use octet_transcript::Depth;
use serde_json::{Value, json};

use crate::{
    NAME,
    live_session::{LiveSession, Wish},
    machine::Input,
    offer, route, words,
};

const MAX_FOCUS: usize = 500;

pub struct Answer {
    pub text: String,
    pub json: Value,
}

pub fn queue(session: &LiveSession, wish: Wish, by: Asker) -> Result<Answer> {
    let replaced = session.put(checked(session, wish)?, by, false)?;
    let mut answer = status(session)?;
    (answer.json["queued"], answer.json["replaced"]) = (true.into(), replaced.into());
    Ok(answer)
}

pub fn now(session: &LiveSession, wish: Wish) -> Result<Answer> {
    ensure!(!session.read(Depth::Latest)?.compacted, "it has just been compacted");
    ensure!(
        session.record().load().route != Some(Route::Sidecar),
        "the sidecar acts only after an answer; use queue"
    );
    let wish = checked(session, wish)?;
    offer::close(session)?;
    session.put(wish, Asker::User, true)?;
    route::dispatch(session, &session.record().load())?;
    Ok(Answer { text: "Compacting as soon as the session is idle.".into(), ..status(session)? })
}

fn checked(session: &LiveSession, Wish { focus, min_tokens }: Wish) -> Result<Wish> {
    ensure!(!session.settings.is_off(NAME), "compact-queue is switched off");
    let focus = focus.map(|text| printable(&text).trim().to_owned()).filter(|it| !it.is_empty());
    let is_short = focus.as_ref().is_none_or(|text| text.chars().count() <= MAX_FOCUS);
    ensure!(is_short, "the focus may have at most {MAX_FOCUS} characters");
    route::check(session, &session.settled()?)?;
    let usual = || session.settings.get(&catalog::QUEUE_MIN_TOKENS).map(|Tokens(count)| count);
    Ok(Wish { focus, min_tokens: min_tokens.or_else(usual).filter(|count| *count > 0) })
}

pub fn cancel(session: &LiveSession) -> Result<Answer> {
    offer::close(session)?;
    let cancelled = session.apply(Input::Cancel)?.is_some();
    let mut answer = status(session)?;
    if !cancelled && answer.json["state"] != "compacting" {
        answer.text = "Nothing is queued.".into();
    }
    answer.json["cancelled"] = cancelled.into();
    Ok(answer)
}

pub fn status(session: &LiveSession) -> Result<Answer> {
    // In a sandbox it cannot be brought up to date.
    let queue = session.settled().unwrap_or_else(|_| session.record().load());
    let (request, tokens) = (queue.request.as_ref(), session.read(Depth::Latest)?.tokens);
    let text =
        request.map_or("Nothing is queued.".into(), |request| match request.state.is_open() {
            true => words::describe(request),
            false => {
                format!("{} ({} ago)", words::describe(request), Timestamp::now() - request.changed)
            }
        });
    let mut json = json!({
        "session_id": session.id,
        "pending": queue.state().is_some_and(State::is_open),
        "state": queue.state().map(State::name),
        "focus": request.map(|it| &it.focus),
        "min_context_tokens": request.map(|it| it.min_tokens),
        "context_tokens": tokens,
        "when_idle": queue.when_idle,
    });
    if let Some(request) = request {
        words::add_outcome(&mut json, &request.state, request.before);
    }
    Ok(Answer { text, json })
}

pub fn choose(session: &LiveSession, choice: WhenIdle) -> Result<Answer> {
    let in_a_host = Host::ALL.iter().any(|host| host.session_of_shell().is_some());
    if choice == WhenIdle::Always && (in_a_host || !stdin().is_terminal()) {
        bail!("only the user can choose that: run it in a terminal of your own");
    }
    offer::choose(session, choice)?;
    let text = match choice {
        WhenIdle::Always => "This session is now compacted whenever its cache is about to expire.",
        WhenIdle::Mute => "No more offers in this session.",
        WhenIdle::Ask => "You will be asked when this session's cache is about to expire.",
    };
    Ok(Answer { text: text.into(), ..status(session)? })
}

//! What the tools and the commands about one session do.

use std::io::{IsTerminal, stdin};

use anyhow::{Result, bail, ensure};
use octet_cli::Output;
use octet_common::{SessionId, Tokens, settings::catalog, text::printable};
use octet_host::Host;
use octet_session::{
    Session,
    compaction::{Asker, Queue, Route, State, WhenIdle},
};
use serde::Serialize;

use crate::{
    NAME,
    machine::Input,
    offer,
    queue::{self, Wish},
    route,
    words::{self, Outcome},
};

const MAX_FOCUS: usize = 500;
const NOTHING: &str = "Nothing is queued.";

#[derive(Serialize)]
pub struct Status {
    session_id: SessionId,
    pending: bool,
    state: Option<&'static str>,
    focus: Option<String>,
    min_context_tokens: Option<u64>,
    context_tokens: Option<u64>,
    when_idle: WhenIdle,
    #[serde(flatten)]
    outcome: Option<Outcome>,
    #[serde(flatten)]
    effect: Option<Effect>,
    #[serde(skip)]
    message: String,
}

/// What the command has just done.
#[derive(Serialize)]
#[serde(untagged)]
enum Effect {
    Queue { queued: bool, replaced: bool },
    Cancel { cancelled: bool },
}

impl Output for Status {
    fn text(&self) -> String {
        self.message.clone()
    }
}

pub fn queue(session: &Session, wish: Wish, by: Asker) -> Result<Status> {
    let replaced = queue::put(session, checked(session, wish)?, by, false)?;
    Ok(Status { effect: Some(Effect::Queue { queued: true, replaced }), ..status(session)? })
}

pub fn now(session: &Session, wish: Wish) -> Result<Status> {
    ensure!(!session.reading()?.compacted, "it has just been compacted");
    ensure!(
        session.load::<Queue>().route != Some(Route::Sidecar),
        "the sidecar acts only after an answer; use queue"
    );
    let wish = checked(session, wish)?;
    offer::close(session)?;
    queue::put(session, wish, Asker::User, true)?;
    route::dispatch(session)?;
    Ok(Status { message: "Compacting as soon as the session is idle.".into(), ..status(session)? })
}

fn checked(session: &Session, Wish { focus, min_tokens }: Wish) -> Result<Wish> {
    ensure!(!session.settings.is_off(NAME), "compact-queue is switched off");
    let focus = focus.map(|text| printable(&text).trim().to_owned()).filter(|it| !it.is_empty());
    let is_short = focus.as_ref().is_none_or(|text| text.chars().count() <= MAX_FOCUS);
    ensure!(is_short, "the focus may have at most {MAX_FOCUS} characters");
    queue::settled(session)?;
    route::check(session)?;
    let usual = || session.settings.get(&catalog::QUEUE_MIN_TOKENS).map(|Tokens(count)| count);
    Ok(Wish { focus, min_tokens: min_tokens.or_else(usual).filter(|count| *count > 0) })
}

pub fn cancel(session: &Session) -> Result<Status> {
    offer::close(session)?;
    let cancelled = queue::apply(session, Input::Cancel)?.is_some();
    let mut status = Status { effect: Some(Effect::Cancel { cancelled }), ..status(session)? };
    if !cancelled && !status.pending {
        status.message = NOTHING.into();
    }
    Ok(status)
}

pub fn status(session: &Session) -> Result<Status> {
    // In a sandbox it cannot be brought up to date.
    let queue = queue::settled(session).unwrap_or_else(|_| session.load());
    let request = queue.request.as_ref();
    let message = request.map_or(NOTHING.into(), |request| match request.state.is_open() {
        true => words::describe(request),
        false => format!("{} ({} ago)", words::describe(request), session.now - request.changed),
    });
    Ok(Status {
        session_id: session.id.clone(),
        pending: queue.state().is_some_and(State::is_open),
        state: queue.state().map(State::name),
        focus: request.and_then(|it| it.focus.clone()),
        min_context_tokens: request.and_then(|it| it.min_tokens),
        context_tokens: session.reading()?.tokens,
        when_idle: queue.when_idle,
        outcome: request.and_then(|it| Outcome::of(&it.state, it.before)),
        effect: None,
        message,
    })
}

pub fn choose(session: &Session, choice: WhenIdle) -> Result<Status> {
    let in_a_host = Host::ALL.iter().any(|host| host.session_of_shell().is_some());
    if choice == WhenIdle::Always && (in_a_host || !stdin().is_terminal()) {
        bail!("only the user can choose that: run it in a terminal of your own");
    }
    offer::choose(session, choice)?;
    let message = match choice {
        WhenIdle::Always => "This session is now compacted whenever its cache is about to expire.",
        WhenIdle::Mute => "No more offers in this session.",
        WhenIdle::Ask => "You will be asked when this session's cache is about to expire.",
    };
    Ok(Status { message: message.into(), ..status(session)? })
}

//! The bookkeeping around a session's request.

use anyhow::{Context, Result, ensure};
use octet_common::{Home, Span, files, settings::Settings};
use octet_pricing::Usage;
use octet_session::{
    Selector, Session,
    compaction::{Asker, Queue, Request, State},
    journal::Action,
};
use octet_transcript::{
    Depth, Payer,
    tab::{Item, Tab},
};

use crate::machine::{self, Input};

/// A compaction that has left no record by then never will.
pub const LOST_AFTER: Span = Span::minutes(10);

/// What someone asks of a compaction.
#[derive(Clone, Default)]
pub struct Wish {
    pub focus: Option<String>,
    pub min_tokens: Option<u64>,
}

/// A session that can have a queue.
pub fn select<'a>(
    home: &'a Home,
    settings: &'a Settings,
    selector: &Selector,
) -> Result<Session<'a>> {
    let mut log = selector.resolve()?;
    let given = selector.session.clone().filter(|_| selector.transcript.is_some());
    log.id = given.or(log.id);
    let session = Session::of_log(home, settings, log);
    ensure!(!session.header()?.origin.is_subagent, "a subagent is never compacted");
    session.known_id().context("the transcript's name is not a session id")?;
    Ok(session)
}

pub fn edit<R>(session: &Session, change: impl FnOnce(&mut Queue) -> R) -> Result<R> {
    session.update(|queue| Ok(change(queue))).map_err(|error| match files::is_refusal(&error) {
        true => {
            error.context("this shell is sandboxed; use the queue_compaction tool or a terminal")
        }
        false => error,
    })
}

/// The user has been told how the request ended.
pub fn mark_seen(session: &Session) -> Result<()> {
    edit(session, |queue| queue.request.iter_mut().for_each(|request| request.seen = true))
}

/// In dollars.
pub fn cost(session: &Session, usage: &Usage) -> Option<f64> {
    session.pricing().ok()?.price?.cost(usage)
}

/// Queues a request. Returns whether it has replaced one.
pub fn put(session: &Session, wish: Wish, by: Asker, due: bool) -> Result<bool> {
    let request = Request {
        by,
        focus: wish.focus,
        min_tokens: wish.min_tokens,
        log: session.transcript.clone().unwrap_or_default(),
        mark: session.log()?.map_or(0, |log| log.length()),
        state: State::Queued { due },
        changed: session.now,
        before: None,
        warm: None,
        seen: false,
    };
    edit(session, |queue| {
        ensure!(queue.state() != Some(&State::Compacting), "a compaction is running");
        Ok(queue.request.replace(request).is_some_and(|old| old.state.is_open()))
    })?
}

/// Returns the request if that has changed it. The change is on disk before anyone acts on it.
pub fn apply(session: &Session, input: Input) -> Result<Option<Request>> {
    if !session.load::<Queue>().state().is_some_and(State::is_open) {
        return Ok(None);
    }
    let (now, reading) = (session.now, session.reading()?);
    let starts = matches!(input, Input::Start { .. });
    let changed = edit(session, |queue| {
        let request = queue.request.as_mut()?;
        (request.state, request.changed) = (machine::next(request, input)?, now);
        if starts {
            request.before = reading.tokens;
            request.warm = reading.cache_expires_at().map(|expiry| now <= expiry);
        }
        Some(request.clone())
    })?;
    if let Some(Request { by, state, before, warm, .. }) = changed.clone()
        && !state.is_open()
    {
        session.tolerate(session.record(Action::Compaction { by, outcome: state, before, warm }));
    }
    Ok(changed)
}

/// The queue, brought up to date with the transcript.
pub fn settled(session: &Session) -> Result<Queue> {
    if let Some(request) = session.load::<Queue>().request.filter(|it| it.state.is_open()) {
        if let Some(recorded) = recorded(session, &request)? {
            apply(session, recorded)?;
        } else if request.state == State::Compacting && session.now - request.changed > LOST_AFTER {
            apply(session, Input::Fault("it left no record".into()))?;
        }
    }
    Ok(session.load())
}

/// The request, if it is now the caller's to carry out. Nobody else will get it.
pub fn start(session: &Session) -> Result<Option<Request>> {
    settled(session)?;
    let started = apply(session, Input::Start { tokens: session.reading()?.tokens })?;
    Ok(started.filter(|request| request.state == State::Compacting))
}

/// Where the request's part of the transcript begins. After a rewind Codex has a new file.
pub fn mark(session: &Session, request: &Request) -> u64 {
    let name = session.transcript.as_ref().and_then(|path| path.file_name());
    if request.log.file_name() == name { request.mark } else { 0 }
}

fn recorded(session: &Session, request: &Request) -> Result<Option<Input>> {
    let (Some(log), mark) = (session.log()?, mark(session, request)) else { return Ok(None) };
    if !log.compacted_since(mark)?.0 {
        return Ok(None);
    }
    // Codex records the compaction's own request in the conversation's log.
    let items = Tab::from(log.cursor(mark)).read_on(log)?;
    let usage = items.into_iter().rev().find_map(|item| match item {
        Item::Call { response, .. } if response.payer == Payer::Compaction => {
            Some(response.usage).filter(|_| response.at >= Some(request.changed))
        }
        _ => None,
    });
    let reading = session.reading()?;
    let after =
        if reading.compacted { reading.tokens } else { session.read(Depth::Recent)?.restarted_at };
    Ok(Some(Input::Recorded { after, usd: usage.and_then(|usage| cost(session, &usage)) }))
}

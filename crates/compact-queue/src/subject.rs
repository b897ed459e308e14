//! One session, and the bookkeeping around its request.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use octet_common::{
    Home, Host, SessionId, Span, Timestamp,
    hook::{self, Call},
    inbox,
    settings::Settings,
};
use octet_pricing::{Model, Usage};
use octet_session::{
    Selector,
    compaction::{Asker, Queue, Request, State},
    journal::{self, Action},
    prices,
    state::Record,
};
use octet_transcript::{Depth, Event, Reading, Transcript};

use crate::{
    NAME,
    commands::Wish,
    machine::{self, Input},
};

/// A compaction that has left no record by then never will.
pub const LOST_AFTER: Span = Span::minutes(10);

pub struct Subject<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    pub host: Host,
    pub id: SessionId,
    pub path: PathBuf,
}

impl<'a> Subject<'a> {
    pub fn select(home: &'a Home, settings: &'a Settings, selector: &Selector) -> Result<Self> {
        let session = selector.resolve()?;
        ensure!(!session.header()?.is_subagent, "a subagent is never compacted");
        let given = selector.session.clone().filter(|_| selector.transcript.is_some());
        let id = given.or(session.id).context("the transcript's name is not a session id")?;
        Ok(Subject { home, settings, host: session.host, id, path: session.path })
    }

    pub fn in_hook(call: &'a Call) -> Option<Self> {
        let (id, path) = (call.event.session_id.clone(), call.event.transcript_path.clone()?);
        Some(Subject { home: call.home, settings: &call.settings, host: call.host, id, path })
    }

    pub fn record(&self) -> Record<'a, Queue> {
        Queue::of(self.home, &self.id)
    }

    pub fn edit<R>(&self, change: impl FnOnce(&mut Queue) -> R) -> Result<R> {
        self.record().update(|queue| Ok(change(queue))).map_err(|error| {
            match inbox::is_refusal(&error) {
                true => error.context(
                    "this shell is sandboxed; use the queue_compaction tool or a terminal",
                ),
                false => error,
            }
        })
    }

    pub fn log(&self) -> Result<Option<Transcript>> {
        Transcript::open_if_written(&self.path, self.host)
    }

    pub fn read(&self, depth: Depth) -> Result<Reading> {
        self.log()?.map_or(Ok(Reading::default()), |log| log.read(depth))
    }

    pub fn price(&self, reading: &Reading) -> Option<Model> {
        prices(self.settings).find(reading.model.as_deref()?)
    }

    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        self.price(&self.read(Depth::Latest).ok()?)?.cost(usage)
    }

    /// Queues a request. Returns whether it has replaced one.
    pub fn put(&self, wish: Wish, by: Asker, due: bool) -> Result<bool> {
        let mark = self.log()?.map_or(0, |log| log.length());
        let Wish { focus, min_tokens } = wish;
        let (log, state, changed) = (self.path.clone(), State::Queued { due }, Timestamp::now());
        let (before, warm, seen) = (None, None, false);
        let request =
            Request { by, focus, min_tokens, log, mark, state, changed, before, warm, seen };
        self.edit(|queue| {
            ensure!(queue.state() != Some(&State::Compacting), "a compaction is running");
            queue.transcript = Some(self.path.clone());
            Ok(queue.request.replace(request).is_some_and(|old| old.state.is_open()))
        })?
    }

    /// Returns the request if that has changed it. The change is on disk before anyone acts on it.
    pub fn apply(&self, input: Input) -> Result<Option<Request>> {
        let (now, reading) = (Timestamp::now(), self.read(Depth::Latest)?);
        let starts = matches!(input, Input::Start { .. });
        let changed = self.edit(|queue| {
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
            let action = Action::Compaction { by, outcome: state, before, warm };
            self.tolerate(journal::record_for(
                self.home,
                self.host,
                &self.id,
                reading.model,
                action,
            ));
        }
        Ok(changed)
    }

    /// The queue, brought up to date with the transcript.
    pub fn settled(&self) -> Result<Queue> {
        let queue = self.record().load();
        let Some(request) = queue.request.as_ref().filter(|it| it.state.is_open()) else {
            return Ok(queue);
        };
        if let Some(recorded) = self.recorded(request)? {
            self.apply(recorded)?;
        } else if request.state == State::Compacting
            && Timestamp::now() - request.changed > LOST_AFTER
        {
            self.apply(Input::Fault("it left no record".into()))?;
        }
        Ok(self.record().load())
    }

    /// The request, if it is now the caller's to carry out. Nobody else will get it.
    pub fn start(&self) -> Result<Option<Request>> {
        self.settled()?;
        let started = self.apply(Input::Start { tokens: self.read(Depth::Latest)?.tokens })?;
        Ok(started.filter(|request| request.state == State::Compacting))
    }

    pub fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| hook::log(self.home, NAME, &format!("{error:#}"))).ok()
    }

    /// Where the request's part of the transcript begins. After a rewind Codex has a new file.
    pub fn mark(&self, request: &Request) -> u64 {
        if request.log == self.path { request.mark } else { 0 }
    }

    fn recorded(&self, request: &Request) -> Result<Option<Input>> {
        let (Some(log), mark) = (self.log()?, self.mark(request)) else { return Ok(None) };
        if !log.compacted_since(mark)?.0 {
            return Ok(None);
        }
        // Codex records the compaction's own request just before the compaction.
        let (mut last, mut usage) = (None, None);
        log.follow(mark, |event| match event {
            Event::Response(it) if it.at >= Some(request.changed) => last = Some(it.usage),
            Event::Compaction { .. } if self.host == Host::Codex => usage = last.take(),
            _ => {}
        })?;
        let reading = log.read(Depth::Latest)?;
        let after =
            if reading.compacted { reading.tokens } else { log.read(Depth::Recent)?.restarted_at };
        Ok(Some(Input::Recorded { after, usd: usage.and_then(|usage| self.cost(&usage)) }))
    }
}

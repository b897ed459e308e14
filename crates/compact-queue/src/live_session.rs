//! One session, and the bookkeeping around its request.

use std::{fs::File, path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use octet_common::{Home, SessionId, Span, Timestamp, files, settings::Settings};
use octet_host::Host;
use octet_pricing::Usage;
use octet_session::state::OfSession;
use octet_session::{
    Pricing, Selector,
    compaction::{Asker, Queue, Request, State},
    hook::Invocation,
    journal::{self, Action},
    state::{Record, kinds},
};
use octet_transcript::{
    Depth, Payer, Reading, Transcript,
    tab::{Item, Tab},
};

use crate::machine::{self, Input};

/// A compaction that has left no record by then never will.
pub const LOST_AFTER: Span = Span::minutes(10);

/// What someone asks of a compaction.
#[derive(Default)]
pub struct Wish {
    pub focus: Option<String>,
    pub min_tokens: Option<u64>,
}

pub struct LiveSession<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    pub host: Host,
    pub id: SessionId,
    pub path: PathBuf,
}

impl<'a> LiveSession<'a> {
    pub fn select(home: &'a Home, settings: &'a Settings, selector: &Selector) -> Result<Self> {
        let session = selector.resolve()?;
        ensure!(!session.header()?.origin.is_subagent, "a subagent is never compacted");
        let given = selector.session.clone().filter(|_| selector.transcript.is_some());
        let id = given.or(session.id).context("the transcript's name is not a session id")?;
        Ok(LiveSession { home, settings, host: session.host, id, path: session.path })
    }

    pub fn in_hook(hook: &'a Invocation) -> Option<Self> {
        let (id, path) = (hook.event.session_id.clone(), hook.event.transcript_path.clone()?);
        Some(LiveSession { home: hook.home, settings: hook.settings, host: hook.host, id, path })
    }

    pub fn record(&self) -> Record<'a, Queue> {
        Queue::of(self.home, &self.id)
    }

    pub fn edit<R>(&self, change: impl FnOnce(&mut Queue) -> R) -> Result<R> {
        self.record().update(|queue| Ok(change(queue))).map_err(|error| {
            match files::is_refusal(&error) {
                true => error.context(
                    "this shell is sandboxed; use the queue_compaction tool or a terminal",
                ),
                false => error,
            }
        })
    }

    /// Which of many windows is meant.
    pub fn title(&self) -> String {
        let project = self.log().ok().flatten().and_then(|log| log.header().ok()?.project);
        let name =
            project.as_ref().and_then(|it| it.file_name()).unwrap_or_default().to_string_lossy();
        format!("{} in {}", self.host, octet_common::text::printable(&name))
    }

    /// Only one process does a job for a session at a time.
    pub fn lock(&self, job: &str, patience: Duration) -> Result<File> {
        kinds::JOB_LOCK.of(self.home, &self.id).part(job).lock(patience)
    }

    pub fn log(&self) -> Result<Option<Transcript>> {
        Transcript::open_if_written(&self.path, self.host)
    }

    pub fn read(&self, depth: Depth) -> Result<Reading> {
        self.log()?.map_or(Ok(Reading::default()), |log| log.read(depth))
    }

    pub fn pricing(&self, reading: &Reading) -> Pricing<'a> {
        Pricing::of(self.home, self.settings, reading)
    }

    /// In dollars.
    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        self.pricing(&self.read(Depth::Latest).ok()?).price?.cost(usage)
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
            let entry = journal::Entry::now(self.host, &self.id, reading.model, action);
            self.tolerate(journal::append(self.home, &entry));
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
        result
            .map_err(|error| octet_session::error_log::note(self.home, &format!("{error:#}")))
            .ok()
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
        // Codex records the compaction's own request in the conversation's log.
        let usage =
            Tab::from(log.cursor(mark)).read_on(&log)?.into_iter().rev().find_map(
                |item| match item {
                    Item::Call { response, .. } if response.payer == Payer::Compaction => {
                        Some(response.usage).filter(|_| response.at >= Some(request.changed))
                    }
                    _ => None,
                },
            );
        let reading = log.read(Depth::Latest)?;
        let after =
            if reading.compacted { reading.tokens } else { log.read(Depth::Recent)?.restarted_at };
        Ok(Some(Input::Recorded { after, usd: usage.and_then(|usage| self.cost(&usage)) }))
    }
}

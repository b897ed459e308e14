//! A session that a usage limit has cut off: its handoff, and how to go on.

use std::{
    path::{Path, PathBuf},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::Result;
use octet_common::{Span, Timestamp, Tokens};
use octet_host::{Host, Slash};
use octet_notes::{NoteId, Store, handoff};
use octet_session::{
    LogFile, Pricing,
    hook::Invocation,
    limits::{self, Account, Report},
    state::{Record, kinds},
};
use octet_transcript::{Depth, Refusal, Transcript, story::Story};
use serde::{Deserialize, Serialize};

/// Claude Code writes the refusal's row after it has started the hook.
const PATIENCE: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(20);
/// So many of a folder's latest sessions are looked at when another one starts there.
const MAX_WATCHED: usize = 3;
/// A session that was cut off longer ago is no longer news.
const NEWS_FOR: Span = Span::days(7);

/// A session's latest handoff at a limit.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Landing {
    /// The last response before the limit. More refusals after it need no further note.
    after: Option<Timestamp>,
    note: Option<NoteId>,
}

/// A folder's latest logs of hosts that tell no hook when a turn fails.
type Watched = Vec<(Host, PathBuf)>;

/// For a turn that has just failed. Returns what to tell the user, if a usage limit was the cause.
pub fn after_a_failure(hook: &Invocation) -> Result<Option<String>> {
    let Some(path) = &hook.event.transcript_path else { return Ok(None) };
    let started = Instant::now();
    loop {
        if let Some(refusal) = refusal(path, hook.host)? {
            return refusal.is_usage_limit.then(|| land(hook, path, refusal)).transpose();
        }
        if started.elapsed() > PATIENCE {
            return Ok(None);
        }
        sleep(PAUSE);
    }
}

/// For a prompt on a host that tells no hook of a failure. The last turn may have been one.
pub fn before_a_prompt(hook: &Invocation) -> Result<Option<String>> {
    let (Some(path), Some(record)) = (&hook.event.transcript_path, watched(hook)) else {
        return Ok(None);
    };
    let own = (hook.host, path.clone());
    if !record.load().contains(&own) {
        record.update(|logs| {
            logs.insert(0, own);
            logs.truncate(MAX_WATCHED);
            Ok(())
        })?;
    }
    let Some(refusal) = refusal(path, hook.host)?.filter(|it| it.is_usage_limit) else {
        return Ok(None);
    };
    let has_reset = full_window(hook, path, refusal).is_some_and(|(_, reset)| reset <= hook.now);
    (!has_reset).then(|| land(hook, path, refusal)).transpose()
}

/// For the start of a session: saves a handoff of each watched one that a limit has cut off.
pub fn rescue_others(hook: &Invocation) -> Result<()> {
    for (host, path) in watched(hook).map(|record| record.load()).unwrap_or_default() {
        let is_news = |it: &Refusal| it.at.is_some_and(|at| hook.now - at < NEWS_FOR);
        if refusal(&path, host)?.is_some_and(|it| it.is_usage_limit && is_news(&it)) {
            save(hook, &LogFile::at(path, host)?, None)?;
        }
    }
    Ok(())
}

fn watched<'a>(hook: &Invocation<'a>) -> Option<Record<'a, Watched>> {
    Some(kinds::WATCHED_LOGS.of(hook.home, hook.event.cwd.as_ref()?).record())
}

fn refusal(path: &Path, host: Host) -> Result<Option<Refusal>> {
    Transcript::open_if_written(path, host)?.map_or(Ok(None), |log| log.refusal())
}

fn land(hook: &Invocation, path: &Path, refusal: Refusal) -> Result<String> {
    let id = Some(hook.event.session_id.clone());
    let session = LogFile { id, ..LogFile::at(path.to_owned(), hook.host)? };
    let note = save(hook, &session, hook.host.window())?;

    let window = full_window(hook, path, refusal);
    let mut lines = vec![match window {
        Some((minutes, reset)) => format!(
            "Your {} limit resets at {}. Octet has saved handoff {note}, without the model.",
            limits::name(minutes),
            reset.clock(hook.now)
        ),
        None => format!(
            "You have hit a usage limit. Octet has saved handoff {note}, without the model."
        ),
    }];
    let wake = |host: Host| format!("{} {note}", Slash::Wake.on(host));
    for other in hook.host.others() {
        lines.push(format!(
            "  To go on now: start {other} in this folder, and send {}",
            wake(other)
        ));
    }

    let reading = session.open()?.read(Depth::Latest)?;
    let tokens = reading.tokens.unwrap_or_default();
    let stays_warm = window.is_some_and(|(_, reset)| Some(reset) < reading.cache_expires_at());
    if stays_warm || tokens < handoff::WORTH_IT_FROM {
        lines.push("  After the reset: go on here as usual.".into());
        return Ok(lines.join("\n"));
    }
    let pricing = Pricing::of(hook.home, hook.settings, &reading);
    lines.push(format!("  After the reset: /clear, then {}", wake(hook.host)));
    lines.push(format!(
        "  Going on without that would re-read {} tokens on a cold cache, for about {}.",
        Tokens(tokens),
        pricing.show(pricing.cold(&reading, tokens))
    ));
    if hook.host.reports_failed_turns() {
        lines.push(format!("  If {} offers to continue by itself, Esc cancels that.", hook.host));
    }
    Ok(lines.join("\n"))
}

/// The length in minutes and the reset of the window that is full, by the log or else by the account.
fn full_window(hook: &Invocation, path: &Path, refusal: Refusal) -> Option<(u64, Timestamp)> {
    if let Some(window) = refusal.window {
        return Some((window.window_minutes, Timestamp::from_unix(window.resets_at)));
    }
    let logged = Transcript::open(path, Some(hook.host)).ok()?.limits().ok()?;
    let own = logged.map(|it| Report::of(Some(&hook.event.session_id), it)).unwrap_or_default();
    let limits = Account::of(hook.home, hook.host).ok()?.share(&own, refusal.at?);
    let fullest = limits.iter().max_by(|a, b| a.percent.total_cmp(&b.percent))?;
    Some((fullest.minutes, Timestamp::from_unix(fullest.resets_at)))
}

/// Saves one handoff for each time that the session is cut off, however many ask for it.
fn save(hook: &Invocation, session: &LogFile, window: Option<String>) -> Result<NoteId> {
    let (store, after) = (Store(hook.home), session.open()?.read(Depth::Latest)?.at);
    let record = kinds::LANDING.of(hook.home, &session.path).record::<Landing>();
    let saved = |landing: &Landing| landing.note.clone().filter(|_| landing.after == after);
    if let Some(note) = saved(&record.load()) {
        return Ok(note);
    }

    let story = Story { ended_on_limit: true, ..session.story()? };
    let folder = hook.event.cwd.as_deref();
    let mut note = handoff::extract(store, store.new_id(), session, folder, &story, None)?;
    note.window = window;
    record.update(|landing| {
        if let Some(note) = saved(landing) {
            return Ok(note);
        }
        store.save(&mut note)?;
        *landing = Landing { after, note: Some(note.id.clone()) };
        Ok(note.id)
    })
}

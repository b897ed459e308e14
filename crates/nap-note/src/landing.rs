//! The handoff of a session that is asked for one or that a usage limit has cut off, and how to go on.

use std::{
    path::PathBuf,
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::Result;
use octet_common::{Span, Timestamp, Tokens};
use octet_host::Host;
use octet_notes::{Note, NoteId, Store, handoff};
use octet_session::{
    LogFile, Session,
    hook::Invocation,
    limits::{Account, Limit, Report},
    state::{Record, kinds},
};
use octet_transcript::{
    Refusal,
    record::{self, Limits},
    story::Story,
};
use serde::{Deserialize, Serialize};

use crate::notebook::wake_prompt;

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

/// `/oct-handoff`.
pub fn hand_off(hook: &Invocation) -> Result<String> {
    let log = hook.log_file()?;
    let mut note = extract(hook, &log, &log.story()?, hook.host.window())?;
    Store(hook.home).save(&mut note)?;

    let wake = |host| wake_prompt(host, &note.id);
    let mut lines = vec![
        format!("Saved handoff {}: {}", note.id, note.path.display()),
        format!("  To go on here: /clear, then {}", wake(hook.host)),
    ];
    for other in hook.host.others() {
        let wake = wake(other);
        lines.push(format!("  To go on in {other}: start it in this folder, and send {wake}"));
    }
    Ok(lines.join("\n"))
}

fn extract(
    session: &Session,
    log: &LogFile,
    story: &Story,
    window: Option<String>,
) -> Result<Note> {
    let (store, folder) = (Store(session.home), session.told.folder.as_deref());
    Ok(Note { window, ..handoff::extract(store, store.new_id(), log, folder, story, None)? })
}

/// For a turn that has just failed. Returns what to tell the user, if a usage limit was the cause.
pub fn after_a_failure(session: &Session) -> Result<Option<String>> {
    let started = Instant::now();
    loop {
        let session = session.afresh();
        if let Some(refusal) = refusal(&session)? {
            return refusal.is_usage_limit.then(|| land(&session, &refusal)).transpose();
        }
        if session.transcript.is_none() || started.elapsed() > PATIENCE {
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
    let Some(refusal) = refusal(hook)?.filter(|it| it.is_usage_limit) else {
        return Ok(None);
    };
    let reset = limit_hit(hook, &refusal).and_then(|limit| limit.reset());
    reset.is_none_or(|reset| reset > hook.now).then(|| land(hook, &refusal)).transpose()
}

/// For the start of a session: saves a handoff of each watched one that a limit has cut off.
pub fn rescue_others(hook: &Invocation) -> Result<()> {
    for (host, path) in watched(hook).map(|record| record.load()).unwrap_or_default() {
        let is_news = |it: &Refusal| it.at.is_some_and(|at| hook.now - at < NEWS_FOR);
        let other = Session::new(hook.home, hook.settings, host, None, Some(path.clone()))
            .in_folder(hook.event.cwd.clone());
        if refusal(&other)?.is_some_and(|it| it.is_usage_limit && is_news(&it)) {
            save(&other, &LogFile::at(path, host)?, None)?;
        }
    }
    Ok(())
}

fn watched<'a>(hook: &Invocation<'a>) -> Option<Record<'a, Watched>> {
    Some(kinds::WATCHED_LOGS.of(hook.home, hook.event.cwd.as_ref()?).record())
}

fn refusal(session: &Session) -> Result<Option<Refusal>> {
    session.log()?.map_or(Ok(None), |log| log.refusal())
}

fn land(session: &Session, refusal: &Refusal) -> Result<String> {
    let host = session.host;
    let note = save(session, &session.log_file()?, host.window())?;

    let limit = limit_hit(session, refusal);
    let reset = limit.as_ref().and_then(Limit::reset);
    let cause = match (limit.as_ref().map(|it| &it.allowance), reset) {
        (Some(name), Some(reset)) => {
            format!("Your {name} limit resets at {}", reset.clock(session.now))
        }
        (Some(name), None) => format!("You have hit your {name} limit"),
        (None, _) => "You have hit a usage limit".into(),
    };
    let mut lines = vec![format!("{cause}. Octet has saved handoff {note}, without the model.")];

    let reading = session.reading()?;
    let tokens = reading.tokens.unwrap_or_default();
    let is_one_models = limit.is_some_and(|Limit { allowance, .. }| {
        !allowance.scope.is_account()
            || reading.model.as_ref().is_some_and(|model| allowance.is_named_after(model))
    });
    if is_one_models {
        lines.push("  To go on now: choose another model with /model".into());
        if tokens >= handoff::WORTH_IT_FROM {
            let (tokens, wake) = (Tokens(tokens), wake_prompt(host, &note));
            lines.push(format!("  It would re-read {tokens} tokens on a cold cache."));
            lines.push(format!("  To spare that: /clear, then {wake}"));
        }
        return Ok(lines.join("\n"));
    }
    for other in host.others() {
        let wake = wake_prompt(other, &note);
        lines.push(format!("  To go on now: start {other} in this folder, and send {wake}"));
    }

    let stays_warm = reset.is_some_and(|reset| Some(reset) < reading.cache_expires_at());
    if stays_warm || tokens < handoff::WORTH_IT_FROM {
        lines.push("  After the reset: go on here as usual.".into());
        return Ok(lines.join("\n"));
    }
    let pricing = session.pricing()?;
    lines.push(format!("  After the reset: /clear, then {}", wake_prompt(host, &note)));
    lines.push(format!(
        "  Going on without that would re-read {} tokens on a cold cache, for about {}.",
        Tokens(tokens),
        pricing.show(pricing.cold(reading, tokens))
    ));
    if host.reports_failed_turns() {
        lines.push(format!("  If {host} offers to continue by itself, Esc cancels that."));
    }
    Ok(lines.join("\n"))
}

/// By the log, which the account's other sessions then learn. Else it is the account's fullest.
fn limit_hit(session: &Session, refusal: &Refusal) -> Option<Limit> {
    let account = Account::of(session.home, session.host).ok()?;
    let at = refusal.at.unwrap_or(session.now);
    let Some(named) = &refusal.window else {
        let mut limits = account.share(&Report::default(), at);
        limits.retain(|it| {
            it.allowance.scope.is_account() && it.percent >= record::Limit::NEARLY_FULL
        });
        return limits.into_iter().max_by(|a, b| a.percent.total_cmp(&b.percent));
    };
    if named.used_percent >= 100.0 {
        let reading = Limits { is_refusal: true, ..Limits::new(at, vec![named.clone()]) };
        account.share(&Report::of(None, &reading), session.now);
    }
    Limit::of(named)
}

/// Saves one handoff for each time that the session is cut off, however many ask for it.
fn save(session: &Session, log: &LogFile, window: Option<String>) -> Result<NoteId> {
    let (store, after) = (Store(session.home), session.reading()?.at);
    let record = kinds::LANDING.of(session.home, &log.path).record::<Landing>();
    let saved = |landing: &Landing| landing.note.clone().filter(|_| landing.after == after);
    if let Some(note) = saved(&record.load()) {
        return Ok(note);
    }

    let mut story = log.story()?;
    story.ended_on_limit = true;
    let mut note = extract(session, log, &story, window)?;
    record.update(|landing| {
        if let Some(note) = saved(landing) {
            return Ok(note);
        }
        store.save(&mut note)?;
        *landing = Landing { after, note: Some(note.id.clone()) };
        Ok(note.id)
    })
}

//! The process that waits beside an idle session to make the offer, where no mod does that.

use std::{fs::File, ops::ControlFlow, thread::sleep, time::Duration};

use anyhow::Result;
use octet_common::settings::Settings;
use octet_session::{Session, compaction::Queue, learn_cache_lifetime, state::kinds};
use octet_transcript::Reading;

use crate::{
    NAME,
    job::Job,
    notify,
    offer::{self, Next},
    route,
};

/// How often a watcher looks at the clock. A long sleep would not count the time in suspend.
const GLANCE: Duration = Duration::from_secs(2);

/// Sees to it that the session has a watcher.
pub fn ensure(session: &Session) -> Result<()> {
    let is_needed = route::needs_a_job(session)
        && route::may_exist(session)
        && lock(session, Duration::ZERO).is_ok();
    if is_needed { Job::Watch.detach(session) } else { Ok(()) }
}

fn lock(session: &Session, patience: Duration) -> Result<File> {
    kinds::JOB_LOCK.of(session.home, &session.id).part(Job::Watch.name()).lock(patience)
}

/// Ends with the offer, or as soon as there can be none: at the latest when the cache expires.
pub fn run(session: &Session) -> Result<()> {
    let Ok(_only_one) = lock(session, Duration::from_millis(100)) else { return Ok(()) };
    loop {
        let settings = Settings::load(session.home);
        let mut session = session.afresh();
        session.settings = &settings;
        if glance(&session)?.is_break() {
            return Ok(());
        }
        sleep(GLANCE);
    }
}

fn glance(session: &Session) -> Result<ControlFlow<()>> {
    let (reading, now) = (session.reading()?, session.now);
    let period = offer::period(session.settings, &session.load::<Queue>(), reading)
        .filter(|period| now < period.end && period.end - now <= reading.cache_lifetime());
    let Some(period) = period.filter(|_| !session.settings.is_off(NAME)) else {
        return Ok(ControlFlow::Break(()));
    };
    if now < period.start {
        return Ok(ControlFlow::Continue(()));
    }
    match route::is_idle(session) {
        Ok(false) => return Ok(ControlFlow::Continue(())),
        Ok(true) if !is_known_to_last(reading.clone())? => make_offer(&session.afresh())?,
        // An error means that the session has been closed.
        Ok(true) | Err(_) => {}
    }
    Ok(ControlFlow::Break(()))
}

fn make_offer(session: &Session) -> Result<()> {
    let Next::Show { text, is_new: true, .. } = offer::advance(session)? else { return Ok(()) };
    let id = session.host.short_id(&session.id);
    let text = format!("{text}\nRun compact-queue now --session {id}; or always, or mute.");
    notify::announce(session, &text).map(drop)
}

/// A cache that has been seen to last twice as long as is promised is not about to expire.
fn is_known_to_last(mut reading: Reading) -> Result<bool> {
    let promised = reading.cache_lifetime().whole_seconds();
    learn_cache_lifetime(&mut reading)?;
    Ok(reading.cache_lifetime().whole_seconds() >= 2 * promised)
}

//! The process that waits beside an idle session to make the offer, where no mod does that.

use std::{thread::sleep, time::Duration};

use anyhow::Result;
use octet_common::{Timestamp, settings::Settings};
use octet_session::{
    compaction::{Queue, Route},
    learn_cache_lifetime,
};
use octet_transcript::{Depth, Reading};

use crate::{
    NAME,
    live_session::LiveSession,
    notify,
    offer::{self, Next},
    route,
};

pub const JOB: &str = "watch";
/// How often a watcher looks at the clock. A long sleep would not count the time in suspend.
const GLANCE: Duration = Duration::from_secs(2);

/// Sees to it that the session has a watcher.
pub fn ensure(session: &LiveSession, queue: &Queue) -> Result<()> {
    let is_needed = match queue.route {
        Some(Route::Mod | Route::Sidecar) => false,
        _ => route::may_exist(session, queue) && session.lock(JOB, Duration::ZERO).is_ok(),
    };
    if is_needed { route::detach(session, JOB) } else { Ok(()) }
}

/// Ends with the offer, or as soon as there can be none: at the latest when the cache expires.
pub fn run(session: &LiveSession) -> Result<()> {
    let Ok(_only_one) = session.lock(JOB, Duration::from_millis(100)) else { return Ok(()) };
    loop {
        let settings = &Settings::load(session.home);
        let session = &LiveSession {
            settings,
            id: session.id.clone(),
            path: session.path.clone(),
            ..*session
        };
        let (queue, reading, now) =
            (session.record().load(), session.read(Depth::Latest)?, Timestamp::now());
        let period = offer::period(settings, &queue, &reading).filter(|_| !settings.is_off(NAME));
        let Some((from, _)) =
            period.filter(|(_, until)| now < *until && *until - now <= reading.cache_lifetime())
        else {
            return Ok(());
        };
        if now < from {
            sleep(GLANCE);
            continue;
        }
        match route::is_idle(session, &queue) {
            Ok(true) => {}
            Ok(false) => {
                sleep(GLANCE);
                continue;
            }
            // The session has been closed.
            Err(_) => return Ok(()),
        }
        if is_known_to_last(reading.clone())? {
            return Ok(());
        }
        if let Next::Show { text, is_new: true, .. } = offer::advance(session)?
            && reading.cache_lifetime() >= offer::NOTIFY_FROM
        {
            if notify::has_buttons(settings) {
                return route::detach(session, notify::JOB);
            }
            let id = session.host.short_id(&session.id);
            notify::show(
                settings,
                &format!(
                    "{}: {text}\nRun compact-queue now --session {id}; or always, or mute.",
                    session.title()
                ),
            );
        }
        return Ok(());
    }
}

/// A cache that has been seen to last twice as long as is promised is not about to expire.
fn is_known_to_last(mut reading: Reading) -> Result<bool> {
    let promised = reading.cache_lifetime().whole_seconds();
    learn_cache_lifetime(&mut reading)?;
    Ok(reading.cache_lifetime().whole_seconds() >= 2 * promised)
}

//! The process that waits beside an idle session to make the offer, where no mod does that.

use std::{fs::File, ops::ControlFlow, thread::sleep, time::Duration};

use anyhow::Result;
use octet_common::{Home, SessionId, settings::Settings};
use octet_session::{
    Session,
    compaction::Queue,
    learn_cache_lifetime,
    state::{OfSession, Place, kinds},
};

use crate::{
    NAME, banner,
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

/// Whether a session has a watcher that will take its offer off the screen again.
pub fn is_showing(home: &Home, session: &SessionId) -> bool {
    Queue::of(home, session).load().has_banner
        && lock_file(home, session).lock(Duration::ZERO).is_err()
}

fn lock_file<'a>(home: &'a Home, session: &SessionId) -> Place<'a> {
    kinds::JOB_LOCK.of(home, session).part(Job::Watch.name())
}

fn lock(session: &Session, patience: Duration) -> Result<File> {
    lock_file(session.home, &session.id).lock(patience)
}

/// Ends with the offer, or as soon as there can be none: at the latest when the cache expires.
pub fn run(session: &Session) -> Result<()> {
    let Ok(only_one) = lock(session, Duration::from_millis(100)) else { return Ok(()) };
    let left_behind = session.load::<Queue>().has_banner;
    let mut watcher = Watcher { shown: left_behind.then(Shown::default) };
    let outcome = watcher.watch(session);
    drop(only_one);
    watcher.withdraw(session);
    outcome
}

struct Watcher {
    shown: Option<Shown>,
}

/// An offer that is on the session's screen.
#[derive(Default)]
struct Shown {
    text: String,
    /// While the log is this long, no turn has begun.
    log_length: u64,
}

impl Watcher {
    fn watch(&mut self, session: &Session) -> Result<()> {
        // An uninstall deletes the file.
        while lock_file(session.home, &session.id).path().exists() {
            let settings = Settings::load(session.home);
            let mut session = session.afresh();
            session.settings = &settings;
            if self.glance(&session)?.is_break() {
                break;
            }
            sleep(GLANCE);
        }
        Ok(())
    }

    fn glance(&mut self, session: &Session) -> Result<ControlFlow<()>> {
        let (reading, now) = (session.reading()?, session.now);
        let period = offer::period(session.settings, &session.load::<Queue>(), reading)
            .filter(|period| now < period.end && period.end - now <= reading.cache_lifetime());
        let Some(period) = period.filter(|_| !session.settings.is_off(NAME)) else {
            return Ok(ControlFlow::Break(()));
        };
        if now < period.start || offer::awaits_renewal_until(session).is_some() {
            return Ok(self.wait(session));
        }
        let log_length = session.log()?.map_or(0, |log| log.length());
        if self.shown.as_ref().is_none_or(|shown| shown.log_length != log_length) {
            match route::is_idle(session) {
                Ok(false) => return Ok(self.wait(session)),
                Ok(true) if !is_known_to_last(session)? => {}
                // An error means that the session has been closed.
                Ok(true) | Err(_) => return Ok(ControlFlow::Break(())),
            }
        }
        match offer::advance(&session.afresh())? {
            Next::Nothing => Ok(ControlFlow::Break(())),
            Next::WaitUntil(_) => Ok(self.wait(session)),
            Next::Show { text, is_new, .. } => {
                let is_on_screen = self.show(session, &text, log_length);
                if is_new {
                    let id = session.host.short_id(&session.id);
                    let how = format!("Run compact-queue now --session {id}; or always, or mute.");
                    notify::announce(session, &format!("{text}\n{how}"))?;
                }
                Ok(if is_on_screen { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
            }
        }
    }

    /// Returns whether the offer is on the screen. Its text changes once a minute.
    fn show(&mut self, session: &Session, text: &str, log_length: u64) -> bool {
        if !session.host.control().has_daemon() {
            return false;
        }
        let before = self.shown.replace(Shown { text: text.to_owned(), log_length });
        before.is_some_and(|shown| shown.text == text) || banner::show(session, text).is_ok()
    }

    /// There is no offer now, but there may be one later.
    fn wait(&mut self, session: &Session) -> ControlFlow<()> {
        self.withdraw(session);
        ControlFlow::Continue(())
    }

    fn withdraw(&mut self, session: &Session) {
        // If the daemon has gone, the session's next turn brings another try.
        if self.shown.take().is_some() {
            let _ = banner::remove(session);
        }
    }
}

/// A cache that has been seen to last twice as long as is promised is not about to expire.
fn is_known_to_last(session: &Session) -> Result<bool> {
    let mut reading = session.reading()?.clone();
    let promised = reading.cache_lifetime().whole_seconds();
    learn_cache_lifetime(session.home, &mut reading)?;
    Ok(reading.cache_lifetime().whole_seconds() >= 2 * promised)
}

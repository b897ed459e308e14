//! Keeping a cache warm through a host's daemon.
//!
//! The [`hook`] takes the user's wish, and starts a process that lasts as long as the wish does. That
//! process only reports and sends: [`crate::warm`] decides, as it does for the mod.

mod daemon;
mod hook;
mod presence;

use std::{path::PathBuf, thread::sleep, time::Duration};

use anyhow::{Result, ensure};
use octet_common::{Span, Timestamp, settings::Settings};
use octet_session::{Session, state::kinds};

use self::daemon::Visit;
pub use self::hook::around_the_hook;
use crate::{
    NAME,
    memory::Memory,
    warm::{self, News, Situation},
};

/// Its hidden command.
pub const JOB: &str = "keep";

/// How often it looks at the clock. A long sleep would not count the time in suspend.
const GLANCE: Duration = Duration::from_secs(2);
/// How often it asks the daemon, while no request is due.
const BETWEEN_VISITS: Span = Span::seconds(20);
/// For each of its answers. A wish of many hours is not to end because the machine was busy once.
const PATIENCE: Duration = Duration::from_secs(40);
/// A glance that comes this late shows that the machine has slept.
const SLEPT: Span = Span::minutes(1);
/// The process of an earlier wish has ended by then, or has taken this wish on.
const HANDOVER: Duration = Duration::from_secs(10);

struct Keeper {
    /// A rewind gives the session another one.
    log: Option<PathBuf>,
    next_visit: Timestamp,
}

pub fn run(first: &Session) -> Result<()> {
    let lock = kinds::KEEPER_LOCK.of(first.home, &first.id).lock(HANDOVER);
    let Ok(_only_one) = lock else { return Ok(()) };
    let mut keeper = Keeper { log: first.transcript.clone(), next_visit: first.now };
    let mut fell_asleep = Timestamp::now();
    loop {
        let settings = Settings::load(first.home);
        let mut session = first.afresh();
        (session.settings, session.transcript) = (&settings, keeper.log.clone());
        // An uninstall deletes the wish with all other state.
        if !warm::is_wished(&session) {
            return Ok(());
        }
        if session.now - fell_asleep > SLEPT {
            report(&session, Situation { news: News::Slept, ..Situation::holding_back() })?;
        } else if let Err(obstacle) = keeper.glance(&session)
            && warm::is_wished(&session.afresh())
        {
            return tell_later(&session, warm::end(&session, &obstacle.to_string())?);
        }
        fell_asleep = Timestamp::now();
        sleep(GLANCE);
    }
}

impl Keeper {
    /// An error ends the wish, and the user is told it as the reason.
    fn glance(&mut self, session: &Session) -> Result<()> {
        ensure!(!session.settings.is_off(NAME), "Octet was switched off");
        if session.now < self.next_visit && !warm::is_due(session)? {
            return Ok(());
        }
        self.next_visit = session.now + BETWEEN_VISITS;
        let mut visit = Visit::new(session, PATIENCE)?;
        visit.ensure_installed()?;
        self.log = visit.thread.path.clone().or(self.log.take());
        let mut session = session.afresh();
        session.transcript.clone_from(&self.log);

        let mut situation = visit.situation(&session)?;
        situation.is_working |= presence::is_in_doubt(&session, &mut visit)?;
        if report(&session, situation)? {
            let news = visit.renew(&session);
            report(&session.afresh(), Situation { news, ..Situation::holding_back() })?;
        }
        Ok(())
    }
}

impl Situation {
    /// No request is ordered in it. Only a fresh look at the daemon may bring one.
    fn holding_back() -> Situation {
        Situation { is_working: true, ..Situation::default() }
    }
}

/// Returns whether to send a request now.
fn report(session: &Session, situation: Situation) -> Result<bool> {
    if !warm::is_wished(&session.afresh()) {
        return Ok(false);
    }
    let orders = warm::orders(session, &situation)?;
    orders.say.into_iter().try_for_each(|text| tell_later(session, text))?;
    Ok(orders.send)
}

/// The hook shows it with the user's next prompt.
fn tell_later(session: &Session, text: String) -> Result<()> {
    session.update(|memory: &mut Memory| {
        memory.keepers_news.push(format!("{}  {text}", session.now.clock(session.now)));
        Ok(())
    })
}

//! How long this user's cache has really lasted, on a host whose vendor promises only a minimum.

use anyhow::Result;
use octet_common::Home;
use octet_host::Host;
use octet_policy::cache::{LateRequest, learnt_lifetime};
use octet_transcript::{
    Meter, Reading, Record,
    cache::{self, Cached},
};

use crate::{
    find::{self, LogFile},
    renewals,
};

/// Only the latest sessions count, since a vendor may change how long it keeps a cache.
const SESSIONS: usize = 12;
const BYTES_OF_EACH: u64 = 16 << 20;
/// Of a smaller context, a hit may be only the part that all sessions share.
const MIN_TOKENS: u64 = 40_000;

/// It reads many logs, so ask only when a cache would otherwise be taken for cold.
pub fn learn_cache_lifetime(home: &Home, reading: &mut Reading) -> Result<()> {
    if octet_transcript::format(reading.host).has_cache_life() {
        return Ok(());
    }
    let sessions = find::all(Some(reading.host))?;
    // A cache that was kept warm says nothing of how long it lasts by itself.
    let was_kept_warm = |session: &LogFile| {
        let log = session.id.as_ref().and_then(|id| renewals::log(home, session.host, id));
        log.is_some_and(|log| log.exists())
    };
    let sessions = sessions.iter().filter(|session| !was_kept_warm(session)).take(SESSIONS);
    // A log that cannot be read teaches nothing.
    let requests = sessions.flat_map(|session| late_requests(session, reading.host));
    reading.learnt_lifetime = learnt_lifetime(&requests.flatten().collect::<Vec<_>>());
    Ok(())
}

fn late_requests(session: &LogFile, host: Host) -> Result<Vec<LateRequest>> {
    let log = session.open()?;
    let promised = cache::lifetime(host, Default::default());
    let (mut cached, mut requests) = (Cached::default(), Vec::new());
    let mut cursor = log.cursor(log.length().saturating_sub(BYTES_OF_EACH));
    log.follow(&mut cursor, Meter::KINDS, |record| match record {
        Record::Response(response) => {
            let could_hit = cached.could_hit(&response.model, &response.usage);
            let pause = cached.pause(response.cached_at()).filter(|pause| *pause > promised);
            let was_hit = cached.next(host, (&response).into()).is_none();
            requests.extend(
                pause
                    .filter(|_| could_hit >= MIN_TOKENS)
                    .map(|pause| LateRequest { pause, was_hit }),
            );
        }
        Record::Compaction(_) => cached = Cached::default(),
        _ => {}
    })?;
    Ok(requests)
}

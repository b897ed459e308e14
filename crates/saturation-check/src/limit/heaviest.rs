//! The session that has used most lately, from the ends of the logs that have just changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io::{Seek, SeekFrom},
    path::{Path, PathBuf},
};

use octet_common::{
    Span, Timestamp,
    settings::Settings,
    text::{clip, gist, printable},
};
use octet_host::Host;
use octet_pricing::{Speed, Usage, stand_in};
use octet_session::{LogFile, find, prices};
use octet_transcript::bill::Bill;

const LATELY: Span = Span::minutes(60);
/// These bound the time that a warning takes.
const MAX_SESSIONS: usize = 20;
const MAX_GENERATIONS: usize = 16;
const BYTES_OF_EACH: u64 = 32 << 20;

#[derive(Default)]
struct Use {
    weight: f64,
    /// Of its own log, if that has changed too.
    own: Option<Bill>,
}

/// A sentence that names it.
pub fn of_the_last_hour(settings: &Settings, host: Host, now: Timestamp) -> Option<String> {
    let (prices, since) = (prices(settings), now - LATELY);
    let logs = find::all(Some(host)).unwrap_or_default();
    let mut sessions = BTreeMap::<String, Use>::new();
    let mut counted = BTreeSet::new();
    for log in logs.iter().take(MAX_SESSIONS) {
        for path in changed_parts(log, since) {
            let Some(bill) = read_end(host, &path) else { continue };
            let session = sessions.entry(session_behind(log, &logs)).or_default();
            for response in bill.charges.iter().map(|charge| &charge.response) {
                if response.at >= Some(since) && counted.insert(response.key) {
                    let price = prices.find_at(&response.model, response.at);
                    let cost = price.and_then(|price| price.cost(&response.usage));
                    let weight = cost.or_else(|| {
                        stand_in().cost(&Usage { speed: Speed::Standard, ..response.usage })
                    });
                    session.weight += weight.unwrap_or_default();
                }
            }
            if path == log.path && !bill.origin.is_subagent {
                session.own = Some(bill);
            }
        }
    }

    let all: f64 = sessions.values().map(|session| session.weight).sum();
    let (id, most) = sessions
        .into_iter()
        .max_by(|(_, a), (_, b)| a.weight.total_cmp(&b.weight))
        .filter(|_| all > 0.0)?;
    let own_log = || logs.iter().find(|log| id_of(log) == id);
    let own = most.own.or_else(|| read_end(host, &own_log()?.path)).unwrap_or_default();
    let names = octet_transcript::format(host).session_names(&host.folder().ok()?);
    let title = names.get(&id).or(own.labels.title.as_ref()).map_or("a session".into(), |title| {
        format!("\"{}\"", gist(&octet_secrets::mask(&clip(title, 1000)).0, 50))
    });
    let project = printable(own.project.rsplit(['/', '\\']).next().unwrap_or_default());
    let share = (most.weight / all * 100.0).round();
    Some(format!("Using most: {title} in {project}, with {share}% of the last hour's use."))
}

/// A session's own log, and those that lie in its folder.
fn changed_parts(log: &LogFile, since: Timestamp) -> Vec<PathBuf> {
    let format = octet_transcript::format(log.host);
    let mut parts = vec![log.path.clone()];
    if format.nests_logs() {
        parts.extend(format.agent_logs(&log.path).into_iter().chain(format.side_log(&log.path)));
    }
    parts.retain(|path| {
        let modified = path.metadata().and_then(|file| file.modified());
        modified.is_ok_and(|time| Timestamp::from(time) >= since)
    });
    parts
}

/// The id of the session that a log has worked for, through any number of subagents.
fn session_behind(log: &LogFile, all: &[LogFile]) -> String {
    let parent = |id: &String| {
        let origin = all.iter().find(|log| id_of(log) == id)?.header().ok()?.origin;
        origin.parent.filter(|_| origin.is_subagent)
    };
    let line = std::iter::successors(Some(id_of(log).to_owned()), parent);
    line.take(MAX_GENERATIONS).last().unwrap_or_default()
}

fn id_of(log: &LogFile) -> &str {
    log.id.as_ref().map_or("", |id| id.as_str())
}

fn read_end(host: Host, path: &Path) -> Option<Bill> {
    let mut file = File::open(path).ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(BYTES_OF_EACH);
    file.seek(SeekFrom::Start(start)).ok()?;
    Bill::read(host, path.file_stem()?.to_str()?, file).ok()
}

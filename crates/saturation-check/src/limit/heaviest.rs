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
use octet_pricing::stand_in;
use octet_session::{find, prices};
use octet_transcript::bill::Bill;

const LATELY: Span = Span::minutes(60);
/// These bound the time that a warning takes.
const MAX_SESSIONS: usize = 20;
const BYTES_OF_EACH: u64 = 32 << 20;

#[derive(Default)]
struct Use {
    weight: f64,
    title: Option<String>,
    project: String,
}

/// A sentence that names it.
pub fn of_the_last_hour(settings: &Settings, host: Host, now: Timestamp) -> Option<String> {
    let (prices, since) = (prices(settings), now - LATELY);
    let mut sessions = BTreeMap::<String, Use>::new();
    let mut counted = BTreeSet::new();
    for path in changed_logs(host, since) {
        let Some(bill) = read_end(host, &path) else { continue };
        let parent = bill.origin.parent.clone().filter(|_| bill.origin.is_subagent);
        let session = sessions.entry(parent.unwrap_or(bill.session)).or_default();
        for response in bill.charges.iter().map(|charge| &charge.response) {
            if response.at >= Some(since) && counted.insert(response.key) {
                let price = prices.find(&response.model).unwrap_or_else(stand_in);
                session.weight += price.cost(&response.usage).unwrap_or_default();
            }
        }
        if !bill.origin.is_subagent {
            session.title = bill.labels.title;
            session.project = bill.project;
        }
    }

    let all: f64 = sessions.values().map(|session| session.weight).sum();
    let (id, most) = sessions
        .iter()
        .max_by(|(_, a), (_, b)| a.weight.total_cmp(&b.weight))
        .filter(|_| all > 0.0)?;
    let names = octet_transcript::format(host).session_names(&host.folder().ok()?);
    let title = names.get(id).or(most.title.as_ref()).map_or("a session".into(), |title| {
        format!("\"{}\"", gist(&octet_secrets::mask(&clip(title, 1000)).0, 50))
    });
    let project = printable(most.project.rsplit(['/', '\\']).next().unwrap_or_default());
    let share = (most.weight / all * 100.0).round();
    Some(format!("Using most: {title} in {project}, with {share}% of the last hour's use."))
}

/// With those of their subagents.
fn changed_logs(host: Host, since: Timestamp) -> Vec<PathBuf> {
    let has_changed = |path: &PathBuf| {
        let modified = path.metadata().and_then(|file| file.modified());
        modified.is_ok_and(|time| Timestamp::from(time) >= since)
    };
    let mut logs = Vec::new();
    for session in find::all(Some(host)).unwrap_or_default().into_iter().take(MAX_SESSIONS) {
        let agents = octet_transcript::format(host).agent_logs(&session.path);
        logs.extend([session.path].into_iter().chain(agents).filter(has_changed));
    }
    logs
}

fn read_end(host: Host, path: &Path) -> Option<Bill> {
    let mut file = File::open(path).ok()?;
    let start = file.metadata().ok()?.len().saturating_sub(BYTES_OF_EACH);
    file.seek(SeekFrom::Start(start)).ok()?;
    Bill::read(host, path.file_stem()?.to_str()?, file).ok()
}

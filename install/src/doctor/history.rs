//! What recent sessions have left: errors of the hooks, and models without a price.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use octet_common::{Home, Shell, Span, Timestamp, settings::Settings, text::count};
use octet_host::Host;
use octet_pricing::canonical_id;
use octet_session::find;
use octet_transcript::Depth;

use super::Report;

const RECENT: Span = Span::days(7);
const SESSIONS: usize = 100;

pub fn errors(home: &Home, report: &mut Report) -> Result<String> {
    let (now, path) = (Timestamp::now(), home.error_log());
    let bytes = [path.with_extension("log.old"), path.clone()]
        .map(|it| fs_err::read(it).unwrap_or_default())
        .concat();
    let (text, mut by_binary) = (String::from_utf8_lossy(&bytes), BTreeMap::new());
    for line in text.lines() {
        let parts = line
            .split_once(' ')
            .and_then(|(at, rest)| Some((at.parse::<Timestamp>().ok()?, rest.split_once(": ")?)));
        if let Some((at, (binary, message))) = parts.filter(|(at, _)| now - *at <= RECENT) {
            by_binary.entry(binary).or_insert(Vec::new()).push((at, message));
        }
    }
    for (binary, all) in by_binary {
        let (at, message) = all[all.len() - 1];
        let text = format!(
            "{binary} met {} in 7 days, the last {} ago: {message}",
            count(all.len() as u64, "error"),
            now - at
        );
        report.warn(
            "errors",
            text,
            format!("It let each event pass. Fix the cause, then delete {}", path.display()),
        );
    }
    Ok("No hook has met an error in 7 days".into())
}

pub fn prices(home: &Home, host: Option<Host>, report: &mut Report) -> Result<String> {
    let prices = octet_session::prices(&Settings::load(home));
    let sessions = find::all(host)?;
    let models = sessions
        .iter()
        .take(SESSIONS)
        .filter_map(|it| it.open().ok()?.read(Depth::Latest).ok()?.model);
    let models = BTreeSet::from_iter(models.map(|it| canonical_id(&it)));
    let usage = octet_pricing::Usage { input: 1, output: 1, ..Default::default() };
    for model in
        models.iter().filter(|it| prices.find(it).and_then(|price| price.cost(&usage)).is_none())
    {
        let key = Shell::SYSTEM.word(&format!("prices.{model}.input"))?;
        let remedy = format!(
            "octet config set {key} DOLLARS, and the same for output, cache_read, write_short and write_long"
        );
        report.warn(
            "prices",
            format!("{model} has no price, so its sessions show no dollars"),
            remedy,
        );
    }
    Ok("No recent session ran on a model without a price".into())
}

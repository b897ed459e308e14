//! `stats`: what the attic has put into this project's sessions, against the use that they made of it.

use std::collections::BTreeSet;

use anyhow::Result;
use octet_cli::Output;
use octet_common::{Home, Tokens, files, text::count};
use octet_session::find;
use octet_transcript::timeline::Event;
use serde::Serialize;

use crate::{
    attic::{Attic, MAX_BYTES},
    digest,
    format::item::Item,
    rules,
};

const BYTES_PER_TOKEN: u64 = 4;
/// What finding an item's content again is assumed to take.
const REDISCOVERY: u64 = 5000;

#[derive(Default, Serialize)]
pub struct Stats {
    items: u64,
    archived: u64,
    sessions: u64,
    compactions: u64,
    recalls: u64,
    citations: u64,
    uses: u64,
    estimated_tokens: Estimates,
    costs_more: bool,
}

#[derive(Default, Serialize)]
struct Estimates {
    held: u64,
    index: u64,
    injected: u64,
    stashed: u64,
    saved: u64,
}

impl Output for Stats {
    fn text(&self) -> String {
        let Estimates { held, index, injected, stashed, saved } = self.estimated_tokens;
        let verdict = match injected + stashed {
            0 => "No session has been given it yet.",
            _ if self.costs_more => {
                "It costs more than it returns. Prune it, or choose the level lite or off."
            }
            _ => "It returns more than it costs.",
        };
        format!(
            "{} and {} archived hold about {} tokens. The index takes about {} at each start.\nCounted in {}, with {}: {} and {}, which make {}.\nEstimated: {} tokens injected and {} spent on stashing, against {} saved, if each use saves {}.\n{verdict}",
            count(self.items, "item"),
            self.archived,
            Tokens(held),
            Tokens(index),
            count(self.sessions, "session"),
            count(self.compactions, "compaction"),
            count(self.recalls, "recall"),
            count(self.citations, "citation"),
            count(self.uses, "use"),
            Tokens(injected),
            Tokens(stashed),
            Tokens(saved),
            Tokens(REDISCOVERY),
        )
    }
}

struct Size {
    slug: String,
    archived: bool,
    bytes: usize,
}

pub fn run(home: &Home, attic: &Attic, sessions: usize) -> Result<Stats> {
    let size =
        |item: Item| Size { bytes: item.body.len(), archived: item.archived, slug: item.slug };
    let sizes = attic.scan(true, MAX_BYTES, size).readable();
    let known: BTreeSet<_> = sizes.iter().map(|it| it.slug.as_str()).collect();
    let is_here = |session: &octet_session::LogFile| {
        let project =
            session.header().ok().and_then(|header| files::canonical(header.project?).ok());
        project.is_some_and(|project| project.starts_with(&attic.project))
    };
    let (mut all, mut injected, mut stashed) = (Stats::default(), 0, 0);
    for session in find::all(None)?.into_iter().filter(is_here).take(sessions) {
        // An item that is named where it was stashed has saved nothing yet.
        let (mut own, mut used) = (String::new(), BTreeSet::new());
        all.sessions += 1;
        session.open()?.timeline(|event| match event {
            Event::Added(text) if text.contains(rules::MARK) => injected += text.len(),
            Event::Added(text) if text.starts_with("attic:") => {
                all.recalls += 1;
                used.extend(handles(&text).take(1).map(str::to_owned));
            }
            Event::Ran(command) if command.contains("attic") && command.contains(" stash ") => {
                stashed += command.len();
                own += &command.lines().next().unwrap_or_default().to_lowercase().replace(' ', "-");
            }
            Event::Ran(command) if command.contains("attic") => {
                let words = command
                    .split_once(" recall ")
                    .and_then(|(_, words)| words.split_whitespace().next());
                all.recalls += u64::from(words.is_some());
                used.extend(words.map(|word| {
                    word.trim_matches(['\'', '"']).trim_start_matches("attic:").to_owned()
                }));
            }
            Event::Said(text) => {
                for slug in
                    handles(&text).filter(|slug| known.contains(slug) && !own.contains(slug))
                {
                    all.citations += 1;
                    used.insert(slug.to_owned());
                }
            }
            Event::Compaction => {
                all.compactions += 1;
                own.clear();
            }
            _ => {}
        })?;
        all.uses += used.len() as u64;
    }

    let tokens = |bytes: usize| bytes as u64 / BYTES_PER_TOKEN;
    let estimated_tokens = Estimates {
        held: tokens(sizes.iter().map(|it| it.bytes).sum()),
        index: tokens(digest::text(home, attic)?.len()),
        injected: tokens(injected),
        stashed: tokens(stashed),
        saved: all.uses * REDISCOVERY,
    };
    let costs_more = tokens(injected) + tokens(stashed) > estimated_tokens.saved;
    let archived = sizes.iter().filter(|it| it.archived).count() as u64;
    Ok(Stats {
        items: sizes.len() as u64 - archived,
        archived,
        estimated_tokens,
        costs_more,
        ..all
    })
}

fn handles(text: &str) -> impl Iterator<Item = &str> {
    text.split("attic:")
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next())
}

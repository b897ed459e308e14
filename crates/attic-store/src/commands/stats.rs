//! `stats`: what the attic has put into this project's sessions, against the use that they made of it.

use std::collections::BTreeSet;

use anyhow::Result;
use octet_common::{Home, Tokens, files, text::count};
use octet_session::find;
use octet_transcript::timeline::Event;
use serde_json::json;

use super::{Page, page};
use crate::{attic::Attic, digest, options::Options, rules};

const BYTES_PER_TOKEN: u64 = 4;
/// What finding an item's content again is assumed to take.
const REDISCOVERY: u64 = 5000;

#[derive(Default)]
struct Totals {
    sessions: u64,
    injected: u64,
    stashed: u64,
    recalls: u64,
    citations: u64,
    uses: u64,
    compactions: u64,
}

pub fn run(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let sizes = attic
        .scan(true, crate::attic::MAX_BYTES, |item| {
            (item.slug, item.archived, item.body.len() as u64)
        })
        .readable();
    let known: BTreeSet<_> = sizes.iter().map(|(slug, ..)| slug.as_str()).collect();
    let is_here = |session: &octet_session::LogFile| {
        let project =
            session.header().ok().and_then(|header| files::canonical(header.project?).ok());
        project.is_some_and(|project| project.starts_with(&attic.project))
    };
    let mut all = Totals::default();
    for session in
        find::all(None)?.into_iter().filter(is_here).take(options.number("sessions")?.unwrap_or(20))
    {
        // An item that is named where it was stashed has saved nothing yet.
        let (mut own, mut used) = (String::new(), BTreeSet::new());
        all.sessions += 1;
        session.open()?.timeline(|event| match event {
            Event::Added(text) if text.contains(rules::MARK) => all.injected += text.len() as u64,
            Event::Added(text) if text.starts_with("attic:") => {
                all.recalls += 1;
                used.extend(handles(&text).take(1).map(str::to_owned));
            }
            Event::Ran(command) if command.contains("attic") && command.contains(" stash ") => {
                all.stashed += command.len() as u64;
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

    let Totals { sessions, injected, stashed, recalls, citations, uses, compactions } = all;
    let [injected, stashed, held, index] = [
        injected,
        stashed,
        sizes.iter().map(|it| it.2).sum(),
        digest::text(home, attic)?.len() as u64,
    ]
    .map(|bytes| bytes / BYTES_PER_TOKEN);
    let (cost, saved, archived) =
        (injected + stashed, uses * REDISCOVERY, sizes.iter().filter(|it| it.1).count());
    let verdict = match cost {
        0 => "No session has been given it yet.",
        _ if cost > saved => {
            "It costs more than it returns. Prune it, or choose the level lite or off."
        }
        _ => "It returns more than it costs.",
    };
    let text = format!(
        "{} and {archived} archived hold about {} tokens. The index takes about {} at each start.\nCounted in {}, with {}: {} and {}, which make {}.\nEstimated: {} tokens injected and {} spent on stashing, against {} saved, if each use saves {}.\n{verdict}",
        count((sizes.len() - archived) as u64, "item"),
        Tokens(held),
        Tokens(index),
        count(sessions, "session"),
        count(compactions, "compaction"),
        count(recalls, "recall"),
        count(citations, "citation"),
        count(uses, "use"),
        Tokens(injected),
        Tokens(stashed),
        Tokens(saved),
        Tokens(REDISCOVERY),
    );
    page(
        text,
        json!({
            "items": sizes.len() - archived, "archived": archived, "sessions": sessions, "compactions": compactions,
            "recalls": recalls, "citations": citations, "uses": uses,
            "estimated_tokens": {"held": held, "index": index, "injected": injected, "stashed": stashed, "saved": saved},
            "costs_more": cost > saved,
        }),
    )
}

fn handles(text: &str) -> impl Iterator<Item = &str> {
    text.split("attic:")
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next())
}

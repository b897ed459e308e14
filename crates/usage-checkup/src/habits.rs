//! `habits`: oct-toolkit's five patterns, found in the transcripts themselves.

use std::path::PathBuf;

use anyhow::{Context, Result};
use octet_cli as cli;
use octet_common::{
    Dollars, Home, Span, Timestamp, Tokens, files,
    settings::Settings,
    text::{clip, count, printable},
};
use octet_host::{Host, InForce};
use octet_notes::{Note, Place, Store};
use octet_pricing::{Prices, Usage};
use octet_session::{LogFile, find, prices};
use octet_transcript::{Payer, Response, timeline::Event};
use serde_json::json;

use crate::{options::Options, table::Page};

/// A name for files, what it is, and the rule that would help.
const HABITS: [(&str, &str, &str); 5] = [
    (
        "answer-first",
        "A long answer, then a short question",
        "Lead with the answer in a few plain sentences, and give detail on request.",
    ),
    (
        "fewer-round-trips",
        "Chatter on a large context",
        "On a large context, finish the obvious next steps before stopping, and ask all questions at once.",
    ),
    (
        "confirm-after-correction",
        "Repeated corrections",
        "After a second correction, restate the goal and the constraints before changing anything more.",
    ),
    (
        "note-before-leaving",
        "A large session left without a note",
        "When work on a large context pauses, suggest saving a note with oct-nap.",
    ),
    (
        "recheck-after-compaction",
        "Corrected after a compaction",
        "After a compaction, restate the user's constraints before going on.",
    ),
];
const CORRECTIONS: [&str; 11] =
    ["don't", "don’t", "stop", "no,", "wrong", "not that", "不要", "不對", "不对", "不是", "別"];

#[derive(Default)]
struct Found {
    times: u64,
    usd: f64,
    examples: Vec<String>,
}

impl Found {
    fn add(&mut self, usd: f64, example: &str) {
        (self.times, self.usd) = (self.times + 1, self.usd + usd);
        if self.examples.len() < 2 {
            self.examples.push(clip(&printable(&octet_secrets::mask(example).0), 70));
        }
    }
}

/// A prompt, with the answer before it and the first call after it.
struct Exchange {
    prompt: String,
    answer: String,
    call: Response,
    compacted_at: Option<Timestamp>,
}

pub fn run(home: &Home, settings: &Settings, options: &Options) -> Result<Page> {
    let days: u16 =
        options.words.first().map_or(Ok(7), |text| cli::parse("the number of days", text))?;
    let (prices, notes, now, mut found) =
        (prices(settings), Store(home).all(), Timestamp::now(), <[Found; 5]>::default());
    let is_recent = |time: Timestamp| now - time <= Span::days(days.into());
    for session in find::all(options.selector.host)?
        .iter()
        .filter(|it| is_recent(it.modified) && it.header().is_ok_and(|it| !it.origin.is_subagent))
    {
        let (mut exchanges, last) = read(session)?;
        exchanges.retain(|it| it.call.at.is_some_and(is_recent));
        judge(&exchanges, &prices, &mut found);
        if let Some((usd, example)) = last
            .filter(|it| it.at.is_some_and(is_recent))
            .and_then(|last| abandoned(session, &last, &notes, &prices))
        {
            found[3].add(usd, &example);
        }
    }
    let (mut lines, mut json) = (Vec::new(), Vec::new());
    for ((number, (_, name, rule)), it) in
        (1..).zip(HABITS).zip(&found).filter(|(_, it)| it.times > 0)
    {
        let what = if number == 4 {
            "to come back to cold"
        } else {
            "for the context that those prompts re-read"
        };
        lines.push(format!(
            "{number}. {name}: {}, {} {what}.",
            count(it.times, "time"),
            Dollars(it.usd)
        ));
        lines.extend(
            it.examples
                .iter()
                .map(|example| format!("     \"{example}\""))
                .chain([format!("   Rule: {rule}")]),
        );
        json.push(json!({"number": number, "habit": name, "times": it.times, "usd": it.usd, "examples": it.examples, "rule": rule}));
    }
    lines.push(match json.is_empty() {
        true => format!("None of the five habits shows in the last {}.", count(days.into(), "day")),
        false => "Dollars are list prices. To save some rules to this project's memory, add --save with their numbers.".into(),
    });
    if !options.save.is_empty() {
        let host =
            options.selector.host.or(options.asker.as_ref().map(|it| it.0)).unwrap_or_default();
        let rules = options
            .save
            .iter()
            .map(|number| {
                HABITS.get(number.wrapping_sub(1)).context("--save takes numbers from 1 to 5")
            })
            .collect::<Result<Vec<_>>>()?;
        lines = rules
            .iter()
            .map(|habit| Ok(format!("Saved in {}: {}", save(host, habit)?.display(), habit.2)))
            .collect::<Result<_>>()?;
    }
    Ok(Page { notes: lines, json: json.into(), ..Page::default() })
}

fn read(session: &LogFile) -> Result<(Vec<Exchange>, Option<Response>)> {
    let (mut all, mut asked, mut answer) = (Vec::new(), None, String::new());
    let (mut last, mut compacted_at) = (None::<Response>, None);
    session.open()?.timeline(|event| match event {
        Event::Asked(text) => asked = Some((text, std::mem::take(&mut answer))),
        Event::Said(text) => answer = text,
        Event::Compaction => compacted_at = last.take().and_then(|call| call.at).or(compacted_at),
        Event::Call(call) if call.payer == Payer::Main => {
            let typed = asked.take().filter(|(prompt, _)| !prompt.starts_with(['/', '$']));
            all.extend(typed.map(|(prompt, answer)| Exchange {
                prompt,
                answer,
                call: call.clone(),
                compacted_at,
            }));
            last = Some(call);
        }
        _ => {}
    })?;
    Ok((all, last))
}

fn judge(exchanges: &[Exchange], prices: &Prices, found: &mut [Found; 5]) {
    let mut add = |habit: usize, it: &Exchange| {
        let usd = prices
            .find(&it.call.model)
            .and_then(|price| price.cost(&Usage { output: 0, ..it.call.usage }));
        found[habit].add(usd.unwrap_or(0.0), &it.prompt);
    };
    for it in exchanges {
        let (length, numbered) = (
            it.prompt.trim().chars().count(),
            it.answer.lines().filter(|line| {
                line.trim_start()
                    .split_once(". ")
                    .is_some_and(|(start, _)| start.parse::<u8>().is_ok())
            }),
        );
        if (it.answer.chars().count() >= 1200 || numbered.count() >= 5)
            && length <= 60
            && it.prompt.trim_end().ends_with(['?', '？'])
        {
            add(0, it);
        }
        if it.call.usage.prompt() >= 100_000 && length <= 30 {
            add(1, it);
        }
    }
    let corrections = Vec::from_iter(exchanges.iter().filter(|it| {
        CORRECTIONS.iter().any(|start| it.prompt.trim_start().to_lowercase().starts_with(start))
    }));
    corrections.iter().filter(|_| corrections.len() >= 3).for_each(|it| add(2, it));
    let is_soon = |it: &&&Exchange| {
        it.call.at.zip(it.compacted_at).is_some_and(|(at, then)| at - then <= Span::minutes(30))
    };
    let soon = Vec::from_iter(corrections.iter().filter(is_soon));
    soon.chunk_by(|a, b| a.compacted_at == b.compacted_at)
        .filter(|group| group.len() >= 2)
        .flatten()
        .for_each(|it| add(4, it));
}

fn abandoned(
    session: &LogFile,
    last: &Response,
    notes: &[Note],
    prices: &Prices,
) -> Option<(f64, String)> {
    let (at, usage, id) = (last.at?, last.usage, session.id.as_ref()?);
    let covers = |note: &Note| {
        note.created + Span::minutes(15) >= at
            && note.session.as_ref().map_or(note.created <= at + Span::minutes(15), |own| own == id)
    };
    let is_left = usage.cache_read >= 80_000
        && Timestamp::now() - at > Span::minutes(60)
        && !notes.iter().any(covers);
    let usd = prices.find(&last.model).and_then(|price| {
        price.cold_cost(usage.total(), usage.cache_life().unwrap_or_default(), &usage)
    });
    is_left.then(|| {
        (
            usd.unwrap_or(0.0),
            format!("{}, at {} tokens", session.host.short_id(id), Tokens(usage.total())),
        )
    })
}

/// Saving a rule twice changes nothing. Codex writes its own memory folder, so there it goes into AGENTS.md.
fn save(host: Host, (slug, name, rule): &(&str, &str, &str)) -> Result<PathBuf> {
    let place = Place::of(&std::env::current_dir()?);
    let (mut index, mut line) = (place.worktree.join("AGENTS.md"), format!("- {rule}"));
    if host.model_writes_files_outside() {
        let folder =
            InForce::of_session(host, Some(&place.worktree))?.memory_folder(&place.project)?;
        let file = format!("feedback-{slug}.md");
        let text = format!(
            "---\nname: {slug}\ndescription: {rule}\nmetadata:\n  type: feedback\n---\n\n**Why:** {name}, which costs money.\n**How to apply:** {rule}\n"
        );
        if !folder.join(&file).exists() {
            files::replace(&folder.join(&file), text.as_bytes())?;
        }
        (index, line) = (folder.join("MEMORY.md"), format!("- [{slug}]({file}): {rule}"));
    } else {
        files::ensure_inside(&place.worktree, &index)?;
    }
    let old = files::read_text(&index)?.unwrap_or_default();
    if !old.contains(rule) {
        let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        let joint = if old.is_empty() || old.ends_with('\n') { "" } else { end };
        files::replace_shared(&index, format!("{old}{joint}{line}{end}").as_bytes())?;
    }
    Ok(index)
}

//! `habits`: oct-toolkit's five patterns, found in the transcripts themselves.

use std::path::PathBuf;

use anyhow::{Context, Result};
use octet_cli as cli;
use octet_cli::{Arguments, Page, Tabular};
use octet_common::{
    Dollars, Span, Timestamp, Tokens, files,
    text::{clip, count, printable},
};
use octet_host::{Host, InForce};
use octet_notes::{Note, Place, Store};
use octet_pricing::{Prices, Usage};
use octet_replay::Own;
use octet_session::{LogFile, find, prices};
use octet_transcript::{Payer, Response, timeline::Event};
use serde::Serialize;

#[derive(PartialEq, Serialize)]
struct Habit {
    number: usize,
    #[serde(rename = "habit")]
    name: &'static str,
    /// A name for files.
    #[serde(skip)]
    slug: &'static str,
    #[serde(skip)]
    rule: &'static str,
}

const LONG_ANSWER: Habit = Habit {
    number: 1,
    name: "A long answer, then a short question",
    slug: "answer-first",
    rule: "Lead with the answer in a few plain sentences, and give detail on request.",
};
const CHATTER: Habit = Habit {
    number: 2,
    name: "Chatter on a large context",
    slug: "fewer-round-trips",
    rule: "On a large context, finish the obvious next steps before stopping, and ask all questions at once.",
};
const CORRECTED: Habit = Habit {
    number: 3,
    name: "Repeated corrections",
    slug: "confirm-after-correction",
    rule: "After a second correction, restate the goal and the constraints before changing anything more.",
};
const NO_NOTE: Habit = Habit {
    number: 4,
    name: "A large session left without a note",
    slug: "note-before-leaving",
    rule: "When work on a large context pauses, suggest saving a note with oct-nap.",
};
const CORRECTED_AFTER_COMPACTION: Habit = Habit {
    number: 5,
    name: "Corrected after a compaction",
    slug: "recheck-after-compaction",
    rule: "After a compaction, restate the user's constraints before going on.",
};
const HABITS: [Habit; 5] = [LONG_ANSWER, CHATTER, CORRECTED, NO_NOTE, CORRECTED_AFTER_COMPACTION];

const CORRECTIONS: [&str; 11] =
    ["don't", "don’t", "stop", "no,", "wrong", "not that", "不要", "不對", "不对", "不是", "別"];

pub struct Flags {
    days: u16,
    /// The numbers of the rules to save.
    save: Vec<usize>,
    /// The host whose hook is asking.
    pub asker: Host,
}

impl Flags {
    pub fn read(arguments: &Arguments) -> Result<Flags> {
        let days = arguments.operand().map_or(Ok(7), |it| cli::parse("the number of days", it))?;
        let save = arguments.list("save").map(|it| cli::parse("--save", it));
        Ok(Flags { days, save: save.collect::<Result<_>>()?, asker: Host::default() })
    }
}

#[derive(Serialize)]
#[serde(transparent)]
pub struct Habits {
    found: Vec<Found>,
    #[serde(skip)]
    days: u16,
    /// A line for each rule that was saved.
    #[serde(skip)]
    saved: Vec<String>,
}

#[derive(Serialize)]
struct Found {
    #[serde(flatten)]
    habit: Habit,
    times: u64,
    usd: f64,
    examples: Vec<String>,
    rule: &'static str,
}

impl Habits {
    fn add(&mut self, habit: Habit, usd: f64, example: &str) {
        let place = self.found.partition_point(|it| it.habit.number < habit.number);
        if self.found.get(place).is_none_or(|it| it.habit != habit) {
            let new = Found { rule: habit.rule, habit, times: 0, usd: 0.0, examples: Vec::new() };
            self.found.insert(place, new);
        }
        let found = &mut self.found[place];
        found.times += 1;
        found.usd += usd;
        if found.examples.len() < 2 {
            found.examples.push(clip(&printable(&octet_secrets::mask(example).0), 70));
        }
    }
}

impl Tabular for Habits {
    fn page(&self) -> Page {
        if !self.saved.is_empty() {
            return Page::of_notes(self.saved.clone());
        }
        let mut lines = Vec::new();
        for Found { habit, times, usd, examples, rule } in &self.found {
            let what = match *habit == NO_NOTE {
                true => "to come back to cold",
                false => "for the context that those prompts re-read",
            };
            let (times, usd) = (count(*times, "time"), Dollars(*usd));
            lines.push(format!("{}. {}: {times}, {usd} {what}.", habit.number, habit.name));
            lines.extend(examples.iter().map(|example| format!("     \"{example}\"")));
            lines.push(format!("   Rule: {rule}"));
        }
        lines.push(match self.found.is_empty() {
        true => format!("None of the five habits shows in the last {}.", count(self.days.into(), "day")),
        false => "Dollars are list prices. To save some rules to this project's memory, add --save with their numbers.".into(),
    });
        Page::of_notes(lines)
    }
}

/// A prompt, with the answer before it and the first call after it.
struct Exchange {
    prompt: String,
    answer: String,
    call: Response,
    compacted_at: Option<Timestamp>,
}

pub fn run(own: Own, host: Option<Host>, flags: &Flags) -> Result<Habits> {
    let (prices, notes, now) = (prices(own.settings), Store(own.home).all(), Timestamp::now());
    let mut habits = Habits { found: Vec::new(), days: flags.days, saved: Vec::new() };
    let is_recent = |time: Timestamp| now - time <= Span::days(flags.days.into());
    let is_main = |log: &LogFile| log.header().is_ok_and(|it| !it.origin.is_subagent);
    for session in find::all(host)?.iter().filter(|it| is_recent(it.modified) && is_main(it)) {
        let (mut exchanges, last) = read(session)?;
        exchanges.retain(|it| it.call.at.is_some_and(is_recent));
        judge(&exchanges, &prices, &mut habits);
        if let Some(last) = last.filter(|it| it.at.is_some_and(is_recent))
            && let Some((usd, example)) = abandoned(session, &last, &notes, &prices)
        {
            habits.add(NO_NOTE, usd, &example);
        }
    }

    let numbered = |number: &usize| HABITS.iter().find(|habit| habit.number == *number);
    let chosen: Option<Vec<_>> = flags.save.iter().map(numbered).collect();
    for habit in chosen.context("--save takes numbers from 1 to 5")? {
        let file = save(host.unwrap_or(flags.asker), habit)?;
        habits.saved.push(format!("Saved in {}: {}", file.display(), habit.rule));
    }
    Ok(habits)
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

fn judge(exchanges: &[Exchange], prices: &Prices, habits: &mut Habits) {
    let mut add = |habit: Habit, it: &Exchange| {
        let usd = prices
            .find_at(&it.call.model, it.call.at)
            .and_then(|price| price.cost(&Usage { output: 0, ..it.call.usage }));
        habits.add(habit, usd.unwrap_or(0.0), &it.prompt);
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
            add(LONG_ANSWER, it);
        }
        if it.call.usage.prompt() >= 100_000 && length <= 30 {
            add(CHATTER, it);
        }
    }
    let corrections = Vec::from_iter(exchanges.iter().filter(|it| {
        CORRECTIONS.iter().any(|start| it.prompt.trim_start().to_lowercase().starts_with(start))
    }));
    corrections.iter().filter(|_| corrections.len() >= 3).for_each(|it| add(CORRECTED, it));
    let is_soon = |it: &&&Exchange| {
        it.call.at.zip(it.compacted_at).is_some_and(|(at, then)| at - then <= Span::minutes(30))
    };
    let soon = Vec::from_iter(corrections.iter().filter(is_soon));
    soon.chunk_by(|a, b| a.compacted_at == b.compacted_at)
        .filter(|group| group.len() >= 2)
        .flatten()
        .for_each(|it| add(CORRECTED_AFTER_COMPACTION, it));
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
    let usd = prices.find_at(&last.model, last.at).and_then(|price| {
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
fn save(host: Host, Habit { slug, name, rule, .. }: &Habit) -> Result<PathBuf> {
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

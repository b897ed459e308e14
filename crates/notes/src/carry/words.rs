//! The user's words, in order, within a budget.
//!
//! Long pastes are shortened first. Then whole messages go, the least telling and the oldest first.

use std::{collections::HashSet, fmt};

use octet_common::text::printable_lines;
use octet_transcript::{
    record::Manner,
    story::{Line, Story},
};
use serde::Serialize;

use super::orders::{self, Force};

/// The lengths to which long messages are cut, in turn. One of the last length is an ordinary message.
const CUTS: [usize; 4] = [4000, 2400, 1200, 700];
/// What is left of a message when even the orders do not fit.
const LEAST: usize = 200;
/// Of what a reply or a choice has answered, the end holds the question.
const QUESTION_BYTES: usize = 400;
/// So many of the latest messages count as much as a rule.
const RECENT: usize = 3;
/// An order in a paste stands near one of its ends.
const ENDS_OF_A_PASTE: usize = 1500;
const GAP: &str = " […] ";

#[derive(Clone, Debug, Serialize)]
pub struct Quote {
    #[serde(flatten)]
    pub manner: Manner,
    /// What the model had said, where the words mean nothing without it.
    pub in_reply_to: Option<String>,
    pub text: String,
    pub is_shortened: bool,
    pub is_running: bool,
}

pub struct Chosen {
    pub quotes: Vec<Quote>,
    pub left_out: usize,
    pub host_has_the_running_request: bool,
}

/// What goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Worth {
    Reply,
    Ordinary,
    Rule,
    Standing,
    /// The first task, and the one that is running.
    Task,
}

struct Candidate<'a> {
    manner: &'a Manner,
    text: &'a str,
    in_reply_to: Option<&'a str>,
    worth: Worth,
    is_running: bool,
    /// The bytes of its text that may stay. `None` once it is dropped.
    room: Option<usize>,
}

pub fn choose(story: &Story, budget: usize) -> Chosen {
    let mut all = candidates(story);
    let mut size: usize = all.iter().map(Candidate::size).sum();
    // Gives messages less room, the oldest first, for as long as they do not fit.
    let mut shrink = |applies: &dyn Fn(&Candidate) -> bool, room: Option<usize>| {
        for candidate in all.iter_mut().filter(|it| applies(it)) {
            if size > budget {
                size -= candidate.size();
                candidate.room = candidate.room.min(room);
                size += candidate.size();
            }
        }
    };
    for cut in CUTS {
        shrink(&|it| it.worth < Worth::Task, Some(cut));
        shrink(&|it| it.worth == Worth::Task, Some(cut * 2));
    }
    shrink(&|it| it.worth == Worth::Reply, None);
    shrink(&|it| it.worth == Worth::Ordinary, None);
    shrink(&|it| it.worth == Worth::Rule, Some(LEAST));
    shrink(&|it| it.worth == Worth::Rule, None);
    shrink(&|it| it.worth == Worth::Task, Some(CUTS[3]));
    shrink(&|it| it.worth == Worth::Standing, Some(LEAST));
    shrink(&|it| it.worth == Worth::Standing, None);
    shrink(&|_| true, Some(LEAST));

    let quotes = Vec::from_iter(all.iter().filter_map(Candidate::quote));
    let running = story.running_request().map(|index| &story.lines[index]);
    Chosen {
        left_out: all.len() - quotes.len(),
        quotes,
        host_has_the_running_request: running.is_some_and(|line| line.is_kept_by_host),
    }
}

fn candidates(story: &Story) -> Vec<Candidate<'_>> {
    let running = story.running_request();
    let is_task = |line: &Line| line.is_request() && !orders::is_bare(&line.text);
    let first = story.lines.iter().position(is_task);

    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    // From the end, so that of a repeated message the latest stays.
    for (index, line) in story.lines.iter().enumerate().rev() {
        let Some(manner) = line.manner.as_ref().filter(|_| !line.calls_octet()) else { continue };
        let is_bare = manner.is_a_message() && orders::is_bare(&line.text);
        let in_reply_to = is_bare.then(|| story.answered_by(index)).flatten();
        let is_first = Some(index) == first;
        let is_new = seen.insert((manner, &line.text, in_reply_to)) || is_first;
        if !is_new || (line.is_kept_by_host && in_reply_to.is_none()) {
            continue;
        }
        let worth = match manner {
            _ if is_first || Some(index) == running => Worth::Task,
            _ if all.len() < RECENT => worth_of(line).max(Worth::Rule),
            _ if is_bare => Worth::Reply,
            _ => worth_of(line),
        };
        let is_running = running.is_some_and(|start| index >= start);
        let room = Some(usize::MAX);
        all.push(Candidate { manner, text: &line.text, in_reply_to, worth, is_running, room });
    }
    all.reverse();
    all
}

fn worth_of(line: &Line) -> Worth {
    let ends = [head(&line.text, ENDS_OF_A_PASTE), tail(&line.text, ENDS_OF_A_PASTE)];
    let is_whole = ends[0].len() == line.text.len();
    let force = if is_whole { orders::force(&line.text) } else { orders::force(&ends.join("\n")) };
    match (force, &line.manner) {
        (_, Some(Manner::Plan)) => Worth::Rule,
        (Force::Standing, _)
        | (_, Some(Manner::Goal | Manner::Choice { .. } | Manner::Refusal)) => Worth::Standing,
        (Force::Rule, _) => Worth::Rule,
        (Force::None, _) => Worth::Ordinary,
    }
}

impl Candidate<'_> {
    fn question(&self) -> Option<&str> {
        match self.manner {
            Manner::Choice { question } => Some(question),
            _ => self.in_reply_to,
        }
    }

    /// As it will be quoted, near enough.
    fn size(&self) -> usize {
        let Some(room) = self.room else { return 0 };
        let text = head(self.text, room);
        let question = self.question().map_or(0, |it| it.len().min(QUESTION_BYTES) + 30);
        text.len() + 2 * text.matches('\n').count() + label(self.manner).len() + question + 5
    }

    /// It is masked before it is cut, since a cut could part a secret from the word that gives it away.
    fn quote(&self) -> Option<Quote> {
        let room = self.room?;
        let (text, is_shortened) = (clean(self.text), self.text.len() > room);
        let question = self.question().map(|question| {
            let question = clean(tail(question, 4 * QUESTION_BYTES));
            let end = tail(&question, QUESTION_BYTES);
            let gap = if end.len() < question.len() { GAP.trim_start() } else { "" };
            format!("{gap}{}", Vec::from_iter(end.split_whitespace()).join(" "))
        });
        let (manner, in_reply_to) = match self.manner {
            Manner::Choice { .. } => (Manner::Choice { question: question? }, None),
            other => (other.clone(), question),
        };
        let text = if is_shortened { shorten(&text, room) } else { text };
        Some(Quote { manner, in_reply_to, text, is_shortened, is_running: self.is_running })
    }
}

/// Without secrets, and without a tag that would end the carry-over.
fn clean(text: &str) -> String {
    let masked = octet_secrets::mask(&printable_lines(text.trim())).0;
    masked.replace("octet-carry-over>", "octet carry-over>")
}

/// The start, the end, and between them the sentences that are worded as orders, the surest first.
fn shorten(text: &str, room: usize) -> String {
    if text.len() <= room {
        return text.to_owned();
    }
    let sentences = Vec::from_iter(orders::sentences(text).map(|it| (it, orders::force(it))));
    let (mut is_kept, mut left) = (vec![false; sentences.len()], room / 2);
    for force in [Force::Standing, Force::Rule] {
        for (index, (sentence, _)) in sentences.iter().enumerate().filter(|(_, it)| it.1 == force) {
            if let Some(rest) = left.checked_sub(sentence.len() + GAP.len()) {
                (is_kept[index], left) = (true, rest);
            }
        }
    }
    let for_the_ends = (room / 2 + left).saturating_sub(GAP.len());
    let (start, end) = (head(text, for_the_ends * 2 / 3), tail(text, for_the_ends / 3));

    let mut ranges = vec![0..start.len(), text.len() - end.len()..text.len()];
    let mut at = 0;
    for ((sentence, _), is_kept) in sentences.iter().zip(is_kept) {
        ranges.extend(is_kept.then_some(at..at + sentence.len()));
        at += sentence.len();
    }
    ranges.sort_by_key(|range| range.start);

    let (mut shortened, mut reached) = (String::new(), 0);
    for range in ranges {
        if range.start > reached {
            shortened += GAP;
        }
        shortened += text.get(range.start.max(reached)..range.end).unwrap_or_default();
        reached = reached.max(range.end);
    }
    shortened
}

fn head(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rfind(|at| text.is_char_boundary(*at));
    &text[..end.unwrap_or(0)]
}

fn tail(text: &str, bytes: usize) -> &str {
    let start =
        (text.len().saturating_sub(bytes)..text.len()).find(|at| text.is_char_boundary(*at));
    &text[start.unwrap_or(text.len())..]
}

fn label(manner: &Manner) -> &'static str {
    match manner {
        Manner::Prompt | Manner::Held | Manner::Choice { .. } => "",
        Manner::MidTurn => "Typed while you were working:\n",
        Manner::Refusal => "The reason given for refusing a tool call:\n",
        Manner::Plan => "A plan of yours that the user approved:\n",
        Manner::Goal => "The goal that the user set:\n",
    }
}

/// Every line of the user's starts with `> `, so that nothing inside can pass for Octet's own words.
impl fmt::Display for Quote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(label(&self.manner))?;
        if let Manner::Choice { question } = &self.manner {
            writeln!(f, "You asked: {question}")?;
        }
        if let Some(answer) = &self.in_reply_to {
            writeln!(f, "In reply to your words: {answer}")?;
        }
        write!(f, "> {}", self.text.replace('\n', "\n> "))
    }
}

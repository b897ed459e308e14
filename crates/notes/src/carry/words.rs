//! The user's words, in order, within a budget.
//!
//! Long pastes are shortened first. Then whole messages go, the least telling and the oldest first.

use std::{collections::HashSet, fmt};

use octet_common::text::{head, printable_lines, tail};
use octet_transcript::{
    record::Manner,
    story::{Line, Story},
};
use serde::Serialize;

use super::orders::{self, Force};

/// A longer message counts as a paste.
const ORDINARY: usize = 1000;
/// The lengths to which pastes are cut, in turn. A task keeps twice as much.
const CUTS: [usize; 4] = [4000, 2000, ORDINARY, 600];
/// What is left of a message before it goes altogether.
const LEAST: usize = 250;
/// Of what a reply or a choice has answered.
const QUESTION_BYTES: usize = 400;
/// The same where the answer is the running request.
const PROPOSAL_BYTES: usize = 1200;
/// A message of up to this length that follows a question is taken for its answer.
const SHORT_ANSWER: usize = 80;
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
    Hint,
    Rule,
    /// Made in a dialog.
    Decision,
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
    let (mut all, mut target) = (candidates(story), budget);
    // Sizes are estimated before the masking and the cuts, so the quotes may turn out longer.
    let quotes = loop {
        fit(&mut all, target);
        let quotes = Vec::from_iter(all.iter().filter_map(Candidate::quote));
        let size: usize = quotes.iter().map(|quote| quote.to_string().len() + 2).sum();
        if size <= budget || target == 0 {
            break quotes;
        }
        target = target.saturating_sub((size - budget).max(LEAST));
    };
    let is_kept_and_alone = |request: usize| {
        story.lines[request].is_kept_by_host && taken_up_by(story, request) == request
    };
    Chosen {
        left_out: all.len() - quotes.len(),
        quotes,
        host_has_the_running_request: story.running_request().is_some_and(is_kept_and_alone),
    }
}

fn fit(all: &mut [Candidate], budget: usize) {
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
    let is_paste = |it: &Candidate| it.text.len() > ORDINARY && it.worth < Worth::Task;
    for cut in CUTS {
        shrink(&is_paste, Some(cut));
        shrink(&|it| it.worth == Worth::Task, Some(cut * 2));
    }
    shrink(&|it| it.worth == Worth::Reply, None);
    shrink(&is_paste, Some(LEAST));
    shrink(&|it| it.worth < Worth::Rule, Some(LEAST));
    shrink(&|it| it.worth == Worth::Ordinary, None);
    shrink(&|it| it.worth == Worth::Hint, None);
    shrink(&|it| it.worth < Worth::Task, Some(LEAST));
    shrink(&|it| it.worth == Worth::Rule, None);
    shrink(&|it| it.worth == Worth::Decision, None);
    shrink(&|it| it.worth == Worth::Standing, None);
    shrink(&|_| true, Some(LEAST));
}

fn candidates(story: &Story) -> Vec<Candidate<'_>> {
    let running = story.running_request();
    let start_of_work = running.map(|latest| taken_up_by(story, latest));
    let is_task = |line: &Line| line.is_request() && !orders::is_bare(&line.text);
    let first = story.lines.iter().position(is_task);

    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    // From the end, so that of a repeated message the latest stays.
    for (index, line) in story.lines.iter().enumerate().rev() {
        let Some(manner) = line.manner.as_ref().filter(|_| !line.calls_octet()) else { continue };
        let is_bare = manner.is_a_message() && orders::is_bare(&line.text);
        let is_short = manner.is_a_message() && line.text.len() <= SHORT_ANSWER;
        let before = story.answered_by(index).filter(|_| is_short);
        let in_reply_to = if is_bare { before } else { before.and_then(closing_question) };
        let is_first = Some(index) == first;
        let is_new = seen.insert((manner, &line.text, in_reply_to)) || is_first;
        if !is_new || (line.is_kept_by_host && in_reply_to.is_none()) {
            continue;
        }
        let worth = match manner {
            _ if is_first || [running, start_of_work].contains(&Some(index)) => Worth::Task,
            _ if all.len() < RECENT => worth_of(line).max(Worth::Rule),
            _ if is_bare || line.is_kept_by_host => Worth::Reply,
            _ => worth_of(line),
        };
        let is_running = start_of_work.is_some_and(|start| index >= start);
        let room = Some(usize::MAX);
        all.push(Candidate { manner, text: &line.text, in_reply_to, worth, is_running, room });
    }
    all.reverse();
    all
}

/// The request that this one goes on with, or else this one.
pub(super) fn taken_up_by(story: &Story, request: usize) -> usize {
    let has_a_task = |line: &Line| line.is_request() && !orders::is_continuation(&line.text);
    story.lines[..=request].iter().rposition(has_a_task).unwrap_or(request)
}

/// The last line of what the model said, if it asks something.
fn closing_question(said: &str) -> Option<&str> {
    said.trim_end().lines().next_back().filter(|line| line.ends_with(['?', '？']))
}

fn worth_of(line: &Line) -> Worth {
    let ends = [head(&line.text, ENDS_OF_A_PASTE), tail(&line.text, ENDS_OF_A_PASTE)];
    let is_whole = ends[0].len() == line.text.len();
    let force = if is_whole { orders::force(&line.text) } else { orders::force(&ends.join("\n")) };
    match (force, &line.manner) {
        (_, Some(Manner::Plan)) => Worth::Rule,
        (Force::Standing, _) | (_, Some(Manner::Goal | Manner::Refusal)) => Worth::Standing,
        (_, Some(Manner::Choice { .. })) => Worth::Decision,
        (Force::Rule, _) => Worth::Rule,
        (Force::Hint, _) => Worth::Hint,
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

    fn room_for_the_question(&self) -> usize {
        let is_tight = self.room <= Some(LEAST);
        match self.worth {
            _ if is_tight => QUESTION_BYTES / 2,
            Worth::Task => PROPOSAL_BYTES,
            _ => QUESTION_BYTES,
        }
    }

    /// As it will be quoted, near enough.
    fn size(&self) -> usize {
        let Some(room) = self.room else { return 0 };
        let text = head(self.text, room);
        let question =
            self.question().map_or(0, |it| it.len().min(self.room_for_the_question()) + 30);
        text.len() + 2 * text.matches('\n').count() + label(self.manner).len() + question + 5
    }

    /// It is masked before it is cut, since a cut could part a secret from the word that gives it away.
    fn quote(&self) -> Option<Quote> {
        let room = self.room?;
        let (text, is_shortened) = (clean(self.text), self.text.len() > room);
        let question =
            self.question().map(|it| both_ends(&clean(it), self.room_for_the_question()));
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

/// On one line. The start of an answer says what it is about, and its end has the question.
fn both_ends(text: &str, room: usize) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    if line.len() <= room {
        return line;
    }
    let third = (room - GAP.len()) / 3;
    [head(&line, third), tail(&line, 2 * third)].join(GAP)
}

/// The start, the end, and between them the sentences that are worded as orders, the surest first.
fn shorten(text: &str, room: usize) -> String {
    if text.len() <= room {
        return text.to_owned();
    }
    let sentences = Vec::from_iter(orders::sentences(text).map(|it| (it, orders::force(it))));
    let (mut is_kept, mut left) = (vec![false; sentences.len()], room / 2);
    for force in [Force::Standing, Force::Rule, Force::Hint] {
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

//! The user's words in a handoff: this session's, and those of the handoffs that it has loaded.

use std::borrow::Cow;

use octet_common::text::clip;
use octet_transcript::{
    record::Manner,
    story::{Line, Story},
};

use super::{
    fit::{Keep, Section},
    lists::{MAX_ITEMS, distinct},
    one_line,
};
use crate::{
    Note,
    carry::orders::{self, Force},
};

pub const TASK: &str = "Task";
pub const GOAL: &str = "Goal";
pub const INSTRUCTIONS: &str = "The user's later instructions";
pub const PLAN: &str = "Plan";
/// Starts an answer from a dialog.
const ASKED: &str = "Asked \"";

/// In characters: how much of an instruction is looked at for an order, and how much of a question is shown.
const OPENING: usize = 400;
const QUESTION: usize = 200;

pub struct Words<'a> {
    pub goal: Option<String>,
    /// The latest message of this session, unless that is the goal.
    pub latest: Option<&'a str>,
    /// Oldest first.
    instructions: Vec<Instruction<'a>>,
}

struct Instruction<'a> {
    text: Cow<'a, str>,
    /// It was chosen in a dialog, or set as a goal.
    is_a_decision: bool,
}

impl<'a> Words<'a> {
    /// `loaded` are the handoffs of other sessions, oldest first.
    pub fn of(story: &'a Story, earlier: Option<&Note>, loaded: &[&Note]) -> Words<'a> {
        let goal = goal(story, loaded.first().copied().or(earlier));
        let own = story.lines.iter().filter(|line| instructs(line) && !is_a_plan(line));
        let own = own.filter(|line| goal.as_ref() != Some(&line.text));
        let latest =
            own.clone().rfind(|line| !is_from_a_dialog(line)).map(|line| line.text.as_str());

        let inherited = loaded.iter().flat_map(|note| instructions_in(note));
        let inherited = inherited
            .filter(|text| goal.as_ref() != Some(text))
            .map(|text| Instruction { is_a_decision: text.starts_with(ASKED), text: text.into() });
        let own = own.map(|line| Instruction {
            text: worded(line),
            is_a_decision: !line.manner.as_ref().is_some_and(Manner::is_a_message),
        });
        let instructions = inherited.chain(own).collect();
        Words { goal, latest, instructions }
    }

    /// Where room runs out, decisions and standing orders stay longest, and then the latest.
    pub fn instructions(&self) -> Section {
        let all = distinct(self.instructions.iter().collect(), |it| &*it.text);
        let firmness = Vec::from_iter(all.iter().map(|it| it.firmness()));
        let mut kept = Vec::from_iter(0..all.len());
        kept.sort_by_key(|index| firmness[*index]);
        let skipped = kept.drain(..all.len().saturating_sub(MAX_ITEMS)).count();
        kept.sort();

        let items = kept.iter().map(|index| format!("- {}", one_line(&all[*index].text)));
        let firmness = kept.iter().map(|index| firmness[*index]).collect();
        Section { skipped, firmness, ..Section::new(INSTRUCTIONS, 20, Keep::Last, items) }
    }
}

impl Instruction<'_> {
    fn firmness(&self) -> u8 {
        u8::from(self.is_a_decision || orders::force(&clip(&self.text, OPENING)) == Force::Standing)
    }
}

/// With what it takes to understand the words.
pub fn worded(line: &Line) -> Cow<'_, str> {
    let text = &line.text;
    match &line.manner {
        Some(Manner::Choice { question }) => {
            format!("{ASKED}{}\", the user answered: {text}", clip(&one_line(question), QUESTION))
                .into()
        }
        Some(Manner::Refusal) => format!("On refusing a tool call: {text}").into(),
        Some(Manner::Goal) => format!("/goal {text}").into(),
        Some(Manner::Plan) => "[approved the plan]".into(),
        Some(Manner::Prompt | Manner::MidTurn | Manner::Held) | None => text.into(),
    }
}

pub fn is_a_plan(line: &Line) -> bool {
    line.manner == Some(Manner::Plan)
}

fn is_from_a_dialog(line: &Line) -> bool {
    matches!(line.manner, Some(Manner::Choice { .. } | Manner::Refusal))
}

/// Says more than "yes", "go on" or "thanks". Length does not tell: "don't push" is an order.
fn instructs(line: &Line) -> bool {
    const FILLERS: &[&str] = &[
        "y", "yes", "yep", "yeah", "ok", "okay", "k", "sure", "go", "on", "ahead", "continue",
        "proceed", "please", "thanks", "thank", "you", "hi", "hello", "hey", "good", "great",
        "nice", "cool",
    ];
    let mut words = line.text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_filler = |word: &str| FILLERS.iter().any(|filler| word.eq_ignore_ascii_case(filler));
    let has_a_question = matches!(line.manner, Some(Manner::Choice { .. }));
    line.by_user() && !line.calls_octet() && (has_a_question || !words.all(is_filler))
}

/// A session that began by waking a note has that note's goal.
fn goal(story: &Story, woken: Option<&Note>) -> Option<String> {
    let prompts = || story.lines.iter().filter(|line| line.by_user() && !is_from_a_dialog(line));
    let woke = prompts().next().is_some_and(Line::calls_octet);
    let inherited = woken.filter(|_| woke).and_then(|note| note.section(GOAL).or(note.task()));
    let unquoted = |text: String| {
        text.lines().map(|line| line.trim_start_matches("> ")).collect::<Vec<_>>().join("\n")
    };
    let own = || {
        prompts().find(|line| instructs(line)).or(prompts().next()).map(|line| line.text.clone())
    };
    inherited.map(unquoted).or_else(own)
}

/// Its goal, its instructions and the prompt that was stopped, in the order in which they were said.
pub fn instructions_in(handoff: &Note) -> Vec<String> {
    let later = items_under(handoff, INSTRUCTIONS, "- ");
    quote_under(handoff, GOAL).into_iter().chain(later).chain(quote_under(handoff, TASK)).collect()
}

pub fn quote_under(handoff: &Note, heading: &str) -> Option<String> {
    Some(items_under(handoff, heading, "> ").join("\n")).filter(|text| !text.is_empty())
}

/// The lines of a section that start with `mark`, which Octet's own sentences do not.
pub fn items_under(handoff: &Note, heading: &str, mark: &str) -> Vec<String> {
    let section = handoff.section(heading).unwrap_or_default();
    section.lines().filter_map(|line| line.strip_prefix(mark)).map(str::to_owned).collect()
}

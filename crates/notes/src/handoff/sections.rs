//! What a handoff says, the present first. A section's weight is its claim on the room.

use std::path::Path;

use octet_common::text::{clip, count};
use octet_transcript::story::{Failure, Line, Story};

use super::{
    MAX_BYTES, Stopped, clean, clean_ends,
    fit::{Keep, Section},
    one_line, outline,
    words::{self, GOAL, PLAN, TASK, Words},
    work,
};
use crate::Note;

const LAST_LINES: usize = 8;
const LONGEST_LEAD_IN: usize = 80;
/// After so many other commands, a failure has been dealt with or left behind.
const FAILURE_STANDS_FOR: usize = 3;
/// After so many messages, a summary or a plan describes the past.
const STALE_AFTER: usize = 10;

pub fn all(
    story: &Story,
    words: &Words,
    earlier: Option<&Note>,
    loaded: &[&Note],
    stopped: Option<Stopped>,
    folder: Option<&Path>,
) -> Vec<Section> {
    let goal = words.goal.as_deref();
    let is_goal = |line: &Line| line.by_user() && goal == Some(&line.text);
    let latest = words.latest.filter(|_| stopped.is_none());
    let since = |at: usize| story.lines.len().saturating_sub(at);

    let mut sections = Vec::from_iter(stopped.map(task));
    let is_answered =
        story.last_commands.is_empty() && story.lines.last().is_some_and(|line| !line.by_user());
    let lead = if is_answered {
        "The assistant has answered since: see the last exchanges."
    } else {
        "The session ended before it was answered."
    };
    let latest = Section::new("The user's latest request", 14, Keep::Ends, latest.map(clean_ends));
    sections.push(Section { lead: lead.into(), ..latest });
    sections.push(Section::new(GOAL, 10, Keep::Start, goal.map(clean_ends)));
    sections.push(words.instructions());
    sections.extend(work::sections(story, loaded, folder));
    sections.push(todos(story, earlier));
    sections.push(last_exchanges(story, &is_goal));
    sections.push(last_commands(story));
    sections.extend(story.failure.as_ref().and_then(failure));
    sections.extend(plan(story, goal, loaded));
    // Once later work has been committed, what a stale summary calls pending only misleads.
    let is_overtaken = |at: usize| story.has_commit_since_summary && since(at) > STALE_AFTER;
    let current = story.summary.as_ref().filter(|(_, at)| !is_overtaken(*at));
    sections.extend(current.map(|(text, at)| from_the_past(summary(text), since(*at))));
    sections
}

fn task(Stopped { text, file }: Stopped) -> Section {
    Section {
        lead: "The user sent this last, and it was stopped before the model saw it. It is the task now. Confirm the current state of the files first.".into(),
        if_cut: format!("Read all of it first: {}", file.display()),
        ..Section::new(TASK, 24, Keep::Start, [clean_ends(text)])
    }
}

/// The latest, as the user approved it if they did, or else that of a loaded handoff.
fn plan(story: &Story, goal: Option<&str>, loaded: &[&Note]) -> Option<Section> {
    let section = |text: &str| Section::new(PLAN, 7, Keep::Start, [clean_ends(text)]);
    let proposed_at = story.plan.as_ref().map_or(0, |(_, at)| *at);
    let approved = story.lines.iter().rposition(words::is_a_plan).filter(|at| *at >= proposed_at);
    if let Some(at) = approved {
        let text = Some(story.lines[at].text.as_str()).filter(|text| Some(*text) != goal)?;
        let section = from_the_past(section(text), story.lines.len() - at - 1);
        let lead = format!("The user approved it. {}", section.lead);
        return Some(Section { lead: lead.trim_end().into(), ..section });
    }
    if let Some((text, at)) = &story.plan {
        return Some(from_the_past(section(text), story.lines.len().saturating_sub(*at)));
    }
    let note = loaded.last()?;
    let lead = format!("From the earlier note {}; some of it may be done by now.", note.id);
    Some(Section { lead, ..section(&words::quote_under(note, PLAN)?) })
}

fn todos(story: &Story, earlier: Option<&Note>) -> Section {
    let open = story.todos.iter().filter(|todo| !todo.done);
    let mut todos = Vec::from_iter(open.map(|todo| todo.text.as_str()));
    let mut lead = String::new();
    if let Some(earlier) = earlier.filter(|_| story.todos.is_empty()) {
        todos = earlier.todos().filter(|todo| todo.open).map(|todo| todo.text).collect();
        lead = format!("From the earlier note {}; some may be done by now.", earlier.id);
    }
    let todos = todos.iter().map(|text| format!("- [ ] {}", one_line(text)));
    Section { lead, ..Section::new("Open to-dos", 12, Keep::First, todos) }
}

fn last_exchanges(story: &Story, is_goal: &dyn Fn(&Line) -> bool) -> Section {
    // "Now the tests:" only leads to a tool call. As the very last line it still says what was under way.
    let is_lead_in = |index: usize, line: &Line| {
        !line.by_user()
            && index + 1 < story.lines.len()
            && line.text.trim_end().ends_with(':')
            && line.text.len() < LONGEST_LEAD_IN
    };
    let said = story
        .lines
        .iter()
        .enumerate()
        .filter(|(index, line)| !is_goal(line) && !is_lead_in(*index, line));
    let said = Vec::from_iter(said.map(|(_, line)| line));
    let lines = said[said.len().saturating_sub(LAST_LINES)..].iter().map(|line| {
        format!(
            "{}: {}",
            if line.by_user() { "User" } else { "Assistant" },
            clean_ends(&words::worded(line))
        )
    });
    Section::new("Last exchanges", 20, Keep::LastQuoted, lines)
}

fn last_commands(story: &Story) -> Section {
    let commands = &story.last_commands[story.last_commands.len().saturating_sub(4)..];
    let commands = commands.iter().map(|command| format!("- {}", clip(&one_line(command), 160)));
    Section::new("Commands run after that", 3, Keep::Last, commands)
}

/// Only a failure that the work may still stand at.
fn failure(failure: &Failure) -> Option<Section> {
    let Failure { command, output, commands_since, passed_later, is_in_earlier_turn } = failure;
    let since = match commands_since {
        _ if *passed_later || *commands_since > FAILURE_STANDS_FOR => return None,
        0 => "No command has run since.".to_owned(),
        _ if *is_in_earlier_turn => return None,
        others => {
            format!("{} ran after it, without an error.", count(*others as u64, "other command"))
        }
    };
    let lead = format!("`{}`\n{since}", clip(&one_line(command), 200));
    let section = Section::new("Last failing command", 8, Keep::Ends, [clean_ends(output)]);
    Some(Section { lead, ..section }.shown_if_empty())
}

/// A long summary first loses the parts that the handoff or the files themselves make up for.
fn summary(text: &str) -> Section {
    const SPARE: [&str; 3] =
        ["key technical concepts", "files and code sections", "all user messages"];
    let is_spare = |heading: &&str| SPARE.iter().any(|it| heading.to_lowercase().contains(it));
    let mut parts = outline::parts(&clean(text));
    let mut was_cut = false;
    for part in parts.iter_mut().filter(|_| text.len() > MAX_BYTES / 2) {
        if let Some(heading) = outline::heading(part).filter(is_spare) {
            *part = format!("{heading} […]");
            was_cut = true;
        }
    }
    Section { was_cut, ..Section::new("Latest compaction summary", 14, Keep::Outline, parts) }
}

/// Says how old a section is, and gives a stale one little room.
fn from_the_past(section: Section, lines_since: usize) -> Section {
    if lines_since == 0 {
        return section;
    }
    let messages = count(lines_since as u64, "message");
    let lead = format!("{messages} came after it, so what it calls pending may be done.");
    match lines_since > STALE_AFTER {
        true => Section { lead, weight: 5, most: MAX_BYTES / 6, ..section },
        false => Section { lead, ..section },
    }
}

//! What was asked, said and done in a session: the one reading that handoffs and carry-overs are made from.

mod held;
mod line;
mod part;
mod rewind;

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use self::part::{Event, Part};
pub use self::{
    line::{Line, is_call_of_octet},
    part::Activity,
};
use crate::{
    log::Transcript,
    record::{Manner, Step, Todo},
};

/// Of a log longer than both together, only the start and the end are read.
const HEAD: u64 = 8 << 20;
const TAIL: u64 = 248 << 20;
/// The end of a log, in which the latest events are looked for.
const RECENT: u64 = 6 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub command: String,
    pub output: String,
    pub commands_since: usize,
    /// It has since been run again, without an error.
    pub passed_later: bool,
    /// The user has written again since.
    pub is_in_earlier_turn: bool,
}

/// The conversation as it stands after any rewinds. All of its text is untrusted.
#[derive(Debug, Default)]
pub struct Story {
    /// Without anything that the host or a hook put in the user's mouth.
    pub lines: Vec<Line>,
    /// The latest compaction's summary, and how many of the lines came before it.
    pub summary: Option<(String, usize)>,
    /// The same for the latest plan.
    pub plan: Option<(String, usize)>,
    pub todos: Vec<Todo>,
    /// Changed with the host's editing tools, the latest last. A rewind need not undo that.
    pub files: Vec<String>,
    /// The commands that made a commit, and the files that were changed after the last of them.
    pub commits: Vec<String>,
    pub changed_since_commit: Vec<String>,
    /// A `git push` has succeeded since the last commit.
    pub is_pushed: bool,
    /// A commit has been made since the latest summary.
    pub has_commit_since_summary: bool,
    pub failure: Option<Failure>,
    /// The commands that ran after the last line.
    pub last_commands: Vec<String>,
    pub branch: Option<String>,
    /// What the session has been renamed to, if its log says.
    pub name: Option<String>,
    /// The last request was refused for a rate or usage limit.
    pub ended_on_limit: bool,
    /// The middle of a very long log was not read.
    pub has_gap: bool,
    /// The latest events, tool calls and their results among them. Only [`Story::with_activity`] has them.
    pub activity: Vec<Activity>,
    /// The model has not given its final answer yet.
    is_in_a_turn: bool,
    /// How many of the lines came before the latest compaction.
    compacted_lines: usize,
}

impl Story {
    /// Reads logs that continue one another, oldest first, each up to an offset.
    pub fn read(logs: &[(Transcript, u64)]) -> Result<Story> {
        Story::with_recent(logs, 0)
    }

    pub fn with_activity(logs: &[(Transcript, u64)]) -> Result<Story> {
        Story::with_recent(logs, RECENT)
    }

    fn with_recent(logs: &[(Transcript, u64)], recent_bytes: u64) -> Result<Story> {
        let (mut whole, mut story) = (Part::default(), Story::default());
        for (log, end) in logs {
            let tail = end.checked_sub(TAIL).filter(|start| *start > HEAD).map(|start| start..*end);
            story.has_gap |= tail.is_some();
            let head = 0..if tail.is_some() { HEAD } else { *end };
            for bytes in [head].into_iter().chain(tail) {
                whole.append(Part::read_in_halves(log, bytes, end.saturating_sub(recent_bytes))?);
            }
        }
        story.branch = whole.branch;
        story.name = whole.name;
        story.ended_on_limit = whole.ends_on_limit == Some(true);
        let steps = Vec::from_iter(whole.events.iter().filter_map(Event::step));
        story.files = changed_files(&steps, &whole.failures);
        story.note_commits(&steps, &whole.failures);

        let events = held::in_place(rewind::live_branch(whole.events));
        if recent_bytes > 0 {
            story.activity = part::activity(&events);
        }
        for event in events {
            match event {
                Event::Step(step) => story.take(step, &whole.failures),
                Event::Input(_) | Event::Output(_) => story.is_in_a_turn = true,
            }
        }
        let kept_bytes = logs.last().map_or(0, |(log, _)| crate::format(log.host()).kept_bytes());
        story.foresee_what_is_kept(kept_bytes);
        Ok(story)
    }

    /// The line that began the request which the model is working on.
    pub fn running_request(&self) -> Option<usize> {
        // A session may start with a plan that was approved in another.
        let plan = || self.lines.iter().position(|line| line.manner == Some(Manner::Plan));
        self.lines.iter().rposition(Line::is_request).or_else(plan).filter(|_| self.is_in_a_turn)
    }

    /// What the model had said or proposed just before a line.
    pub fn answered_by(&self, line: usize) -> Option<&str> {
        let plan = self.plan.as_ref().filter(|(_, lines_before)| *lines_before == line);
        let answer = self.lines[..line].last().filter(|before| !before.by_user());
        plan.map(|(text, _)| text).or(answer.map(|answer| &answer.text)).map(String::as_str)
    }

    fn compact(&mut self, kept: Option<Vec<String>>) {
        let Some(kept) = kept else { return };
        let kept = HashSet::<&str>::from_iter(kept.iter().map(|text| text.trim()));
        for line in &mut self.lines {
            line.is_kept_by_host = line.is_a_hosts_message() && kept.contains(line.text.trim());
        }
        self.compacted_lines = self.lines.len();
    }

    /// For the lines of which no compaction has told yet.
    fn foresee_what_is_kept(&mut self, mut bytes: usize) {
        let later = self.lines[self.compacted_lines..].iter_mut().rev();
        for line in later.filter(|line| line.is_a_hosts_message()) {
            let Some(rest) = bytes.checked_sub(line.text.len()) else { return };
            line.is_kept_by_host = true;
            bytes = rest;
        }
    }

    /// A rewind takes no commit back.
    fn note_commits(&mut self, steps: &[&Step], failures: &HashMap<String, String>) {
        let mut after_the_last = 0;
        for (index, step) in steps.iter().enumerate() {
            match step {
                Step::Summary(_) => self.has_commit_since_summary = false,
                Step::Ran { call, command } if !failures.contains_key(call) => {
                    if runs_git(command, "commit") {
                        self.commits.push(command.clone());
                        self.has_commit_since_summary = true;
                        self.is_pushed = false;
                        after_the_last = index + 1;
                    }
                    self.is_pushed |= runs_git(command, "push");
                }
                _ => {}
            }
        }
        self.changed_since_commit = changed_files(&steps[after_the_last..], failures);
    }

    fn take(&mut self, step: Step, failures: &HashMap<String, String>) {
        match step {
            Step::Prompt { text, manner } => self.say(Line::new(Some(manner), text)),
            Step::Answer(text) => self.say(Line::new(None, text)),
            Step::Compacted(kept) => self.compact(kept),
            Step::Summary(text) => self.summary = Some((text, self.lines.len())),
            Step::Plan(text) => self.plan = Some((text, self.lines.len())),
            Step::Todos(todos) => self.todos = todos,
            Step::Todo { id, text, done } => self.update_todo(id, text, done),
            Step::Ran { call, command } => self.run(command, failures.get(&call)),
            Step::Changed { .. } => self.is_in_a_turn = true,
            Step::Failed { .. }
            | Step::HeldIn(_)
            | Step::NotTyped(_)
            | Step::Branch(_)
            | Step::RolledBack(_) => {}
        }
    }

    fn say(&mut self, line: Line) {
        if line.text.trim().is_empty() || self.lines.last() == Some(&line) {
            return;
        }
        if let Some(failure) = &mut self.failure {
            failure.is_in_earlier_turn |= line.by_user();
        }
        if !line.is_aside() {
            self.is_in_a_turn = line.by_user();
        }
        self.lines.push(line);
        self.last_commands.clear();
    }

    fn update_todo(&mut self, id: String, text: Option<String>, done: Option<bool>) {
        match self.todos.iter_mut().find(|todo| todo.id == id) {
            Some(todo) => {
                todo.done = done.unwrap_or(todo.done);
                todo.text = text.unwrap_or(todo.text.clone());
            }
            None => self.todos.extend(text.map(|text| Todo { id, text, done: done == Some(true) })),
        }
    }

    fn run(&mut self, command: String, error: Option<&String>) {
        if let Some(output) = error.cloned() {
            let command = command.clone();
            self.failure = Some(Failure {
                command,
                output,
                commands_since: 0,
                passed_later: false,
                is_in_earlier_turn: false,
            });
        } else if let Some(failure) = &mut self.failure {
            failure.commands_since += 1;
            failure.passed_later |= is_a_retry(&command, &failure.command);
        }
        self.last_commands.push(command);
        self.is_in_a_turn = true;
    }
}

/// `git SUBCOMMAND`, perhaps with `-C DIR`, at the start of a command or after `&&` or `;`.
fn runs_git(script: &str, subcommand: &str) -> bool {
    script.split(['\n', ';', '&']).any(|command| {
        let words = Vec::from_iter(command.split_whitespace().take(4));
        matches!(words[..], ["git", "-C", _, name] | ["git", name, ..] if name == subcommand)
    })
}

/// The very same command, or another try at a push, which usually needs more arguments.
fn is_a_retry(command: &str, failed: &str) -> bool {
    command == failed || (runs_git(command, "push") && runs_git(failed, "push"))
}

/// Each once, the latest last.
fn changed_files(steps: &[&Step], failures: &HashMap<String, String>) -> Vec<String> {
    let mut seen = HashSet::new();
    let latest_first = steps.iter().rev().filter_map(|step| match step {
        Step::Changed { call, path } if !failures.contains_key(call) && seen.insert(path) => {
            Some(path.clone())
        }
        _ => None,
    });
    let mut files: Vec<String> = latest_first.collect();
    files.reverse();
    files
}

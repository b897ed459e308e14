//! What was asked, said and done in a session: all that a handoff can be made from.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use anyhow::Result;

use crate::{
    log::Transcript,
    record::{Kinds, Record, Step, Todo},
};

/// Of a log longer than both together, only the start and the end are read.
const HEAD: u64 = 8 << 20;
const TAIL: u64 = 248 << 20;
/// Read before a part of a log, for the calls and the queue that its first rows refer to.
const RUN_UP: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub by_user: bool,
    pub text: String,
}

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
    /// The last request was refused for a rate or usage limit.
    pub ended_on_limit: bool,
    /// The middle of a very long log was not read.
    pub has_gap: bool,
}

impl Story {
    /// Reads logs that continue one another, oldest first, each up to an offset.
    pub fn read(logs: &[(Transcript, u64)]) -> Result<Story> {
        let (mut whole, mut story) = (Part::default(), Story::default());
        for (log, end) in logs {
            let tail = end.checked_sub(TAIL).filter(|start| *start > HEAD).map(|start| start..*end);
            story.has_gap |= tail.is_some();
            let head = 0..if tail.is_some() { HEAD } else { *end };
            for bytes in [head].into_iter().chain(tail) {
                whole.append(Part::read_in_halves(log, bytes)?);
            }
        }
        story.branch = whole.branch;
        story.ended_on_limit = whole.ends_on_limit == Some(true);
        story.files = changed_files(&whole.steps, &whole.failures);
        story.note_commits(&whole.steps, &whole.failures);
        for step in without_rewound(whole.steps) {
            story.take(step, &whole.failures);
        }
        Ok(story)
    }

    /// A rewind takes no commit back.
    fn note_commits(&mut self, steps: &[Step], failures: &HashMap<String, String>) {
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
            Step::Prompt { text, .. } => self.say(Line { by_user: true, text }),
            Step::Answer(text) => self.say(Line { by_user: false, text }),
            Step::Summary(text) => self.summary = Some((text, self.lines.len())),
            Step::Plan(text) => self.plan = Some((text, self.lines.len())),
            Step::Todos(todos) => self.todos = todos,
            Step::Todo { id, text, done } => self.update_todo(id, text, done),
            Step::Ran { call, command } => self.run(command, failures.get(&call)),
            Step::Changed { .. } | Step::Failed { .. } | Step::RolledBack(_) => {}
        }
    }

    fn say(&mut self, line: Line) {
        if !line.text.trim().is_empty() && self.lines.last() != Some(&line) {
            if let Some(failure) = &mut self.failure {
                failure.is_in_earlier_turn |= line.by_user;
            }
            self.lines.push(line);
            self.last_commands.clear();
        }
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
    }
}

/// What a stretch of a log adds to the story.
#[derive(Default)]
struct Part {
    steps: Vec<Step>,
    /// The output of each call that failed.
    failures: HashMap<String, String>,
    branch: Option<String>,
    /// `None` if the model neither worked nor was refused in it.
    ends_on_limit: Option<bool>,
}

impl Part {
    /// Of the lines that start within `bytes`. Much of a log is read in halves, side by side.
    fn read_in_halves(log: &Transcript, bytes: Range<u64>) -> Result<Part> {
        if bytes.end - bytes.start < 4 * RUN_UP {
            return Part::read(log, bytes);
        }
        let (middle, twin) = (bytes.start.midpoint(bytes.end), log.reopen()?);
        std::thread::scope(|scope| {
            let second = scope.spawn(|| Part::read(&twin, middle..bytes.end));
            let mut part = Part::read(log, bytes.start..middle)?;
            part.append(second.join().expect("a panic ends the program")?);
            Ok(part)
        })
    }

    fn read(log: &Transcript, bytes: Range<u64>) -> Result<Part> {
        let mut cursor = log.cursor(bytes.start.saturating_sub(RUN_UP));
        let mut part = Part::default();
        log.follow_until(&mut cursor, bytes.start, Kinds::STEPS, |_| {})?;
        log.follow_until(&mut cursor, bytes.end, Kinds::STEPS, |record| part.take(record))?;
        Ok(part)
    }

    fn take(&mut self, record: Record) {
        match record {
            Record::Step(Step::Failed { call, output }) => drop(self.failures.insert(call, output)),
            Record::Step(step) => {
                if matches!(step, Step::Answer(_) | Step::Ran { .. } | Step::Changed { .. }) {
                    self.ends_on_limit = Some(false);
                }
                self.steps.push(step);
            }
            Record::Place(place)
                if place.branch.is_some() && place.branch != self.branch.as_deref() =>
            {
                self.branch = place.branch.map(str::to_owned);
            }
            Record::LimitHit { .. } => self.ends_on_limit = Some(true),
            _ => {}
        }
    }

    fn append(&mut self, later: Part) {
        self.steps.extend(later.steps);
        self.failures.extend(later.failures);
        self.branch = later.branch.or(self.branch.take());
        self.ends_on_limit = later.ends_on_limit.or(self.ends_on_limit);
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
fn changed_files(steps: &[Step], failures: &HashMap<String, String>) -> Vec<String> {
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

fn without_rewound(steps: Vec<Step>) -> Vec<Step> {
    let mut kept = Vec::new();
    // Each prompt on the present branch: where it is among the kept steps, and what it follows.
    let mut prompts: Vec<(usize, Option<String>)> = Vec::new();
    let mut by_parent: HashMap<String, usize> = HashMap::new();
    for step in steps {
        let back_to = match &step {
            Step::Prompt { follows: Some(parent), .. } => by_parent.get(parent).copied(),
            Step::RolledBack(count) => Some(prompts.len().saturating_sub(*count)),
            _ => None,
        };
        for (start, follows) in prompts.drain(back_to.unwrap_or(prompts.len())..) {
            kept.truncate(start);
            follows.inspect(|parent| _ = by_parent.remove(parent));
        }
        if let Step::Prompt { follows, .. } = &step {
            by_parent.extend(follows.clone().map(|parent| (parent, prompts.len())));
            prompts.push((kept.len(), follows.clone()));
        }
        kept.push(step);
    }
    kept
}

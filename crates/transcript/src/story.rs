//! What was asked, said and done in a session: all that a handoff can be made from.

use std::{collections::HashMap, ops::Range};

use anyhow::Result;
use octet_common::Host;

use crate::{Transcript, claude, codex};

/// Of a log longer than both together, only the start and the end are read.
const HEAD: u64 = 8 << 20;
const TAIL: u64 = 248 << 20;
/// Read before a part of a log, for the calls and the queue that its first rows refer to.
const RUN_UP: u64 = 1 << 20;

/// What one row adds to the story, in the same terms for both hosts.
#[derive(Debug)]
pub(crate) enum Beat {
    /// Prompts that follow the same row are alternatives: the later is a rewind to before the earlier.
    Prompt {
        text: String,
        follows: Option<String>,
    },
    Answer(String),
    Summary(String),
    Plan(String),
    Todos(Vec<Todo>),
    Todo {
        id: String,
        text: Option<String>,
        done: Option<bool>,
    },
    /// A call counts as successful unless a [`Beat::Failed`] names it.
    Changed {
        call: String,
        path: String,
    },
    Ran {
        call: String,
        command: String,
    },
    Failed {
        call: String,
        output: String,
    },
    Branch(String),
    HitLimit,
    /// The last so many prompts were taken back.
    RolledBack(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub by_user: bool,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Todo {
    pub id: String,
    pub text: String,
    pub done: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub command: String,
    pub output: String,
    pub commands_since: usize,
    /// The very same command has since run without an error.
    pub passed_later: bool,
}

/// The conversation as it stands after any rewinds. All of its text is untrusted.
#[derive(Debug, Default)]
pub struct Story {
    /// Without anything that the host or a hook put in the user's mouth.
    pub lines: Vec<Line>,
    /// The latest compaction's summary, and how many of the lines came before it.
    pub summary: Option<(String, usize)>,
    pub plan: Option<String>,
    pub todos: Vec<Todo>,
    /// Changed with the host's editing tools, the latest last. A rewind need not undo that.
    pub files: Vec<String>,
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
    pub fn read(parts: &[(Transcript, u64)]) -> Result<Story> {
        let (mut beats, mut story) = (Vec::new(), Story::default());
        for (log, end) in parts {
            let gap = end.checked_sub(TAIL).filter(|start| *start > HEAD);
            story.has_gap |= gap.is_some();
            let first = 0..gap.map_or(*end, |_| HEAD);
            for bytes in [first].into_iter().chain(gap.map(|start| start..*end)) {
                beats.append(&mut gather(log, bytes)?);
            }
        }
        let failed = failures(&mut beats);
        for beat in &beats {
            if let Beat::Changed { call, path } = beat
                && !failed.contains_key(call)
            {
                story.files.retain(|known| known != path);
                story.files.push(path.clone());
            }
        }
        let mut last_call = String::new();
        for beat in without_rewound(beats) {
            story.take(beat, &failed, &mut last_call);
        }
        Ok(story)
    }

    fn take(&mut self, beat: Beat, failed: &HashMap<String, String>, last_call: &mut String) {
        self.ended_on_limit &=
            !matches!(beat, Beat::Answer(_) | Beat::Ran { .. } | Beat::Changed { .. });
        match beat {
            Beat::Prompt { text, .. } => self.say(Line { by_user: true, text }),
            Beat::Answer(text) => self.say(Line { by_user: false, text }),
            Beat::Summary(text) => self.summary = Some((text, self.lines.len())),
            Beat::Plan(text) => self.plan = Some(text),
            Beat::Todos(todos) => self.todos = todos,
            Beat::Todo { id, text, done } => {
                if self.todos.iter().all(|todo| todo.id != id) {
                    let blank = |_| Todo { id: id.clone(), text: String::new(), done: false };
                    self.todos.extend(text.as_ref().map(blank));
                }
                if let Some(todo) = self.todos.iter_mut().find(|todo| todo.id == id) {
                    todo.done = done.unwrap_or(todo.done);
                    todo.text = text.unwrap_or(todo.text.clone());
                }
            }
            // Codex may record one call in two ways.
            Beat::Ran { call, command } if call != *last_call => {
                self.run(command, failed.get(&call));
                *last_call = call;
            }
            Beat::Branch(name) => self.branch = Some(name),
            Beat::HitLimit => self.ended_on_limit = true,
            _ => {}
        }
    }

    fn say(&mut self, line: Line) {
        // Codex writes each message twice.
        if !line.text.trim().is_empty() && self.lines.last() != Some(&line) {
            self.lines.push(line);
            self.last_commands.clear();
        }
    }

    fn run(&mut self, command: String, error: Option<&String>) {
        if let Some(output) = error.cloned() {
            let command = command.clone();
            self.failure =
                Some(Failure { command, output, commands_since: 0, passed_later: false });
        } else if let Some(failure) = &mut self.failure {
            failure.commands_since += 1;
            failure.passed_later |= failure.command == command;
        }
        self.last_commands.push(command);
    }
}

/// The beats of the lines that start within `bytes`. Much of a log is read in halves, side by side.
fn gather(log: &Transcript, bytes: Range<u64>) -> Result<Vec<Beat>> {
    if bytes.end - bytes.start < 4 * RUN_UP {
        return gather_part(log, bytes);
    }
    let (middle, twin) = (bytes.start.midpoint(bytes.end), log.reopen()?);
    std::thread::scope(|scope| {
        let second = scope.spawn(|| gather_part(&twin, middle..bytes.end));
        let mut beats = gather_part(log, bytes.start..middle)?;
        beats.append(&mut second.join().expect("a panic ends the program")?);
        Ok(beats)
    })
}

fn gather_part(log: &Transcript, bytes: Range<u64>) -> Result<Vec<Beat>> {
    let (mut reader, mut beats) = (claude::beats::Reader::new(bytes.start == 0), Vec::new());
    log.each_line(bytes.start.saturating_sub(RUN_UP)..bytes.end, |place, line| {
        let known = beats.len();
        match log.host() {
            Host::Claude => reader.take(line, log.is_agents(), &mut beats),
            Host::Codex => codex::beats::take(line, &mut beats),
        }
        if place.start < bytes.start {
            beats.truncate(known);
        }
    })?;
    Ok(beats)
}

/// Takes out each failed call's output.
fn failures(beats: &mut Vec<Beat>) -> HashMap<String, String> {
    let failed = beats.extract_if(.., |beat| matches!(beat, Beat::Failed { .. }));
    failed
        .filter_map(|beat| match beat {
            Beat::Failed { call, output } => Some((call, output)),
            _ => None,
        })
        .collect()
}

fn without_rewound(beats: Vec<Beat>) -> Vec<Beat> {
    // Each prompt on the present branch: where it is, and what it follows.
    let (mut kept, mut prompts) = (Vec::new(), Vec::<(usize, Option<String>)>::new());
    for beat in beats {
        let back_to = match &beat {
            Beat::Prompt { follows: follows @ Some(_), .. } => {
                prompts.iter().rposition(|(_, other)| other == follows)
            }
            Beat::RolledBack(count) => Some(prompts.len().saturating_sub(*count)),
            _ => None,
        };
        if let Some((start, ..)) = back_to.and_then(|prompt| prompts.drain(prompt..).next()) {
            kept.truncate(start);
        }
        if let Beat::Prompt { text, follows } = &beat {
            let before = prompts.last().map(|(at, _)| &kept[*at..]);
            if !matches!(before, Some([Beat::Prompt { text: last, .. }]) if last == text) {
                prompts.push((kept.len(), follows.clone()));
            }
        }
        kept.push(beat);
    }
    kept
}

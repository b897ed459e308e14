//! A note and its file: `key: value` lines between two `---` lines, then Markdown.

use std::{fmt, path::PathBuf, str::FromStr};

use anyhow::{Result, ensure};
use octet_common::{
    SessionId, Timestamp,
    text::{clip, printable},
};
use octet_host::Host;
use serde::{Deserialize, Serialize};

use crate::{FrontMatter, Place};

const VERSION: u32 = 1;
/// The headings that say what a note is about, the best first. oct-toolkit also wrote Chinese.
const TASK_HEADINGS: [&str; 3] = ["task", "任務", "goal"];

/// Eight of `0-9a-z`, and in oct-toolkit's archive perhaps `_2` after them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct NoteId(String);

impl NoteId {
    pub fn random() -> NoteId {
        NoteId(format!("{:08x}", fastrand::u32(..)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for NoteId {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<NoteId> {
        let (id, copy) = text.split_once('_').unwrap_or((text, "0"));
        let plain = id.len() == 8 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        ensure!(plain && copy.parse::<u8>().is_ok(), "a note's id is 8 letters or digits");
        Ok(NoteId(text.to_ascii_lowercase()))
    }
}

impl TryFrom<String> for NoteId {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<NoteId> {
        text.parse()
    }
}

impl fmt::Display for NoteId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Written by a model or a person.
    Nap,
    /// Extracted from a transcript.
    Handoff,
    /// oct-toolkit's.
    Checkpoint,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub id: NoteId,
    pub kind: Kind,
    pub created: Timestamp,
    pub place: Option<Place>,
    pub host: Option<Host>,
    pub session: Option<SessionId>,
    /// The Claude Code process, which outlives `/clear`.
    pub window: Option<String>,
    /// The earlier note of the same work. A handoff adds to a written note, and any other replaces it.
    pub follows: Option<NoteId>,
    pub body: String,

    // What the store knows besides the file's text.
    pub path: PathBuf,
    pub archived: bool,
    pub woken: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Todo<'a> {
    pub text: &'a str,
    /// Neither ticked with `[x]` nor dropped with `[-]`.
    pub open: bool,
}

impl Note {
    pub fn new(id: NoteId, kind: Kind, created: Timestamp, body: String) -> Note {
        Note {
            id,
            kind,
            created,
            place: None,
            host: None,
            session: None,
            window: None,
            follows: None,
            body,
            path: PathBuf::new(),
            archived: false,
            woken: false,
        }
    }

    /// Any text is a note. What its head does not say is unknown, and its time then `modified`.
    pub fn parse(id: NoteId, text: &str, modified: Timestamp) -> Note {
        let (head, body) = FrontMatter::parse(text);
        let is_handoff = head.word("kind").is_some_and(|kind| kind.eq_ignore_ascii_case("handoff"));
        let kind = if is_handoff { Kind::Handoff } else { Kind::Nap };
        let created = head.word("created").and_then(|text| text.parse().ok()).unwrap_or(modified);
        let place = head.get("project").map(|project| Place {
            worktree: head.get("worktree").unwrap_or(project.clone()).into(),
            project: project.into(),
            folder_id: head.word("folder-id"),
            branch: head.get("branch"),
            commit: head
                .word("commit")
                .filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())),
        });
        Note {
            place,
            host: head.word("host").and_then(|text| text.parse().ok()),
            session: head.word("session").and_then(|text| text.parse().ok()),
            window: head.word("window"),
            follows: head.word("follows").and_then(|text| text.parse().ok()),
            ..Note::new(id, kind, created, body.trim().to_owned())
        }
    }

    pub fn to_text(&self) -> String {
        let place = self.place.as_ref();
        let fields = [
            ("octet-note", Some(VERSION.to_string())),
            ("kind", Some(self.kind.to_string())),
            ("created", Some(self.created.to_string())),
            ("project", place.map(|place| place.project.display().to_string())),
            ("folder-id", place.and_then(|place| place.folder_id.clone())),
            ("worktree", place.map(|place| place.worktree.display().to_string())),
            ("branch", place.and_then(|place| place.branch.clone())),
            ("commit", place.and_then(|place| place.commit.clone())),
            ("host", self.host.map(|host| host.id().to_owned())),
            ("session", self.session.as_ref().map(SessionId::to_string)),
            ("window", self.window.clone()),
            ("follows", self.follows.as_ref().map(NoteId::to_string)),
        ];
        let mut head = FrontMatter::default();
        for (key, value) in fields {
            if let Some(value) = value {
                head.set(key, &value);
            }
        }
        format!("{head}\n{}\n", self.body)
    }

    /// The text under a heading, whatever its level and case.
    pub fn section(&self, name: &str) -> Option<String> {
        let is_heading = |line: &&str| line.starts_with('#');
        let is_it = |line: &&str| {
            is_heading(line) && line.trim_matches(['#', ':', ' ']).eq_ignore_ascii_case(name)
        };
        let lines = self.body.lines().skip_while(|line| !is_it(line)).skip(1);
        let text = lines.take_while(|line| !is_heading(line)).collect::<Vec<_>>().join("\n");
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn task(&self) -> Option<String> {
        TASK_HEADINGS.iter().find_map(|name| self.section(name))
    }

    /// One line, safe for a terminal.
    pub fn title(&self) -> String {
        let text = self.task().filter(|_| self.kind != Kind::Handoff).unwrap_or(self.body.clone());
        let lines = text.lines().map(|line| line.trim_start_matches(['#', '>', '-', '*', ' ']));
        let line = lines.map(str::trim).find(|line| !line.is_empty()).unwrap_or("(empty)");
        clip(&printable(line), 80)
    }

    /// The first line under Due, unless it says that there is no date.
    pub fn due(&self) -> Option<String> {
        let line = printable(self.section("due")?.lines().next()?.trim_start_matches(['-', ' ']));
        let words = line.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        let is_none = ["none", "n/a", "no ", "not "].iter().any(|start| words.starts_with(start));
        (!is_none && !words.is_empty()).then(|| clip(&line, 40))
    }

    /// Whether it is a handoff that carries a prompt which the model never got.
    pub fn has_stopped_prompt(&self) -> bool {
        self.kind == Kind::Handoff && self.body.contains("\n## Task\n")
    }

    pub fn open_todos(&self) -> impl Iterator<Item = &str> {
        self.todos().filter(|todo| todo.open).map(|todo| todo.text)
    }

    pub fn todos(&self) -> impl Iterator<Item = Todo<'_>> {
        self.body.lines().filter_map(|line| {
            let is_bullet = |c: char| c.is_ascii_digit() || "-*+.) \t".contains(c);
            let (mark, text) =
                line.trim_start_matches(is_bullet).strip_prefix('[')?.split_once(']')?;
            [" ", "x", "X", "-"]
                .contains(&mark)
                .then(|| Todo { text: text.trim(), open: mark == " " })
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn parse(text: &str) -> Note {
        Note::parse("k7f3a1c2".parse().unwrap(), text, "2026-01-01T00:00:00Z".parse().unwrap())
    }

    #[test]
    fn a_note_saved_by_an_editor_reads_the_same() {
        let clean =
            "---\nkind: handoff\nproject: /a\nmine: kept\n---\n\n## Task\nFix it\n- [ ] one\n";
        let saved = format!(
            "\u{feff}\r\n{}\r\n",
            clean.replace("kind: h", "Kind:  H").replace('\n', "\r\n")
        );
        assert_eq!(parse(&saved), parse(clean));
        assert_eq!(parse(&clean.replace('\n', "\r")), parse(clean));
    }

    #[test]
    fn title_due_and_todos_are_found() {
        let note = parse(
            "# x\n### TASK:\n- Fix \x1b[2Jit\n## Due\n2026-03-01, noon\n## Next\n1. [ ] a\n  * [X] b\n[-] dropped: c\n[link](x)",
        );
        assert_eq!(
            (note.title().as_str(), note.due().unwrap().as_str()),
            ("Fix [2Jit", "2026-03-01, noon")
        );
        assert_eq!(Vec::from_iter(note.todos().map(|todo| todo.open)), [true, false, false]);
        assert_eq!(parse("## Due\n(none stated)").due(), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn any_note_reads_back(
            folder in "(?s).{1,20}|\"a\"|\n---\n", branch in "(?s).{1,9}", body in "(---\n)?[a-z:#\n-]{0,40}",
        ) {
            let (project, worktree) = (PathBuf::from(&folder), PathBuf::from(folder + "2"));
            let place = Some(Place { project, worktree, branch: Some(branch), ..Place::default() });
            let note = Note { place, window: Some("12".into()), body: body.trim().into(), ..parse("") };
            prop_assert_eq!(parse(&note.to_text()), note);
        }
    }
}

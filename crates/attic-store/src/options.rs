//! The command line. Attic's flags are kept, and each command takes only its own.

use std::path::PathBuf;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::{Arguments, Command, Flag};
use octet_common::{env, files};

use crate::format::item::{CONFIDENCES, KINDS, TYPES};

const EVERYWHERE: &[Flag] =
    &[cli::JSON, Flag::path("cwd", "DIR", "Look for the attic from this folder").needs_approval()];

const KIND: Flag = Flag::text("kind", "KIND", "The kind of item").choices(&KINDS).harmless();
const CONFIDENCE: Flag =
    Flag::text("confidence", "LEVEL", "How sure it is").choices(&CONFIDENCES).harmless();
// Harmless, because a file is only hashed, and only if it is in the project and not private.
const FILES: Flag =
    Flag::text("files", "A,B", "The files that it rests on").repeatable().harmless();
const FORCE: Flag = Flag::switch("force", "Store text that looks like a secret").needs_approval();
const LIMIT: Flag = Flag::text("limit", "N", "List at most this many").harmless();

const FIELDS: &[Flag] = &[
    Flag::text("slug", "SLUG", "The item's name").harmless(),
    Flag::text("title", "TEXT", "Its title").harmless(),
    KIND,
    Flag::text("type", "TYPE", "What it records").choices(&TYPES).harmless(),
    Flag::text("hook", "TEXT", "Its line in the index").harmless(),
    Flag::text("tags", "A,B", "Its tags").repeatable().harmless(),
    Flag::text("body", "TEXT", "Its text. Default: standard input").harmless(),
    Flag::text("body-file", "FILE", "Read its text from a file").needs_approval_unless_dash(),
    FILES,
    Flag::text("commands", "TEXT", "A command to record, not to run").repeatable().harmless(),
    Flag::text("source-url", "URL", "Where it comes from").harmless(),
    CONFIDENCE,
    Flag::text("decision-why", "TEXT", "The reason for a decision").harmless(),
    FORCE,
];

const RECALL: &[Flag] = &[
    Flag::text("grep", "PATTERN", "Only the lines around a match").harmless(),
    Flag::text("lines", "FROM-TO", "Only these lines").harmless(),
    Flag::switch("no-freshness", "Do not check whether its files have changed").harmless(),
];

const PRUNE: &[Flag] = &[
    Flag::text("older-than", "AGE", "How old an item must be, such as 6w, 3mo or 1y. Default: 90d")
        .harmless(),
    KIND,
    Flag::switch("apply", "Archive them").harmless(),
];

const VERIFY: &[Flag] = &[
    Flag::switch("stale", "It no longer holds").harmless(),
    Flag::text("note", "TEXT", "What was found").harmless(),
    CONFIDENCE,
    FILES,
    FORCE,
];

const LEVEL: &[Flag] = &[
    Flag::switch("default", "The level of every session"),
    Flag::text("session", "ID", "The session. Default: the one this runs in"),
];

/// A command that takes the flags of all, and these.
macro_rules! command {
    ($name:literal, $help:literal, $flags:expr) => {
        Command::new($name, $help, |arguments| Options::read($name, arguments))
            .flags(&[$flags, EVERYWHERE])
    };
}

pub const COMMANDS: &[Command<Options>] = &[
    command!("init", "Create the folder", &[]),
    command!("stash", "Save an item, or add an update to it", FIELDS).preapproved(),
    command!("edit", "Replace an item's text or fields", FIELDS)
        .harmless_operands("[SLUG]")
        .preapproved(),
    command!("recall", "Print the best match, and name the runners-up", RECALL)
        .harmless_operands("[WORD...]")
        .preapproved(),
    command!("index", "List the items and the latest decisions", &[LIMIT]).preapproved(),
    command!(
        "pin",
        "Keep an item in every session's index",
        &[Flag::switch("unpin", "Undo that").harmless()]
    )
    .harmless_operands("SLUG")
    .preapproved(),
    command!(
        "archive",
        "Take an item out of the index. Nothing is ever deleted",
        &[Flag::switch("restore", "Bring it back")]
    )
    .operands("SLUG"),
    command!("prune", "Find old items to archive", PRUNE).preapproved(),
    command!(
        "rebuild",
        "Make the index again from the items",
        &[Flag::switch("dry-run", "Write nothing")]
    ),
    command!("validate", "Check the folder", &[]),
    command!(
        "review",
        "List the items whose evidence has changed",
        &[LIMIT, Flag::switch("all", "The others too").harmless()]
    )
    .preapproved(),
    command!("verify", "Record that an item still holds, or does not", VERIFY)
        .harmless_operands("SLUG")
        .preapproved(),
    command!(
        "stats",
        "Set what the attic costs against its use",
        &[Flag::text("sessions", "N", "How many sessions to count. Default: 20").harmless()]
    )
    .preapproved(),
    command!("level", "Show or set this session's level", LEVEL)
        .operands("[LEVEL]")
        .choices(&["lite", "full", "ultra", "off"]),
    command!(
        "git-setup",
        "Register the merge driver in this clone",
        &[Flag::switch("pre-commit", "Also validate before each commit")]
    ),
    command!("merge-driver", "What git runs, with %O %A %B %P", &[])
        .operands("BASE OURS THEIRS PATH"),
];

pub struct Options {
    pub command: String,
    pub words: Vec<String>,
    arguments: Arguments,
}

impl Options {
    fn read(command: &str, arguments: &Arguments) -> Result<Options> {
        arguments.not_both("body", "body-file")?;
        Ok(Options {
            command: command.into(),
            words: arguments.operands.clone(),
            arguments: arguments.clone(),
        })
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.arguments.texts(name)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.arguments.text(name)
    }

    pub fn has(&self, name: &str) -> bool {
        self.arguments.has(name)
    }

    /// The values of a flag that takes them with commas between.
    pub fn list<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.arguments.list(name).filter(|value| !value.is_empty())
    }

    pub fn number(&self, name: &str) -> Result<Option<usize>> {
        self.arguments.value(name)
    }

    /// The item that the command is about.
    pub fn name(&self) -> Result<&str> {
        match (self.get("slug"), &self.words[..]) {
            (Some(slug), []) => Ok(slug),
            (None, [slug]) => Ok(slug),
            _ => Err(cli::usage(format!("{} takes one slug", self.command))),
        }
    }

    /// Where to look for the attic.
    pub fn folder(&self) -> Result<PathBuf> {
        let from_host = || env("CLAUDE_PROJECT_DIR").or_else(|| env("CODEX_PROJECT_DIR"));
        let named = self.arguments.path("cwd").map(PathBuf::from);
        let folder = named.or_else(|| from_host().map(PathBuf::from)).unwrap_or(".".into());
        Ok(files::canonical(folder)?)
    }
}

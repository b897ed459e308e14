//! The command line. Attic's flags are kept, and each command takes only its own.

use std::path::PathBuf;

use anyhow::Result;
use octet_cli::{self as cli, Arguments, Flag, Format};
use octet_common::{
    env, files,
    settings::{Kind, Level},
};
use octet_host::Host;

use crate::{
    commands::{
        Command,
        recall::Recall,
        setup::{Choice, Versions},
        stash::{Body, Fields},
        tidy::Prune,
        trust::Verify,
    },
    format::{
        index::KINDS,
        item::{CONFIDENCES, TYPES},
    },
};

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

const UNPIN: Flag = Flag::switch("unpin", "Undo that").harmless();
const RESTORE: Flag = Flag::switch("restore", "Bring it back");
const DRY_RUN: Flag = Flag::switch("dry-run", "Write nothing");
const ALL: Flag = Flag::switch("all", "The others too").harmless();
const SESSIONS: Flag =
    Flag::text("sessions", "N", "How many sessions to count. Default: 20").harmless();
const PRE_COMMIT: Flag = Flag::switch("pre-commit", "Also validate before each commit");

/// A command that takes the flags of all, and these.
macro_rules! command {
    ($name:literal, $help:literal, $flags:expr, $read:expr) => {
        cli::Command::new($name, $help, |arguments| Options::read(arguments, $read))
            .flags(&[$flags, EVERYWHERE])
    };
}

pub const COMMANDS: &[cli::Command<Options>] = &[
    command!("init", "Create the folder", &[], |_| Ok(Command::Init)),
    command!("stash", "Save an item, or add an update to it", FIELDS, stash).preapproved(),
    command!("edit", "Replace an item's text or fields", FIELDS, edit)
        .harmless_operands("[SLUG]")
        .preapproved(),
    command!("recall", "Print the best match, and name the runners-up", RECALL, recall)
        .harmless_operands("[WORD...]")
        .preapproved(),
    command!("index", "List the items and the latest decisions", &[LIMIT], index).preapproved(),
    command!("pin", "Keep an item in every session's index", &[UNPIN], pin)
        .harmless_operands("SLUG")
        .preapproved(),
    command!(
        "archive",
        "Take an item out of the index. Nothing is ever deleted",
        &[RESTORE],
        archive
    )
    .operands("SLUG"),
    command!("prune", "Find old items to archive", PRUNE, prune).preapproved(),
    command!("rebuild", "Make the index again from the items", &[DRY_RUN], rebuild),
    command!("validate", "Check the folder", &[], |_| Ok(Command::Validate)),
    command!("review", "List the items whose evidence has changed", &[LIMIT, ALL], review)
        .preapproved(),
    command!("verify", "Record that an item still holds, or does not", VERIFY, verify)
        .harmless_operands("SLUG")
        .preapproved(),
    command!("stats", "Set what the attic costs against its use", &[SESSIONS], stats).preapproved(),
    command!("level", "Show or set this session's level", LEVEL, level)
        .operands("[LEVEL]")
        .choices(&["lite", "full", "ultra", "off"]),
    command!("git-setup", "Register the merge driver in this clone", &[PRE_COMMIT], git_setup),
    command!("merge-driver", "What git runs, with %O %A %B %P", &[], merge_driver)
        .operands("BASE OURS THEIRS PATH"),
];

pub struct Options {
    /// A wrong value is kept for later, since `--json` reports it like any other failure.
    pub command: Result<Command>,
    pub folder: Folder,
    pub format: Format,
}

impl Options {
    fn read(arguments: &Arguments, command: fn(&Arguments) -> Result<Command>) -> Result<Options> {
        arguments.not_both("body", "body-file")?;
        let folder = Folder(arguments.path("cwd").map(PathBuf::from));
        Ok(Options { command: command(arguments), folder, format: Format::of(arguments) })
    }
}

/// Where to look for the attic, if the user has said so.
pub struct Folder(pub Option<PathBuf>);

impl Folder {
    pub fn resolve(self) -> Result<PathBuf> {
        let from_host = || Host::ALL.iter().find_map(|host| env(host.project_variable()));
        Ok(files::canonical(self.0.or_else(|| Some(from_host()?.into())).unwrap_or(".".into()))?)
    }
}

fn stash(arguments: &Arguments) -> Result<Command> {
    fields(arguments).map(Command::Stash)
}

fn edit(arguments: &Arguments) -> Result<Command> {
    let fields = fields(arguments)?;
    match (fields.slug.as_deref(), arguments.operand()) {
        (Some(name), None) | (None, Some(name)) => Ok(Command::Edit { name: name.into(), fields }),
        _ => Err(cli::usage("edit takes one slug")),
    }
}

fn fields(arguments: &Arguments) -> Result<Fields> {
    let all = |name| arguments.texts(name).map(str::to_owned).collect();
    Ok(Fields {
        slug: arguments.value("slug")?,
        title: arguments.value("title")?,
        kind: one_of(arguments, "kind", &KINDS)?,
        r#type: one_of(arguments, "type", &TYPES)?,
        hook: arguments.value("hook")?,
        tags: all("tags"),
        body: match arguments.text("body-file") {
            Some("-") => Some(Body::Stdin),
            Some(path) => Some(Body::File(path.into())),
            None => arguments.value("body")?.map(Body::Text),
        },
        files: all("files"),
        commands: all("commands"),
        source_url: arguments.value("source-url")?,
        confidence: one_of(arguments, "confidence", &CONFIDENCES)?,
        decision_why: arguments.value("decision-why")?,
        force: arguments.has("force"),
    })
}

fn recall(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Recall(Recall {
        words: arguments.operands.join(" "),
        grep: arguments.value("grep")?,
        lines: arguments.value("lines")?,
        checks_freshness: !arguments.has("no-freshness"),
        is_for_a_reader: Format::of(arguments) == Format::Text,
    }))
}

fn index(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Index { limit: arguments.value("limit")?.unwrap_or(usize::MAX) })
}

fn pin(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Pin { name: arguments.operands[0].clone(), unpin: arguments.has("unpin") })
}

fn archive(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Archive { name: arguments.operands[0].clone(), restore: arguments.has("restore") })
}

fn prune(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Prune(Prune {
        older_than: arguments.text("older-than").unwrap_or("90d").parse()?,
        kind: one_of(arguments, "kind", &KINDS)?,
        apply: arguments.has("apply"),
    }))
}

fn rebuild(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Rebuild { dry_run: arguments.has("dry-run") })
}

fn review(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Review {
        limit: arguments.value("limit")?.unwrap_or(20),
        all: arguments.has("all"),
    })
}

fn verify(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Verify(Verify {
        name: arguments.operands[0].clone(),
        is_stale: arguments.has("stale"),
        note: arguments.value("note")?,
        confidence: one_of(arguments, "confidence", &CONFIDENCES)?,
        files: arguments.texts("files").map(str::to_owned).collect(),
        force: arguments.has("force"),
    }))
}

fn stats(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Stats { sessions: arguments.value("sessions")?.unwrap_or(20) })
}

fn level(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Level(Choice {
        session: arguments.value("session")?,
        level: arguments.operand().map(Level::read).transpose()?,
        is_default: arguments.has("default"),
    }))
}

fn git_setup(arguments: &Arguments) -> Result<Command> {
    Ok(Command::GitSetup { pre_commit: arguments.has("pre-commit") })
}

fn merge_driver(arguments: &Arguments) -> Result<Command> {
    let [base, ours, theirs, name] = std::array::from_fn(|at| (&arguments.operands[at]).into());
    Ok(Command::MergeDriver(Versions { base, ours, theirs, name }))
}

/// A flag's value, if it is one of these in any case.
fn one_of(
    arguments: &Arguments,
    name: &str,
    known: &[&'static str],
) -> Result<Option<&'static str>> {
    let Some(given) = arguments.text(name) else { return Ok(None) };
    let found = known.iter().copied().find(|it| it.eq_ignore_ascii_case(given.trim()));
    found.map(Some).ok_or_else(|| cli::usage(format!("--{name} is one of {}", known.join(", "))))
}

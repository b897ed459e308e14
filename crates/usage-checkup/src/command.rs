//! The command line. oct-toolkit's flags are kept.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use octet_cli as cli;
use octet_cli::{Arguments, Flag, Format};
use octet_common::{Timestamp, files};
use octet_ledger::{Filter, Period, Query};
use octet_replay::tune::{self, Wish};
use octet_session::Selector;

use crate::{
    benchmark, habits,
    views::{
        calls,
        report::{self, By},
        sessions,
    },
};

pub struct Request {
    pub command: Command,
    /// Which calls it is about.
    pub query: Query,
    pub format: Format,
    pub page_size: Option<usize>,
    pub wants_pager: bool,
}

pub enum Command {
    Calls(calls::Flags),
    Sessions(sessions::Flags),
    Report(report::Flags),
    Html { path: PathBuf, by: By },
    Limits { show: Option<usize> },
    Causes,
    Habits(habits::Flags),
    Replay,
    Tune(Wish),
    Overhead,
    Savings,
    Benchmark(benchmark::Flags),
}

const HISTORY: &[Flag] = &[
    Flag::text(
        "since",
        "TIME",
        r#"From this time on: 5h, 7d, yesterday, 2026-03-01 or "2026-03-01 14:00""#,
    ),
    Flag::text("until", "TIME", "Up to this time, or to the end of this day"),
    Flag::path("root", "DIR", "A host's folder from another account or machine").repeatable(),
];
const FILTERS: &[Flag] = &[
    Flag::text(
        "project",
        "NAME",
        "Only the projects with this in their path, or below this folder",
    )
    .repeatable(),
    Flag::text("model", "A,B", "Only the models with this in their name").repeatable(),
];
const BREAKDOWN: &[Flag] = &[
    Flag::switch("breakdown", "Split each row by model"),
    Flag::switch("instances", "Split each row by project"),
];
const SESSION: &[Flag] = &[
    Flag::text("session", "ID", "One session, by its id or the start or end of it"),
    Selector::TRANSCRIPT,
    cli::HOST,
];
const ORDER: &[Flag] = &[
    Flag::text("sort", "KEY", "The order of rows").choices(&["cost", "time"]),
    Flag::switch("reverse", "Turn the order round"),
];
const OUTPUT: &[Flag] = &[
    Flag::switch("pager", "Show it through $PAGER"),
    Flag::text("page-size", "N", "Repeat the header every N rows"),
    Flag::switch("csv", "Print CSV"),
    cli::JSON,
];
const CALLS: &[Flag] = &[
    Flag::switch("current", "This session, and the one before its nap"),
    Flag::text("last", "N", "Only the last N calls").or_else("1", is_small_number),
    Flag::switch("detail", "More columns"),
    Flag::switch("summary", "A row for each model"),
];
const SHOW: Flag = Flag::text(
    "show",
    "N",
    "How many of the latest rows to show. Default: 20 sessions, or 10 windows",
);
const REPORT: &[Flag] = &[
    Flag::text(
        "by",
        "KEY",
        "What to add up by. With two keys, such as day,model, each row is split by the second",
    )
    .choices(&["hour", "day", "week", "month", "model", "project", "branch", "session", "host"]),
    Flag::path("html", "FILE", "Write one page with charts")
        .or_else("usage-checkup.html", |_| true),
];
const TRY: Flag = Flag::text("try", "JSON", "Judge these settings, in the form that --json prints");
const SAVE: Flag = Flag::text("save", "N,N", "Save these rules to the host's memory");
const BENCHMARK: &[Flag] = &[
    Flag::switch("auto", "The largest of your latest 20 sessions, against its note or a handoff"),
    Flag::text("sweep", "N", "N sessions of different sizes").or_else("6", is_small_number),
    Flag::switch("switch", "A model switch and back, against a consult brief"),
    Flag::switch(
        "levers",
        "A compaction, a shed and a keep-warm request, against what the replay assumes",
    ),
    Flag::switch("yes", "Do not ask first"),
];

const PRESET: &[&[Flag]] = &[BREAKDOWN, ORDER, HISTORY, FILTERS, SESSION, OUTPUT];
const ANALYSIS: &[&[Flag]] = &[HISTORY, FILTERS, SESSION, OUTPUT];
const LIMITS: &[&[Flag]] = &[&[SHOW, cli::HOST], HISTORY, OUTPUT];

pub const COMMANDS: &[cli::Command<Request>] = &[
    cli::Command::new("", "The calls of one session, named by the start or end of its id", |it| {
        request(it, Command::Calls(calls::Flags::read(it)?))
    })
    .operands("[SESSION]")
    .flags(&[CALLS, ORDER, HISTORY, FILTERS, SESSION, OUTPUT])
    .by_default(),
    cli::Command::new("--sessions", "List the latest sessions", |it| {
        request(it, Command::Sessions(sessions::Flags::read(it)?))
    })
    .flags(&[&[SHOW], ORDER, HISTORY, FILTERS, SESSION, OUTPUT]),
    cli::Command::new("report", "All history, by day or another key", read_report)
        .flags(&[REPORT, ORDER, HISTORY, FILTERS, SESSION, OUTPUT]),
    cli::Command::new("daily", "A report by day", |it| read_preset(By::Day, it)).flags(PRESET),
    cli::Command::new("weekly", "A report by week", |it| read_preset(By::Week, it)).flags(PRESET),
    cli::Command::new("monthly", "A report by month", |it| read_preset(By::Month, it))
        .flags(PRESET),
    cli::Command::new("session", "A report by session", |it| read_preset(By::Session, it))
        .flags(PRESET),
    cli::Command::new(
        "limits",
        "Your limits, what used them, and whether the week will last",
        |it| request(it, Command::Limits { show: it.value("show")? }),
    )
    .flags(LIMITS),
    cli::Command::new("blocks", "Another name for limits", |it| {
        request(it, Command::Limits { show: it.value("show")? })
    })
    .flags(LIMITS),
    cli::Command::new("causes", "The same spend, split by what caused it", |it| {
        request(it, Command::Causes)
    })
    .flags(ANALYSIS),
    cli::Command::new("habits", "Costly habits of the last 7 days, or of DAYS", |it| {
        request(it, Command::Habits(habits::Flags::read(it)?))
    })
    .operands("[DAYS]")
    .flags(&[&[SAVE, cli::HOST], OUTPUT]),
    cli::Command::new(
        "replay",
        "The history again under other policies, and what to change",
        |it| request(it, Command::Replay),
    )
    .flags(ANALYSIS),
    cli::Command::new(
        "tune",
        "The few settings that would have saved most. It changes nothing",
        read_tune,
    )
    .flags(&[tune::FLAGS, &[TRY], HISTORY, FILTERS, SESSION, OUTPUT]),
    cli::Command::new(
        "overhead",
        "What every request carries, part by part, and what was never used",
        |it| request(it, Command::Overhead),
    )
    .flags(ANALYSIS),
    cli::Command::new("savings", "What Octet's hooks have saved, less what they added", |it| {
        request(it, Command::Savings)
    })
    .flags(ANALYSIS),
    cli::Command::new(
        "benchmark",
        "Compare resuming a session with starting from its note (makes paid requests)",
        |it| request(it, Command::Benchmark(benchmark::Flags::read(it)?)),
    )
    .operands("[SESSION] [NOTE] [QUESTION]")
    .flags(&[BENCHMARK, SESSION, OUTPUT]),
];

/// Pairs of which one flag would go unheeded.
const CONFLICTS: [(&str, &str); 8] = [
    ("breakdown", "instances"),
    ("csv", "json"),
    ("root", "transcript"),
    ("summary", "last"),
    ("summary", "detail"),
    ("auto", "sweep"),
    ("levers", "switch"),
    ("levers", "sweep"),
];

fn request(arguments: &Arguments, command: Command) -> Result<Request> {
    for (one, other) in CONFLICTS {
        arguments.not_both(one, other)?;
    }
    let folders = arguments.paths("root").map(|it| files::canonical(it).context("--root"));
    let query = Query {
        selector: Selector::from_arguments(arguments)?,
        folders: folders.collect::<Result<_>>()?,
        period: read_period(arguments)?,
        filter: Filter::new(arguments.texts("project"), arguments.list("model")),
    };
    Ok(Request {
        command,
        query,
        format: Format::of(arguments),
        page_size: arguments.value("page-size")?,
        wants_pager: arguments.has("pager"),
    })
}

fn read_period(arguments: &Arguments) -> Result<Period> {
    let given = |flag: &str| match arguments.text(flag) {
        Some(text) => Period::typed(text, Timestamp::now()).with_context(|| format!("--{flag}")),
        None => Ok(Period::default()),
    };
    let (since, until) = (given("since")?.since, given("until")?.until);
    ensure!(until.is_none() || since <= until, "--since is after --until");
    Ok(Period { since, until })
}

fn read_report(arguments: &Arguments) -> Result<Request> {
    let flags = report::Flags::read(arguments)?;
    let command = match arguments.path("html") {
        Some(path) => Command::Html { path: path.to_owned(), by: flags.by },
        None => Command::Report(flags),
    };
    request(arguments, command)
}

/// A report under the name that ccusage has for it.
fn read_preset(by: By, arguments: &Arguments) -> Result<Request> {
    let by_model = arguments.has("breakdown").then_some(By::Model);
    let then_by = by_model.or(arguments.has("instances").then_some(By::Project));
    request(
        arguments,
        Command::Report(report::Flags { by, then_by, ..report::Flags::read(arguments)? }),
    )
}

fn read_tune(arguments: &Arguments) -> Result<Request> {
    let tried = arguments.text("try").map(serde_json::from_str).transpose().context("--try")?;
    arguments.not_both("try", "preset")?;
    arguments.not_both("try", "compact-at")?;
    request(arguments, Command::Tune(Wish { tried, ..Wish::read(arguments)? }))
}

/// A longer number is the start of a session's id.
fn is_small_number(word: &str) -> bool {
    word.len() < 4 && word.parse::<usize>().is_ok()
}

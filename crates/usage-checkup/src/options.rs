//! The command line. oct-toolkit's flags are kept.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, bail, ensure};
use octet_cli as cli;
use octet_cli::{Arguments, Flag};
use octet_common::{SessionId, Timestamp, files};
use octet_host::Host;
use octet_session::{Selector, tuning::Levers};

use self::Command::*;
use crate::filter::{self, Filter};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Command {
    #[default]
    Calls,
    Sessions,
    Report,
    Limits,
    Causes,
    Habits,
    Replay,
    Tune,
    Overhead,
    Savings,
    Benchmark,
}

/// What a report adds up by.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum By {
    Hour,
    #[default]
    Day,
    Week,
    Month,
    Model,
    Project,
    Branch,
    Session,
    Host,
}

impl FromStr for By {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<By> {
        Ok(match text.to_lowercase().as_str() {
            "hour" => By::Hour,
            "day" => By::Day,
            "week" => By::Week,
            "month" => By::Month,
            "model" => By::Model,
            "project" => By::Project,
            "branch" => By::Branch,
            "session" => By::Session,
            "host" => By::Host,
            _ => bail!("expected day, hour, week, month, model, project, branch, session or host"),
        })
    }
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
const LIMITS: &[&[Flag]] = &[&[SHOW, cli::HOST], HISTORY, OUTPUT];

pub const COMMANDS: &[cli::Command<Options>] = &[
    cli::Command::new("", "The calls of one session, named by the start or end of its id", |it| {
        read(Calls, it)
    })
    .operands("[SESSION]")
    .flags(&[CALLS, ORDER, HISTORY, FILTERS, SESSION, OUTPUT])
    .by_default(),
    cli::Command::new("--sessions", "List the latest sessions", |it| read(Sessions, it)).flags(&[
        &[SHOW],
        ORDER,
        HISTORY,
        FILTERS,
        SESSION,
        OUTPUT,
    ]),
    cli::Command::new("report", "All history, by day or another key", |it| read(Report, it))
        .flags(&[REPORT, ORDER, HISTORY, FILTERS, SESSION, OUTPUT]),
    cli::Command::new("daily", "A report by day", |it| read_report(By::Day, it)).flags(PRESET),
    cli::Command::new("weekly", "A report by week", |it| read_report(By::Week, it)).flags(PRESET),
    cli::Command::new("monthly", "A report by month", |it| read_report(By::Month, it))
        .flags(PRESET),
    cli::Command::new("session", "A report by session", |it| read_report(By::Session, it))
        .flags(PRESET),
    cli::Command::new("limits", "Your 5-hour and weekly windows, and what used them", |it| {
        read(Limits, it)
    })
    .flags(LIMITS),
    cli::Command::new("blocks", "Another name for limits", |it| read(Limits, it)).flags(LIMITS),
    cli::Command::new("causes", "The same spend, split by what caused it", |it| read(Causes, it))
        .flags(&[HISTORY, FILTERS, SESSION, OUTPUT]),
    cli::Command::new("habits", "Costly habits of the last 7 days, or of DAYS", |it| {
        read(Habits, it)
    })
    .operands("[DAYS]")
    .flags(&[&[SAVE, cli::HOST], OUTPUT]),
    cli::Command::new(
        "replay",
        "The history again under other policies, and what to change",
        |it| read(Replay, it),
    )
    .flags(&[HISTORY, FILTERS, SESSION, OUTPUT]),
    cli::Command::new(
        "tune",
        "The few settings that would have saved most. It changes nothing",
        |it| read(Tune, it),
    )
    .flags(&[&[TRY], HISTORY, FILTERS, SESSION, OUTPUT]),
    cli::Command::new(
        "overhead",
        "What every request carries, part by part, and what was never used",
        |it| read(Overhead, it),
    )
    .flags(&[HISTORY, FILTERS, SESSION, OUTPUT]),
    cli::Command::new("savings", "What Octet's hooks have saved, less what they added", |it| {
        read(Savings, it)
    })
    .flags(&[HISTORY, FILTERS, SESSION, OUTPUT]),
    cli::Command::new(
        "benchmark",
        "Compare resuming a session with starting from its note (makes paid requests)",
        |it| read(Benchmark, it),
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

#[derive(Default)]
pub struct Options {
    pub command: Command,
    pub words: Vec<String>,
    pub selector: Selector,
    /// The session whose hook is asking.
    pub asker: Option<(Host, SessionId)>,
    pub roots: Vec<PathBuf>,
    /// The first and the last moment that count.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub filter: Filter,
    pub by: By,
    /// What each row of a report is split by.
    pub then_by: Option<By>,
    /// No argument says what to show.
    pub is_bare: bool,
    pub html: Option<PathBuf>,
    pub last: Option<usize>,
    pub show: Option<usize>,
    pub page_size: Option<usize>,
    pub sweep: Option<usize>,
    pub save: Vec<usize>,
    pub tried: Option<Levers>,
    pub by_cost: bool,
    pub reverse: bool,
    pub current: bool,
    pub detail: bool,
    pub summary: bool,
    pub pager: bool,
    pub auto: bool,
    pub switch: bool,
    pub levers: bool,
    pub yes: bool,
    pub csv: bool,
    pub json: bool,
}

fn read(command: Command, arguments: &Arguments) -> Result<Options> {
    for (one, other) in CONFLICTS {
        arguments.not_both(one, other)?;
    }
    let moments = |flag: &str| {
        let given = arguments.text(flag).map(|text| filter::moments(text, Timestamp::now()));
        given.transpose().with_context(|| format!("--{flag}"))
    };
    let keys =
        arguments.list("by").map(|key| cli::parse("--by", key)).collect::<Result<Vec<By>>>()?;
    ensure!(keys.len() <= 2, "--by takes one key or two");
    let options = Options {
        command,
        words: arguments.operands.clone(),
        selector: Selector::from_arguments(arguments)?,
        asker: None,
        roots: arguments.paths("root").map(root).collect::<Result<_>>()?,
        since: moments("since")?.map(|(first, _)| first),
        until: moments("until")?.map(|(_, last)| last),
        filter: Filter::read(arguments),
        by: keys.first().copied().unwrap_or_default(),
        then_by: keys.get(1).copied(),
        is_bare: arguments.operands.is_empty()
            && !["current", "last", "detail", "summary"].iter().any(|flag| arguments.has(flag)),
        html: arguments.path("html").map(Path::to_owned),
        last: arguments.value("last")?,
        show: arguments.value("show")?,
        page_size: arguments.value("page-size")?,
        sweep: arguments.value("sweep")?,
        save: arguments.list("save").map(|it| cli::parse("--save", it)).collect::<Result<_>>()?,
        tried: arguments.text("try").map(serde_json::from_str).transpose().context("--try")?,
        by_cost: match arguments.text("sort") {
            Some("cost") => true,
            Some("time") | None => false,
            Some(_) => bail!("--sort takes cost or time"),
        },
        reverse: arguments.has("reverse"),
        current: arguments.has("current"),
        detail: arguments.has("detail"),
        summary: arguments.has("summary"),
        pager: arguments.has("pager"),
        auto: arguments.has("auto"),
        switch: arguments.has("switch"),
        levers: arguments.has("levers"),
        yes: arguments.has("yes"),
        csv: arguments.has("csv"),
        json: arguments.has("json"),
    };
    ensure!(options.until.is_none() || options.since <= options.until, "--since is after --until");
    Ok(options)
}

/// A report under the name that ccusage has for it.
fn read_report(by: By, arguments: &Arguments) -> Result<Options> {
    let splits = [("breakdown", By::Model), ("instances", By::Project)];
    let then_by = splits.into_iter().find(|(flag, _)| arguments.has(flag)).map(|(_, key)| key);
    Ok(Options { by, then_by, ..read(Report, arguments)? })
}

impl Options {
    pub fn covers(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time <= until)
    }

    /// Whether the command shows more than calls: titles, limits or the overhead.
    pub fn needs_facts(&self) -> bool {
        match self.command {
            Report => self.html.is_some(),
            Calls | Replay | Habits | Benchmark => false,
            Sessions | Limits | Causes | Tune | Overhead | Savings => true,
        }
    }
}

fn root(folder: &Path) -> Result<PathBuf> {
    files::canonical(folder).context("--root")
}

/// A longer number is the start of a session's id.
fn is_small_number(word: &str) -> bool {
    word.len() < 4 && word.parse::<usize>().is_ok()
}

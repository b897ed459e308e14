//! The command line. oct-toolkit's flags are kept.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, bail, ensure};
use octet_common::{
    Host, SessionId, Timestamp,
    cli::{self, Arguments, Flag},
};
use octet_session::{Selector, tuning::Levers};
use time::{Date, Duration};

use self::Command::*;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Command {
    #[default]
    Calls,
    Sessions,
    Report,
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
            "day" => By::Day,
            "week" => By::Week,
            "month" => By::Month,
            "model" => By::Model,
            "project" => By::Project,
            "branch" => By::Branch,
            "session" => By::Session,
            "host" => By::Host,
            _ => bail!("expected day, week, month, model, project, branch, session or host"),
        })
    }
}

/// Which calls count.
const HISTORY: &[Flag] = &[
    Flag::text("since", "DATE", "From this local day: 2026-03-01, or 7d for the last seven"),
    Flag::text("until", "DATE", "To the end of this one"),
    Flag::path("root", "DIR", "A host's folder from another account or machine").repeatable(),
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
const SHOW: Flag = Flag::text("show", "N", "How many sessions. Default: 20");
const REPORT: &[Flag] = &[
    Flag::text("by", "KEY", "What to add up by")
        .choices(&["day", "week", "month", "model", "project", "branch", "session", "host"]),
    Flag::path("html", "FILE", "Write one page with charts")
        .or_else("usage-checkup.html", |_| true),
];
const TRY: Flag = Flag::text("try", "JSON", "Judge these settings, in the form that --json prints");
const SAVE: Flag = Flag::text("save", "N,N", "Save these rules to the host's memory");
const BENCHMARK: &[Flag] = &[
    Flag::switch("auto", "This project's newest session, and its note or handoff"),
    Flag::text("sweep", "N", "N sessions of different sizes").or_else("6", is_small_number),
    Flag::switch("switch", "A model switch and back, against a consult brief"),
    Flag::switch(
        "levers",
        "A compaction, a shed and a keep-warm request, against what the replay assumes",
    ),
    Flag::switch("yes", "Do not ask first"),
];

pub const COMMANDS: &[cli::Command<Options>] = &[
    cli::Command::new("", "The calls of one session, named by the start or end of its id", |it| {
        read(Calls, it)
    })
    .operands("[SESSION]")
    .flags(&[CALLS, ORDER, HISTORY, SESSION, OUTPUT])
    .by_default(),
    cli::Command::new("--sessions", "List the latest sessions", |it| read(Sessions, it)).flags(&[
        &[SHOW],
        ORDER,
        HISTORY,
        SESSION,
        OUTPUT,
    ]),
    cli::Command::new("report", "All history, by day or another key", |it| read(Report, it))
        .flags(&[REPORT, ORDER, HISTORY, SESSION, OUTPUT]),
    cli::Command::new("causes", "The same spend, split by what caused it", |it| read(Causes, it))
        .flags(&[HISTORY, SESSION, OUTPUT]),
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
    .flags(&[HISTORY, SESSION, OUTPUT]),
    cli::Command::new(
        "tune",
        "The few settings that would have saved most. It changes nothing",
        |it| read(Tune, it),
    )
    .flags(&[&[TRY], HISTORY, SESSION, OUTPUT]),
    cli::Command::new(
        "overhead",
        "What every request carries, part by part, and what was never used",
        |it| read(Overhead, it),
    )
    .flags(&[HISTORY, SESSION, OUTPUT]),
    cli::Command::new("savings", "What Octet's hooks have saved, less what they added", |it| {
        read(Savings, it)
    })
    .flags(&[HISTORY, SESSION, OUTPUT]),
    cli::Command::new(
        "benchmark",
        "Compare resuming a session with starting from its note (makes paid requests)",
        |it| read(Benchmark, it),
    )
    .operands("[SESSION] [NOTE] [QUESTION]")
    .flags(&[BENCHMARK, SESSION, OUTPUT]),
];

/// Pairs of which one flag would go unheeded.
const CONFLICTS: [(&str, &str); 7] = [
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
    pub since: Option<Date>,
    pub until: Option<Date>,
    pub by: By,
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
    let options = Options {
        command,
        words: arguments.operands.clone(),
        selector: Selector::from_arguments(arguments)?,
        asker: None,
        roots: arguments.paths("root").map(root).collect::<Result<_>>()?,
        since: arguments.text("since").map(day).transpose().context("--since")?,
        until: arguments.text("until").map(day).transpose().context("--until")?,
        by: arguments.value("by")?.unwrap_or_default(),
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

impl Options {
    pub fn covers(&self, day: Date) -> bool {
        self.since.is_none_or(|since| since <= day) && self.until.is_none_or(|until| day <= until)
    }
}

fn root(folder: &Path) -> Result<PathBuf> {
    folder.canonicalize().with_context(|| format!("--root {}", folder.display()))
}

/// A longer number is the start of a session's id.
fn is_small_number(word: &str) -> bool {
    word.len() < 4 && word.parse::<usize>().is_ok()
}

fn day(text: &str) -> Result<Date> {
    if let Some(days) = text.strip_suffix('d').and_then(|number| number.parse::<u16>().ok()) {
        return Ok(Timestamp::now().local().date() - Duration::days(i64::from(days.max(1)) - 1));
    }
    let dashed = if text.len() == 8 && text.is_ascii() {
        format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..])
    } else {
        text.into()
    };
    let time = format!("{dashed}T00:00:00Z").parse::<Timestamp>().ok();
    Ok(time
        .with_context(|| format!("{text:?} is not a day such as 2026-03-01, or 7d"))?
        .utc()
        .date())
}

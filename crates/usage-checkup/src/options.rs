//! The command line. oct-toolkit's flags are kept.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use lexopt::{
    Arg::{Long, Value},
    Parser, ValueExt,
};
use octet_common::{Host, SessionId, Timestamp, cli};
use octet_session::Selector;
use time::{Date, Duration};

use crate::views::report::By;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Command {
    #[default]
    Calls,
    Sessions,
    Report,
    Causes,
    Habits,
    Replay,
    Savings,
    Benchmark,
}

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
    pub by_cost: bool,
    pub reverse: bool,
    pub current: bool,
    pub detail: bool,
    pub summary: bool,
    pub pager: bool,
    pub auto: bool,
    pub switch: bool,
    pub yes: bool,
    pub csv: bool,
    pub json: bool,
}

impl Options {
    pub fn parse(mut args: Parser) -> Result<Options> {
        let mut it = Options::default();
        while let Some(arg) = args.next()? {
            match arg {
                Value(word) => it.word(word.string()?),
                Long("sessions") => it.command = Command::Sessions,
                Long("root") => {
                    let folder = PathBuf::from(args.value()?);
                    let found = folder
                        .canonicalize()
                        .map_err(|error| anyhow::anyhow!("--root {}: {error}", folder.display()));
                    it.roots.push(found?);
                }
                Long("since") => it.since = Some(day(&args.value()?.string()?).context("--since")?),
                Long("until") => it.until = Some(day(&args.value()?.string()?).context("--until")?),
                Long("by") => it.by = cli::value(&mut args, "--by")?,
                Long("html") => {
                    it.html = Some(
                        optional(&mut args, |_| true).unwrap_or("usage-checkup.html".into()).into(),
                    )
                }
                Long("last") => it.last = Some(number(&mut args, "--last", 1)?),
                Long("sweep") => it.sweep = Some(number(&mut args, "--sweep", 6)?),
                Long("show") => it.show = Some(cli::value(&mut args, "--show")?),
                Long("page-size") => it.page_size = Some(cli::value(&mut args, "--page-size")?),
                Long("save") => {
                    it.save = args
                        .value()?
                        .string()?
                        .split(',')
                        .map(|it| cli::parse("--save", it.trim()))
                        .collect::<Result<_>>()?
                }
                Long("sort") => {
                    it.by_cost = match args.value()?.string()?.as_str() {
                        "cost" => true,
                        "time" => false,
                        _ => bail!("--sort takes cost or time"),
                    }
                }
                Long("reverse") => it.reverse = true,
                Long("current") => it.current = true,
                Long("detail") => it.detail = true,
                Long("summary") => it.summary = true,
                Long("pager") => it.pager = true,
                Long("auto") => it.auto = true,
                Long("switch") => it.switch = true,
                Long("yes") => it.yes = true,
                Long("csv") => it.csv = true,
                Long("json") => it.json = true,
                Long(name) => it.selector.take(name.to_owned(), &mut args)?,
                _ => return Err(arg.unexpected().into()),
            }
        }
        let most = match it.command {
            Command::Calls | Command::Habits => 1,
            Command::Benchmark => 3,
            _ => 0,
        };
        if let Some(word) = it.words.get(most) {
            return Err(cli::usage(format!("unexpected argument {word:?}")));
        }
        ensure!(it.until.is_none() || it.since <= it.until, "--since is after --until");
        ensure!(it.html.is_none() || it.command == Command::Report, "--html is for report");
        Ok(it)
    }

    fn word(&mut self, word: String) {
        self.command = match word.as_str() {
            _ if self.command != Command::Calls => return self.words.push(word),
            "report" => Command::Report,
            "causes" => Command::Causes,
            "habits" => Command::Habits,
            "replay" => Command::Replay,
            "savings" => Command::Savings,
            "benchmark" => Command::Benchmark,
            _ => return self.words.push(word),
        }
    }

    pub fn covers(&self, day: Date) -> bool {
        self.since.is_none_or(|since| since <= day) && self.until.is_none_or(|until| day <= until)
    }
}

/// The flag's value, if it has one after `=` or in the next argument.
fn optional(args: &mut Parser, fits: fn(&str) -> bool) -> Option<String> {
    let is_value = |word: &std::ffi::OsStr| {
        word.to_str().is_some_and(|word| !word.starts_with('-') && fits(word))
    };
    args.optional_value().or_else(|| args.try_raw_args()?.next_if(is_value))?.into_string().ok()
}

fn number(args: &mut Parser, flag: &str, default: usize) -> Result<usize> {
    optional(args, |word| word.len() < 4 && word.parse::<usize>().is_ok())
        .map_or(Ok(default), |text| cli::parse(flag, &text))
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

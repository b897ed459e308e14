//! `report`.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap},
    str::FromStr,
};

use anyhow::{Result, bail, ensure};
use octet_cli::{Arguments, Cell, Page, Table, Tabular};
use octet_common::Timestamp;
use octet_ledger::{History, Log, Sum, Tally, Total, Unlogged, Unpriced, quarter_hour};
use serde::Serialize;
use time::{Duration, OffsetDateTime};

use super::rows::{Order, footnotes};

const TITLE_WIDTH: usize = 50;
const SPARE: &[&str] = &["input", "cache_write_1h", "cache_write_5m", "output", "cache_read"];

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

#[derive(Default)]
pub struct Flags {
    pub by: By,
    /// What each row is split by.
    pub then_by: Option<By>,
    pub order: Order,
}

impl Flags {
    pub fn read(arguments: &Arguments) -> Result<Flags> {
        let keys = arguments.list("by").map(|key| octet_cli::parse("--by", key));
        let keys = keys.collect::<Result<Vec<By>>>()?;
        ensure!(keys.len() <= 2, "--by takes one key or two");
        let (by, then_by) = (keys.first().copied().unwrap_or_default(), keys.get(1).copied());
        Ok(Flags { by, then_by, order: Order::read(arguments)? })
    }
}

#[derive(Serialize)]
pub struct Report {
    rows: Vec<Row>,
    total: Total,
    #[serde(skip_serializing_if = "Option::is_none")]
    unlogged: Option<Unlogged>,
    unpriced: Unpriced,
    #[serde(skip)]
    is_split: bool,
}

/// The calls that have one key.
#[derive(Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub total: Total,
    #[serde(flatten)]
    session: Option<Session>,
    /// By the second key, if there is one.
    #[serde(rename = "rows", skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Row>,
    /// For a person, a session is its title and not its id.
    #[serde(skip)]
    pub label: String,
}

#[derive(Serialize)]
struct Session {
    title: Option<String>,
    project: String,
}

/// The hour, day, week or month that a time is in.
fn time_key(time: OffsetDateTime, by: By) -> String {
    let day = time.date();
    match by {
        By::Hour => format!("{day} {:02}:00", time.hour()),
        By::Week => {
            (day - Duration::days(day.weekday().number_days_from_monday().into())).to_string()
        }
        By::Month => format!("{}-{:02}", day.year(), day.month() as u8),
        _ => day.to_string(),
    }
}

/// `times` keeps the key of each quarter of an hour, since asking the time zone is slow.
fn key<'a>(
    history: &'a History,
    tally: &Tally,
    by: By,
    times: &mut HashMap<i64, String>,
) -> Cow<'a, str> {
    let (log, at) = (&history.logs[tally.log], Timestamp::from_millis(tally.first_millis));
    let text = match by {
        By::Hour | By::Day | By::Week | By::Month => {
            let known = times.entry(quarter_hour(at)).or_insert_with(|| time_key(at.local(), by));
            return known.clone().into();
        }
        By::Model => history.name(tally.model),
        By::Project => log.project_folder(),
        By::Branch => history.name(tally.branch),
        By::Session => &log.session,
        By::Host => log.host.id(),
    };
    if text.is_empty() { "unknown" } else { text }.into()
}

/// Times in their order, and all else the most expensive first.
pub fn rows(history: &History, by: By, then_by: Option<By>) -> Vec<Row> {
    group(history, history.tallies().iter().collect(), by, then_by)
}

fn sum_of<'a>(tallies: impl IntoIterator<Item = &'a Tally>) -> Sum {
    tallies.into_iter().fold(Sum::default(), |all, tally| all.plus(&tally.sum))
}

fn group(history: &History, tallies: Vec<&Tally>, by: By, then_by: Option<By>) -> Vec<Row> {
    let (mut by_key, mut times) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
    for tally in tallies {
        by_key.entry(key(history, tally, by, &mut times)).or_default().push(tally);
    }
    let row = |(key, tallies): (Cow<str>, Vec<&Tally>)| {
        let log = (by == By::Session).then(|| &history.logs[tallies[0].log]);
        Row {
            total: Total::new(&key, sum_of(tallies.iter().copied())),
            session: log.map(|log| Session {
                title: history.title(log).map(str::to_owned),
                project: history.session_of(log).project.clone(),
            }),
            parts: then_by.map_or(Vec::new(), |by| group(history, tallies, by, None)),
            label: log.map_or(key.into_owned(), |log| label(history, log)),
        }
    };
    let mut rows = Vec::from_iter(by_key.into_iter().map(row));
    if by > By::Month {
        rows.sort_by(|a, b| b.total.sum.usd.total_cmp(&a.total.sum.usd));
    }
    rows
}

fn label(history: &History, log: &Log) -> String {
    let (id, title) = (log.short(), history.caption(log).within(TITLE_WIDTH));
    if title.starts_with(&id) { title } else { format!("{id}  {title}") }
}

impl Report {
    pub fn of(history: &History, flags: &Flags) -> Report {
        let mut rows = rows(history, flags.by, flags.then_by);
        flags.order.apply(&mut rows, |row| row.total.sum.usd);
        let total = Total::new("total", sum_of(&*history.tallies()));
        let (unlogged, unpriced) = (history.unlogged(), history.unpriced());
        Report { rows, total, unlogged, unpriced, is_split: flags.then_by.is_some() }
    }
}

impl Tabular for Report {
    fn page(&self) -> Page {
        let mut table = Table::new(&[&["key"][..], &Total::COLUMNS].concat(), []);
        for row in &self.rows {
            table.rows.push(row.total.cells(&row.label));
            table
                .rows
                .extend(row.parts.iter().map(|it| it.total.cells(&format!("  {}", it.label))));
        }
        let on_top = self.unlogged.as_ref().map(Unlogged::cells);
        let table = Table { spare: SPARE, total: Some(self.total.cells("total")), on_top, ..table };
        Page { tables: vec![table], notes: footnotes(&self.unpriced, self.unlogged.as_ref()) }
    }

    /// Each call is in one line, so that a sheet can add the lines up.
    fn sheet(&self) -> Option<Table> {
        let line = |row: &Row| row.total.cells(&row.total.key);
        let on_top = self.unlogged.as_ref().map(Unlogged::cells);
        if !self.is_split {
            let columns = [&["key"][..], &Total::COLUMNS].concat();
            return Some(Table { on_top, ..Table::new(&columns, self.rows.iter().map(line)) });
        }
        let lines = self.rows.iter().flat_map(|row| {
            row.parts.iter().map(|part| [vec![Cell::text(&row.total.key)], line(part)].concat())
        });
        let on_top = on_top.map(|cells| [vec![Cell::text(Unlogged::LABEL)], cells].concat());
        let columns = [&["key", "second_key"][..], &Total::COLUMNS].concat();
        Some(Table { on_top, ..Table::new(&columns, lines) })
    }
}

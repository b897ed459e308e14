//! One session's calls.

use std::fmt;

use anyhow::Result;
use octet_cli::{Arguments, Cell, Page, Table, Tabular};
use octet_common::{Dollars, Home, SessionId, Timestamp, Tokens};
use octet_ledger::{Call, History, Sum, Total, Unlogged, Unpriced};
use octet_notes::Store;
use octet_pricing::Usage;
use octet_session::{
    Selector,
    journal::{self, Action},
};
use octet_transcript::Payer;
use serde::Serialize;

use super::{
    report::{self, By, Report},
    rows::{Order, footnotes, minute_of_year},
};

pub struct Flags {
    /// The start or the end of its id.
    session: Option<String>,
    /// The session whose hook is asking.
    pub asker: Option<SessionId>,
    pub last: Option<usize>,
    pub order: Order,
    current: bool,
    detail: bool,
    summary: bool,
}

impl Flags {
    pub fn read(arguments: &Arguments) -> Result<Flags> {
        Ok(Flags {
            session: arguments.operand().map(str::to_owned),
            asker: None,
            last: arguments.value("last")?,
            order: Order::read(arguments)?,
            current: arguments.has("current"),
            detail: arguments.has("detail"),
            summary: arguments.has("summary"),
        })
    }

    /// None of them says what to show.
    pub fn is_bare(&self) -> bool {
        self.session.is_none()
            && self.last.is_none()
            && !(self.current || self.detail || self.summary)
    }
}

#[derive(Serialize)]
pub struct Calls {
    #[serde(flatten)]
    rows: Rows,
    session: String,
    context_tokens: Option<Context>,
    context_tokens_before_nap: Option<Context>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Rows {
    ByModel(Report),
    Each(Listing),
}

#[derive(Serialize)]
struct Listing {
    rows: Vec<Row>,
    total: Total,
    #[serde(skip_serializing_if = "Option::is_none")]
    unlogged: Option<Unlogged>,
    unpriced: Unpriced,
    #[serde(skip)]
    has_detail: bool,
}

#[derive(Serialize)]
struct Row {
    #[serde(skip)]
    number: u64,
    #[serde(flatten)]
    total: Total,
    at: Timestamp,
    by: String,
    model: String,
    speed: String,
    web_searches: u64,
    web_fetches: u64,
}

#[derive(Serialize)]
#[serde(transparent)]
struct Context {
    tokens: u64,
    #[serde(skip)]
    warm_usd: Option<f64>,
}

impl Calls {
    pub fn of(home: &Home, mut history: History, given: &Selector, flags: &Flags) -> Result<Calls> {
        let mut session = match (&flags.session, &flags.asker) {
            (Some(part), _) => part.clone(),
            _ if given.transcript.is_some() => {
                history.logs.first().map(|log| log.session.clone()).unwrap_or_default()
            }
            (_, Some(id)) if given.session.is_none() => id.to_string(),
            _ => given.id()?.to_string(),
        };
        let nap = flags.current.then(|| before_the_nap(home, &history, &session)).transpose()?;
        let is_named = flags.session.is_some() || given.session.is_some();
        if is_named || history.logs.iter().any(|log| log.session == session) {
            session = history.keep_session(&session)?;
        } else {
            // It has made no call yet.
            history.clear();
        }
        let by_model = report::Flags { by: By::Model, then_by: None, order: flags.order };
        let rows = match flags.summary {
            true => Rows::ByModel(Report::of(&history, &by_model)),
            false => Rows::Each(Listing::of(&history, flags)),
        };
        let context_tokens = Context::of(&history, &session);
        Ok(Calls { rows, session, context_tokens, context_tokens_before_nap: nap.flatten() })
    }
}

impl Tabular for Calls {
    fn page(&self) -> Page {
        let page = match &self.rows {
            Rows::ByModel(report) => report.page(),
            Rows::Each(it) => {
                let notes = footnotes(&it.unpriced, it.unlogged.as_ref());
                Page { tables: vec![it.table(minute_of_year)], notes }
            }
        };
        let before =
            self.context_tokens_before_nap.iter().map(|it| format!("Before the nap: {it}."));
        let now = self.context_tokens.iter().map(|it| format!("Context now: {it}."));
        Page { notes: before.chain(now).chain(page.notes).collect(), ..page }
    }

    fn sheet(&self) -> Option<Table> {
        match &self.rows {
            Rows::ByModel(report) => report.sheet(),
            Rows::Each(listing) => Some(listing.table(|time| time.to_string())),
        }
    }
}

impl Context {
    /// After the session's newest call.
    fn of(history: &History, session: &str) -> Option<Context> {
        let is_own =
            |call: &&Call| call.payer == Payer::Main && history.log(call).session == session;
        let call = history.calls().filter(is_own).max_by_key(|call| call.at)?;
        let tokens = call.usage.total();
        let warm_usd = history.price(call).and_then(|price| price.warm_cost(tokens, &call.usage));
        Some(Context { tokens, warm_usd })
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} tokens", Tokens(self.tokens))?;
        self.warm_usd
            .map_or(Ok(()), |usd| write!(f, ", {} to carry on each warm call", Dollars(usd)))
    }
}

/// The end of the session whose note this one has loaded.
fn before_the_nap(home: &Home, history: &History, session: &str) -> Result<Option<Context>> {
    let (entries, notes) = (journal::entries(home)?, Store(home).all());
    let woken =
        entries.iter().rev().filter(|entry| entry.session.as_str() == session).find_map(|entry| {
            match &entry.action {
                Action::Woke { note, .. } => {
                    notes.iter().find(|it| it.id.as_str() == note)?.session.as_ref()
                }
                _ => None,
            }
        });
    Ok(woken.and_then(|earlier| Context::of(history, earlier.as_str())))
}

impl Listing {
    fn of(history: &History, flags: &Flags) -> Listing {
        let mut calls = Vec::from_iter(history.calls());
        calls.sort_by_key(|call| call.at);
        let hidden = calls.len().saturating_sub(flags.last.unwrap_or(usize::MAX));
        let row = |(number, call): (u64, &Call)| Row {
            number,
            total: Total::new(number, Sum::of([call])),
            at: call.at,
            by: format!("{:?}", call.payer).to_lowercase(),
            model: history.name(call.model).to_owned(),
            speed: format!("{:?}", call.usage.speed).to_lowercase(),
            web_searches: call.web_searches.into(),
            web_fetches: call.web_fetches.into(),
        };
        let mut rows = Vec::from_iter((1..).zip(calls).skip(hidden).map(row));
        flags.order.apply(&mut rows, |row| row.total.sum.usd);
        let total = Total::new("total", Sum::of(history.calls()));
        let (unlogged, unpriced) = (history.unlogged(), history.unpriced());
        Listing { rows, total, unlogged, unpriced, has_detail: flags.detail }
    }

    fn table(&self, time: fn(Timestamp) -> String) -> Table {
        let mut columns =
            vec!["#", "time", "by", "model", "input", "cache_read", "cache_write", "output", "usd"];
        if self.has_detail {
            columns.extend(["write_5m", "write_1h", "searches", "fetches", "speed"]);
        }
        let row = |row: &Row| {
            let labels = [&time(row.at), &row.by, row.model.trim_start_matches("claude-")];
            let (usage, usd) = (row.total.sum.usage, row.total.sum.cost());
            let mut cells = cells(Cell::Count(row.number), labels, usage, usd);
            if self.has_detail {
                let counts =
                    [usage.write_short, usage.write_long, row.web_searches, row.web_fetches];
                cells.extend(counts.map(Cell::Tokens));
                cells.push(Cell::text(&row.speed));
            }
            cells
        };
        let summary = |number, label, usage, usd| {
            let mut cells = cells(number, [label, "", ""], usage, usd);
            cells.resize(columns.len(), Cell::text(""));
            cells
        };
        let (all, unlogged) = (self.total.sum, self.unlogged.as_ref());
        Table {
            spare: &["fetches", "searches", "by", "input", "speed", "model", "time"],
            total: Some(summary(Cell::Count(all.calls), "in all", all.usage, all.cost())),
            on_top: unlogged.map(|it| summary(Cell::text(""), "unlogged", it.usage, it.usd)),
            ..Table::new(&columns, self.rows.iter().map(row))
        }
    }
}

fn cells(number: Cell, labels: [&str; 3], usage: Usage, usd: Option<f64>) -> Vec<Cell> {
    let mut cells = vec![number];
    let written = usage.write_short + usage.write_long;
    cells.extend(labels.map(Cell::text));
    cells.extend([usage.input, usage.cache_read, written, usage.output].map(Cell::Tokens));
    cells.push(Cell::Usd(usd));
    cells
}

//! `--sessions`.

use std::{cmp::Reverse, collections::BTreeMap};

use anyhow::Result;
use octet_cli::{Arguments, Cell, Page, Table, Tabular};
use octet_common::Timestamp;
use octet_host::Host;
use octet_ledger::{Call, History, Sum, Total, Unpriced, last_name};
use serde::Serialize;

use super::rows::{Order, minute};

pub struct Flags {
    show: usize,
    order: Order,
}

impl Flags {
    pub fn read(arguments: &Arguments) -> Result<Flags> {
        Ok(Flags { show: arguments.value("show")?.unwrap_or(20), order: Order::read(arguments)? })
    }
}

#[derive(Serialize)]
pub struct Sessions<'a> {
    rows: Vec<Row<'a>>,
    unpriced: Unpriced,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    total: Total,
    host: Host,
    project: &'a str,
    last_call: Timestamp,
    title: Option<&'a str>,
    #[serde(skip)]
    short_id: String,
}

impl<'a> Sessions<'a> {
    pub fn of(history: &'a History, flags: &Flags) -> Sessions<'a> {
        let mut by_session = BTreeMap::<_, Vec<&Call>>::new();
        for call in history.calls() {
            by_session.entry(&history.log(call).session).or_default().push(call);
        }
        let row = |calls: Vec<&Call>| {
            let last = calls.iter().min_by_key(|call| Reverse(call.at))?;
            let log = history.log(last);
            Some(Row {
                host: log.host,
                project: &log.project,
                last_call: last.at,
                title: history.title(log),
                short_id: log.short(),
                total: Total::new(&log.session, Sum::of(calls)),
            })
        };
        let mut rows = Vec::from_iter(by_session.into_values().filter_map(row));
        rows.sort_by_key(|row| Reverse(row.last_call));
        flags.order.apply(&mut rows, |row| row.total.sum.usd);
        rows.truncate(flags.show);
        Sessions { rows, unpriced: history.unpriced() }
    }

    fn table(&self, project: fn(&str) -> &str) -> Table {
        let row = |row: &Row| {
            vec![
                Cell::text(&row.short_id),
                Cell::text(row.host.id()),
                Cell::text(minute(row.last_call)),
                Cell::text(project(row.project)),
                Cell::Count(row.total.sum.calls),
                Cell::Usd(row.total.sum.cost()),
                Cell::text(row.title.unwrap_or_default()),
            ]
        };
        let columns = ["session", "host", "last_call", "project", "calls", "usd", "title"];
        Table { spare: &["host", "calls"], ..Table::new(&columns, self.rows.iter().map(row)) }
    }
}

impl Tabular for Sessions<'_> {
    fn page(&self) -> Page {
        Page { tables: vec![self.table(last_name)], notes: vec![self.unpriced.footnote()] }
    }

    fn sheet(&self) -> Option<Table> {
        Some(self.table(|folder| folder))
    }
}

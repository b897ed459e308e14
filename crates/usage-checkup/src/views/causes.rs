//! `causes`.

use octet_cli::{Cell, Page, Table, Tabular};
use octet_common::Timestamp;
use octet_host::Host;
use octet_ledger::{
    Caption, History, Sum, Unlogged, Unpriced,
    causes::{self, ByCause, Carried, Cause},
    unit::Unit,
};
use serde::Serialize;

use super::{
    remedies::Remedies,
    rows::{footnotes, minute},
};

const TOOLS_SHOWN: usize = 6;

#[derive(Serialize)]
pub struct Spend<'a> {
    causes: Vec<Part<'a>>,
    tools: Vec<Part<'a>>,
    reported_misses: Vec<Part<'a>>,
    misses: Vec<Part<'a>>,
    worst: Vec<ToolResult<'a>>,
    total_usd: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    unlogged: Option<UnloggedPart>,
    unpriced: Unpriced,
}

#[derive(Serialize)]
struct Part<'a> {
    key: &'a str,
    usd: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    inferred: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
}

#[derive(Serialize)]
struct UnloggedPart {
    #[serde(flatten)]
    requests: Unlogged,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
}

#[derive(Serialize)]
struct ToolResult<'a> {
    tool: &'a str,
    /// Its file or command.
    subject: Option<&'a str>,
    session: &'a str,
    title: Option<&'a str>,
    at: Timestamp,
    tokens: u64,
    usd: f64,
    #[serde(skip)]
    project: &'a str,
    #[serde(skip)]
    caption: Caption<'a>,
}

impl<'a> Spend<'a> {
    pub fn of(history: &'a History, remedies: &Remedies) -> Spend<'a> {
        let mut by_host = Host::ALL.map(|_| ByCause::default());
        let split = causes::split_each(
            history,
            Unit::Dollars,
            &|call| call.is_in_period,
            &mut |call, cause, usd| {
                by_host[history.log(call).host as usize].add(cause, usd);
            },
        );
        let total_usd = Sum::of(history.calls()).usd;
        let part = |key, usd| Part { key, usd, inferred: None, remedy: None };
        let mut causes = Vec::new();
        for (cause, usd) in split.usd.iter() {
            // Most users never keep a cache warm.
            if total_usd > 0.0 && (usd > 0.0 || cause != Cause::KeepWarm) {
                let mut hosts = Vec::from(Host::ALL);
                hosts.retain(|host| by_host[*host as usize].of(cause) > 0.0);
                causes.push(Part {
                    remedy: Some(remedies.of(cause, &hosts)),
                    ..part(cause.name(), usd)
                });
            }
        }
        let mut tools =
            Vec::from_iter(split.tools.iter().map(|(tool, usd)| part(history.name(*tool), *usd)));
        let (mut misses, mut reported_misses) = (Vec::new(), Vec::new());
        for (why, usd) in split.misses {
            let (key, remedy) = (why.changed.name(), Some(why.changed.remedy().to_owned()));
            misses.push(Part { key, usd, inferred: Some(!why.is_reported), remedy });
            reported_misses.extend(why.is_reported.then(|| part(key, usd)));
        }
        tools.sort_by(|a, b| b.usd.total_cmp(&a.usd));
        misses.sort_by(|a, b| b.usd.total_cmp(&a.usd));
        reported_misses.sort_by_key(|part| part.key);
        let worst = split.worst.iter().map(|result| ToolResult::of(history, result)).collect();
        Spend {
            causes,
            tools,
            reported_misses,
            misses,
            worst,
            total_usd,
            unlogged: history
                .unlogged()
                .map(|requests| UnloggedPart { requests, remedy: remedies.of_unlogged() }),
            unpriced: history.unpriced(),
        }
    }

    /// With only the causes that cost anything, the most expensive first.
    pub fn ranked(mut self) -> Self {
        self.causes.retain(|part| part.usd > 0.0);
        self.causes.sort_by(|a, b| b.usd.total_cmp(&a.usd));
        self
    }
}

impl Tabular for Spend<'_> {
    fn page(&self) -> Page {
        let row = |part: &Part| {
            let mark = if part.inferred == Some(true) { " (inferred)" } else { "" };
            let name = Cell::text(format!("{}{mark}", part.key));
            let mut cells = vec![name, Cell::usd(part.usd), Cell::Share(part.usd / self.total_usd)];
            cells.extend(part.remedy.clone().map(Cell::Prose));
            cells
        };
        let total =
            Part { key: "total", usd: self.total_usd, inferred: None, remedy: Some(String::new()) };
        let causes = Table::new(&["cause", "usd", "share", "remedy"], self.causes.iter().map(row));
        let on_top = self.unlogged.as_ref().map(|UnloggedPart { requests, remedy }| {
            let remedy = Cell::Prose(remedy.clone().unwrap_or_default());
            vec![Cell::text(Unlogged::LABEL), Cell::Usd(requests.usd), Cell::text(""), remedy]
        });
        let tools = self.tools.iter().take(TOOLS_SHOWN).map(row);
        let misses = self.misses.iter().map(row);
        let worst = self.worst.iter().map(ToolResult::cells);
        let worst =
            Table::new(&["most_expensive_result", "session", "when", "tokens", "usd"], worst);
        let tables = vec![
            Table { total: Some(row(&total)), on_top, ..causes },
            Table::new(&["tool_output_sent_again", "usd", "share"], tools),
            Table::new(&["missed_after_a_change_of", "usd", "share", "remedy"], misses),
            Table { spare: &["when", "tokens"], ..worst },
        ];

        let mut notes = footnotes(&self.unpriced, self.unlogged.as_ref().map(|it| &it.requests));
        if self.total_usd > 0.0 {
            notes.push("The total is measured. How a context divides into overhead, conversation and tool output is an estimate.".into());
        }
        Page { tables, notes }
    }
}

impl<'a> ToolResult<'a> {
    fn of(history: &'a History, result: &Carried) -> ToolResult<'a> {
        let log = history.log(result.call);
        let mut subjects = log.facts.labels.subjects.iter();
        let subject =
            subjects.find(|it| it.response == result.call.key && it.position == result.position);
        ToolResult {
            tool: history.name(result.tool),
            subject: subject.map(|it| it.text.as_str()),
            session: &log.session,
            title: history.title(log),
            at: result.call.at,
            tokens: result.tokens as u64,
            usd: result.usd,
            project: &log.project,
            caption: history.caption(log),
        }
    }

    fn cells(&self) -> Vec<Cell> {
        let named = self.subject.map(|text| {
            let inside =
                text.strip_prefix(self.project).and_then(|rest| rest.strip_prefix(['/', '\\']));
            format!("{}: {}", self.tool, inside.unwrap_or(text))
        });
        vec![
            Cell::text(named.as_deref().unwrap_or(self.tool)),
            Cell::text(self.caption.within(24)),
            Cell::text(minute(self.at)),
            Cell::Tokens(self.tokens),
            Cell::usd(self.usd),
        ]
    }
}

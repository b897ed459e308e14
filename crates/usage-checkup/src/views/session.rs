//! One session's calls, and the list of sessions.

use std::collections::BTreeMap;

use anyhow::Result;
use octet_common::{Dollars, Home, Tokens};
use octet_notes::Store;
use octet_session::journal::{self, Action};
use octet_transcript::Payer;
use serde_json::json;

use super::{minute, order, report};
use crate::{
    calls::{Call, last_name},
    history::History,
    options::{By, Options},
    sum::Sum,
    table::{Cell, Page, Table},
};

pub fn calls(home: &Home, mut history: History, options: &Options) -> Result<Page> {
    let id = match (options.words.first(), &options.selector, &options.asker) {
        (Some(part), ..) => part.clone(),
        (_, given, _) if given.transcript.is_some() => {
            history.logs.first().map(|log| log.session.clone()).unwrap_or_default()
        }
        (_, given, Some((_, id))) if given.session.is_none() => id.to_string(),
        (_, given, _) => given.id()?.to_string(),
    };
    let nap = options.current.then(|| before_the_nap(home, &history, &id)).transpose()?.flatten();
    let is_new = options.words.is_empty()
        && history.logs.iter().all(|log| log.session != id)
        && options.selector.session.is_none();
    let id = if is_new {
        history.clear();
        id
    } else {
        history.keep_session(&id)?
    };
    let mut page = if options.summary {
        report::by(&history, options, By::Model)
    } else {
        table(&history, options)
    };
    let now = newest(&history, &id).map(|call| carrying(&history, call));
    page.notes.splice(
        0..0,
        nap.iter()
            .map(|(_, text)| format!("Before the nap: {text}"))
            .chain(now.iter().map(|(_, text)| format!("Context now: {text}"))),
    );
    page.json["session"] = id.into();
    (page.json["context_tokens"], page.json["context_tokens_before_nap"]) =
        (json!(now.map(|it| it.0)), json!(nap.map(|it| it.0)));
    Ok(page)
}

fn newest<'a>(history: &'a History, session: &str) -> Option<&'a Call> {
    history
        .calls()
        .filter(|call| call.payer == Payer::Main && history.log(call).session == session)
        .max_by_key(|call| call.at)
}

fn carrying(history: &History, call: &Call) -> (u64, String) {
    let tokens = call.usage.total();
    let price = history.price(call).and_then(|price| price.warm_cost(tokens, &call.usage));
    let price = price
        .map(|usd| format!(", {} to carry on each warm call", Dollars(usd)))
        .unwrap_or_default();
    (tokens, format!("{} tokens{price}.", Tokens(tokens)))
}

/// The end of the session whose note this one has loaded.
fn before_the_nap(home: &Home, history: &History, session: &str) -> Result<Option<(u64, String)>> {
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
    Ok(woken
        .and_then(|earlier| newest(history, earlier.as_str()))
        .map(|call| carrying(history, call)))
}

fn table(history: &History, options: &Options) -> Page {
    let mut calls = Vec::from_iter(history.calls());
    calls.sort_by_key(|call| call.at);
    let hidden = calls.len().saturating_sub(options.last.unwrap_or(usize::MAX));
    let mut calls = Vec::from_iter((1..).zip(calls).skip(hidden));
    order(&mut calls, options, |(_, call)| call.usd.unwrap_or(0.0));
    let figures = |Sum { usage, .. }: &Sum, usd| {
        [usage.input, usage.cache_read, usage.write_short + usage.write_long, usage.output]
            .map(Cell::Tokens)
            .into_iter()
            .chain([Cell::Usd(usd)])
    };
    let mut columns =
        vec!["#", "time", "by", "model", "input", "cache_read", "cache_write", "output", "usd"];
    columns.extend(
        ["write_5m", "write_1h", "searches", "fetches", "speed"].iter().filter(|_| options.detail),
    );
    let (mut rows, mut json) = (Vec::new(), Vec::new());
    for (number, call) in calls {
        let (usage, sum, model) = (call.usage, Sum::of([call]), history.name(call.model));
        let [by, speed] = [format!("{:?}", call.payer), format!("{:?}", usage.speed)]
            .map(|name| name.to_lowercase());
        let time = if options.csv { call.at.to_string() } else { minute(call.at)[5..].to_owned() };
        let head = [
            Cell::Count(number),
            Cell::text(time),
            Cell::text(&by),
            Cell::text(model.trim_start_matches("claude-")),
        ];
        let detail = [
            usage.write_short,
            usage.write_long,
            call.web_searches.into(),
            call.web_fetches.into(),
        ]
        .map(Cell::Tokens)
        .into_iter()
        .chain([Cell::text(&speed)]);
        rows.push(
            head.into_iter()
                .chain(figures(&sum, call.usd))
                .chain(detail)
                .take(columns.len())
                .collect(),
        );
        let mut row = sum.json(&number.to_string());
        for (key, value) in [
            ("at", json!(call.at)),
            ("by", json!(by)),
            ("model", json!(model)),
            ("speed", json!(speed)),
            ("web_searches", json!(call.web_searches)),
            ("web_fetches", json!(call.web_fetches)),
        ] {
            row[key] = value;
        }
        json.push(row);
    }
    let total = Sum::of(history.calls());
    let head = [Cell::Count(total.calls), Cell::text("in all"), Cell::text(""), Cell::text("")];
    let last = head
        .into_iter()
        .chain(figures(&total, total.cost()))
        .chain(std::iter::repeat(Cell::text("")))
        .take(columns.len());
    Page {
        tables: vec![Table {
            total: Some(last.collect()),
            spare: &["fetches", "searches", "by", "input", "speed", "model", "time"],
            columns,
            rows,
        }],
        notes: history.footnotes(),
        json: json!({"rows": json, "total": total.json("total"), "unpriced": history.unpriced()}),
    }
}

pub fn list(history: &History, options: &Options) -> Page {
    let mut sessions = BTreeMap::<_, (&Call, Sum)>::new();
    for call in history.calls() {
        let (last, sum) =
            sessions.entry(&history.log(call).session).or_insert((call, Sum::default()));
        *last = if call.at > last.at { call } else { last };
        sum.add(call);
    }
    let mut sessions = Vec::from_iter(sessions.into_values());
    sessions.sort_by_key(|(last, _)| std::cmp::Reverse(last.at));
    order(&mut sessions, options, |(_, sum)| sum.usd);
    sessions.truncate(options.show.unwrap_or(20));
    let (rows, json): (Vec<_>, Vec<_>) = sessions
        .iter()
        .map(|(last, sum)| {
            let (log, mut json) = (history.log(last), sum.json(&history.log(last).session));
            (json["host"], json["project"], json["last_call"]) =
                (json!(log.host), json!(log.project), json!(last.at));
            let title = &history.session_of(log).facts.labels.title;
            json["title"] = json!(title);
            let project = if options.csv { &log.project } else { last_name(&log.project) };
            let mut cells =
                [&log.short(), log.host.id(), &minute(last.at), project].map(Cell::text).to_vec();
            cells.extend([Cell::Count(sum.calls), Cell::Usd(sum.cost())]);
            cells.push(Cell::text(title.as_deref().unwrap_or_default()));
            (cells, json)
        })
        .unzip();
    let table = Table {
        spare: &["host", "calls"],
        ..Table::new(&["session", "host", "last_call", "project", "calls", "usd", "title"], rows)
    };
    Page {
        tables: vec![table],
        notes: history.footnotes(),
        json: json!({"rows": json, "unpriced": history.unpriced()}),
    }
}

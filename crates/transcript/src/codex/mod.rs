//! Codex's rows.

pub(crate) mod beats;
pub(crate) mod spend;

use std::path::PathBuf;

use octet_pricing::Usage;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;

use crate::{
    Count, Event, Header, Response,
    bill::{Charge, Rows},
    lines::{has, row},
};

#[derive(Deserialize)]
struct Row<'a, P> {
    r#type: &'a str,
    timestamp: Option<&'a str>,
    payload: P,
}

#[derive(Deserialize)]
struct Payload {
    r#type: Option<String>,
    model: Option<String>,
    response_id: Option<String>,
    usage: Option<Counts>,
    info: Option<Info>,
    model_context_window: Option<u64>,
}

#[derive(Deserialize)]
struct Info {
    total_token_usage: Option<Counts>,
    last_token_usage: Option<Counts>,
    model_context_window: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    cached_input_tokens: Option<u64>,
    cache_write_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    total_tokens: Option<u64>,
}

impl Counts {
    /// Codex counts cached and written tokens as parts of its input.
    fn usage(self) -> Usage {
        let cache_read = self.cached_input_tokens.unwrap_or(0);
        let write_short = self.cache_write_input_tokens.unwrap_or(0);
        let input =
            self.input_tokens.unwrap_or(0).saturating_sub(cache_read).saturating_sub(write_short);
        Usage {
            input,
            cache_read,
            write_short,
            output: self.output_tokens.unwrap_or(0),
            ..Usage::default()
        }
    }

    /// The change from one running total to the next.
    fn less(self, before: Option<Counts>) -> Counts {
        let before = before.unwrap_or_default();
        let less =
            |now: Option<u64>, then: Option<u64>| Some(now?.saturating_sub(then.unwrap_or(0)));
        Counts {
            input_tokens: less(self.input_tokens, before.input_tokens),
            cached_input_tokens: less(self.cached_input_tokens, before.cached_input_tokens),
            cache_write_input_tokens: less(
                self.cache_write_input_tokens,
                before.cache_write_input_tokens,
            ),
            output_tokens: less(self.output_tokens, before.output_tokens),
            total_tokens: None,
        }
    }

    fn total(self) -> u64 {
        self.total_tokens.unwrap_or_else(|| self.usage().total())
    }
}

/// Whether a row is Codex's, or `None` for a line that is no row.
pub(crate) fn wrote(line: &[u8]) -> Option<bool> {
    #[derive(Deserialize)]
    struct Row {
        payload: Option<IgnoredAny>,
        record_type: Option<IgnoredAny>,
        r#type: Option<IgnoredAny>,
    }
    let row: Row = row(line)?;
    (row.payload.is_some() || row.record_type.is_some())
        .then_some(true)
        .or(row.r#type.map(|_| false))
}

pub(crate) fn event(line: &[u8]) -> Option<Event> {
    if !has!(line, "token_", "\"compacted\"", "\"turn_context\"", "\"task_started\"") {
        return None;
    }
    let Row { r#type, timestamp, payload } = row::<Row<Payload>>(line)?;
    let at = timestamp.and_then(|text| text.parse().ok());
    match (r#type, payload.r#type.as_deref()) {
        ("token_usage_record", _) => Some(Event::Response(Response {
            id: payload.response_id,
            id_is_unique: true,
            at,
            model: payload.model,
            usage: Some(payload.usage?.usage()).filter(|usage| usage.total() > 0)?,
        })),
        ("event_msg", Some("token_count")) => {
            let info = payload.info?;
            Some(Event::Count(Count {
                at,
                running_total: info.total_token_usage.or(info.last_token_usage)?.total(),
                last: info.last_token_usage.map(Counts::usage),
                size: info.last_token_usage.map(Counts::total),
                window: info.model_context_window,
            }))
        }
        ("event_msg", Some("task_started")) => payload.model_context_window.map(Event::Window),
        ("turn_context", _) => payload.model.map(Event::Model),
        ("compacted", _) => Some(Event::Compaction { estimate: None }),
        _ => None,
    }
}

/// What kind of event a row is.
pub(crate) fn kind(line: &[u8]) -> Option<String> {
    row::<Row<Payload>>(line)?.payload.r#type
}

pub(crate) fn charge(line: &[u8], rows: &mut Rows) -> Option<Charge> {
    let is_repeat = rows.has_records
        && !has!(line, "\"token_usage_record\"")
        && (rows.names_models || !has!(line, "\"turn_context\""));
    let (id, at, usage) = match (!is_repeat).then(|| event(line))?? {
        Event::Response(Response { id, at, model, usage, .. }) => {
            (rows.names_models, rows.finished) = (model.is_some(), id.clone());
            (rows.has_records, rows.model) = (true, model.unwrap_or(rows.model.clone()));
            (id, at, usage)
        }
        Event::Count(Count { at, running_total, last, .. })
            if rows.total.replace(running_total) != Some(running_total) =>
        {
            (None, at, last.filter(|usage| usage.prompt() > 0)?)
        }
        Event::Model(model) => {
            rows.model = model;
            return None;
        }
        _ => return None,
    };
    Some(Charge {
        id,
        id_is_unique: true,
        at,
        model: rows.model.clone(),
        usage,
        ..Charge::default()
    })
}

pub(crate) fn header(line: &[u8]) -> Option<Header> {
    #[derive(Deserialize)]
    struct Meta {
        cwd: Option<PathBuf>,
        #[serde(default)]
        source: Value,
        #[serde(default)]
        history_base: Value,
    }
    let meta = row::<Row<Meta>>(line).filter(|row| row.r#type == "session_meta")?.payload;
    let base = meta.history_base["thread_id"].as_str().and_then(|id| id.parse().ok());
    Some(Header {
        project: meta.cwd,
        is_subagent: meta.source.get("subagent").is_some(),
        is_headless: meta.source == "exec",
        base: base.zip(meta.history_base["end_byte_offset"].as_u64()),
    })
}

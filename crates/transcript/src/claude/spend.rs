//! Claude Code's rows, for a long scan. Only those with a call in them are parsed.

use std::borrow::Cow;

use serde::Deserialize;

use super::{Counts, Message, charges};
use crate::{
    Event,
    bill::{Charge, Payer, Rows},
    lines::{after, has, place, row},
    spend::Sheet,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    r#type: &'a str,
    is_sidechain: Option<bool>,
    timestamp: Option<&'a str>,
    request_id: Option<&'a str>,
    session_id: Option<&'a str>,
    #[serde(borrow)]
    cwd: Option<Cow<'a, str>>,
    #[serde(borrow)]
    git_branch: Option<Cow<'a, str>>,
    #[serde(borrow)]
    message: Option<Response<'a>>,
    /// A `progress` row repeats one of a subagent's.
    #[serde(borrow)]
    data: Option<Progress<'a>>,
}

#[derive(Deserialize)]
struct Progress<'a> {
    #[serde(borrow)]
    message: Option<Box<Row<'a>>>,
}

#[derive(Deserialize)]
struct Response<'a> {
    id: Option<String>,
    model: Option<String>,
    usage: Option<Counts>,
    #[serde(borrow, default)]
    content: Content<'a>,
}

#[derive(Deserialize)]
struct Block<'a> {
    id: Option<&'a str>,
    name: Option<&'a str>,
}

/// The blocks, or none where the content is plain text.
#[derive(Default)]
struct Content<'a>(Vec<Block<'a>>);

impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = <&serde_json::value::RawValue>::deserialize(input)?.get();
        let has_call = has!(text.as_bytes(), "\"tool_use\"");
        Ok(Content(has_call.then(|| serde_json::from_str(text).ok()).flatten().unwrap_or_default()))
    }
}

pub(crate) struct Reader {
    /// Who pays for all calls in this file, unless it is a main log.
    payer: Option<Payer>,
    side: Rows,
    has_request_ids: bool,
}

impl Reader {
    pub fn new(name: &str) -> Reader {
        let payer = match name.strip_prefix("agent-") {
            // Older hosts compact in a subagent.
            Some(agent) if agent.starts_with("acompact") => Some(Payer::Compaction),
            agent => agent.map(|_| Payer::Subagent),
        };
        Reader { payer, side: Rows::default(), has_request_ids: false }
    }

    pub fn take(&mut self, line: &[u8], sheet: &mut Sheet) {
        let head = &line[..line.len().min(600)];
        if has!(head, r#""type":"progress""#) {
            if has!(head, r#""data":{"type":"hook_progress""#, r#""data":{"type":"bash_progress""#)
            {
                return;
            }
        } else if has!(head, r#""type":"tool_result""#, r#"[{"tool_use_id":"#) {
            if self.payer.is_none() && !has!(head, r#""isSidechain":true"#) {
                result(line, sheet);
            }
            return;
        } else if head.starts_with(br#"{"type":"api-request"#) {
            return;
        } else if has!(head, "\"model_call\"") {
            return self.side_call(line, sheet);
        }
        if has!(line, "\"usage\"") {
            row::<Row>(line).and_then(|row| self.response(row, sheet));
        } else if has!(line, "compact_boundary")
            && matches!(super::event(line, false), Some(Event::Compaction { .. }))
        {
            sheet.compaction();
        } else if self.payer.is_none() {
            sheet.lead.prompted |= charges::is_prompt(line);
        }
    }

    fn side_call(&mut self, line: &[u8], sheet: &mut Sheet) {
        for charge in charges::of(line, &mut self.side) {
            row::<Row>(line).inspect(|row| whereabouts(row, sheet));
            sheet.call(&charge.id.clone().unwrap_or_else(|| format!("{charge:?}")), None, charge);
        }
    }

    fn response(&mut self, row: Row, sheet: &mut Sheet) -> Option<()> {
        whereabouts(&row, sheet);
        let is_repeat = row.r#type == "progress";
        let row = if is_repeat { *row.data?.message? } else { row };
        let Response { id, model, usage, content } =
            row.message.filter(|_| row.r#type == "assistant")?;
        let is_agents = is_repeat || row.is_sidechain == Some(true);
        let payer = self.payer.unwrap_or(if is_agents { Payer::Subagent } else { Payer::Main });
        if payer == Payer::Main {
            sheet.tools.extend(
                content.0.iter().filter_map(|it| Some((it.id?.to_owned(), it.name?.to_owned()))),
            );
        }
        self.has_request_ids |= row.request_id.is_some();
        let id_is_unique = row.request_id.is_some() || (is_repeat && self.has_request_ids);
        let known = Charge {
            id_is_unique,
            at: row.timestamp.and_then(|text| text.parse().ok()),
            payer,
            ..Charge::default()
        };
        for mut charge in (Message { id, model, stop_reason: None, usage }).charges(known)? {
            let identity = match charge.id.take() {
                Some(id) if id_is_unique => id,
                Some(id) => {
                    format!("{} {id} {:?}", sheet.spend.session, &charge.usage.counts()[..4])
                }
                None => format!("{} {charge:?}", sheet.spend.session),
            };
            sheet.call(&identity, None, charge);
        }
        Some(())
    }
}

fn whereabouts(row: &Row, sheet: &mut Sheet) {
    let spend = &mut sheet.spend;
    if spend.project.is_empty() {
        spend.project = row.cwd.as_deref().unwrap_or_default().to_owned();
    }
    // The last counts, since a resumed log may start with another session's rows.
    if let Some(id) = row.session_id.filter(|id| *id != spend.session) {
        spend.session = id.to_owned();
    }
    // Outside a repository the host says HEAD.
    if let Some(branch) =
        row.git_branch.as_deref().filter(|it| *it != sheet.branch && *it != "HEAD")
    {
        sheet.branch = branch.to_owned();
    }
}

/// These rows are half of a log, so the result is cut out and not parsed. Its size is an estimate anyway.
fn result(line: &[u8], sheet: &mut Sheet) -> Option<()> {
    let call = after!(line, r#""tool_use_id":""#)?;
    let call = str::from_utf8(&call[..memchr::memchr(b'"', call)?]).ok()?;
    let text = after!(after!(line, r#""content":["#)?, r#""content":"#)?;
    let text = &text[..place!(text, r#"},"uuid":""#).unwrap_or(text.len())];
    sheet.output(call, &text[..place!(text, r#","toolUseResult":"#).unwrap_or(text.len())]);
    Some(())
}

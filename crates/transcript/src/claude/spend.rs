//! Claude Code's rows, for a long scan. Only those with a call in them are parsed.

use std::borrow::Cow;

use serde::{
    Deserialize,
    de::{SeqAccess, Visitor},
};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Counts, Message, charges};
use crate::{
    Event,
    bill::{Charge, Payer, Rows},
    lines::{after, content, has, place, row},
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

/// The id and the tool of each call in a message.
#[derive(Default)]
struct Content<'a>(Vec<(&'a str, &'a str)>);

impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Content::default())
    }
}

/// By hand, since an untagged enum would copy all the text that it passes over.
impl<'de: 'a, 'a> Visitor<'de> for Content<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a message's content")
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut blocks: A) -> Result<Self, A::Error> {
        while let Some(block) = blocks.next_element::<Block>()? {
            self.0.extend(block.id.zip(block.name));
        }
        Ok(self)
    }
}

pub(crate) struct Reader {
    /// Who pays for all calls in this file, unless it is a main log.
    payer: Option<Payer>,
    side: Rows,
    has_request_ids: bool,
    /// The [`likeness`] of the last response that was parsed.
    last: Option<u64>,
}

impl Reader {
    pub fn new(name: &str) -> Reader {
        let payer = match name.strip_prefix("agent-") {
            // Older hosts compact in a subagent.
            Some(agent) if agent.starts_with("acompact") => Some(Payer::Compaction),
            agent => agent.map(|_| Payer::Subagent),
        };
        Reader { payer, side: Rows::default(), has_request_ids: false, last: None }
    }

    pub fn take(&mut self, line: &[u8], sheet: &mut Sheet) {
        let head = &line[..line.len().min(600)];
        if head.starts_with(br#"{"type":"api-request"#) {
            return;
        }
        let is_progress = has!(head, r#""type":"progress""#);
        if is_progress {
            if has!(head, r#""data":{"type":"hook_progress""#, r#""data":{"type":"bash_progress""#)
            {
                return;
            }
        } else if has!(head, r#"[{"tool_use_id":"#, r#""type":"tool_result""#) {
            if self.payer.is_none() && !has!(head, r#""isSidechain":true"#) {
                result(line, sheet);
            }
            return;
        } else if has!(head, "\"model_call\"") {
            return self.side_call(line, sheet);
        }
        if let Some(usage) = after!(line, "\"usage\"") {
            let this = likeness(head, usage).filter(|_| !is_progress);
            if this.is_some() && this == self.last {
                note_tools(line, sheet);
            } else {
                // As text, which spares the parser a check of every key.
                let text = str::from_utf8(content(line)).ok();
                let row = text.and_then(|text| serde_json::from_str(text).ok());
                self.last = row.and_then(|row| self.response(row, sheet)).and(this);
            }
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
            sheet
                .tools
                .extend(content.0.iter().map(|(call, tool)| (call.to_string(), tool.to_string())));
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

/// The same for the rows of one response, which has one for each block, as long as its usage stays.
fn likeness(head: &[u8], usage: &[u8]) -> Option<u64> {
    let id = quoted(after!(head, r#""id":"msg_"#)?)?;
    let rest = after!(usage, r#""output_tokens":"#)?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let seed = xxh3_64(id.as_bytes()) ^ u64::from(has!(head, r#""isSidechain":true"#));
    Some(xxh3_64_with_seed(&usage[..usage.len() - rest.len() + digits], seed))
        .filter(|_| digits > 0)
}

/// All that such a further row adds.
fn note_tools(mut line: &[u8], sheet: &mut Sheet) -> Option<()> {
    loop {
        line = after!(line, r#""type":"tool_use","id":""#)?;
        let tool = quoted(after!(line, r#""name":""#)?)?;
        sheet.tools.insert(quoted(line)?.to_owned(), tool.to_owned());
    }
}

/// The rest of a string that has no escapes.
fn quoted(text: &[u8]) -> Option<&str> {
    str::from_utf8(&text[..memchr::memchr(b'"', text)?]).ok()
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
    let call = quoted(after!(line, r#""tool_use_id":""#)?)?;
    let text = after!(after!(line, r#""content":["#)?, r#""content":"#)?;
    let text = &text[..place!(text, r#"},"uuid":""#).unwrap_or(text.len())];
    sheet.output(call, &text[..place!(text, r#","toolUseResult":"#).unwrap_or(text.len())]);
    Some(())
}

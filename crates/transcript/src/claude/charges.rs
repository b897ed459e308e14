//! The billed calls in Claude Code's rows.

use serde::Deserialize;

use super::{Counts, Message};
use crate::{
    bill::{Charge, Payer, Rows},
    lines::{has, mentions, row},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    r#type: &'a str,
    is_sidechain: Option<bool>,
    timestamp: Option<&'a str>,
    request_id: Option<&'a str>,
    message: Option<Message>,
    attachment: Option<SideCall>,
}

/// A call outside the conversation, in `calls.jsonl.record`: one row as it is sent, one as it comes.
#[derive(Deserialize)]
struct SideCall {
    source: Option<String>,
    sent: Option<Sent>,
    came: Option<Came>,
}

#[derive(Deserialize)]
struct Sent {
    model: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Came {
    request_id: Option<String>,
    usage: Option<Counts>,
}

/// A row's call, and then those of its advisors.
pub(crate) fn of(line: &[u8], rows: &mut Rows) -> Vec<Charge> {
    if rows.finished.as_ref().is_some_and(|id| mentions(&line[..line.len().min(600)], id)) {
        return Vec::new();
    }
    let parsed = has!(line, "\"usage\"", "\"model_call\"").then(|| row::<Row>(line)).flatten();
    parsed.and_then(|row| row.charges(rows)).unwrap_or_default()
}

impl Row<'_> {
    fn charges(self, rows: &mut Rows) -> Option<Vec<Charge>> {
        let at = self.timestamp.and_then(|text| text.parse().ok());
        if let Some(SideCall { source, sent, came }) = self.attachment {
            rows.model = sent.map_or(rows.model.clone(), |sent| sent.model);
            let payer = if source.as_deref() == Some("compact") {
                Payer::Compaction
            } else {
                Payer::Subagent
            };
            let Came { request_id: id, usage } = came?;
            let call = Charge {
                id,
                id_is_unique: true,
                at,
                model: rows.model.clone(),
                payer,
                ..Charge::default()
            };
            return Some(usage?.charges(call));
        }
        let is_final =
            |message: &&Message| message.stop_reason.is_some() && self.request_id.is_some();
        rows.finished = self
            .message
            .as_ref()
            .filter(is_final)
            .and_then(|it| Some(format!("\"{}\"", it.id.as_ref()?)));
        let payer = if self.is_sidechain == Some(true) { Payer::Subagent } else { Payer::Main };
        self.message.filter(|_| self.r#type == "assistant")?.charges(Charge {
            id_is_unique: self.request_id.is_some(),
            at,
            payer,
            ..Charge::default()
        })
    }
}

impl Message {
    pub(super) fn charges(self, known: Charge) -> Option<Vec<Charge>> {
        let model = Some(self.model.unwrap_or_default()).filter(|model| model != "<synthetic>")?;
        let ends_turn = self.stop_reason.is_some_and(|reason| reason != "tool_use");
        Some(self.usage?.charges(Charge { id: self.id, model, ends_turn, ..known }))
    }
}

impl Counts {
    fn charges(&self, mut call: Charge) -> Vec<Charge> {
        let advisors = self
            .iterations
            .iter()
            .flatten()
            .filter(|pass| pass.r#type.as_deref() == Some("advisor_message"));
        let advice: Vec<_> = advisors
            .enumerate()
            .map(|(number, pass)| Charge {
                id: call.id.as_ref().map(|id| format!("{id}/advisor-{number}")),
                model: pass.model.clone().unwrap_or(call.model.clone()),
                usage: pass.usage(pass),
                payer: Payer::Advisor,
                ends_turn: false,
                ..call.clone()
            })
            .collect();
        call.usage = self.usage(self);
        if let Some(tools) = &self.server_tool_use {
            call.web_searches = tools.web_search_requests.unwrap_or(0);
            call.web_fetches = tools.web_fetch_requests.unwrap_or(0);
        }
        if call.usage.total() == 0 {
            Vec::new()
        } else {
            [call].into_iter().chain(advice).collect()
        }
    }
}

/// Whether a row starts a turn of the main conversation.
pub(crate) fn is_prompt(line: &[u8]) -> bool {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Row<'a> {
        r#type: &'a str,
        is_meta: Option<bool>,
        is_sidechain: Option<bool>,
        is_compact_summary: Option<bool>,
    }
    let candidate =
        (has!(line, "\"user\"") && !has!(line, "\"tool_result\"")).then(|| row::<Row>(line));
    candidate.flatten().is_some_and(|row| {
        row.r#type == "user"
            && ![row.is_meta, row.is_sidechain, row.is_compact_summary].contains(&Some(true))
    })
}

//! The billed requests in Claude Code's rows.

use octet_common::Timestamp;
use octet_pricing::{Speed, Usage, canonical_id, has_long_suffix, is_regional};
use serde::{Deserialize, Serialize};

use super::rows::{Attachment, Counts, Diagnostics, Message, Row};
use crate::{
    json,
    record::{Identity, MissReason, Payer, Record, Response, Sink},
};

/// The host may send a title's request, or a retry, between a request and its response.
const OPEN_REQUESTS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Responses {
    pub session: String,
    has_request_ids: bool,
    /// The latest requests, each with when it was sent.
    requests: Vec<(u64, Timestamp)>,
    /// Of the call outside the conversation that was sent last.
    side_model: String,
}

/// Whose a response is.
#[derive(Clone, Copy)]
pub struct Owner {
    pub payer: Payer,
    pub is_in_own_context: bool,
    /// It is in a `progress` row, which leaves out the request's id.
    pub is_repeated: bool,
}

impl Responses {
    pub fn request(&mut self, id: &str, timestamp: &str, emit: Sink) {
        let Ok(at) = timestamp.parse() else { return };
        let key = Identity::Unique(id).key();
        if self.requests.len() == OPEN_REQUESTS {
            self.requests.remove(0);
        }
        self.requests.push((key, at));
        emit(Record::Request(key));
    }

    pub fn assistant(&mut self, row: &Row, owner: Owner, emit: Sink) {
        let Some(message) = &row.message else { return };
        let model = message.model.as_ref().map_or("", |model| &model.0);
        let Some(counts) = message.usage.as_ref().filter(|_| model != "<synthetic>") else {
            return;
        };
        self.has_request_ids |= row.request_id.is_some();
        let is_unique = row.request_id.is_some() || (owner.is_repeated && self.has_request_ids);

        let requested = row.requested_model.as_ref().map_or("", |model| &model.0);
        let request = row.request_ref.map(|id| Identity::Unique(id).key());
        let sent = self.requests.iter().rfind(|(key, _)| Some(*key) == request);
        let response = Response {
            at: row.timestamp.and_then(|text| text.parse().ok()),
            request,
            requested_at: sent.map(|(_, at)| *at),
            model: billed_model(model, requested),
            has_long_window: has_long_suffix(requested),
            context: owner.is_in_own_context.then(|| counts.last_pass()),
            payer: owner.payer,
            ends_turn: message.stop_reason.is_some_and(|reason| reason != "tool_use"),
            miss_reason: miss_reason(message),
            ..Response::default()
        };
        let id = message.id.as_ref().map(|id| &*id.0);
        self.emit_with_advisors(response, id, is_unique, counts, emit);
    }

    pub fn side_call(&mut self, row: &Row, call: &Attachment, emit: Sink) {
        if let Some(sent) = &call.sent {
            self.side_model.clone_from(&sent.model);
        }
        let Some((came, counts)) = call.came.as_ref().and_then(|it| Some((it, it.usage.as_ref()?)))
        else {
            return;
        };
        let payer = match (json::part(call.source), json::part(call.plugin)) {
            (Some("compact"), _) => Payer::Compaction,
            (Some("complete"), Some("octet")) => Payer::KeepWarm,
            _ => Payer::Subagent,
        };
        let response = Response {
            at: row.timestamp.and_then(|text| text.parse().ok()),
            model: self.side_model.clone(),
            payer,
            ..Response::default()
        };
        self.emit_with_advisors(response, came.request_id, true, counts, emit);
    }

    /// An advisor's pass is billed on top of the response, at its own model's price.
    fn emit_with_advisors(
        &self,
        mut response: Response,
        id: Option<&str>,
        is_unique: bool,
        counts: &Counts,
        emit: Sink,
    ) {
        response.usage = counts.usage(counts);
        if response.usage.total() == 0 {
            return;
        }
        response.key = self.key(id, is_unique, &response);
        let mut advice = Vec::new();
        for (number, pass) in counts.passes("advisor_message").enumerate() {
            let mut advisor = Response {
                at: response.at,
                model: pass.model.clone().unwrap_or(response.model.clone()),
                usage: pass.usage(pass),
                payer: Payer::Advisor,
                ..Response::default()
            };
            let id = id.map(|id| format!("{id}/advisor-{number}"));
            advisor.key = self.key(id.as_deref(), is_unique, &advisor);
            advice.push(advisor);
        }
        if let Some(tools) = &counts.server_tool_use {
            response.web_searches = tools.web_search_requests.unwrap_or(0);
            response.web_fetches = tools.web_fetch_requests.unwrap_or(0);
        }
        emit(Record::Response(response));
        advice.into_iter().for_each(|advisor| emit(Record::Response(advisor)));
    }

    fn key(&self, id: Option<&str>, is_unique: bool, Response { at, usage, .. }: &Response) -> u64 {
        let session = &self.session;
        match id {
            Some(id) if is_unique => Identity::Unique(id).key(),
            Some(id) => Identity::Reusable { session, id, usage }.key(),
            None => {
                let marks = &format!("{:?} {:?}", at.map(Timestamp::millis), usage.counts());
                Identity::Anonymous { session, marks }.key()
            }
        }
    }
}

/// Bedrock answers with the plain model, and bills by the regional id that was asked for.
/// After a fallback, the request names a model that did not answer.
fn billed_model(answered: &str, requested: &str) -> String {
    let is_other_id = !requested.is_empty() && requested != answered;
    match is_other_id && is_regional(requested) && canonical_id(requested) == canonical_id(answered)
    {
        true => requested.trim_end_matches("[1m]").to_owned(),
        false => answered.to_owned(),
    }
}

fn miss_reason(message: &Message) -> Option<MissReason> {
    match json::part::<Diagnostics>(message.diagnostics)?.cache_miss_reason.r#type {
        "model_changed" => Some(MissReason::Model),
        "system_changed" => Some(MissReason::SystemPrompt),
        "tools_changed" => Some(MissReason::Tools),
        "messages_changed" => Some(MissReason::Messages),
        // The others say only that the provider could not compare the requests.
        _ => None,
    }
}

impl Counts<'_> {
    fn passes(&self, kind: &str) -> impl DoubleEndedIterator<Item = &Self> {
        self.iterations.iter().flatten().filter(move |pass| pass.r#type == Some(kind))
    }

    /// With server-side tools the top-level figures add up several passes over one context.
    pub fn last_pass(&self) -> Usage {
        self.usage(self.passes("message").next_back().unwrap_or(self))
    }

    /// The priority tier is capacity that was bought ahead, and has no list price of its own.
    fn speed(&self) -> Speed {
        match (self.speed, self.service_tier) {
            (Some("fast"), _) => Speed::Fast,
            (_, Some("batch")) => Speed::Batch,
            (_, Some("flex")) => Speed::Flex,
            _ => Speed::Standard,
        }
    }

    /// The tokens of one pass, or of all, at this request's speed and place.
    fn usage(&self, pass: &Counts) -> Usage {
        let split = pass.cache_creation.as_ref().or(self.cache_creation.as_ref());
        let long = split.and_then(|writes| writes.ephemeral_1h_input_tokens).unwrap_or(0);
        let short = split.and_then(|writes| writes.ephemeral_5m_input_tokens).unwrap_or(0);
        let written = pass.cache_creation_input_tokens.unwrap_or(short.saturating_add(long));
        Usage {
            input: pass.input_tokens.unwrap_or(0),
            output: pass.output_tokens.unwrap_or(0),
            cache_read: pass.cache_read_input_tokens.unwrap_or(0),
            write_short: written.saturating_sub(long),
            write_long: long.min(written),
            speed: self.speed(),
            us_only: self.inference_geo == Some("us"),
        }
    }
}

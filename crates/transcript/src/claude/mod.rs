//! Claude Code's decoder, and what else is known of that host's logs.

mod decisions;
mod files;
mod glance;
#[cfg(test)]
mod glance_tests;
mod limits;
mod logs;
mod overhead;
mod prompts;
mod repeats;
mod responses;
mod rows;
mod steps;
mod thread;
mod totals;

use serde::{Deserialize, Serialize};

pub use self::limits::named_limit;
pub(crate) use self::logs::Logs;
use self::{
    glance::Glance,
    repeats::Frame,
    responses::{Owner, Responses},
    rows::Row,
    steps::Steps,
};
use crate::{
    json::{self, has},
    record::{Compaction, Kinds, Origin, Payer, Place, Record, Sink, Turn},
};

/// Each `type` of row that is known, be it only as one to pass over.
pub(crate) const KINDS: &str = "\
    assistant user system attachment progress summary queue-operation custom-title ai-title \
    api-request api-request-shape api-request-blob api-request-route last-prompt mode permission-mode \
    atis-latch tools-used call-started file-history-snapshot agent-name worktree-state \
    cost-state tag pr-link agent-color agent-setting attribution-snapshot file-history-delta \
    content-replacement bridge-session";

/// A response has to have its token counts where they are looked for.
pub(crate) fn can_read(line: &[u8], row: &serde_json::Value) -> bool {
    let has_counts = row["message"]["usage"]["output_tokens"].is_u64();
    row["type"] != "assistant" || (has_counts && wrote(line))
}

pub(crate) fn wrote(line: &[u8]) -> bool {
    json::row::<Row>(line).is_some()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Decoder {
    /// Who pays for the calls of this file's own agent.
    payer: Payer,
    responses: Responses,
    #[serde(skip)]
    steps: Steps,
    #[serde(skip)]
    frame: Frame,
    /// What comes after the first response is no part of the fixed overhead.
    #[serde(skip)]
    has_response: bool,
}

impl Decoder {
    pub fn new(name: &str, is_at_start: bool) -> Decoder {
        let payer = match name.strip_prefix(files::AGENT) {
            // Older hosts compact in a subagent.
            Some(agent) if agent.starts_with("acompact") => Payer::Compaction,
            Some(_) => Payer::Subagent,
            None => Payer::Main,
        };
        let mut steps = Steps::default();
        steps.awaits_first_prompt = is_at_start;
        Decoder {
            payer,
            responses: Responses::default(),
            steps,
            frame: Frame::default(),
            has_response: false,
        }
    }

    pub fn decode(&mut self, line: &[u8], wanted: Kinds, emit: Sink) {
        let wants_parts = wanted.has_any(Kinds::OVERHEAD) && !self.has_response;
        let is_worth_parsing = match glance::at(line) {
            Glance::Bookkeeping => false,
            Glance::Shape => wants_parts,
            Glance::Request { id, timestamp } => {
                self.responses.request(id, timestamp, emit);
                false
            }
            Glance::Progress => wanted.has_any(Kinds::TRAFFIC) && glance::has_usage(line),
            Glance::ToolResult => {
                let is_new = || self.is_own(glance::is_sidechain(line)) && !glance::is_copy(line);
                if wanted.has_any(Kinds::TRAFFIC) && is_new() {
                    glance::tool_result(line).map(&mut *emit);
                }
                wanted.has_any(Kinds::STEPS)
                    && (glance::is_error(line)
                        || glance::is_allowed_by_user(line)
                        || self.steps.awaits(line))
            }
            Glance::Response if wanted.has_any(Kinds::TRAFFIC) && !wanted.has_any(Kinds::STEPS) => {
                return self.in_traffic(line, wanted, emit);
            }
            Glance::Response => wanted.has_any(Kinds::RESPONSES) || glance::may_hold(line, wanted),
            Glance::Other if wanted.has_any(Kinds::TOTALS) && totals::may_be_in(line) => {
                totals::read(line).map(Record::Total).map(&mut *emit);
                false
            }
            Glance::Other => {
                if wanted.has_any(Kinds::OVERHEAD) {
                    overhead::used_by_user(line, glance::head(line), emit);
                }
                (wanted.has_any(Kinds::RESPONSES) && glance::has_usage(line))
                    || glance::may_hold(line, wanted)
                    || (wants_parts && overhead::may_have_parts(glance::head(line)))
            }
        };
        if is_worth_parsing && let Some(row) = &json::row(line) {
            self.row(row, wanted, emit);
        }
    }

    fn in_traffic(&mut self, line: &[u8], wanted: Kinds, emit: Sink) {
        if let Some(content) = self.frame.content_of(line) {
            if let Some(call) = glance::only_tool_call(content) {
                return tool_call(call, self.is_own(glance::is_sidechain(line)), emit);
            }
            if !glance::may_call_a_tool(content) {
                return;
            }
        }
        if let Some(row) = &json::row::<Row>(line) {
            self.row(row, wanted, emit);
            if row.is_api_error_message != Some(true) && row.copy_of.is_none() {
                self.frame.remember(line, row.content_as_written());
            }
        }
    }

    /// In a subagent's own log, every row is a sidechain's.
    fn is_own(&self, is_sidechain: bool) -> bool {
        self.payer != Payer::Main || !is_sidechain
    }

    fn row(&mut self, row: &Row, wanted: Kinds, emit: Sink) {
        if row.copy_of.is_some() {
            if wanted.has_any(Kinds::STEPS) && row.r#type == "user" && row.parent_uuid.is_some() {
                emit(Record::Step(steps::branch(row)));
            }
            return;
        }
        let is_own = self.is_own(row.is_sidechain());
        self.place(row, wanted, emit);
        self.has_response |= row.r#type == "assistant" && row.is_api_error_message != Some(true);
        if wanted.has_any(Kinds::OVERHEAD) && !self.has_response {
            overhead::parts(row, emit);
        }
        match (row.r#type, row.data.as_ref().and_then(|data| data.message.as_ref())) {
            ("api-request", _) => {
                if let Some((id, timestamp)) = json::part(row.id).zip(row.timestamp) {
                    self.responses.request(id, timestamp, emit);
                }
            }
            ("assistant", _) => {
                let payer = if is_own { self.payer } else { Payer::Subagent };
                let owner = Owner { payer, is_in_own_context: is_own, is_repeated: false };
                if is_own && wanted.has_any(Kinds::TRAFFIC) {
                    let [host_version, effort] = [row.version, row.effort].map(json::part);
                    emit(Record::Setup { host_version, effort });
                    if json::as_written(row.entrypoint).starts_with(b"\"sdk-") {
                        emit(Record::Headless);
                    }
                }
                self.responses.assistant(row, owner, emit);
                if wanted.has_any(Kinds::TRAFFIC) && row.is_api_error_message != Some(true) {
                    tool_calls(row, is_own, emit);
                }
            }
            ("progress", Some(repeated)) if repeated.r#type == "assistant" => {
                let payer = if self.payer == Payer::Main { Payer::Subagent } else { self.payer };
                let owner = Owner { payer, is_in_own_context: false, is_repeated: true };
                self.responses.assistant(repeated, owner, emit);
            }
            _ => row.attachment.iter().for_each(|call| self.responses.side_call(row, call, emit)),
        }
        if is_own {
            own_row(row, wanted, emit);
        }
        if is_own && wanted.has_any(Kinds::STEPS) {
            self.steps.of(row).into_iter().for_each(|step| emit(Record::Step(step)));
        }
    }

    fn place(&mut self, row: &Row, wanted: Kinds, emit: Sink) {
        // A resumed log may start with another session's rows.
        if let Some(session) = row.session_id.filter(|id| *id != self.responses.session) {
            self.responses.session = session.to_owned();
        }
        let folder = row.cwd.as_ref().map(|folder| &*folder.0);
        if wanted.has_any(Kinds::ORIGIN) && folder.is_some() {
            emit(Record::Origin(Origin {
                is_subagent: self.payer != Payer::Main,
                ..Origin::default()
            }));
        }
        // Outside a repository the host says HEAD, or nothing.
        let branch = row
            .git_branch
            .as_ref()
            .map(|name| &*name.0)
            .filter(|name| !["", "HEAD"].contains(name));
        emit(Record::Place(Place { session: row.session_id, folder, branch }));
    }
}

fn tool_calls(row: &Row, is_own: bool, emit: Sink) {
    let content = row.content_as_written();
    if let Some(call) = glance::only_tool_call(content) {
        return tool_call(call, is_own, emit);
    }
    if !glance::may_call_a_tool(content) {
        return;
    }
    for block in row.blocks() {
        if let Some((id, tool)) = block.id.zip(block.name) {
            let input = json::as_written(block.input);
            tool_call(Record::ToolCall { id, tool, input }, is_own, emit);
        }
    }
}

/// A subagent's call is no traffic of this log, but a skill or a server that it calls is in use.
fn tool_call(call: Record, is_own: bool, emit: Sink) {
    if let Record::ToolCall { tool, input, .. } = call {
        overhead::used_by_model(tool, input, emit);
    }
    if is_own {
        emit(call);
    }
}

/// What a row of the log's own agent says besides its response and its steps.
fn own_row(row: &Row, wanted: Kinds, emit: Sink) {
    let at = || row.timestamp.and_then(|text| text.parse().ok());
    let content = row.content_as_written();
    match (row.r#type, row.subtype) {
        ("system", Some("compact_boundary")) => {
            let estimate = row.compact_metadata.as_ref().and_then(|metadata| metadata.post_tokens);
            emit(Record::Compaction(Compaction { estimate, owns_last_response: false }));
        }
        ("queue-operation", _) | (_, Some("scheduled_task_fire")) => {
            emit(Record::Turn(Turn::Queued { at: at() }))
        }
        ("user", _) => {
            let is_hosts = row.is_meta == Some(true) || row.is_compact_summary == Some(true);
            if !is_hosts && !has!(content, "\"tool_result\"") {
                emit(Record::Turn(Turn::Started { id: row.prompt_id }));
            }
        }
        ("assistant", _) if row.is_api_error_message == Some(true) => {
            limits::refusal(row, content, emit)
        }
        ("custom-title" | "ai-title", _) => {
            if let Some(text) = json::owned(row.custom_title.or(row.ai_title)) {
                emit(Record::Title { text, by_user: row.custom_title.is_some() });
            }
        }
        _ => {
            let added =
                row.attachment.as_ref().filter(|it| it.r#type == Some("hook_additional_context"));
            if let Some(added) = added.filter(|_| wanted.has_any(Kinds::ADDED)) {
                json::texts(added.content).into_iter().for_each(|text| emit(Record::Added(text)));
            }
        }
    }
}

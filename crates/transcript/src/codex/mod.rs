//! Codex's decoder.

mod agents;
mod decisions;
mod glance;
mod limits;
mod logs;
mod names;
mod overhead;
mod renewals;
mod responses;
mod rows;
mod steps;

use octet_pricing::Speed;
use serde::{Deserialize, Serialize};

pub(crate) use self::logs::Logs;
use self::{
    overhead::Overhead,
    responses::Responses,
    rows::{Event, HistoryBase, Payload, Row, Source, Subagent},
    steps::Steps,
};
use crate::{
    json,
    record::{Compaction, Kinds, Origin, Payer, Place, Record, Sink, Turn},
};

/// Each `type` of row that is known, be it only as one to pass over.
pub(crate) const KINDS: &str = "\
    session_meta turn_context world_state response_item event_msg token_usage_record compacted \
    inter_agent_communication_metadata message reasoning function_call function_call_output";

/// A response has to have its token counts where they are looked for.
pub(crate) fn can_read(line: &[u8], row: &serde_json::Value) -> bool {
    let has_counts = row["payload"]["usage"]["output_tokens"].is_u64();
    row["type"] != "token_usage_record" || (has_counts && wrote(line))
}

pub(crate) fn wrote(line: &[u8]) -> bool {
    json::row::<Row>(line).is_some_and(|row| row.payload.is_some() || row.record_type.is_some())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Decoder {
    /// A fork repeats its parent's `session_meta` after its own.
    has_meta: bool,
    /// No tool's output and no end of a turn has followed the last record, so it may be a compaction's.
    has_open_record: bool,
    responses: Responses,
    #[serde(skip)]
    steps: Steps,
    #[serde(skip)]
    overhead: Overhead,
    /// What comes after the first response is no part of the fixed overhead.
    #[serde(skip)]
    has_response: bool,
}

impl Decoder {
    pub fn new(name: &str) -> Decoder {
        let mut decoder = Decoder::default();
        decoder.responses.thread = name.to_owned();
        decoder
    }

    pub fn assume_model(&mut self, model: &str) {
        self.responses.model = model.to_owned();
    }

    pub fn assume_speed(&mut self, speed: Speed) {
        self.responses.speed = speed;
    }

    pub fn decode(&mut self, line: &[u8], wanted: Kinds, emit: Sink) {
        let Some(kind) = glance::kind(line) else {
            if let Some(event) = Event::parse(line) {
                self.kind(event.kind, line, wanted, emit);
                self.event(&event, wanted, emit);
            }
            return;
        };
        self.kind(kind, line, wanted, emit);
        if let Some(success) =
            wanted.has_any(Kinds::STEPS).then(|| glance::success(kind, line)).flatten()
        {
            self.steps.ran(success.call, success.command).map(Record::Step).map(emit);
        } else if let Some(event) =
            wanted.has_any(glance::holds(kind, line)).then(|| Event::parse(line)).flatten()
        {
            self.event(&event, wanted, emit);
        }
    }

    /// What follows from a row's kind alone.
    fn kind(&mut self, kind: &str, line: &[u8], wanted: Kinds, emit: Sink) {
        match kind {
            "token_usage_record" => self.has_open_record = true,
            "task_started" | "user_message" | "task_complete" => self.has_open_record = false,
            _ if kind.ends_with("_call_output") => self.has_open_record = false,
            "compacted" => {
                let owns_last_response = std::mem::take(&mut self.has_open_record);
                emit(Record::Compaction(Compaction { estimate: None, owns_last_response }));
            }
            _ => {}
        }
        self.steps.meet(kind);
        if wanted.has_any(Kinds::TRAFFIC) {
            glance::traffic(kind, line).map(&mut *emit);
        }
        if wanted.has_any(Kinds::OVERHEAD) {
            self.overhead(kind, line, emit);
        }
    }

    fn overhead(&mut self, kind: &str, line: &[u8], emit: Sink) {
        let is_call = kind.ends_with("_call");
        self.has_response |= is_call || matches!(kind, "token_usage_record" | "task_complete");
        if is_call || (kind == "message" && glance::is_users(line)) {
            overhead::used(line, emit);
        }
        if !self.has_response && overhead::KINDS_WITH_PARTS.contains(&kind) {
            Event::parse(line).inspect(|event| self.overhead.parts(event, emit));
        }
    }

    fn event(&mut self, Event { kind, timestamp, payload }: &Event, wanted: Kinds, emit: Sink) {
        let at = timestamp.and_then(|text| text.parse().ok());
        if let Some(trigger) = payload.turn_attribution.as_ref().and_then(|it| it.turn_trigger) {
            emit(Record::Turn(Turn::Triggered { by_user: trigger == "user" }));
        }
        match *kind {
            "session_meta" if !self.has_meta => self.meta(payload, emit),
            "turn_context" => {
                self.responses.settings(payload, emit);
                emit(Record::Setup { host_version: None, effort: json::part(payload.effort) });
            }
            "thread_name_updated" => {
                let title = |text| Record::Title { text, by_user: true };
                json::owned(payload.thread_name).map(title).map(&mut *emit);
            }
            "thread_settings_applied" => payload
                .thread_settings
                .iter()
                .for_each(|it| self.responses.thread_settings(it, emit)),
            "token_usage_record" => self.responses.record(payload, at, emit),
            "token_count" => {
                if let Some(at) = at.filter(|_| wanted.has_any(Kinds::LIMITS)) {
                    limits::reading(payload, at).map(Record::Limits).map(&mut *emit);
                }
                payload.info.iter().for_each(|info| self.responses.count(info, at, emit));
            }
            "task_started" => {
                emit(Record::Turn(Turn::Started { id: payload.turn_id }));
                payload.model_context_window.map(Record::Window).map(&mut *emit);
            }
            "user_message" => emit(Record::Turn(Turn::Prompted)),
            "turn_aborted" if json::part(payload.reason) == Some("replaced") => {
                emit(Record::Turn(Turn::Replaced))
            }
            "task_complete" | "error" if is_about_the_limit(payload) => {
                emit(Record::LimitHit { at, is_usage_limit: true })
            }
            "message" if payload.role == Some("developer") => {
                json::texts(payload.content).into_iter().for_each(|text| emit(Record::Added(text)));
            }
            _ => {}
        }
        if wanted.has_any(Kinds::STEPS) {
            self.steps.of(kind, payload).into_iter().for_each(|step| emit(Record::Step(step)));
        }
    }

    fn meta(&mut self, meta: &Payload, emit: Sink) {
        let subagent = json::part::<Source>(meta.source).and_then(|source| source.subagent);
        let spawner =
            json::part::<Subagent>(subagent).and_then(|it| it.thread_spawn.parent_thread_id);
        let base = json::part::<HistoryBase>(meta.history_base);
        self.has_meta = true;
        self.responses.thread = meta.id.unwrap_or_default().to_owned();
        self.responses.payer = if subagent.is_some() { Payer::Subagent } else { Payer::Main };

        emit(Record::Origin(Origin {
            parent: spawner.or(meta.parent_thread_id).or(meta.forked_from_id).map(str::to_owned),
            is_subagent: subagent.is_some(),
            is_headless: json::part(meta.source) == Some("exec"),
            base: base.and_then(|base| Some((base.thread_id.parse().ok()?, base.end_byte_offset))),
            remote: meta.git.as_ref().and_then(|git| git.repository_url.clone()),
        }));
        emit(Record::Place(Place {
            session: meta.id,
            folder: json::owned::<String>(meta.cwd).as_deref(),
            branch: meta.git.as_ref().and_then(|git| git.branch.as_deref()),
        }));
    }
}

/// The end of a turn holds an error, and an error is one itself.
fn is_about_the_limit(payload: &Payload) -> bool {
    let inner = json::part::<Payload>(payload.error);
    json::part(inner.as_ref().unwrap_or(payload).codex_error_info) == Some("usage_limit_exceeded")
}

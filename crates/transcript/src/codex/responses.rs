//! The billed requests and the limit readings in Codex's rows.
//!
//! Newer versions write a record of each response. All write a count with running totals, after each
//! response and again at other times.

use octet_common::Timestamp;
use octet_pricing::{Speed, Usage};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::rows::{Counts, Info, Payload};
use crate::record::{Identity, Payer, Record, Response, Sink};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Responses {
    pub thread: String,
    pub payer: Payer,
    pub model: String,
    pub speed: Speed,
    /// Once there is a record, counts only repeat records.
    has_records: bool,
    total: Option<Usage>,
}

impl Responses {
    pub fn settings(&mut self, settings: &Payload, emit: Sink) {
        if let Some(model) = &settings.model {
            self.model.clone_from(model);
            emit(Record::Model(model.clone()));
        }
        self.speed = settings.service_tier.map_or(self.speed, speed);
    }

    /// These settings are whole, so one that names no tier has gone back to the standard one.
    pub fn thread_settings(&mut self, settings: &Payload, emit: Sink) {
        self.speed = settings.service_tier.map(speed).unwrap_or_default();
        emit(Record::Speed(self.speed));
    }

    pub fn record(&mut self, record: &Payload, at: Option<Timestamp>, emit: Sink) {
        self.has_records = true;
        let Some(usage) = record.usage.map(Counts::usage).filter(|usage| usage.total() > 0) else {
            return;
        };
        let usage = Usage { speed: record.service_tier.map_or(self.speed, speed), ..usage };
        let key = match record.response_id {
            Some(id) => Identity::Unique(id).key(),
            None => {
                let marks = &format!("{:?} {:?}", at.map(Timestamp::millis), usage.counts());
                Identity::Anonymous { session: &self.thread, marks }.key()
            }
        };
        let model = record.model.clone().unwrap_or(self.model.clone());
        let mut response = Response { key, model, ..self.response(usage, at) };
        if record.keeps_warm == Some(true) {
            (response.payer, response.context) = (Payer::KeepWarm, None);
        }
        emit(Record::Response(response));
    }

    pub fn count(&mut self, info: &Info, at: Option<Timestamp>, emit: Sink) {
        info.model_context_window.map(Record::Window).map(&mut *emit);
        let total = info.total_token_usage.map(Counts::usage);
        let last = info.last_token_usage.map(Counts::usage);
        let before = std::mem::replace(&mut self.total, total);
        let is_repeat = total.is_some() && total == before;

        let added = last.or(total.map(|total| total.less(&before.unwrap_or_default())));
        if let Some(usage) =
            added.filter(|usage| usage.total() > 0 && !is_repeat && !self.has_records)
        {
            let marks = &format!("{:?}", [total, last].map(|usage| usage.map(|it| it.counts())));
            emit(Record::Response(Response {
                key: Identity::Anonymous { session: &self.thread, marks }.key(),
                counters: Some(xxh3_64(marks.as_bytes())),
                model: self.model.clone(),
                ..self.response(Usage { speed: self.speed, ..usage }, at)
            }));
        }
        // A count with no prompt in it is an estimate, as after a compaction.
        let is_news = !is_repeat || last.is_some_and(|last| last.prompt() == 0);
        let size = info.last_token_usage.and_then(|last| last.total_tokens);
        if let Some(size) = size.filter(|size| *size > 0 && is_news) {
            emit(Record::ContextSize(size));
        }
    }

    fn response(&self, usage: Usage, at: Option<Timestamp>) -> Response {
        Response { at, usage, context: Some(usage), payer: self.payer, ..Response::default() }
    }
}

fn speed(service_tier: &str) -> Speed {
    match service_tier {
        "priority" | "fast" => Speed::Fast,
        "ultrafast" => Speed::Ultrafast,
        "flex" => Speed::Flex,
        "batch" => Speed::Batch,
        _ => Speed::Standard,
    }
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
}

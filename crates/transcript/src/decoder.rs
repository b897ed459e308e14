//! The one place that chooses between the hosts' decoders.

use octet_host::Host;
use octet_pricing::Speed;
use serde::{Deserialize, Serialize};

/// Only Claude Code names its limits.
pub use crate::claude::named_limit;
use crate::{
    claude, codex,
    format::Format,
    json,
    record::{Kinds, Sink},
};

/// Turns a log's lines, in order, into records. It can be saved, to go on later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Decoder {
    Claude(claude::Decoder),
    Codex(codex::Decoder),
}

impl Decoder {
    /// `name` is the log file's, without its endings.
    pub fn new(host: Host, name: &str, is_at_start: bool) -> Decoder {
        match host {
            Host::Claude => Decoder::Claude(claude::Decoder::new(name, is_at_start)),
            Host::Codex => Decoder::Codex(codex::Decoder::new(name)),
        }
    }

    /// A line that cannot be read gives no record.
    pub fn decode(&mut self, line: &[u8], wanted: Kinds, emit: Sink) {
        match self {
            Decoder::Claude(decoder) => decoder.decode(line, wanted, emit),
            Decoder::Codex(decoder) => decoder.decode(line, wanted, emit),
        }
    }

    /// For one that starts in the middle of a log, where rows may not name their model.
    pub fn assume_model(&mut self, model: &str) {
        match self {
            Decoder::Claude(_) => {}
            Decoder::Codex(decoder) => decoder.assume_model(model),
        }
    }

    /// The same for their service tier.
    pub fn assume_speed(&mut self, speed: Speed) {
        match self {
            Decoder::Claude(_) => {}
            Decoder::Codex(decoder) => decoder.assume_speed(speed),
        }
    }
}

/// `None` for a line that is no row.
pub(crate) fn author(line: &[u8]) -> Option<Host> {
    // Claude Code's rows are the least distinct, so it is asked last.
    Host::ALL.into_iter().rfind(|host| match host {
        Host::Claude => claude::wrote(line),
        Host::Codex => codex::wrote(line),
    })
}

/// The kind of a row that the host's decoder has never met, or of one that it can no longer read.
pub(crate) fn unknown_kind(host: Host, line: &[u8]) -> Option<String> {
    let row: serde_json::Value = json::row(line)?;
    let kind = row["type"].as_str()?;
    let (known, is_readable) = match host {
        Host::Claude => (claude::KINDS, claude::can_read(line, &row)),
        Host::Codex => (codex::KINDS, codex::can_read(line, &row)),
    };
    match (known.split_whitespace().any(|it| it == kind), is_readable) {
        (false, _) => Some(kind.to_owned()),
        (true, false) => Some(format!("{kind} in a new form")),
        (true, true) => None,
    }
}

pub fn format(host: Host) -> &'static dyn Format {
    match host {
        Host::Claude => &claude::Logs,
        Host::Codex => &codex::Logs,
    }
}

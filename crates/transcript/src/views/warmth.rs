//! The requests that only keep a cache warm. They are logged beside the conversation.

use std::path::Path;

use octet_common::Timestamp;
use octet_host::Host;

use crate::{
    log::Transcript,
    record::{Kinds, Payer, Record, Turn},
};

/// When the cache of the session with this log was last kept warm, if that was after `since`.
/// Without such a request, this costs one system call.
pub fn kept_warm_since(log: &Path, host: Host, since: Timestamp) -> Option<Timestamp> {
    last_renewal(&crate::format(host).side_log(log)?, host, since)
}

/// The same, given the log that has such requests.
pub fn last_renewal(path: &Path, host: Host, since: Timestamp) -> Option<Timestamp> {
    if Timestamp::from(path.metadata().ok()?.modified().ok()?) <= since {
        return None;
    }
    let found =
        Transcript::open(path, Some(host)).ok()?.find_last(Kinds::RESPONSES, |_, record| {
            match record {
                Record::Response(response) if response.at <= Some(since) => Some(None),
                Record::Response(response) if response.payer == Payer::KeepWarm => {
                    Some(response.at)
                }
                _ => None,
            }
        });
    found.ok()??
}

impl Transcript {
    /// Whether the model has responded since the latest turn began.
    pub fn turn_has_response(&self) -> anyhow::Result<bool> {
        let found =
            self.find_last(Kinds::RESPONSES.and(Kinds::TURNS), |_, record| match record {
                // A count that only repeats an earlier response names no model.
                Record::Response(response) if !response.model.is_empty() => Some(true),
                Record::Turn(Turn::Started { .. }) => Some(false),
                _ => None,
            })?;
        Ok(found == Some(true))
    }

    /// The model that has the context in its cache. Unlike a reading's, it is never one that has only been chosen.
    pub fn model_of_last_response(&self) -> anyhow::Result<Option<String>> {
        self.find_last(Kinds::RESPONSES, |_, record| match record {
            Record::Response(response) if !response.model.is_empty() => Some(response.model),
            _ => None,
        })
    }
}

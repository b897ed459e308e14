//! The requests that only keep a cache warm. The host logs them beside the conversation.

use std::path::Path;

use octet_common::Timestamp;
use octet_host::Host;

use crate::{
    log::Transcript,
    record::{Kinds, Payer, Record},
};

/// When the cache of the session with this log was last kept warm, if that was after `since`.
/// Without such a request, this costs one system call.
pub fn kept_warm_since(log: &Path, host: Host, since: Timestamp) -> Option<Timestamp> {
    let path = crate::format(host).side_log(log)?;
    if Timestamp::from(path.metadata().ok()?.modified().ok()?) <= since {
        return None;
    }
    let found =
        Transcript::open(&path, Some(host)).ok()?.find_last(Kinds::RESPONSES, |_, record| {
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

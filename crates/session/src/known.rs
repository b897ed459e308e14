//! What hooks have learnt about a session, for other hooks and for commands.

use std::collections::BTreeSet;

use octet_common::SessionId;
use octet_host::Sources;
use octet_state::{Kind, OfSession, kinds};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Known {
    pub limits: Option<Limits>,
    pub threshold: Option<Threshold>,
    /// A prompt over the standard window has been seen, with this model.
    pub long_context: Option<String>,
    /// The turn in which the user was last given advice.
    pub advised: Option<String>,
    /// The problems with the settings that the user has been told of, by their fingerprints.
    pub told: BTreeSet<String>,
}

/// They hold for one model only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub model: String,
    /// As the host reported it.
    pub window: u64,
}

/// Where the host compacts this model in this window, as a hook has found it. Only a hook has the
/// host's environment, and the settings are worth reading again only once they have changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Threshold {
    pub model: String,
    pub window: u64,
    pub compact_at: Option<u64>,
    #[serde(default)]
    pub is_chosen: bool,
    pub sources: Sources,
}

impl OfSession for Known {
    const KIND: Kind<SessionId> = kinds::KNOWN;
}

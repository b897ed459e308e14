//! Ids that come from a host and end up in file names.

use std::{fmt, str::FromStr};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// The id of a session or of one of its agents. It cannot name another folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SessionId(String);

impl SessionId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for SessionId {
    type Error = anyhow::Error;

    fn try_from(id: String) -> Result<SessionId> {
        let plain = id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-' || b == b'_');
        ensure!(
            plain && (1..=128).contains(&id.len()),
            "a session id is 1 to 128 letters, digits, '-' or '_'"
        );
        Ok(SessionId(id))
    }
}

impl FromStr for SessionId {
    type Err = anyhow::Error;

    fn from_str(id: &str) -> Result<SessionId> {
        id.to_owned().try_into()
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

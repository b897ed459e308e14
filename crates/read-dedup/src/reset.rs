//! `reset`: forgets what one session has read, or all of them.

use std::io::ErrorKind;

use anyhow::Result;
use octet_common::{Home, SessionId};
use octet_session::state::kinds::SIGHTINGS;

/// Returns what to tell the user. All that this binary keeps lies beside the sightings.
pub fn run(home: &Home, session: Option<SessionId>) -> Result<String> {
    let (folder, whose) = match session {
        Some(id) => (SIGHTINGS.of(home, &id).folder(), format!("session {id}")),
        None => (SIGHTINGS.folder(home), "any session".to_owned()),
    };
    match fs_err::remove_dir_all(folder) {
        Ok(()) => Ok(format!("Forgot what {whose} has read.")),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Ok(format!("Nothing was remembered for {whose}."))
        }
        Err(error) => Err(error.into()),
    }
}

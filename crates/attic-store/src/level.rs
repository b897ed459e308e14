//! How much a session stashes.

use anyhow::Result;
use octet_common::{
    Home, SessionId, env,
    settings::{Kind, Level, Settings, catalog},
};
use octet_session::{
    inbox,
    state::{Record, kinds},
};

const INBOX: &str = "attic-level-1";

fn record<'a>(home: &'a Home, session: &SessionId) -> Record<'a, Option<Level>> {
    kinds::ATTIC_LEVEL.of(home, session).record()
}

/// The level that the user has chosen, for this session or for all.
pub fn chosen(home: &Home, settings: &Settings, session: Option<&SessionId>) -> Option<Level> {
    let from_attics_variable = || {
        let text = env("ATTIC_DEFAULT_MODE")?;
        Level::read(&text)
            .map_err(|error| {
                settings
                    .complain(format!("ATTIC_DEFAULT_MODE is {text:?}: {error}. It is ignored."))
            })
            .ok()
    };
    let own = session.and_then(|id| record(home, id).load());
    own.or_else(from_attics_variable).or_else(|| settings.get(&catalog::ATTIC_LEVEL))
}

pub fn set(home: &Home, session: &SessionId, level: Level) -> Result<()> {
    match record(home, session).store(Some(level)) {
        Err(error) if octet_common::files::is_refusal(&error) => {
            inbox::post(home, INBOX, &serde_json::to_string(&(session, level))?)
        }
        outcome => outcome,
    }
}

/// Takes in what was set from inside a sandbox.
pub fn collect(home: &Home) -> Result<()> {
    for (letter, text) in inbox::letters(home, INBOX) {
        if let Ok((session, level)) = serde_json::from_str::<(SessionId, Level)>(&text) {
            record(home, &session).store(Some(level))?;
        }
        inbox::discard(&letter);
    }
    Ok(())
}

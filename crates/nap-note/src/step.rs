//! `step`: the host shows nothing of what a hook says after a failed turn, so its mod asks.

use anyhow::Result;
use octet_session::{Session, envelope::Orders};
use serde::Deserialize;

use crate::{NAME, landing};

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    TurnFailed,
}

pub fn orders(session: &Session, Event::TurnFailed: Event) -> Result<Orders> {
    if session.settings.is_off(NAME) {
        return Ok(Orders::default());
    }
    landing::after_a_failure(session).map(Orders::saying)
}

//! All that a hook knows when it starts.

use std::{ops::Deref, str::FromStr};

use anyhow::Result;
use octet_cli::Arguments;
use octet_common::text::fingerprint;
use octet_host::hook::Event;

use crate::{known::Known, session::Session};

/// An event and its session, whose fields and methods can be used directly.
pub struct Invocation<'a> {
    pub event: Event<'a>,
    pub session: Session<'a>,
    pub(super) binary: &'static str,
    pub(super) arguments: Arguments,
}

impl<'a> Deref for Invocation<'a> {
    type Target = Session<'a>;

    fn deref(&self) -> &Session<'a> {
        &self.session
    }
}

impl Invocation<'_> {
    /// The value given for one of the handler's flags.
    pub fn option<T: FromStr<Err: Into<anyhow::Error>>>(&self, name: &str) -> Result<Option<T>> {
        self.arguments.value(name)
    }

    /// False where the host says that nobody is watching, as Claude Code does under `-p`.
    pub fn is_attended(&self) -> bool {
        self.host.is_attended()
    }

    /// Whether this hook may give the user advice in this turn. Only the first to ask may, and never
    /// a subagent's. A host that does not number its turns refuses no one.
    pub fn claim_advice(&self) -> Result<bool> {
        if self.event.is_subagent() {
            return Ok(false);
        }
        let Some(turn) = self.event.turn() else { return Ok(true) };
        self.update(|known: &mut Known| {
            Ok(known.advised.replace(turn.to_owned()).as_deref() != Some(turn))
        })
    }

    /// True for the first hook of a session that comes upon this problem.
    pub(super) fn is_news(&self, problem: &str) -> bool {
        let key = fingerprint(problem.as_bytes());
        !self.load::<Known>().told.contains(&key)
            && self.update(|known: &mut Known| Ok(known.told.insert(key))).unwrap_or(false)
    }
}

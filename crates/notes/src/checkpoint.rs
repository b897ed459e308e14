//! oct-toolkit's checkpoints, which are read where they lie and never changed.

use std::path::PathBuf;

use octet_common::{Span, Timestamp};
use octet_host::Host;

use crate::{Kind, Note};

pub fn folder() -> Option<PathBuf> {
    Host::ALL.iter().find_map(|host| host.toolkit_checkpoints())
}

/// The one id that oct-toolkit remembers having loaded.
pub fn last_woken() -> Option<String> {
    Some(std::fs::read_to_string(folder()?.join(".last_woken")).ok()?.trim().to_owned())
}

/// A checkpoint starts with `# ID | YYYY-MM-DD HH:MM`, on the user's clock.
pub fn adopt(note: Note) -> Note {
    let written = || {
        let (day, time) = note.body.lines().next()?.split_once('|')?.1.trim().split_once(' ')?;
        let as_if_utc: Timestamp = format!("{day}T{}:00Z", time.get(..5)?).parse().ok()?;
        let offset = as_if_utc.local().offset();
        Some(std::time::SystemTime::from(as_if_utc.utc().replace_offset(offset)).into())
    };
    // The model wrote that time, and may have made it up.
    let created = written().filter(|time| *time < note.created + Span::days(1));
    Note { kind: Kind::Checkpoint, created: created.unwrap_or(note.created), ..note }
}

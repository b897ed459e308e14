//! What a handoff is called in a list of notes.

use octet_common::text::clip;
use octet_session::LogFile;
use octet_transcript::story::Story;

use super::one_line;
use crate::{Kind, Note};

const WIDTH: usize = 76;
/// Leaves a list of notes room for what tells two handoffs apart.
const SHORT_WIDTH: usize = 28;

/// The session's name in its host, or else its `subject`. A further handoff of a session adds its
/// number and the `latest` request.
pub fn of(
    session: &LogFile,
    story: &Story,
    notes: &[Note],
    subject: Option<&str>,
    latest: Option<&str>,
) -> String {
    let indexed = || {
        let mut names = octet_transcript::format(session.host).session_names(&session.path);
        names.remove(session.id.as_ref()?.as_str())
    };
    let name = story.name.clone().or_else(indexed);
    let name = one_line(name.as_deref().or(subject).unwrap_or("A session"));

    let is_sibling = |note: &&Note| {
        note.kind == Kind::Handoff && note.session.is_some() && note.session == session.id
    };
    let number = notes.iter().filter(is_sibling).count() + 1;
    match latest.map(one_line).filter(|latest| *latest != name) {
        _ if number == 1 => clip(&name, WIDTH),
        Some(latest) => clip(&format!("{} ({number}): {latest}", clip(&name, SHORT_WIDTH)), WIDTH),
        None => format!("{} ({number})", clip(&name, 2 * SHORT_WIDTH - 4)),
    }
}

//! Which note a bare `wake` means.

use octet_notes::Note;

/// Takes a worktree's current notes, the newest first. `None` if there is any doubt.
pub fn one<'a>(notes: &[&'a Note], window: Option<&str>) -> Option<&'a Note> {
    let own = notes.iter().find(|note| window.is_some() && note.window.as_deref() == window);
    let pending: Vec<_> = notes.iter().filter(|note| !note.woken).collect();
    match (own, &pending[..], notes) {
        (Some(own), ..) if !own.woken || pending.is_empty() => Some(own),
        // This window has had its note, and another is waiting: either may be meant.
        (Some(_), ..) => None,
        (None, [only], _) => Some(only),
        (None, [], [only]) => Some(only),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use octet_common::Timestamp;
    use octet_notes::{Kind, NoteId};

    use super::*;

    /// A letter for each note's window, a capital if it is pending. Returns the chosen one's position.
    fn chosen(windows: &str, asker: Option<&str>) -> Option<usize> {
        let note = |window: char| Note {
            window: Some(window.to_lowercase().to_string()),
            woken: window.is_lowercase(),
            ..Note::new(NoteId::random(), Kind::Nap, Timestamp::now(), String::new())
        };
        let notes: Vec<_> = windows.chars().map(note).collect();
        let chosen = one(&Vec::from_iter(&notes), asker)?;
        notes.iter().position(|note| note == chosen)
    }

    #[test]
    fn the_windows_own_then_the_only_one_and_else_none() {
        for (windows, asker, expected) in [
            ("BA", Some("a"), Some(1)),
            ("AAB", Some("a"), Some(0)),
            ("ba", Some("a"), Some(1)),
            ("Ba", Some("a"), None),
            ("BA", Some("c"), None),
            ("BA", None, None),
            ("bA", None, Some(1)),
            ("b", None, Some(0)),
            ("ba", None, None),
            ("", Some("a"), None),
        ] {
            assert_eq!(chosen(windows, asker), expected, "{windows} {asker:?}");
        }
    }
}

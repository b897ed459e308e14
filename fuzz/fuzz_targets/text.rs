//! What users and models write: notes, searches, settings, and text with secrets in it.

#![no_main]

use octet_common::{Timestamp, settings::catalog, text};
use octet_notes::{Note, NoteId};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let note = Note::parse(NoteId::random(), input, Timestamp::from_unix(0));
    let _ = (note.title(), note.due(), note.todos().count(), note.to_text());
    let (masked, findings) = octet_secrets::mask(input);
    assert!(!findings.is_empty() || masked == input);
    let query = octet_search::Query::new(input.lines().next().unwrap_or_default());
    let _ = (query.rank(&[query.tally(&[(1.0, input)])]), query.best_line(input));
    assert!(!text::printable(input).contains(char::is_control));
    for spec in catalog::ALL {
        let _ = (spec.check)(input);
    }
});

//! What a host sends to a hook or the status line.

#![no_main]

use octet_host::{Host, hook::{Event, status::Status}};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(event) = Event::parse(input) {
        let _ = (Host::ALL.map(|host| event.skill(host)), event.file_read(), event.window());
        // It becomes the name of a file.
        let id = event.session_id.as_str();
        assert!(!id.is_empty() && !id.contains(['/', '\\']) && !id.starts_with('.'));
    }
    let _ = serde_json::from_slice::<Status>(input);
});

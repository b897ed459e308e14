//! Every reader of a log, as either host's.

#![no_main]

use std::io::Write;

use octet_common::Timestamp;
use octet_host::Host;
use octet_transcript::{Depth, Transcript, bill::Bill, claude::thread, story::Story, tab::Tab};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(input).unwrap();
    let _ = Transcript::open(file.path(), None);
    thread::result_of(file.as_file(), 0, "toolu_1").unwrap();
    for host in Host::ALL {
        let log = Transcript::open(file.path(), Some(host)).unwrap();
        for depth in [Depth::Latest, Depth::Recent, Depth::Whole] {
            let reading = log.read(depth).unwrap();
            let _ = (reading.pace(), reading.cache_expires_at().map(|at| at.to_string()));
        }
        log.header().unwrap();
        log.first_prompt().unwrap();
        log.compacted_since(0).unwrap();
        log.limits().unwrap();
        log.prompt_is_automatic(Timestamp::now()).unwrap();
        log.start_of_turn(None).unwrap();
        log.still_has_added("Attic").unwrap();
        Tab::default().read_on(&log).unwrap();
        log.timeline(|_| {}).unwrap();
        Bill::read(host, "log", input).unwrap();
        Story::read(&[(log, input.len() as u64)]).unwrap();
    }
});

//! The history that `tune` is given.

use std::{path::Path, time::Duration};

use time::{OffsetDateTime, format_description::well_known::Rfc3339};

use crate::{Sandbox, fixture::stamp};

/// When a turn really began, and how long all pauses up to it would have taken.
pub type Clock = Vec<(OffsetDateTime, Duration)>;

/// Turns the played session into the history of a user who had it twice, with its recorded pauses.
pub fn make(sandbox: &Sandbox, log: &Path, session: &str, clock: &Clock) {
    let side_log = log.with_extension("").join("subagents/model-calls/calls.jsonl.record");
    let length = clock.last().unwrap().1 + Duration::from_secs(2 * 86_400);
    let twin = format!("{}0000", &session[..session.len() - 4]);
    for path in [log, &side_log].into_iter().filter(|path| path.exists()) {
        let text = sandbox.read(path);
        let earlier =
            ["msg_", "req_", "resp_"].iter().fold(text.replace(session, &twin), |text, start| {
                text.replace(&format!("\"{start}"), &format!("\"{start}0"))
            });
        sandbox.write(path, retimed(&text, clock, length));
        sandbox.write(
            path.to_str().unwrap().replace(session, &twin),
            retimed(&earlier, clock, length * 2),
        );
    }
}

/// Tune expects no suggestions in a headless session, and this one has had them as a window does.
pub fn as_if_in_a_window(sandbox: &Sandbox, log: &Path) {
    let text = sandbox.read(log).replace(r#""entrypoint":"sdk-cli""#, r#""entrypoint":"cli""#);
    sandbox.write(log, text);
}

/// Takes a session out of the history again.
pub fn forget(sandbox: &Sandbox, log: &Path) {
    let side_logs = log.with_extension("");
    fs_err::remove_file(log).unwrap();
    if side_logs.exists() {
        fs_err::remove_dir_all(side_logs).unwrap();
    }
    fs_err::remove_file(sandbox.octet_home().join("ledger.sqlite")).unwrap();
}

fn retimed(log: &str, clock: &Clock, ago: Duration) -> String {
    let key = "\"timestamp\":\"";
    let mut parts = log.split(key);
    let mut text = parts.next().unwrap().to_owned();
    for (time, rest) in parts.map(|part| part.split_at(24)) {
        let time = OffsetDateTime::parse(time, &Rfc3339).unwrap();
        let paused = clock
            .iter()
            .rfind(|(began, _)| *began <= time)
            .map_or(Duration::ZERO, |(_, paused)| *paused);
        text += &format!("{key}{}{rest}", stamp(time + paused - ago));
    }
    text
}

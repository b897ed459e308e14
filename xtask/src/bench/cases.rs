//! What the benchmark times. Each binary's cases tell one session's story, in order.

use anyhow::Result;
use octet_tests::{
    Usage,
    fixture::{ClaudeLog, CodexLog, Log, filler},
};
use serde_json::{Value, json};

use super::stand::{
    Hook,
    Path::{Rare, Usual},
    Stand,
};

/// A longer log repeats this much, which is far quicker than making up more.
const UNIQUE_BYTES: u64 = 5_000_000;

pub fn all(stand: &mut Stand, bytes: u64) -> Result<()> {
    let (mut claude, mut codex) = (log::<ClaudeLog>(stand, bytes)?, log::<CodexLog>(stand, bytes)?);
    saturation_check(stand, &mut claude)?;
    saturation_check(stand, &mut codex)?;
    read_dedup(stand, &mut claude)?;
    gate_and_notes(stand, &mut claude)?;
    gate_and_notes(stand, &mut codex)?;
    compact_queue(stand, &mut claude)?;
    compact_queue(stand, &mut codex)
}

fn log<L: Log>(stand: &Stand, bytes: u64) -> Result<L> {
    let mut log = L::new(&stand.sandbox);
    let block = fs_err::read(log.grow_to(bytes.min(UNIQUE_BYTES)).path())?;
    for _ in 1..bytes / UNIQUE_BYTES {
        log.raw(&block);
    }
    // Or the system would write it out while we measure.
    fs_err::OpenOptions::new().append(true).open(log.path())?.sync_all()?;
    Ok(log)
}

/// A turn with three tool calls, as it stands on disk when Stop fires: Claude Code has not yet
/// written the answer.
fn work<L: Log>(log: &mut L, tokens: u64) -> &mut L {
    log.prompt(&filler(1, 200));
    for size in [600, 6000, 1500] {
        log.shell("make check", &filler(2, size), 0, Usage::warm(tokens));
    }
    if L::HOST == "codex" { log.answer(&filler(3, 900), Usage::warm(tokens)) } else { log }
}

fn saturation_check<L: Log>(stand: &mut Stand, log: &mut L) -> Result<()> {
    for (path, what, tokens, says) in [
        (Rare, "first sight of a session", 90_000, ""),
        (Usual, "below the thresholds", 100_000, ""),
        (Rare, "a warning", 250_000, "Context is"),
        (Usual, "already warned", 260_000, ""),
    ] {
        let event = work(log, tokens).event("Stop");
        let hook = Hook { binary: "saturation-check", host: L::HOST, event, says };
        stand.time(path, &format!("{what}, {}", L::HOST), &hook)?;
    }
    Ok(())
}

fn read_dedup(stand: &mut Stand, log: &mut ClaudeLog) -> Result<()> {
    let hook = |event: &Value, says| Hook {
        binary: "read-dedup",
        host: "claude",
        event: event.clone(),
        says,
    };
    let text = filler(4, 8000);
    // These are in the hook's memory only, so that the transcript keeps its size.
    let mut earlier = log.read("/earlier", &text, ..);
    for number in 0..100 {
        earlier["tool_response"]["file"]["filePath"] = format!("/earlier-{number}").into();
        stand.call(&hook(&earlier, ""))?;
    }
    let first = log.read("/project/src/main.rs", &text, ..);
    stand.time(Usual, "a new 8 KB file, after 100 others", &hook(&first, ""))?;

    work(log.deliver(&first), 20_000);
    let mut again = log.read("/project/src/main.rs", &text, ..);
    stand.time(Rare, "a hit", &hook(&again, "left out"))?;
    again["tool_use_id"] = "toolu_again".into();
    stand.time(Rare, "asked again", &hook(&again, ""))?;

    let mut start = log.event("SessionStart");
    start["source"] = "compact".into();
    stand.time(Usual, "after a compaction", &hook(&start, ""))
}

fn gate_and_notes<L: Log>(stand: &mut Stand, log: &mut L) -> Result<()> {
    let host = L::HOST;
    work(log, 150_000).answer(&filler(3, 900), Usage::warm(150_000));
    let mut event = log.event("UserPromptSubmit");
    event["prompt"] = filler(5, 200).into();
    let prompt = |binary| Hook { binary, host, event: event.clone(), says: "" };
    stand.time(Usual, &format!("a warm cache, {host}"), &prompt("cache-age-gate"))?;
    if host == "codex" {
        return stand.time(Usual, "an ordinary prompt, codex", &prompt("nap-note"));
    }
    for _ in 0..100 {
        let save = stand.sandbox.run(stand.sandbox.bin("nap-note"), ["save"]);
        save.stdin(filler(6, 6000)).output().success();
    }
    let mut event = log.event("SessionStart");
    event["source"] = "startup".into();
    let start = Hook { binary: "nap-note", host, event, says: "is waiting" };
    stand.time(Rare, "the first start after a new note, of 100", &start)?;
    stand.time(Usual, "a start with a pending note", &start)
}

fn compact_queue<L: Log>(stand: &mut Stand, log: &mut L) -> Result<()> {
    let host = L::HOST;
    let hook = |event| Hook { binary: "compact-queue", host, event, says: "" };
    if host == "claude" {
        let turn = json!({"session": log.id(), "event": "turn", "idle": false, "attended": true});
        let step = stand.sandbox.run(stand.sandbox.bin("compact-queue"), ["step"]);
        step.stdin(turn.to_string()).output().success();
    } else {
        // A daemon's socket, and a watcher that an earlier turn has started.
        stand.sandbox.write(".codex/app-server-control/app-server-control.sock", "");
        stand.time(Usual, "an ordinary prompt, codex", &hook(log.event("UserPromptSubmit")))?;
    }
    let watcher = format!(".octet/state/compact-queue/{}.watch", log.id());
    let watcher = std::fs::File::open(stand.sandbox.write(watcher, ""))?;
    watcher.lock()?;
    let stop = hook(work(log, 105_000).event("Stop"));
    // The first may give the hint about the automatic mode.
    let first = stand.sandbox.run(stand.sandbox.bin(stop.binary), ["on-event", "--host", host]);
    first.stdin(stop.event.to_string()).output().success();
    stand.time(Usual, &format!("nothing queued, {host}"), &stop)
}

/// Commands whose work grows with their input, each with its own target.
pub fn commands(stand: &mut Stand) -> Result<()> {
    handoff::<ClaudeLog>(stand)?;
    handoff::<CodexLog>(stand)
}

fn handoff<L: Log>(stand: &mut Stand) -> Result<()> {
    let name = format!("nap-note: a handoff from 50 MB, {}", L::HOST);
    if !stand.wants(&name) {
        return Ok(());
    }
    let mut command = stand.sandbox.command(stand.sandbox.bin("nap-note"));
    let mut log = L::new(&stand.sandbox);
    command.args(["save", "--from-transcript"]).arg(log.grow_to(50_000_000).path());
    stand.time_command(&name, 100.0, &mut command, "Saved")
}

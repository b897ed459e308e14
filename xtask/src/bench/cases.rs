//! What the benchmark times. Each binary's cases tell one session's story, in order.

use anyhow::Result;
use octet_tests::{
    Usage,
    fixture::{ClaudeLog, CodexLog, Log, filler, sample},
};
use serde_json::{Value, json};

use super::installation::{
    Hook, Installation,
    Path::{Rare, Usual},
};

/// A longer log repeats this much, which is far quicker than making up more.
const UNIQUE_BYTES: u64 = 5_000_000;

pub fn all(octet: &mut Installation, bytes: u64) -> Result<()> {
    let (mut claude, mut codex) = (log::<ClaudeLog>(octet, bytes)?, log::<CodexLog>(octet, bytes)?);
    saturation_check(octet, &mut claude)?;
    saturation_check(octet, &mut codex)?;
    read_dedup(octet, &mut claude)?;
    gate_and_notes(octet, &mut claude)?;
    gate_and_notes(octet, &mut codex)?;
    compact_queue(octet, &mut claude)?;
    compact_queue(octet, &mut codex)?;
    status_line(octet, &mut claude)?;
    cost_line(octet, &mut claude)?;
    cost_line(octet, &mut codex)?;
    attic_store(octet, &claude)
}

fn log<L: Log>(octet: &Installation, bytes: u64) -> Result<L> {
    let mut log = L::new(&octet.sandbox);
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

fn saturation_check<L: Log>(octet: &mut Installation, log: &mut L) -> Result<()> {
    for (path, what, tokens, says) in [
        (Rare, "first sight of a session", 90_000, ""),
        (Usual, "below the thresholds", 100_000, ""),
        (Rare, "a warning", 250_000, "Context is"),
        (Usual, "already warned", 260_000, ""),
    ] {
        let event = work(log, tokens).event("Stop");
        let hook = Hook { binary: "saturation-check", host: L::HOST, event, says };
        octet.time(path, &format!("{what}, {}", L::HOST), &hook)?;
    }
    Ok(())
}

fn read_dedup(octet: &mut Installation, log: &mut ClaudeLog) -> Result<()> {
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
        octet.call(&hook(&earlier, ""))?;
    }
    let first = log.read("/project/src/main.rs", &text, ..);
    octet.time(Usual, "a new 8 KB file, after 100 others", &hook(&first, ""))?;

    work(log.deliver(&first), 20_000);
    let mut again = log.read("/project/src/main.rs", &text, ..);
    octet.time(Rare, "a hit", &hook(&again, "left out"))?;
    again["tool_use_id"] = "toolu_again".into();
    octet.time(Rare, "asked again", &hook(&again, ""))?;

    let mut start = log.event("SessionStart");
    start["source"] = "compact".into();
    octet.time(Usual, "after a compaction", &hook(&start, ""))
}

fn gate_and_notes<L: Log>(octet: &mut Installation, log: &mut L) -> Result<()> {
    let host = L::HOST;
    work(log, 150_000).answer(&filler(3, 900), Usage::warm(150_000));
    let mut event = log.event("UserPromptSubmit");
    event["prompt"] = filler(5, 200).into();
    let prompt = |binary| Hook { binary, host, event: event.clone(), says: "" };
    octet.time(Usual, &format!("a warm cache, {host}"), &prompt("cache-age-gate"))?;
    if host == "codex" {
        octet.time(Usual, "an ordinary prompt, codex", &prompt("usage-checkup"))?;
        octet.time(Usual, "an ordinary prompt, codex", &prompt("pulse-line"))?;
        return octet.time(Usual, "an ordinary prompt, codex", &prompt("nap-note"));
    }
    for _ in 0..100 {
        let save = octet.sandbox.run(octet.sandbox.bin("nap-note"), ["save"]);
        save.stdin(filler(6, 6000)).output().success();
    }
    let start = Hook { binary: "nap-note", host, event: startup(log), says: "is waiting" };
    octet.time(Rare, "the first start after a new note, of 100", &start)?;
    octet.time(Usual, "a start with a pending note", &start)
}

fn compact_queue<L: Log>(octet: &mut Installation, log: &mut L) -> Result<()> {
    let host = L::HOST;
    let hook = |event| Hook { binary: "compact-queue", host, event, says: "" };
    if host == "claude" {
        sample::join_as_the_mod(&octet.sandbox, log);
    } else {
        // A daemon's socket, and a watcher that an earlier turn has started.
        octet.sandbox.write(".codex/app-server-control/app-server-control.sock", "");
        octet.time(Usual, "an ordinary prompt, codex", &hook(log.event("UserPromptSubmit")))?;
    }
    let watcher = format!(".octet/state/compact-queue/{}.watch", log.id());
    let watcher = std::fs::File::open(octet.sandbox.write(watcher, ""))?;
    watcher.lock()?;
    let stop = hook(work(log, 105_000).event("Stop"));
    // The first may give the hint about the automatic mode.
    let first = octet.sandbox.run(octet.sandbox.bin(stop.binary), ["on-event", "--host", host]);
    first.stdin(stop.event.to_string()).output().success();
    octet.time(Usual, &format!("nothing queued, {host}"), &stop)
}

/// What Claude Code gives its status line after a subscriber's response, so many seconds from now.
pub fn status(log: &ClaudeLog, seconds: u64) -> Value {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() + seconds;
    let project = &log.event("Stop")["cwd"];
    json!({
        "session_id": log.id(), "transcript_path": log.path(), "cwd": project, "version": "2.1.358",
        "model": {"id": "claude-opus-5-6", "display_name": "Opus 5.6"},
        "workspace": {"current_dir": project, "project_dir": project, "added_dirs": []},
        "output_style": {"name": "default"},
        "cost": {"total_cost_usd": 3.42, "total_duration_ms": 5067, "total_api_duration_ms": 186, "total_lines_added": 0, "total_lines_removed": 0},
        "context_window": {
            "total_input_tokens": 150_010, "total_output_tokens": 50, "context_window_size": 1_000_000, "used_percentage": 38, "remaining_percentage": 62,
            "current_usage": {"input_tokens": 10, "output_tokens": 50, "cache_creation_input_tokens": 1000, "cache_read_input_tokens": 149_000},
        },
        "prompt_cache": {"warm": true, "caching_observed": true, "ttl": "1h", "expires_at": now + 3600, "requests": 5, "misses": 0, "hit_ratio": 0.95},
        "rate_limits": {
            "five_hour": {"used_percentage": 40, "resets_at": now + 7200},
            "seven_day": {"used_percentage": 31, "resets_at": now + 200_000},
        },
        "exceeds_200k_tokens": false, "fast_mode": false,
    })
}

fn status_line(octet: &mut Installation, log: &mut ClaudeLog) -> Result<()> {
    let render = |event| Hook { binary: "pulse-line", host: "", event, says: "cache" };
    octet.call(&render(status(log, 0)))?;
    let mut newer = status(log, 5);
    octet.time(Usual, "a render after a new response", &render(newer.clone()))?;
    octet.time(Usual, "a render while idle", &render(newer.clone()))?;
    newer["prompt_cache"] = Value::Null;
    log.turn(150_000);
    octet.time(Usual, "a render after a resume", &render(newer))
}

fn cost_line<L: Log>(octet: &mut Installation, log: &mut L) -> Result<()> {
    let host = L::HOST;
    let stop = |log: &mut L, says| {
        work(log, 150_000);
        if host == "claude" {
            log.answer(&filler(3, 900), Usage::warm(150_000));
        }
        Hook { binary: "pulse-line", host, event: log.event("Stop"), says }
    };
    if host == "claude" {
        octet.time(Usual, "the cost line off, claude", &stop(log, ""))?;
        octet.sandbox.configure("pulse-line.claude_cost_line", "true");
    }
    octet.time(Rare, &format!("the first cost line, {host}"), &stop(log, "4 calls"))?;
    octet.time(Usual, &format!("a cost line of 4 calls, {host}"), &stop(log, "4 calls"))
}

/// Lays down an attic as a checkout would.
pub fn attic(octet: &Installation, items: u64) {
    let mut index = "# Attic index\n\n".to_owned();
    for number in 0..items {
        let pin = if number % (items / 10) == 0 { "pinned: true\n" } else { "" };
        let head = format!(
            "title: Finding {number}\nkind: finding\ndate: 2026-01-02\ntags: [one, two]\n{pin}"
        );
        let text = format!("---\n{head}---\n\n{} topic{number}\n", filler(number, 600));
        octet.sandbox.write(format!("project/.attic/items/finding-{number}.md"), text);
        index += &format!(
            "- [finding-{number}](items/finding-{number}.md) · finding · The point of it, in one line of ordinary length\n"
        );
    }
    octet.sandbox.write("project/.attic/INDEX.md", index);
}

pub fn startup(log: &impl Log) -> Value {
    let mut event = log.event("SessionStart");
    event["source"] = "startup".into();
    event
}

fn attic_store(octet: &mut Installation, log: &ClaudeLog) -> Result<()> {
    let hook = |event, says| Hook { binary: "attic-store", host: "claude", event, says };
    octet.time(Usual, "an ordinary prompt", &hook(log.event("UserPromptSubmit"), ""))?;
    octet.time(Usual, "a start without an attic", &hook(startup(log), ""))?;
    attic(octet, 100);
    let start = hook(startup(log), "Pinned:");
    octet.time(Rare, "the first start after a pull, 100 items", &start)?;
    octet.time(Usual, "a start with 100 items", &start)
}

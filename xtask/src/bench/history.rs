//! usage-checkup's daily report on a large history, beside ccusage's.

use std::ops::Range;

use anyhow::Result;
use octet_tests::fixture::{ClaudeLog, Log};

use super::{
    installation::{Installation, Timed, median},
    peers,
};

const SESSION_BYTES: u64 = 5_000_000;
const MAX_MEMORY: u64 = 64_000_000;
const RUNS: usize = 7;

pub fn reports(octet: &mut Installation) -> Result<()> {
    if !octet.wants("usage-checkup: a daily report") {
        return Ok(());
    }
    let (ours, ccusage) = (octet.sandbox.bin("usage-checkup"), peers::native("ccusage")?);
    let ledger = octet.sandbox.octet_home().join("ledger.sqlite");
    let _ = fs_err::remove_dir_all(octet.sandbox.claude_home().join("projects"));
    let mut smaller = None::<(f64, Option<u64>)>;
    for (label, sessions) in [("100 MB", 0..20), ("1 GB", 20..200)] {
        add_sessions(octet, sessions)?;
        let command = |program, args: &[&str]| {
            let mut command = octet.sandbox.command(program);
            command.args(args);
            command
        };
        let (mut times, theirs) = ([(); 3].map(|()| Vec::new()), ["claude", "daily", "--offline"]);
        for _ in 0..RUNS {
            let _ = fs_err::remove_file(&ledger);
            let report = || (command(&ours, &["report", "--host", "claude"]), "total");
            let all =
                octet.race(1, [report(), report(), (command(&ccusage, &theirs), "Total")], "")?;
            times.iter_mut().zip(all).for_each(|(times, ms)| times.push(ms));
        }
        fs_err::remove_file(&ledger)?;
        let memory = octet.memory(&ours, &["report", "--host", "claude"], "")?;
        let their_memory = octet.memory(&ccusage, &theirs, "")?;
        let [first, repeat, peer] = times.map(median);

        let within = |bytes: Option<u64>| {
            bytes.map(|it| format!(", in {:.0} MB", it as f64 / 1e6)).unwrap_or_default()
        };
        let name = format!("usage-checkup: a daily report on {label}");
        let target = |factor: f64| smaller.map(|_| peer / factor);
        octet.commands.extend([
            Timed {
                name: format!("{name}, the first{}", within(memory)),
                ms: first,
                target_ms: target(5.0),
            },
            Timed { name: format!("{name}, a repeat"), ms: repeat, target_ms: target(50.0) },
            Timed {
                name: format!("ccusage 20.0.24 daily, offline, on {label}{}", within(their_memory)),
                ms: peer,
                target_ms: None,
            },
        ]);
        if memory > Some(MAX_MEMORY) {
            octet.misses.push(format!("{name}: its memory"));
        }
        if smaller.is_some_and(|(ms, bytes)| first > ms * 10.0 || memory > bytes.map(|it| it * 10))
        {
            octet.misses.push(format!("{name}: it grows faster than the history"));
        }
        smaller = Some((first, memory));
    }
    limits(octet)?;
    tune(octet)
}

/// On the 1 GB that the ledger has by now. A fifth more than a report allows for noise.
fn limits(octet: &mut Installation) -> Result<()> {
    let command = |name: &str| {
        let mut command = octet.sandbox.command(octet.sandbox.bin("usage-checkup"));
        command.args([name, "--host", "claude"]);
        command
    };
    let [report, ms] =
        octet.race(RUNS, [(command("report"), "total"), (command("limits"), "5-hour")], "")?;
    let name = "usage-checkup: limits on the same 1 GB".into();
    octet.commands.push(Timed { name, ms, target_ms: Some(report * 1.2) });
    Ok(())
}

fn tune(octet: &mut Installation) -> Result<()> {
    let mut command = octet.sandbox.command(octet.sandbox.bin("octet"));
    command.args(["tune", "--dry-run", "--host", "claude"]);
    let [ms] = octet.race(RUNS, [(command, "Claude Code: ")], "")?;
    octet.commands.push(Timed {
        name: "octet tune on the same 1 GB".into(),
        ms,
        target_ms: Some(2000.0),
    });
    Ok(())
}

/// Copies of one session, each with ids of its own.
fn add_sessions(octet: &Installation, numbers: Range<u32>) -> Result<()> {
    let mut log = ClaudeLog::new(&octet.sandbox);
    let path = log.model("claude-opus-4-6").grow_to(SESSION_BYTES).path();
    let (text, id) = (fs_err::read_to_string(&path)?, log.id());
    fs_err::remove_file(&path)?;
    let ids = ["\"msg_", "\"req_"]
        .iter()
        .flat_map(|start| text.match_indices(start).map(|(at, _)| at + start.len()));
    let places = Vec::from_iter(ids.chain(text.match_indices(&id).map(|(at, _)| at)));
    let mut bytes = text.clone().into_bytes();
    for number in numbers {
        let mark = format!("{number:08x}");
        places.iter().for_each(|&at| bytes[at..at + 8].copy_from_slice(mark.as_bytes()));
        let copy =
            octet.sandbox.write(path.with_file_name(format!("{mark}{}.jsonl", &id[8..])), &bytes);
        fs_err::OpenOptions::new().append(true).open(copy)?.sync_all()?;
    }
    Ok(())
}

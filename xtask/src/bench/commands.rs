//! Commands whose work grows with their input, and comparisons with peers. Each has its own target.

use anyhow::Result;
use octet_tests::fixture::{ClaudeLog, CodexLog, Log};

use super::{
    cases, peers,
    stand::{Stand, Timed},
};

pub fn all(stand: &mut Stand) -> Result<()> {
    status_lines(stand)?;
    longest_wait(stand)?;
    large_attic(stand)?;
    handoff::<ClaudeLog>(stand)?;
    handoff::<CodexLog>(stand)
}

fn handoff<L: Log>(stand: &mut Stand) -> Result<()> {
    let name = format!("nap-note: a handoff from 50 MB, {}", L::HOST);
    if stand.wants(&name) {
        let mut command = stand.sandbox.command(stand.sandbox.bin("nap-note"));
        let mut log = L::new(&stand.sandbox);
        command.args(["save", "--from-transcript"]).arg(log.grow_to(50_000_000).path());
        let [ms] = stand.race(11, [(command, "Saved")], "")?;
        stand.commands.push(Timed { name, ms, target_ms: Some(100.0) });
    }
    Ok(())
}

fn status_lines(stand: &mut Stand) -> Result<()> {
    let name = "pulse-line: a render on 3.5 MB, 15 times faster than ccline";
    if !stand.wants(name) {
        return Ok(());
    }
    let sandbox = &stand.sandbox;
    let status = cases::status(ClaudeLog::new(sandbox).grow_to(3_500_000), 0).to_string();
    // ccline also shows the branch.
    sandbox.run("git", ["init"]).output().success();
    let (ccline, ccusage) = (peers::native("ccline")?, peers::native("ccusage")?);
    let ours = (sandbox.command(sandbox.bin("pulse-line")), "cache");
    // Ours and the empty program each follow ccline, which leaves the processor's caches cold.
    let (empty, theirs) =
        ((sandbox.command(sandbox.bin("empty")), ""), || (sandbox.command(&ccline), "tokens"));
    let [ours, ccline, empty, _] = stand.race(201, [ours, theirs(), empty, theirs()], &status)?;
    let ccusage = |cache| {
        let mut command = sandbox.command(&ccusage);
        command.args(["statusline", "--offline", cache]);
        (command, "session")
    };
    let [cached, uncached] =
        stand.race(51, [ccusage("--cache"), ccusage("--no-cache")], &status)?;
    let rows = [
        (name, ours, Some(ccline / 15.0)),
        ("ccline 1.1.2, on the same input", ccline, None),
        ("the empty program, in the same turns", empty, None),
        ("ccusage 20.0.24 statusline, offline and cached", cached, None),
        ("ccusage 20.0.24 statusline, offline and uncached", uncached, None),
    ];
    stand.commands.extend(rows.map(|(name, ms, target_ms)| Timed {
        name: name.into(),
        ms,
        target_ms,
    }));
    Ok(())
}

fn longest_wait(stand: &mut Stand) -> Result<()> {
    let name = "pulse-line: a cost line whose last row never comes";
    if stand.wants(name) {
        let mut command = stand.sandbox.command(stand.sandbox.bin("pulse-line"));
        command.arg("on-event").env("OCTET_PULSE_LINE_CLAUDE_COST_LINE", "true");
        let event = ClaudeLog::new(&stand.sandbox).prompt("go").event("Stop").to_string();
        let [ms] = stand.race(5, [(command, "")], &event)?;
        stand.commands.push(Timed { name: name.into(), ms, target_ms: Some(300.0) });
    }
    Ok(())
}

fn large_attic(stand: &mut Stand) -> Result<()> {
    if !stand.wants("attic-store: 10,000 items") {
        return Ok(());
    }
    cases::attic(stand, 10_000);
    let start = cases::startup(&ClaudeLog::new(&stand.sandbox)).to_string();
    for (what, runs, line, says, target_ms) in [
        ("the first start after a pull", 1, "on-event", "Pinned:", None),
        ("a stash", 11, "stash --slug new --body text", "Stashed", None),
        ("a start", 101, "on-event", "- new", Some(3.0)),
        (
            "a recall by words",
            11,
            "recall parsing results topic4321",
            "attic:finding-4321 ",
            Some(150.0),
        ),
    ] {
        let mut command = stand.sandbox.command(stand.sandbox.bin("attic-store"));
        command.args(line.split(' '));
        let [ms] = stand.race(runs, [(command, says)], &start)?;
        stand.commands.push(Timed {
            name: format!("attic-store: 10,000 items, {what}"),
            ms,
            target_ms,
        });
    }
    Ok(())
}

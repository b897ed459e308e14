//! Commands whose work grows with their input, and comparisons with peers. Each has its own target.

use anyhow::Result;
use octet_tests::fixture::{ClaudeLog, CodexLog, Log};

use super::{
    cases,
    installation::{Installation, Timed},
    peers,
};

pub fn all(octet: &mut Installation) -> Result<()> {
    status_lines(octet)?;
    longest_wait(octet)?;
    large_attic(octet)?;
    handoff::<ClaudeLog>(octet)?;
    handoff::<CodexLog>(octet)
}

fn handoff<L: Log>(octet: &mut Installation) -> Result<()> {
    let name = format!("nap-note: a handoff from 50 MB, {}", L::HOST);
    if octet.wants(&name) {
        let mut command = octet.sandbox.command(octet.sandbox.bin("nap-note"));
        let mut log = L::new(&octet.sandbox);
        command.args(["save", "--from-transcript"]).arg(log.grow_to(50_000_000).path());
        let [ms] = octet.race(11, [(command, "Saved")], "")?;
        octet.commands.push(Timed { name, ms, target_ms: Some(100.0) });
    }
    Ok(())
}

fn status_lines(octet: &mut Installation) -> Result<()> {
    let name = "pulse-line: a render on 3.5 MB, beside its peers";
    if !octet.wants(name) {
        return Ok(());
    }
    let sandbox = &octet.sandbox;
    let status = cases::status(ClaudeLog::new(sandbox).grow_to(3_500_000), 0).to_string();
    // ccline also shows the branch.
    sandbox.run("git", ["init"]).output().success();
    let (ccline, ccusage) = (peers::native("ccline")?, peers::native("ccusage")?);
    let ours = (sandbox.command(sandbox.bin("pulse-line")), "cache");
    // Ours and the empty program each follow ccline, which leaves the processor's caches cold.
    let (empty, theirs) =
        ((sandbox.command(sandbox.bin("empty")), ""), || (sandbox.command(&ccline), "tokens"));
    let [ours, ccline, empty, _] = octet.race(201, [ours, theirs(), empty, theirs()], &status)?;
    let ccusage = |cache| {
        let mut command = sandbox.command(&ccusage);
        command.args(["statusline", "--offline", cache]);
        (command, "session")
    };
    let [cached, uncached] =
        octet.race(51, [ccusage("--cache"), ccusage("--no-cache")], &status)?;
    let ccline_name = format!("ccline 1.1.2 on the same input, {:.0} times as long", ccline / ours);
    let rows = [
        (name, ours, None),
        (&ccline_name, ccline, None),
        ("the empty program, in the same turns", empty, None),
        ("ccusage 20.0.24 statusline, offline and cached", cached, None),
        ("ccusage 20.0.24 statusline, offline and uncached", uncached, None),
    ];
    octet.commands.extend(rows.map(|(name, ms, target_ms)| Timed {
        name: name.into(),
        ms,
        target_ms,
    }));
    Ok(())
}

fn longest_wait(octet: &mut Installation) -> Result<()> {
    let name = "pulse-line: a cost line whose last row never comes";
    if octet.wants(name) {
        let mut command = octet.sandbox.command(octet.sandbox.bin("pulse-line"));
        command.arg("on-event").env("OCTET_PULSE_LINE_CLAUDE_COST_LINE", "true");
        let event = ClaudeLog::new(&octet.sandbox).prompt("go").event("Stop").to_string();
        let [ms] = octet.race(5, [(command, "")], &event)?;
        octet.commands.push(Timed { name: name.into(), ms, target_ms: Some(300.0) });
    }
    Ok(())
}

fn large_attic(octet: &mut Installation) -> Result<()> {
    if !octet.wants("attic-store: 10,000 items") {
        return Ok(());
    }
    cases::attic(octet, 10_000);
    let start = cases::startup(&ClaudeLog::new(&octet.sandbox)).to_string();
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
        let mut command = octet.sandbox.command(octet.sandbox.bin("attic-store"));
        command.args(line.split(' '));
        let [ms] = octet.race(runs, [(command, says)], &start)?;
        octet.commands.push(Timed {
            name: format!("attic-store: 10,000 items, {what}"),
            ms,
            target_ms,
        });
    }
    Ok(())
}

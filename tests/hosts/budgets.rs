//! Counts the processes of a whole turn, and holds them to `tests/product/budgets.md`.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use octet_tests::budgets::{self, Count, Work};
use octet_tests::{BINARIES, Host, Sandbox, Step, on_both_hosts, wait_until};

const LOG: &str = "starts.log";
/// The mod starts processes on timers, of which the longest takes a second.
const TIMERS: Duration = Duration::from_millis(1500);

on_both_hosts!(a_turn_in_a_terminal_keeps_to_its_budget);

fn a_turn_in_a_terminal_keeps_to_its_budget<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    for binary in BINARIES.iter() {
        record_starts(&sandbox, binary);
    }
    let window = host.open();
    // The first turns also start what then runs for the whole session.
    for answer in ["First answer", "Second answer", "Third answer"] {
        sandbox.write(LOG, "");
        // On Codex, hooks follow each tool call and each request, and must start nothing.
        host.model().script((H::NAME == "codex").then(|| Step::shell("echo").context(60_000)));
        host.model().script([Step::say(answer).context(60_000)]);
        window.ask("Go on", answer);
        wait_until("the turn's end", || sandbox.read(LOG).contains(r#":"Stop""#));
        std::thread::sleep(TIMERS);
    }

    let starts = sandbox.read(LOG);
    println!("The turn started these, with this input:\n{starts}");
    let has_passed = |line: &str| line.contains(r#""octet_passed":true"#);
    assert_eq!(starts.lines().any(has_passed), H::NAME == "claude", "a prompt is judged once");
    let host = if H::NAME == "claude" { "Claude Code" } else { "Codex" };
    budgets::assert_within(&[Work {
        name: format!("A whole turn on {host}"),
        counts: vec![Count { of: "Processes", value: starts.lines().count() as u64 }],
    }]);
}

/// Puts a script in a program's place, which logs a line and then becomes the program.
/// The status line, which has no arguments, is not logged.
fn record_starts(sandbox: &Sandbox, binary: &str) {
    let (path, real) = (sandbox.bin(binary), sandbox.bin(&format!("{binary}.real")));
    fs_err::rename(&path, &real).unwrap();
    let script = format!(
        r#"#!/bin/sh
case $1 in
  '') exec '{real}' ;;
  on-event | step) input=$(cat) ;;
  *) echo "{binary} $*" >> '{log}'; exec '{real}' "$@" ;;
esac
printf '%s\n' "{binary} $* $input" >> '{log}'
exec '{real}' "$@" <<END
$input
END
"#,
        real = real.display(),
        log = sandbox.home().join(LOG).display(),
    );
    fs_err::write(&path, script).unwrap();
    fs_err::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
}

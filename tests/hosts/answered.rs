//! Looking costs nothing: the commands that only show something make no request, even on a cold cache.

use octet_tests::{Claude, Host, Kind, Sandbox, Step, on_both_hosts};

on_both_hosts!(terminal_without_a_mod_they_make_no_request);

/// Each with its arguments, and something that it shows.
const COMMANDS: [(&str, &str, &str); 8] = [
    ("oct-checkup", " causes", "fixed overhead"),
    ("oct-limits", " --show 3", "An inferred window"),
    ("oct-pulse", " status", "The cost line is"),
    ("oct-tune", " undo", "no tune to undo"),
    ("oct-wake", " --list", "has no notes"),
    ("oct-search", " first answer", "the assistant:"),
    ("attic-help", " please", "Saves the latest result"),
    ("attic-index", " --limit 5", "A stashed finding"),
];

/// Returns the last screen.
fn look_at_everything<H: Host>(sandbox: &Sandbox, host: &H, empties_the_box: bool) -> String {
    let stash =
        ["stash", "--title", "A stashed finding", "--hook", "A stashed finding", "--body", "Text"];
    sandbox.run(sandbox.bin("attic-store"), stash).output().success();
    host.model().script([Step::say("first answer").context(300_000)]);
    let window = host.open();
    window.ask("go", "first answer");
    sandbox.age(
        &host.transcript_with(if H::NAME == "claude" { "turn_duration" } else { "task_complete" }),
        180,
    );

    for (name, arguments, shown) in COMMANDS {
        println!("{}", window.ask(&format!("{}{arguments}", H::skill(name)), shown));
        if empties_the_box {
            window.keys(&["C-u"]);
        }
    }
    assert_eq!(host.model().requests(Kind::Main).len(), 1);
    // The gate has not been used up.
    window.send("a real prompt");
    window.wait_for("would re-read 300k tokens")
}

fn terminal_without_a_mod_they_make_no_request<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    host.disable_mod();
    look_at_everything(&sandbox, &host, H::NAME == "claude");
}

#[test]
fn terminal_with_the_mod_they_make_no_request_and_block_nothing() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let screen = look_at_everything(&sandbox, &claude, false);
    assert!(!screen.contains("blocked"), "{screen}");
}

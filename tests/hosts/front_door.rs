//! What a newcomer meets: the first session, bare `octet`, and the everyday commands.

use octet_tests::{Claude, Codex, Host, Kind, Sandbox, Step, manual, on_both_hosts};

use crate::compact_queue::outcome;

on_both_hosts!(
    terminal_only_the_first_watched_session_is_greeted,
    terminal_help_and_a_handoff_need_no_model,
    terminal_a_warm_session_is_compacted_on_request_and_a_cold_one_is_not,
);

const GREETING: &str = "Octet is on.";

fn terminal_only_the_first_watched_session_is_greeted<H: Host>() {
    let (_sandbox, host) = H::with_octet(&[]);
    host.ask("a headless run");
    host.model().script([Step::say("first answer"), Step::say("second answer")]);

    assert_eq!(host.open().ask("go", "first answer").matches(GREETING).count(), 1);
    assert!(!host.model().last_request().contains(GREETING));
    assert!(!host.open().ask("go", "second answer").contains(GREETING));
}

fn terminal_help_and_a_handoff_need_no_model<H: Host>() {
    let (_sandbox, host) = H::with_octet(&[]);
    host.model().script([Step::say("first answer"), Step::say("second answer")]);
    let window = host.open();
    window.ask("port the importer", "first answer");
    host.transcript_with("first answer");

    let help = window.ask(&format!("{} me", H::skill("oct-help")), "Did Octet stop a prompt?");
    assert_eq!(help.contains("oct-shed"), H::NAME == "claude", "{help}");
    let screen = window.ask(&format!("{} now", H::skill("oct-handoff")), "Saved handoff");
    assert_eq!(host.model().requests(Kind::Main).len(), 1);
    if H::NAME == "claude" {
        manual::assert_screen("Did Octet stop a prompt?", &help);
    }

    let id = &screen.split("Saved handoff ").nth(1).unwrap()[..8];
    window.clear("Saved handoff");
    window.ask(&format!("{} {id}", H::skill("oct-wake")), "second answer");
    assert!(host.model().last_request().contains("> port the importer"));
}

fn terminal_a_warm_session_is_compacted_on_request_and_a_cold_one_is_not<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    host.model().script([
        Step::say("first answer").context(120_000),
        Step::say("second answer").context(90_000),
    ]);
    let (window, command) = (host.open(), format!("{} keep the plan", H::skill("oct-compact")));
    window.ask("go", "first answer");
    host.transcript_with("first answer");

    window.ask(&command, "Compacting 120k tokens while the cache is warm, for about $");
    assert_eq!(outcome(&sandbox, 1)["state"], "compacted");
    assert!(host.model().wait_for(Kind::Compaction, 1).contains("keep the plan"));

    window.wait_for(if H::NAME == "claude" { "✓ Compacted" } else { "Context compacted" });
    window.ask("go on", "second answer");
    crate::whole_day::go_idle(&sandbox, &host, "second answer");
    window.ask(&command, "would first re-read 90k tokens");
    assert_eq!(host.model().requests(Kind::Compaction).len(), 1);
}

#[test]
fn terminal_the_menu_has_four_of_the_attics_commands() {
    let (_sandbox, claude) = Claude::with_octet(&[]);
    let window = claude.open();

    window.type_text("/attic");

    let menu = window.wait_for("/attic-stash");
    let listed =
        menu.lines().filter(|line| line.trim_start_matches([' ', '❯']).starts_with("/attic-"));
    assert_eq!(listed.count(), 3, "{menu}");
}

#[test]
fn bare_octet_knows_whether_codex_trusts_the_hooks() {
    let sandbox = Sandbox::new();
    let codex = Codex::new(&sandbox);
    sandbox.install(&[]).success();
    let overview = || sandbox.run(sandbox.bin("octet"), []).output().success().stdout;
    assert!(overview().contains("Next: In Codex, run /hooks"), "{}", overview());

    codex.trust_hooks();

    assert!(overview().starts_with("Octet is working in Codex."), "{}", overview());
}

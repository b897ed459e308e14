//! A week that goes off course, as a user who never runs a report sees it.

use octet_tests::{Host, Sandbox, Step, fixture::minutes_from_now, manual, on_both_hosts};

on_both_hosts!(terminal_a_week_that_will_not_last_is_warned_of_once);

const WARNING: &str = "Your weekly limit is";

fn terminal_a_week_that_will_not_last_is_warned_of_once<H: Host>() {
    let sandbox = Sandbox::new();
    let mut host = H::new(&sandbox);
    sandbox.install(&[]).success();
    host.subscribe();
    host.model().withhold_titles();
    host.trust_hooks();
    // Two days of the week have passed.
    let reset = minutes_from_now(5 * 1440);
    let answers = [("answer 1", 20), ("answer 2", 51), ("answer 3", 51), ("answer 4", 52)];
    host.model().script(answers.map(|(text, percent)| Step::say(text).week(percent, reset)));
    let (window, has_status_line) = (host.open_with(&[], 120), H::NAME == "claude");

    window.ask("go", "answer 1");
    if has_status_line {
        assert!(!window.wait_for("7d 20%").contains("cap in"));
    }
    assert!(!window.wait_until_idle().contains(WARNING));

    window.ask("go on", "answer 2");
    if has_status_line {
        window.wait_for("7d 51% ↻5.0d cap in 1.9d, 9%/day lasts");
    }
    // Claude Code may report a response's limits only after the turn's hooks have run.
    window.wait_until_idle();
    sandbox.wait_for_the_habit();
    window.ask("and on", "answer 3");
    let screen = window.wait_for(&format!("which change would help: {}", H::skill("oct-limits")));
    manual::assert_screen(WARNING, &screen.replace("$oct-", "/oct-"));

    window.wait_until_idle();
    window.ask("once more", "answer 4");
    let screen = window.wait_until_idle();
    println!("{screen}");
    assert_eq!(screen.matches(WARNING).count(), 1);

    // After a skill's bare name, Enter would only close Codex's list of skills.
    let command = format!("{} --show 1", H::skill("oct-limits"));
    let limits = window.ask(&command, "at your pace the weekly limit runs out");
    println!("{limits}");
    assert!(!sandbox.octet_home().join("errors.log").exists());
}

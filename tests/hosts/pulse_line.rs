//! pulse-line, installed.

use octet_tests::{Claude, Codex, Host, Step, Usage, on_both_hosts};
use serde_json::json;

on_both_hosts!(terminal_the_skill_switches_the_cost_line);

/// A call of about a dollar on either host's model.
fn dear(step: Step, cache_read: u64) -> Step {
    step.usage(Usage {
        input: 30_000,
        cache_read,
        cache_write_5m: 20_000,
        cache_write_1h: 0,
        output: 40_000,
    })
}

/// The dollars of each cost line on the screen.
fn lines(screen: &str) -> Vec<f64> {
    let starts = screen
        .lines()
        .filter(|line| line.contains(" call"))
        .filter_map(|line| line.split_once(" for "));
    starts.filter_map(|(start, _)| start.rsplit('$').next()?.parse().ok()).collect()
}

fn terminal_the_skill_switches_the_cost_line<H: Host>() {
    let (_sandbox, host) = H::with_octet(&[]);
    host.model().script(["first answer", "second answer", "third answer"].map(Step::say));
    let (window, by_default) = (host.open(), usize::from(H::NAME == "codex"));
    assert_eq!(lines(&window.ask("go", "first answer")).len(), by_default);

    window.ask(&format!("{} enable", H::skill("oct-pulse")), "The cost line is on");
    assert_eq!(lines(&window.ask("go", "second answer")).len(), by_default + 1);

    window.ask(&format!("{} disable", H::skill("oct-pulse")), "The cost line is off");
    assert_eq!(lines(&window.ask("go", "third answer")).len(), by_default + 1);
    assert!(!host.model().last_request().contains("for 1 call"));
}

#[test]
fn terminal_claude_codes_cost_lines_add_up_to_its_own_figure() {
    let (sandbox, claude) = Claude::with_octet(&["--only", "pulse-line"]);
    sandbox.configure("pulse-line.claude_cost_line", "true");
    let window = claude.open();
    claude.model().script([dear(Step::shell("echo"), 0), dear(Step::say("first answer"), 50_000)]);
    window.ask("go", "first answer");
    claude
        .model()
        .script_subagent("side job", [dear(Step::shell("echo"), 0), dear(Step::say("report"), 0)]);
    let turn = [Step::delegate("side job"), Step::say("waiting"), Step::say("second answer")];
    claude.model().script(turn.map(|step| dear(step, 100_000)));
    window.send("go");
    window.wait_for("finished");
    window.wait_for("second answer");
    let mut costs = lines(&window.wait_until_idle());
    claude.model().script_compaction([dear(Step::say("summary"), 100_000)]);
    let shown = lines(&window.compact::<Claude>()).len();
    claude.model().script([dear(Step::say("third answer"), 0)]);

    let screen = window.ask("go", "third answer");

    costs.extend(&lines(&screen)[shown..]);
    assert!(screen.contains("for a compaction") && !screen.contains("next line"), "{screen}");
    let sum: f64 = costs.iter().sum();
    assert!(sum > 9.0, "{costs:?}");
    window.wait_until(&format!("${sum} in the status line"), |screen| {
        let status = screen.lines().rfind(|line| line.contains("Opus 5.6 · "));
        let own = status.and_then(|line| line.rsplit('$').next()?.trim().parse::<f64>().ok());
        own.is_some_and(|own| (own - sum).abs() < 0.025)
    });
}

#[test]
fn terminal_codexs_cost_line_has_its_subagents_and_show_has_its_limits() {
    let (sandbox, codex) = Codex::with_octet(&["--only", "pulse-line"]);
    codex.model().script_subagent("side job", [dear(Step::say("report"), 0)]);
    let reset = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 86_400;
    let answer = dear(Step::say("first answer"), 50_000)
        .header("x-codex-primary-used-percent", 12)
        .header("x-codex-primary-window-minutes", 10_079)
        .header("x-codex-primary-reset-at", reset);
    codex.model().script([dear(Step::delegate("side job"), 0), answer]);

    let screen = codex.open().ask("go", "for subagents");

    assert!(screen.contains("out 120k"), "{screen}");
    let shown = sandbox.run(sandbox.bin("pulse-line"), ["show"]).output().success().stdout;
    assert!(shown.contains("140k 29% · cache 30m") && shown.contains("7d 12% ↻1.0d"), "{shown}");
}

#[test]
fn terminal_the_status_line_fits_and_is_right_after_a_resume() {
    let (sandbox, claude) = Claude::with_octet(&["--only", "pulse-line"]);
    claude.model().script([Step::say("first answer").context(150_000)]);
    let window = claude.open_with(&[], 60);
    window.ask("go", "first answer");
    window.wait_for("Opus 5.6 · 150k 38% · cache 5m · $0.04");
    drop(window);

    sandbox.age(&claude.transcripts().remove(0), 90);
    let screen = claude.open_with(&["--continue"], 40).wait_for("38% · cold: $0.75 to resume");
    assert!(screen.contains("  150k ") && !screen.contains("resume ·"), "{screen}");
}

#[test]
fn terminal_a_subscribers_idle_window_shows_the_other_windows_newer_limits() {
    let (_sandbox, mut claude) = Claude::with_octet(&["--only", "pulse-line"]);
    claude.set_env("ANTHROPIC_API_KEY", "");
    claude.set_env("CLAUDE_CODE_OAUTH_TOKEN", "scripted");
    let reset = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 7200;
    let answer = |used: f64| {
        Step::say("an answer")
            .header("anthropic-ratelimit-unified-status", "allowed")
            .header("anthropic-ratelimit-unified-5h-utilization", used)
            .header("anthropic-ratelimit-unified-5h-reset", reset)
    };
    claude.model().withhold_titles();
    claude.model().script([answer(0.2), answer(0.75)]);
    let (idle, busy) = (claude.open(), claude.open());
    idle.ask("go", "5h 20% ↻2.0h");

    busy.ask("go", "5h 75% ↻2.0h cap in 1.0h");

    idle.wait_for("5h 75%");
}

#[test]
fn terminal_the_skill_appends_to_the_users_line_and_gives_it_back() {
    let sandbox = octet_tests::Sandbox::with_home_named("Zoë's home");
    let claude = Claude::new(&sandbox);
    claude
        .add_settings(json!({"statusLine": {"type": "command", "command": "echo \"it's mine\""}}));
    sandbox.install(&[]).success();
    claude.model().script([Step::say("first answer")]);
    let window = claude.open();

    window.ask("/oct-pulse", "/oct-pulse append");
    window.ask("/oct-pulse append", "yours, then Octet's");
    window.ask("go", "first answer");
    window.wait_for("it's mine  Opus 5.6 · 20k 5%");
    window.ask("/oct-pulse disable", "The status line is your own");
    window.wait_until("only the user's line", |screen| {
        screen.lines().any(|line| line.trim() == "it's mine")
    });
}

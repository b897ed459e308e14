//! The programs that read logs for themselves find the same calls as a report, at the same prices.

use std::path::Path;

use octet_tests::{
    Output, Sandbox, Usage,
    fixture::{ClaudeLog, CodexLog, Log, minutes_from_now},
};
use serde_json::{Value, json};

/// A dollar on Opus 5.
const DOLLAR: Usage = Usage { input: 100_000, output: 20_000, ..Usage::NONE };

fn installed() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.install(&["--host", "claude,codex"]).success();
    sandbox
}

fn run(sandbox: &Sandbox, line: &str, input: &Value) -> Output {
    let mut words = line.split_whitespace();
    let run = sandbox.run(sandbox.bin(words.next().unwrap()), words);
    let run = run.env("OCTET_PULSE_LINE_CLAUDE_COST_LINE", "true");
    run.env("OCTET_PULSE_LINE_CODEX_COST_LINE", "true").stdin(input.to_string()).output()
}

fn shown(sandbox: &Sandbox, log: &impl Log) -> Value {
    run(sandbox, &format!("pulse-line show --json --session {}", log.id()), &Value::Null).json()
}

fn warning<L: Log>(sandbox: &Sandbox, log: &L) -> String {
    let line = format!("saturation-check on-event --host {}", L::HOST);
    run(sandbox, &line, &log.event("Stop")).hook_message().unwrap()
}

fn move_file(from: &Path, to: &Path) {
    fs_err::create_dir_all(to.parent().unwrap()).unwrap();
    fs_err::rename(from, to).unwrap();
}

#[test]
fn an_agent_in_a_workflows_folder_counts_for_its_session() {
    let sandbox = installed();
    let (mut main, mut other) = (ClaudeLog::new(&sandbox), ClaudeLog::new(&sandbox));
    other
        .model("claude-opus-5")
        .prompt("Fix a typo")
        .shell("ls", "", 0, DOLLAR)
        .answer("ok", DOLLAR);
    let mut agent = main.model("claude-opus-5").prompt("Audit it all").subagent();
    let mut start = main.event("SubagentStart");
    start["agent_id"] = agent.event("Stop")["agent_id"].take();
    run(&sandbox, "pulse-line on-event", &start);
    agent.prompt("Audit the cart").shell("ls", "", 0, DOLLAR).answer("ok", DOLLAR);
    let (path, deeper) = (agent.path(), agent.path().with_file_name("workflows/wf_1/inner"));
    move_file(&path, &deeper.join(path.file_name().unwrap()));
    main.answer("ok", DOLLAR);

    assert_eq!(shown(&sandbox, &main)["cost_usd"], 3.0);
    let line = run(&sandbox, "pulse-line on-event", &main.event("Stop")).hook_message().unwrap();
    assert!(line.starts_with("$3.00 for 3 calls"), "{line}");

    let limit = json!({"used_percentage": 88, "resets_at": minutes_from_now(120)});
    run(
        &sandbox,
        "pulse-line",
        &json!({"session_id": other.id(), "rate_limits": {"five_hour": limit}}),
    );
    let said = warning(&sandbox, &other);
    assert!(said.contains("\"Audit it all\" in project, with 60%"), "{said}");
}

#[test]
fn codexs_subagents_count_for_their_session_at_any_depth() {
    let sandbox = installed();
    let [mut main, mut other] = [(); 2].map(|()| CodexLog::new(&sandbox));
    main.model("claude-opus-5").prompt("Audit it all").answer("ok", DOLLAR);
    let mut parent = main.id();
    for _ in 0..2 {
        let mut agent = CodexLog::new(&sandbox);
        let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": parent}}});
        agent
            .model("claude-opus-5")
            .prompt("Help")
            .answer("ok", DOLLAR)
            .describe(json!({"source": source}));
        parent = agent.id();
    }
    other.model("claude-opus-5").limit(88.0, minutes_from_now(120));
    other.prompt("Fix a typo").shell("ls", "", 0, DOLLAR).answer("ok", DOLLAR);

    assert_eq!(shown(&sandbox, &main)["cost_usd"], 3.0);
    let said = warning(&sandbox, &other);
    assert!(said.contains("\"Audit it all\" in project, with 60%"), "{said}");
}

#[test]
fn a_tier_that_codex_has_set_turns_ago_prices_the_cost_line_and_a_cold_cache() {
    let sandbox = installed();
    let mut log = CodexLog::new(&sandbox);
    let usage = Usage { input: 200_000, ..Usage::NONE };
    log.model("gpt-5.5").minutes_ago(600).tier("priority").turn(9000);
    for (tier, usd) in [("flex", 0.5), ("priority", 2.5), ("default", 1.0)] {
        log.tier(tier).turn(9000).prompt("go").answer("ok", usage);
        let _ = fs_err::remove_dir_all(sandbox.octet_home().join("state/pulse-line"));

        let line = run(&sandbox, "pulse-line on-event --host codex", &log.event("Stop"));
        assert!(line.stdout.contains(&format!("${usd:.2} for 1 call")), "{line}");
        assert_eq!(shown(&sandbox, &log)["cache"]["cold_usd"], usd);
        assert_eq!(
            run(&sandbox, "cache-age-gate status --json", &Value::Null).json()["cold_usd"],
            usd
        );
    }
}

#[test]
fn a_session_in_the_older_folder_is_found_and_its_longer_copy_counts() {
    let sandbox = installed();
    let mut log = ClaudeLog::new(&sandbox);
    let start = sandbox.read(log.model("claude-opus-5").prompt("go").answer("ok", DOLLAR).path());
    log.prompt("Mend the gearbox").answer("ok", DOLLAR);
    let inner = log.path().strip_prefix(sandbox.claude_home()).unwrap().to_owned();
    move_file(&log.path(), &sandbox.home().join(".config/claude").join(inner));
    sandbox.write(log.path(), start);

    assert_eq!(shown(&sandbox, &log)["cost_usd"], 2.0);
    let found = run(&sandbox, "nap-note search gearbox", &Value::Null);
    assert!(found.stdout.contains("Mend the gearbox"), "{found}");
}

#[test]
fn a_window_that_the_context_has_outgrown_is_believed_only_after_a_switch_of_model() {
    let sandbox = installed();
    let mut log = ClaudeLog::new(&sandbox);
    log.model("claude-opus-4-8").turn(240_000);
    let usage = json!({"cache_read_input_tokens": 240_000});
    let window =
        json!({"context_window_size": 200_000, "used_percentage": 100, "current_usage": usage});
    let line = |model| {
        let mut status = json!({"model": {"id": model}, "context_window": window});
        status["transcript_path"] = json!(log.path());
        run(&sandbox, "pulse-line --json", &status).json()
    };
    let (same, smaller) = (line("claude-opus-4-8"), line("claude-haiku-4-5"));
    assert!(same["percent"].as_f64().unwrap() < 70.0 && same["hint"].is_null(), "{same}");
    assert!(smaller["percent"] == 100.0 && smaller["hint"] == "compact", "{smaller}");
}

#[test]
fn the_search_finds_the_repositorys_worktrees_that_the_codex_app_has_deleted() {
    let sandbox = installed();
    let config = "[remote \"origin\"]\n\turl = git@example.invalid:team/shop.git\n";
    sandbox.write("project/.git/config", config);
    for (id, owner) in [("4af0", "team"), ("9c1e", "rival")] {
        let folder = sandbox.codex_home().join("worktrees").join(id).join("project");
        let git = json!({"repository_url": format!("https://example.invalid/{owner}/shop")});
        let mut log = CodexLog::new(&sandbox);
        log.prompt(&format!("Mend the gearbox of the {owner}")).answer("ok", DOLLAR);
        log.describe(json!({"cwd": folder, "git": git}));
    }
    ClaudeLog::new(&sandbox).turn(9000);

    let found = run(&sandbox, "nap-note search --all gearbox", &Value::Null).stdout;
    assert!(found.contains("of the team") && !found.contains("of the rival"), "{found}");
}

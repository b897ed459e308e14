//! usage-checkup, on what the real hosts write.

use octet_tests::{Claude, Host, Kind, Sandbox, Step, Usage, on_both_hosts};
use serde_json::{Value, json};

on_both_hosts!(
    every_call_of_a_subagent_a_compaction_and_a_fork_counts_once_terminal,
    terminal_shows_the_checkup_to_the_user_and_not_to_the_model,
    a_benchmark_asks_first_and_leaves_the_session_as_it_was,
);

fn checkup(sandbox: &Sandbox, line: &str) -> Value {
    sandbox
        .run(sandbox.bin("usage-checkup"), line.split(' '))
        .arg("--json")
        .output()
        .success()
        .json()
}

fn say(text: &str, output: u64) -> Step {
    Step::say(text).usage(Usage { output, ..Usage::warm(30_000) })
}

fn fork<H: Host>(host: &H, id: &str) -> octet_tests::Turn {
    let args: &[&str] =
        if H::NAME == "claude" { &["--resume", id, "--fork-session"] } else { &["fork", id] };
    host.ask_with(args, "in a fork").success()
}

fn every_call_of_a_subagent_a_compaction_and_a_fork_counts_once_terminal<H: Host>() {
    let (sandbox, host) = H::with_octet(&["--only", "usage-checkup"]);
    host.model().script([Step::delegate("look around"), say("Looked", 1000)]);
    host.model().script_subagent("look around", [say("Seen", 20_000)]);
    host.model().script_compaction([say("Summed up", 300_000)]);
    let id = host.ask("go").session_id;
    let resume: &[&str] = if H::NAME == "claude" { &["--resume", &id] } else { &["resume", &id] };
    host.open_with(resume, 160).compact::<H>();
    host.model().script([say("Forked", 4_000_000)]);
    fork(&host, &id);

    let calls = host.model().kinds().into_iter().filter(|kind| *kind != Kind::Side).count();
    let report = checkup(&sandbox, "report --by session");
    assert_eq!(report["total"]["calls"], calls, "{report:#}");
    assert_eq!(report["rows"][0]["output"], 4_000_000, "{report:#}");
    assert_eq!(report["rows"][1]["output"].as_u64().unwrap() / 1000, 321, "{report:#}");
    let calls = checkup(&sandbox, &id).to_string();
    assert!(
        calls.contains(r#""by":"subagent""#) && calls.contains(r#""by":"compaction""#),
        "{calls}"
    );
}

#[test]
fn the_cost_is_claude_codes_own_figure() {
    let (sandbox, host) = Claude::with_octet(&["--only", "usage-checkup"]);
    host.model().script([Step::delegate("look around"), say("Looked", 1000), say("Forked", 700)]);
    host.model().script_subagent("look around", [say("Seen", 2000)]);
    host.model().script_compaction([say("Summed up", 3000)]);
    let id = host.ask("go").session_id;
    host.resume(&id, "/compact");
    // The host's total carries over into a resume and a fork.
    let theirs = fork(&host, &id).output.json()["total_cost_usd"].as_f64().unwrap();
    let ours = checkup(&sandbox, "report")["total"]["usd"].as_f64().unwrap();
    assert_eq!(host.model().requests(Kind::Compaction).len(), 1);
    assert!((ours - theirs).abs() < 1e-6, "{ours} against {theirs}");
}

#[test]
fn terminal_prompt_suggestions_are_the_unlogged_requests_across_a_clear_a_resume_and_a_fork() {
    let (sandbox, mut host) = Claude::with_octet(&["--only", "usage-checkup"]);
    // A remote flag switches them on for real accounts.
    host.set_env("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "true");
    let mut steps = [Step::delegate("look"), say("Looked", 1000), say("Again", 1000)].into_iter();
    host.model().answer_with(move |request| match request.kind {
        Kind::Suggestion => say("run the tests", 7),
        Kind::Main => steps.next().unwrap_or_else(|| say("Done", 1000)),
        Kind::Side => Step::say("{}").usage(Usage::NONE),
        _ => say("Seen", 2000),
    });
    let window = host.open();
    window.ask("go", "Looked");
    window.ask("more", "Again");
    // The host counts none that the next prompt cuts off.
    window.wait_for("run the tests");
    window.compact::<Claude>();
    window.clear("Compacted");
    let log = host.transcript_with("cost-state");
    drop(window);
    let id = log.file_stem().unwrap().to_str().unwrap();
    host.resume(id, "later");
    let theirs = fork(&host, id).output.json()["total_cost_usd"].as_f64().unwrap();

    let report = checkup(&sandbox, "report");
    let output = report["unlogged"]["output"].as_u64().unwrap();
    assert!([7, 14, 21].contains(&output), "{report:#}");
    let [logged, unlogged] = ["total", "unlogged"].map(|it| report[it]["usd"].as_f64().unwrap());
    assert!((logged + unlogged - theirs).abs() < 1e-6, "{report:#} against {theirs}");
}

fn terminal_shows_the_checkup_to_the_user_and_not_to_the_model<H: Host>() {
    let (sandbox, host) = H::with_octet(&["--only", "usage-checkup,nap-note"]);
    host.model().script([Step::say("Worked").context(180_000), Step::say("Awake").context(21_000)]);
    let window = host.open();
    window.ask("go", "Worked");
    host.transcript_with("Worked");
    sandbox.run(sandbox.bin("nap-note"), ["save", "--from-transcript"]).output().success();
    window.clear("Worked");
    window.ask(&format!("{} ", H::skill("oct-wake")), "Awake");
    host.transcript_with("Awake");

    let screen = window.ask(&format!("{} --current", H::skill("oct-checkup")), "Context now");
    assert!(
        screen.contains("Before the nap: 180k") && screen.contains("Context now: 21k"),
        "{screen}"
    );
    assert!(!host.model().last_request().contains("--current"));
}

#[test]
fn claude_code_takes_the_settings_that_the_replay_advises() {
    let (sandbox, host) = Claude::with_octet(&["--only", "usage-checkup"]);
    host.ask("/autocompact 100k");
    let settings: Value = serde_json::from_str(&sandbox.read(".claude/settings.json")).unwrap();
    let mut models = settings["modelSettings"].as_object().unwrap().values();
    assert_eq!(models.next().unwrap()["autoCompactWindow"], 100_000);
    for (life, is_long) in [("1h", true), ("5m", false)] {
        host.add_settings(json!({"promptCacheTtl": life}));
        host.ask("go");
        assert_eq!(host.model().last_request().body.to_string().contains(r#""ttl":"1h""#), is_long);
    }
}

fn benchmark<H: Host>(
    sandbox: &Sandbox,
    host: &H,
    line: &str,
    answer: &str,
) -> octet_tests::Output {
    let run = host.run_beside(&sandbox.bin("usage-checkup")).args([
        "benchmark",
        "--json",
        "--host",
        H::NAME,
    ]);
    run.args(line.split(' ')).stdin(answer).output()
}

fn a_benchmark_asks_first_and_leaves_the_session_as_it_was<H: Host>() {
    let (sandbox, mut host) = H::with_octet(&["--only", "usage-checkup"]);
    let pinned = if H::NAME == "claude" { "claude-opus-5" } else { "gpt-6.2-sol" };
    host.set_env("OCT_BENCH_MODEL", pinned);
    host.model()
        .script([Step::say("Little").context(25_000), Step::say("Much work").context(150_000)]);
    host.ask("a small task");
    let id = host.ask("the long task").session_id;
    let before = sandbox.read(host.transcript(&id));
    sandbox.write("project/note.md", "What the note says");

    let refused = benchmark(&sandbox, &host, "--auto", "n\n");
    assert!(refused.code == 1 && refused.stderr.contains("costs about $"), "{refused}");
    assert_eq!(host.model().requests(Kind::Main).len(), 2);

    host.model()
        .script([Step::say("Resumed").context(150_000), Step::say("Woken").context(20_000)]);
    let row = &benchmark(&sandbox, &host, &format!("{id} note.md"), "y\n").success().json()[0];
    assert_eq!([&row["resume"]["answer"], &row["wake"]["answer"]], ["Resumed", "Woken"]);
    assert_eq!([&row["resume"]["tokens"], &row["wake"]["tokens"]], [150_050, 20_050]);
    assert!(row["resume"]["usd"].as_f64() > row["wake"]["usd"].as_f64());
    let [.., resumed, woken] = &host.model().requests(Kind::Main)[..] else { unreachable!() };
    assert!(resumed.contains("Much work") && resumed.body["model"] == pinned);
    assert!(
        woken.contains("What the note says")
            && !woken.contains("Much work")
            && woken.body["model"] == pinned
    );
    assert_eq!(sandbox.read(host.transcript(&id)), before);

    let sweep = benchmark(&sandbox, &host, "--sweep 2 --yes", "").success().json();
    assert!(sweep[0]["context_tokens"].as_u64() < sweep[1]["context_tokens"].as_u64(), "{sweep}");
    assert!(
        benchmark(&sandbox, &host, "--auto --yes", "").success().json()[0]["wake"]["usd"].is_f64()
    );
}

#[test]
fn a_switch_sends_the_context_to_the_other_model_and_a_consult_only_the_brief() {
    let (sandbox, host) = Claude::with_octet(&["--only", "usage-checkup"]);
    host.model()
        .script(["Much work", "Opinion", "The brief", "Verdict", "Back", "Relayed"].map(Step::say));
    host.ask("the long task");
    let row = &benchmark(&sandbox, &host, "--switch --yes", "").success().json()[0];
    assert_eq!([&row["switch"]["tokens"], &row["consult"]["tokens"]], [2 * 20_050, 3 * 20_050]);
    let requests = host.model().requests(Kind::Main);
    let others = Vec::from_iter(
        requests.iter().filter(|it| it.body["model"].as_str().unwrap().contains("fable")),
    );
    assert_eq!(others.iter().map(|it| it.contains("Much work")).collect::<Vec<_>>(), [true, false]);
    assert!(others[1].contains("The brief"));
}

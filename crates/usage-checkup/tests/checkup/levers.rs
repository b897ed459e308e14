//! What `savings` counts for each lever of a tune.

use octet_common::Timestamp;
use octet_tests::fixture::{ClaudeLog, CodexLog, Log};

use super::*;

/// Of Opus 5, in dollars for a token.
const READ: f64 = 0.5e-6;
const WRITE: f64 = 6.25e-6;
const LONG_WRITE: f64 = 10e-6;

fn ago(minutes: i64) -> Timestamp {
    Timestamp::from_unix(Timestamp::now().unix() - minutes * 60)
}

fn tune(minutes_ago: i64, preset: Option<&str>, levers: Value) -> Value {
    json!({"at": ago(minutes_ago), "host": "claude", "preset": preset, "levers": levers, "files": []})
}

fn record(sandbox: &Sandbox, tunes: &[Value]) {
    sandbox.write(".octet/tune.json", json!({"version": 1, "tunes": tunes}).to_string());
}

fn journal(sandbox: &Sandbox, log: &ClaudeLog, minutes_ago: i64, actions: &[Value]) {
    let entry = |action| json!({"version": 1, "at": ago(minutes_ago), "host": "claude", "session": log.id(), "action": action});
    sandbox
        .write(".octet/journal/2026-03.jsonl", lines(&Vec::from_iter(actions.iter().map(entry))));
}

fn session(sandbox: &Sandbox, minutes_ago: u32) -> ClaudeLog {
    let mut log = ClaudeLog::new(sandbox);
    log.model("claude-opus-5").minutes_ago(minutes_ago);
    log
}

fn read(tokens: u64) -> Usage {
    Usage { cache_read: tokens, ..Usage::NONE }
}

fn line<'a>(savings: &'a Value, lever: &str) -> &'a Value {
    row(&savings["tunes"][0]["levers"], "lever", lever)
}

fn net(savings: &Value, key: &str) -> f64 {
    row(&savings["rows"], "key", key)["net_usd"].as_f64().unwrap()
}

/// A session that is compacted at 99k, ten minutes after it began, and then makes three calls.
fn compacted_session(sandbox: &Sandbox, minutes_ago: u32) -> ClaudeLog {
    let mut log = session(sandbox, minutes_ago);
    log.turn(20_000).turn(99_000).minutes_ago(minutes_ago - 10).compact(30_000);
    log.turn(30_000).turn(31_000).turn(32_000);
    log
}

#[test]
fn a_compaction_and_its_carry_over_are_each_counted_once() {
    let compaction =
        |by| json!({"compaction": {"by": by, "outcome": {"compacted": {}}, "before": 99_000}});
    let unrelated = json!({"went_on": {"note": "other"}});
    let causes = [
        (unrelated, "threshold", "tune"),
        (compaction("idle"), "idle_compaction", "compact-queue"),
    ];
    for (action, lever, key) in causes {
        let sandbox = Sandbox::new();
        session(&sandbox, 300).turn(900_000);
        let levers = json!({"compact_at": 100_000, "idle_compact_at": 90_000});
        record(&sandbox, &[tune(200, Some("max"), levers)]);
        let log = compacted_session(&sandbox, 100);
        journal(&sandbox, &log, 95, std::slice::from_ref(&action));
        let unknown = json(&sandbox, "savings");
        journal(&sandbox, &log, 95, &[action, json!({"carried": {"bytes": 4000}})]);
        let known = json(&sandbox, "savings");

        // The calls have the carry-over either way. Knowing of it only moves its cost to its own row.
        let cost = 1000.0 * (WRITE + 2.0 * READ);
        assert_usd(&net(&known, "carry-over").into(), -cost);
        assert_usd(&net(&known, key).into(), net(&unknown, key) + cost);
        assert_usd(&known["total"]["net_usd"], unknown["total"]["net_usd"].as_f64().unwrap());
        let old_settings =
            |savings: &Value| savings["tunes"][0]["old_settings_usd"].as_f64().unwrap();
        assert_usd(&old_settings(&known).into(), old_settings(&unknown));

        let own = line(&known, lever);
        assert_eq!((&own["times"], &own["counted_in"]), (&json!(1), &json!(key)));
        assert_usd(&own["net_usd"], net(&known, "tune") + net(&known, "compact-queue"));
    }
}

#[test]
fn a_compaction_is_the_tunes_only_while_its_lever_is_in_force() {
    let sandbox = Sandbox::new();
    session(&sandbox, 900).turn(900_000);
    let tunes = [
        tune(800, Some("balanced"), json!({"compact_at": 100_000})),
        tune(600, Some("max"), json!({"compact_at": 100_000, "automatic": true})),
        tune(400, Some("light"), json!({})),
    ];
    record(&sandbox, &tunes);
    let automatic =
        json!({"compaction": {"by": "auto", "outcome": {"compacted": {}}, "before": 99_000}});
    compacted_session(&sandbox, 700);
    for (minutes_ago, times) in [(500, 1), (300, 0)] {
        let log = compacted_session(&sandbox, minutes_ago);
        journal(&sandbox, &log, i64::from(minutes_ago) - 5, std::slice::from_ref(&automatic));
        let savings = json(&sandbox, "savings");
        assert_eq!(line(&savings, "threshold")["times"], 1);
        assert_eq!(line(&savings, "automatic_compaction")["times"], times);
        assert_eq!(row(&savings["rows"], "key", "compact-queue")["times"], 1);
    }
}

#[test]
fn a_session_from_before_the_tune_still_compacts_at_the_old_threshold() {
    let sandbox = Sandbox::new();
    let mut log = session(&sandbox, 300);
    log.turn(20_000).turn(360_000).minutes_ago(100).turn(365_000).compact(30_000).turn(30_000);
    record(&sandbox, &[tune(200, Some("balanced"), json!({"compact_at": 100_000}))]);
    assert_eq!(line(&json(&sandbox, "savings"), "threshold")["net_usd"], 0.0);
}

/// Three answers, after a skill's description of 1,000 tokens, unless the session is lean.
fn three_answers(sandbox: &Sandbox, minutes_ago: u32, is_lean: bool) -> ClaudeLog {
    let mut log = session(sandbox, minutes_ago);
    let listing = if is_lean { "- pdf".into() } else { format!("- pdf: {}", "x".repeat(3999)) };
    let attachment = json!({"type": "skill_listing", "content": listing});
    log.raw(lines(&[json!({"attachment": attachment, "type": "attachment"})]));
    (0..3).for_each(|_| _ = log.prompt("go").answer("ok", read(40_000)));
    log
}

#[test]
fn the_light_levers_are_estimated_for_the_sessions_that_began_with_them() {
    let sandbox = Sandbox::new();
    let mut older = three_answers(&sandbox, 500, false);
    let skills = json!([{"kind": "skill", "name": "pdf"}]);
    let light =
        json!({"switch_off": skills, "no_suggestions": true, "deferred_tools": ["Workflow"]});
    record(
        &sandbox,
        &[tune(400, Some("light"), light), tune(200, Some("light"), json!({"switch_off": skills}))],
    );
    older.minutes_ago(350).turn(40_000);
    three_answers(&sandbox, 300, true);
    three_answers(&sandbox, 100, true);

    let savings = json(&sandbox, "savings");

    let [skills, tools, suggestions] =
        ["name_only_skills", "deferred_tools", "no_suggestions"].map(|lever| line(&savings, lever));
    assert_eq!([skills, tools, suggestions].map(|it| &it["times"]), [6, 3, 2]);
    assert_eq!([skills, tools, suggestions].map(|it| &it["basis"]), ["estimated"; 3]);
    assert_usd(&skills["net_usd"], 6.0 * 1000.0 * READ);
    // Each reads the context, and adds a question of 350 tokens and an answer of 10.
    assert_usd(
        &suggestions["net_usd"],
        2.0 * (40_000.0 * READ + (350.0 * 5.0 + 10.0 * 25.0) / 1e6),
    );
    let sum = [skills, tools, suggestions].map(|it| it["net_usd"].as_f64().unwrap()).iter().sum();
    assert_usd(&net(&savings, "tune").into(), sum);
    let review = &savings["tunes"][0];
    assert_usd(&review["old_settings_usd"], review["paid_usd"].as_f64().unwrap() + sum);

    let text = checkup(&sandbox, "savings").output().success().stdout;
    let table = "\
HOST    LEVER           TIMES  MEASURED  ESTIMATED  COUNTED IN
claude  skills by name      6              $0.0030  tune
claude  deferred tools      3              $0.0022  tune
claude  no suggestions      2                $0.04  tune
";
    assert!(text.contains(table), "{text}");
}

#[test]
fn codex_saves_the_personality_that_its_earlier_sessions_had() {
    let sandbox = Sandbox::new();
    for (minutes_ago, section) in
        [(300, format!("\n# Personality\n{}", "x".repeat(3988))), (100, String::new())]
    {
        let mut log = CodexLog::new(&sandbox);
        log.minutes_ago(minutes_ago).turn(40_000).turn(41_000);
        let text = sandbox.read(log.path());
        let (meta, rest) = text.split_once('\n').unwrap();
        let mut meta: Value = serde_json::from_str(meta).unwrap();
        meta["payload"]["base_instructions"] = json!({"text": format!("You are Codex.{section}")});
        sandbox.write(log.path(), format!("{meta}\n{rest}"));
    }
    let mut tune = tune(200, Some("light"), json!({"no_personality": true}));
    tune["host"] = "codex".into();
    record(&sandbox, &[tune]);
    assert_usd(
        &line(&json(&sandbox, "savings"), "no_personality")["net_usd"],
        2.0 * 1000.0 * 0.1e-6,
    );
}

#[test]
fn a_cap_is_taken_to_cut_what_it_would_have_cut_before_unless_a_project_overrules_it() {
    let sandbox = Sandbox::new();
    let mut log = session(&sandbox, 3000);
    log.prompt("go").shell("make", &"x".repeat(28_000), 0, read(20_000));
    log.answer("ok", Usage { cache_write_5m: 6600, ..read(20_000) }).answer("ok", read(26_600));
    // The second tune has no preset, so it adds to the first.
    record(
        &sandbox,
        &[tune(400, None, json!({"output_cap": 4000})), tune(300, None, json!({"keep_warm": 1}))],
    );
    three_answers(&sandbox, 200, false);

    // 6,000 tokens were cut in one of two calls. Three fifths stay out, and the rest take a request.
    let saved = 1800.0 * (2.0 * WRITE + READ) - 0.4 * 40_000.0 * READ;
    for command in ["savings", "savings --since 1d"] {
        assert_usd(&line(&json(&sandbox, command), "output_cap")["net_usd"], saved);
    }
    sandbox.write("project/.claude/settings.json", r#"{"bashOutputMaxChars": 90000}"#);
    assert_eq!(line(&json(&sandbox, "savings"), "output_cap")["net_usd"], 0.0);
}

#[test]
fn the_long_cache_and_keep_warm_each_claim_their_own_pauses() {
    let sandbox = Sandbox::new();
    let levers = json!({"cache_ttl": "1h", "keep_warm": 1});
    record(&sandbox, &[tune(400, Some("max"), levers), tune(200, Some("light"), json!({}))]);
    let mut log = session(&sandbox, 0);
    for minutes_ago in [330, 300, 210, 180] {
        log.minutes_ago(minutes_ago).prompt("go");
        log.answer("ok", Usage { cache_write_1h: 10, ..read(100_000) });
    }
    let request = |minutes_ago| {
        let usage =
            json!({"input_tokens": 0, "cache_read_input_tokens": 100_000, "output_tokens": 0});
        let call = json!({
            "type": "model_call", "source": "complete", "plugin": "octet",
            "sent": {"model": "claude-opus-5"}, "came": {"requestId": format!("req_{minutes_ago}"), "usage": usage},
        });
        json!({"attachment": call, "type": "attachment", "timestamp": ago(minutes_ago), "sessionId": log.id()})
    };
    let side_log = log.path().with_extension("").join("subagents/model-calls/calls.jsonl.record");
    sandbox.write(side_log, lines(&[250, 100].map(request)));

    let savings = json(&sandbox, "savings");

    let [cache, warm] = ["long_cache", "keep_warm"].map(|lever| line(&savings, lever));
    assert_eq!([cache, warm].map(|it| &it["times"]), [1, 1]);
    assert_eq!([cache, warm].map(|it| &it["basis"]), ["measured"; 2]);
    let bridged = 100_000.0 * (WRITE - READ) - 30.0 * (LONG_WRITE - WRITE);
    assert_usd(&cache["net_usd"], bridged);
    assert_usd(&net(&savings, "tune").into(), bridged);
    assert_usd(&warm["net_usd"], 100_000.0 * (LONG_WRITE - 2.0 * READ));
    assert_eq!(row(&savings["rows"], "key", "keep-warm")["times"], 2);
}

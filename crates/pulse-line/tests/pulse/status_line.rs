//! Claude Code's status on standard input.

use octet_tests::{
    Run, Sandbox, Usage,
    fixture::{ClaudeLog, Log},
};
use serde_json::{Value, json};

use crate::{PROGRAM, in_minutes};

/// A session on a 1-hour cache whose last response came so many minutes ago.
fn status(session: &str, minutes: i64, five_hour: f64) -> Value {
    json!({
        "session_id": session,
        "model": {"id": "claude-opus-5-6", "display_name": "Opus 5.6"},
        "cost": {"total_cost_usd": 3.421},
        "context_window": {"context_window_size": 1_000_000, "used_percentage": 38, "current_usage": {"cache_read_input_tokens": 150_000}},
        "prompt_cache": {"warm": minutes < 60, "ttl": "1h", "expires_at": in_minutes(60 - minutes)},
        "rate_limits": {
            "five_hour": {"used_percentage": five_hour, "resets_at": in_minutes(60)},
            "seven_day": {"used_percentage": 31, "resets_at": in_minutes(2 * 1440)},
        },
    })
}

fn render(sandbox: &Sandbox, status: &Value) -> Run {
    sandbox.run(PROGRAM, []).env("NO_COLOR", "1").stdin(status.to_string())
}

#[track_caller]
fn line(run: Run) -> String {
    run.output().success().stdout.trim_end().to_owned()
}

#[test]
fn the_line_drops_the_least_important_until_it_fits() {
    let (sandbox, status) = (Sandbox::new(), status("a", 6, 60.0));
    let at = |columns: usize| line(render(&sandbox, &status).env("COLUMNS", columns.to_string()));
    assert_eq!(at(160), "Opus 5.6 · 150k 38% · cache 54m · $3.42 · 5h 60% ↻1.0h · 7d 31% ↻2.0d");
    assert_eq!(at(60), "Opus 5.6 · 150k 38% · cache 54m · $3.42 · 5h 60% ↻1.0h");
    assert_eq!(at(40), "150k 38% · cache 54m · 5h 60% ↻1.0h");
    assert!((5..80).all(|columns| (1..=columns - 4).contains(&at(columns).chars().count())));
}

#[test]
fn options_choose_the_segments_and_their_look() {
    let (sandbox, status) = (Sandbox::new(), status("a", 6, 60.0));
    let with = |args: &str| line(render(&sandbox, &status).args(args.split(' ')));
    assert_eq!(with("--segments Cost,context --detail --ascii"), "$3.42 | 150k ###----- 38%");
    assert!(with("--ascii --detail").is_ascii());
    assert_eq!(render(&sandbox, &status).arg("--json").output().json()["cache"]["cold_usd"], 1.2);
    sandbox.write(".octet/config.json", r#"{"pulse-line": {"segments": ["cache"]}}"#);
    assert_eq!(with("--ascii"), "cache 54m");
    assert!(
        render(&sandbox, &status)
            .args(["--segments", "x"])
            .output()
            .stderr
            .contains("the segments are")
    );
}

#[test]
fn what_needs_attention_is_named_and_coloured() {
    let shown = |status: Value| line(Sandbox::new().run(PROGRAM, []).stdin(status.to_string()));
    assert!(!shown(status("a", 6, 60.0)).contains('\x1b'));
    assert!(shown(status("a", 55, 60.0)).contains("m150k 38% nap soon\x1b"));
    assert!(shown(status("a", 90, 60.0)).contains("mcold: $1.20 to resume\x1b"));
    assert!(shown(status("a", 0, 85.0)).contains("m5h 85% ↻1.0h cap in 42m\x1b"));
    let mut full = status("a", 0, 1.0);
    full["context_window"]["used_percentage"] = 85.into();
    full["model"]["display_name"] = "Opus\x1b[2J\n".into();
    assert!(shown(full).starts_with("Opus[2J  · \x1b[38;5;166m150k 85% compact soon"));
}

#[test]
fn the_accounts_newest_response_wins_in_every_window() {
    let sandbox = Sandbox::new();
    let used = |run: Run| run.arg("--json").output().json()["limits"][0]["used_percent"].clone();
    let idle = status("b", 30, 20.0);
    let seen = [status("a", 2, 60.0), idle.clone(), status("a", 1, 3.0), idle.clone()];
    assert_eq!(seen.map(|status| used(render(&sandbox, &status))), [60.0, 60.0, 3.0, 3.0]);
    assert_eq!(
        used(render(&sandbox, &idle).env("CLAUDE_CONFIG_DIR", sandbox.home().join("other"))),
        20.0
    );
}

#[test]
fn no_limit_is_invented() {
    let (sandbox, mut status) = (Sandbox::new(), status("a", 0, 100.0));
    assert!(line(render(&sandbox, &status)).contains("5h limit reached, resets in 1.0h"));
    for (five_hour, expected) in [
        (json!({"used_percentage": 9, "resets_at": in_minutes(-1)}), "$3.42 · 7d"),
        (Value::Null, "$3.42 · 7d"),
    ] {
        status["rate_limits"]["five_hour"] = five_hour;
        assert!(line(render(&sandbox, &status)).contains(expected));
    }
    status["rate_limits"] = Value::Null;
    assert!(line(render(&sandbox, &status)).ends_with("$3.42"));
}

#[test]
fn an_older_host_or_a_resume_falls_back_on_the_transcript() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.minutes_ago(20)
        .prompt("go")
        .answer("done", Usage { cache_write_1h: 100_000, ..Usage::NONE });
    let status = json!({"session_id": log.id(), "transcript_path": log.path(), "model": {"display_name": "Opus"}});
    assert_eq!(line(render(&sandbox, &status)), "Opus · 100k 25% · cache 40m");
    log.compact(19_000);
    assert_eq!(line(render(&sandbox, &status)), "Opus · ~19k compacted");
}

#[cfg(unix)]
#[test]
fn the_users_own_line_comes_first_whatever_happens_to_ours() {
    let (sandbox, status) = (Sandbox::new(), status("a", 6, 60.0));
    let after =
        |run: Run| line(run.args(["--segments", "cost", "--after", "echo \"it's $(head -c 2)\""]));
    assert_eq!(after(render(&sandbox, &status)), "it's {\"  $3.42");
    assert_eq!(after(render(&sandbox, &status).env("COLUMNS", "45")), "it's {\"\n$3.42");
    assert_eq!(after(render(&sandbox, &status).stdin("no JSON")), "it's no");
}

#[test]
fn any_odd_field_or_broken_state_gives_at_most_one_line() {
    let (sandbox, good) = (Sandbox::new(), status("a", 6, 60.0));
    let mut pointers = vec![String::new()];
    while let Some(pointer) = pointers.pop() {
        let keys = good.pointer(&pointer).unwrap().as_object().into_iter().flat_map(|it| it.keys());
        pointers.extend(keys.map(|key| format!("{pointer}/{key}")));
        for odd in [Value::Null, json!(-1e300), json!(u64::MAX), json!("x")] {
            let mut status = good.clone();
            *status.pointer_mut(&pointer).unwrap() = odd;
            assert!(line(render(&sandbox, &status).arg("--detail")).lines().count() <= 1);
        }
    }
    let unwritable = Sandbox::new();
    unwritable.write(".octet/state", "");
    assert!(line(render(&unwritable, &good)).contains("5h 60%"));
}

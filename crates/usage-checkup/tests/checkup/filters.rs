//! Choosing and grouping calls, and naming what was found.

use octet_tests::{
    fixture::{ClaudeLog, Log, filler},
    on_both_logs,
};

use super::*;

on_both_logs!(a_session_and_its_dearest_result_are_named_without_their_secrets);

/// Three calls: each of another project or model, on two days.
#[cfg(unix)]
fn history() -> Sandbox {
    let sandbox = Sandbox::new();
    let call = |id: &str, project: &str, model: &str, time: &str| {
        let mut row = response(id, 1000);
        row["sessionId"] = id.into();
        row["cwd"] = format!("/work/{project}").into();
        row["message"]["model"] = model.into();
        row["timestamp"] = format!("2026-03-{time}:00.000Z").into();
        sandbox.write(format!(".claude/projects/{project}/{id}.jsonl"), lines(&[row]));
    };
    call("a", "Shop", "claude-opus-5", "01T13:30");
    call("b", "Shop", "claude-haiku-4-5", "01T14:30");
    call("c", "blog", "claude-opus-5", "02T09:00");
    sandbox
}

#[cfg(unix)]
#[test]
fn each_filter_keeps_its_calls() {
    let sandbox = history();
    for (filter, calls) in [
        (&["--project", "shop"][..], 2),
        (&["--project", "shop", "--model", "Opus"], 1),
        (&["--model", "haiku,opus"], 3),
        (&["--since", "2026-03-01 14:00"], 2),
        (&["--until", "2026-03-01 14:00"], 1),
        (&["--since", "20260302"], 1),
        (&["--since", "yesterday"], 0),
    ] {
        let report = checkup(&sandbox, "report --json").args(filter).env("TZ", "UTC0").output();
        assert_eq!(report.success().json()["total"]["calls"], calls, "{filter:?}");
    }
}

#[test]
fn a_length_of_time_counts_back_from_now() {
    let sandbox = Sandbox::new();
    ClaudeLog::new(&sandbox).minutes_ago(301).turn(20_000).minutes_ago(299).turn(20_000);
    assert_eq!(json(&sandbox, "report --since 5h")["total"]["calls"], 1);
}

#[cfg(unix)]
#[test]
fn rows_go_by_one_key_or_two() {
    let sandbox = history();
    let rows = |line: &str| {
        checkup(&sandbox, line).arg("--json").env("TZ", "UTC0").output().json()["rows"].take()
    };
    for (line, count) in
        [("report --by hour", 3), ("daily", 2), ("weekly", 2), ("monthly", 1), ("session", 3)]
    {
        assert_eq!(rows(line).as_array().unwrap().len(), count, "{line}");
    }
    let split = rows("report --by day,model");
    assert_eq!(row(&split[0]["rows"], "key", "claude-haiku-4-5")["calls"], 1);
    assert_eq!(rows("daily --breakdown"), split);
}

#[test]
fn outside_a_project_the_last_week_is_shown() {
    let sandbox = Sandbox::new();
    ClaudeLog::new(&sandbox).minutes_ago(8 * 1440).turn(20_000).minutes_ago(5).turn(20_000);
    let output = checkup(&sandbox, "--json").current_dir(sandbox.temp()).output().success();
    assert_eq!(output.json()["total"]["calls"], 1);
}

fn a_session_and_its_dearest_result_are_named_without_their_secrets<L: Log>() {
    let sandbox = Sandbox::new();
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let mut log = L::new(&sandbox);
    log.prompt(&format!("Deploy with {secret}"));
    log.shell(&format!("deploy {secret}"), &filler(1, 40_000), 0, Usage::warm(20_000));
    log.answer("Done", Usage::warm(30_000)).turn(31_000);

    let worst = json(&sandbox, "causes")["worst"][0].take();

    assert!(worst["title"].as_str().unwrap().starts_with("Deploy with <masked"), "{worst}");
    assert!(worst["subject"].as_str().unwrap().starts_with("deploy <masked"), "{worst}");
    assert!(checkup(&sandbox, "session").output().stdout.contains("Deploy with"));
    let ledger = fs_err::read(sandbox.octet_home().join("ledger.sqlite")).unwrap();
    assert!(!String::from_utf8_lossy(&ledger).contains(&secret));
}

#[test]
fn a_miss_within_the_caches_lifetime_is_explained_by_what_changed() {
    let sandbox = Sandbox::new();
    let call = |id: &str, version: &str| {
        let mut row = response(id, 10);
        row["version"] = version.into();
        row["message"]["usage"]["cache_creation_input_tokens"] = 80_000.into();
        row
    };
    sandbox.write(LOG, lines(&[call("a", "2.1.357"), call("b", "2.1.358")]));

    let miss = json(&sandbox, "causes")["misses"][0].take();

    assert!(
        miss["inferred"] == true && miss["remedy"].as_str().unwrap().starts_with("After an update"),
        "{miss}"
    );
}

//! The result of each command, on a made-up week.

use octet_tests::{
    Usage,
    fixture::{ClaudeLog, Log, sample},
    manual,
};
use serde_json::json;

use super::scene::Scene;

pub const NOTE: &str = "## Task\nSplit the billing module\n\n## To do\n- [x] Move the invoices\n- [ ] Move the refunds\n";

#[test]
fn the_front_door() {
    let mut scene = Scene::installed();
    let week = sample::week(&scene.sandbox);
    sample::join_as_the_mod(&scene.sandbox, &week.busy);
    scene.run_as_text_and_json(&["octet", "octet doctor", "octet config"]);
    scene.run_all(&[
        "octet config set cache-age-gate.min_tokens 80k",
        "octet config get cache-age-gate.min_tokens",
        "octet config get cache-age-gate.min_tokens --json",
        "octet config reset cache-age-gate.min_tokens",
        "octet config reset --all",
        "octet off",
        "octet on",
        "octet context",
        "octet cache",
        "octet compact",
        "octet handoff",
        "octet notes",
        "octet attic index",
    ]);
    scene.assert_matches("commands-octet");
}

#[test]
fn a_week_that_will_not_last() {
    let mut scene = Scene::installed();
    let tuesday_evening = time::OffsetDateTime::from_unix_timestamp(sample::A_MONDAY + 41 * 3600);
    scene.sandbox.stop_clock_at(tuesday_evening.unwrap());
    let mut log = sample::codex_office_days(&scene.sandbox, 140.0);
    scene.run_all(&["octet", "pulse-line show --host codex"]);
    let limits = scene.run("usage-checkup limits --show 1");
    manual::assert_screen("This estimate goes by", &limits.stdout);
    let json = scene.prepare("usage-checkup limits --json").output().json();
    scene.record_text("forecasts in limits --json", &format!("{:#}", json["forecasts"]));
    let stop = scene.prepare("saturation-check on-event --host codex");
    let stop = stop.stdin(log.turn(10_000).event("Stop").to_string());
    scene.record_run("saturation-check on-event --host codex < Stop", stop);
    scene.assert_matches("commands-week");
}

#[test]
fn usage_checkup() {
    let mut scene = Scene::new();
    sample::week(&scene.sandbox);
    let commands = [
        "--current",
        "--sessions",
        "report",
        "daily",
        "weekly",
        "monthly",
        "session",
        "limits",
        "blocks",
        "causes",
        "habits",
        "replay",
        "tune",
        "overhead",
        "savings",
    ];
    for (format, flag) in [("json", " --json"), ("csv", " --csv"), ("text", "")] {
        for command in commands {
            scene.run(&format!("usage-checkup {command}{flag}"));
        }
        if format == "text" {
            scene.run_all(&[
                "usage-checkup --last 3 --detail",
                "usage-checkup --summary",
                "usage-checkup report --by model --sort cost",
                "usage-checkup report --by project --since 2d",
                "usage-checkup report --by host",
                "usage-checkup daily --breakdown",
                "usage-checkup report --html report.html",
            ]);
        }
        scene.assert_matches(&format!("commands-usage-checkup-{format}"));
    }
}

#[test]
fn the_commands_about_a_session() {
    let mut scene = Scene::installed();
    let week = sample::week(&scene.sandbox);
    sample::join_as_the_mod(&scene.sandbox, &week.busy);
    for session in [week.busy.id(), week.left.id(), week.codex.id()] {
        for command in ["saturation-check once", "cache-age-gate status", "pulse-line show"] {
            scene.run_as_text_and_json(&[&format!("{command} --session {}", &session[..8])]);
        }
    }
    scene.run_as_text_and_json(&[
        "saturation-check check",
        "saturation-check check --threshold 10%",
        "saturation-check all",
        "saturation-check history",
        "saturation-check recipes",
        "saturation-check hook",
        "compact-queue queue --focus 'the refunds'",
        "compact-queue status",
        "compact-queue cancel",
        "compact-queue now",
        "compact-queue always",
        "compact-queue mute",
        "compact-queue ask",
        "compact-queue log",
    ]);
    scene.run_all(&["saturation-check json", "pulse-line show --detail --ascii"]);

    scene.sandbox.write("project/a.txt", "text");
    scene.run_with_input("read-dedup filter", "a.txt\n");
    scene.run_with_input("read-dedup filter", "a.txt\n");
    scene.run_as_text_and_json(&["read-dedup stats"]);
    scene.run("read-dedup reset");

    let in_minutes = |minutes: i64| scene.sandbox.now().unix_timestamp() + minutes * 60;
    let status = json!({
        "session_id": week.busy.id(),
        "model": {"id": "claude-opus-5-6", "display_name": "Opus 5.6"},
        "cost": {"total_cost_usd": 3.421},
        "context_window": {"context_window_size": 1_000_000, "used_percentage": 15, "current_usage": {"cache_read_input_tokens": 150_000}},
        "prompt_cache": {"warm": true, "ttl": "1h", "expires_at": in_minutes(54)},
        "rate_limits": {
            "five_hour": {"used_percentage": 60, "resets_at": in_minutes(60)},
            "seven_day": {"used_percentage": 31, "resets_at": in_minutes(2 * 1440)},
        },
    });
    for line in ["pulse-line", "pulse-line --detail", "pulse-line --ascii", "pulse-line --json"] {
        scene
            .record_run(&format!("{line} < status"), scene.prepare(line).stdin(status.to_string()));
    }
    scene.assert_matches("commands-session");
}

#[test]
fn nap_note() {
    let mut scene = Scene::new();
    sample::week(&scene.sandbox);
    scene.sandbox.write(".codex/memories/MEMORY.md", "- Refunds are kept in cents.\n");
    scene.run_with_input("nap-note save", NOTE);
    scene.wait(5);
    scene.run_with_input("nap-note save", "## Task\nRotate the key\nDB_PASSWORD=hunter2hunter2\n");
    scene.wait(5);
    scene.run_with_input("nap-note save --json", "## Task\nFix the export\n- [x] Done\n");
    scene.wait(5);
    scene.run("nap-note save --from-transcript");
    scene.wait(5);
    scene.run_as_text_and_json(&[
        "nap-note list",
        "nap-note wake-all --dry-run",
        "nap-note show note0002",
        "nap-note wake refunds",
        "nap-note wake",
        "nap-note wake note0001",
        "nap-note wake --memory",
        "nap-note dream",
        "nap-note archive note0003",
        "nap-note list --all",
        "nap-note restore note0003",
    ]);
    scene.record_file(".octet/notes/note0001.md");
    scene.record_file(".octet/notes/note0004.md");
    scene.assert_matches("commands-nap-note");
}

#[test]
fn carry_and_search() {
    let mut scene = Scene::installed();
    let (mut log, usage) = (ClaudeLog::new(&scene.sandbox), Usage::default());
    log.prompt("Split the billing module. Never push to main.");
    log.shell("cat src/billing/rules.py", "ROUNDING_MODE = HALF_EVEN", 0, usage);
    log.answer("It is split. Shall I keep the rounding as it is?", usage);
    log.prompt("yes").answer("Done", usage).compact(9000).prompt("Now move the refunds");
    scene.run_as_text_and_json(&["nap-note carry", "octet search rounding"]);
    scene.run("nap-note search zebra");
    scene.assert_matches("commands-carry-and-search");
}

#[test]
fn attic_store() {
    let mut scene = Scene::new();
    scene.sandbox.run("git", ["init", "--quiet"]).output().success();
    scene.sandbox.write("project/src/auth.rs", "fn login() {}\n");
    scene.run_as_text_and_json(&["attic-store init"]);
    scene.run_all(&[
        "attic-store stash --slug login --title 'The login race' --hook 'Two tests share a port' --files src/auth.rs --body 'Give each its own.'",
        "attic-store stash --slug queue --kind decision --title 'Use one queue' --decision-why 'order matters' --body 'One worker.' --json",
        "attic-store stash --slug key --body DB_PASSWORD=hunter2hunter2",
    ]);
    scene.sandbox.write("project/src/auth.rs", "fn login(port: u16) {}\n");
    scene.wait(100 * 1440);
    scene.run_as_text_and_json(&[
        "attic-store index",
        "attic-store recall login",
        "attic-store recall port",
        "attic-store recall login --grep own",
        "attic-store review",
        "attic-store prune",
        "attic-store verify login",
        "attic-store edit login --tags tests",
        "attic-store pin login",
        "attic-store archive queue",
        "attic-store archive queue --restore",
        "attic-store rebuild",
        "attic-store validate",
        "attic-store stats",
        "attic-store level",
        "attic-store level lite --default",
        "attic-store git-setup",
    ]);
    scene.record_files_below("project/.attic");
    scene.assert_matches("commands-attic-store");
}

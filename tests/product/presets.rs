//! Tune's presets: choosing one, changing it, and advice that stays put.

use octet_tests::{
    Sandbox, Usage,
    fixture::{ClaudeLog, CodexLog, Log},
    release_bin,
};
use serde_json::{Value, json};
use time::format_description::well_known::Rfc3339;

const SETTINGS: &str = ".claude/settings.json";
const DAY: u32 = 24 * 60;

/// A session of 200 calls that grows to 620k tokens, unless the host compacts it. Every fifth result is large.
fn work(sandbox: &Sandbox, minutes_ago: u32, threshold: u64) {
    let mut log = ClaudeLog::new(sandbox);
    log.model("claude-opus-5").minutes_ago(minutes_ago).prompt("go");
    let mut context = 20_000;
    for call in 0..200 {
        let growth = if call % 5 == 1 { 7400 } else { 1900 };
        let mut usage = Usage { cache_write_1h: growth, cache_read: context, ..Usage::NONE };
        if context + growth > threshold {
            log.compact(45_000);
            usage = Usage { cache_write_1h: 33_000, cache_read: 12_000, ..Usage::NONE };
        }
        context = usage.cache_read + usage.cache_write_1h;
        log.shell("make", &"x".repeat(if call % 5 == 0 { 29_000 } else { 10 }), 0, usage);
    }
}

fn heavy_user() -> Sandbox {
    let sandbox = Sandbox::new();
    (8..=9).for_each(|day| work(&sandbox, day * DAY, u64::MAX));
    sandbox
}

fn octet(sandbox: &Sandbox, line: &str) -> String {
    sandbox.run(release_bin("octet"), line.split(' ')).output().success().stdout
}

fn advice(sandbox: &Sandbox, flags: &str) -> Value {
    let run = sandbox.run(release_bin("usage-checkup"), ["tune", "--json"]);
    run.args(flags.split_whitespace()).output().success().json()["claude"].take()
}

fn settings(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(SETTINGS)).unwrap()
}

/// Has the tunes on record take place a week ago.
fn tuned_a_week_ago(sandbox: &Sandbox) {
    let mut record: Value = serde_json::from_str(&sandbox.read(".octet/tune.json")).unwrap();
    let at = (sandbox.now() - time::Duration::days(7)).format(&Rfc3339).unwrap();
    record["tunes"].as_array_mut().unwrap().iter_mut().for_each(|tune| tune["at"] = json!(at));
    sandbox.write(".octet/tune.json", record.to_string());
}

#[test]
fn balanced_gets_most_of_what_max_does_with_a_later_threshold_and_the_json_describes_the_chosen_one()
 {
    let sandbox = heavy_user();
    let [light, balanced, max] =
        ["light", "balanced", "MAX"].map(|name| advice(&sandbox, &format!("--preset {name}")));
    assert_eq!(advice(&sandbox, ""), balanced);
    assert!(light["compact_at"].is_null() && light["added_compactions"] == 0, "{light:#}");
    assert!(balanced["output_cap"].is_null() && max["output_cap"].is_u64(), "{max:#}");

    let figure = |advice: &Value, name: &str| advice[name].as_f64().unwrap();
    assert!(figure(&balanced, "saving_percent") >= 0.75 * figure(&max, "saving_percent"));
    assert!(figure(&balanced, "compact_at") >= 1.5 * figure(&max, "compact_at"));
    for (offer, chosen) in
        light["presets"].as_array().unwrap().iter().zip([&light, &balanced, &max])
    {
        for name in ["preset", "saving_percent", "added_compactions", "compact_at", "output_cap"] {
            assert_eq!(offer[name], chosen[name], "{name}");
        }
    }
}

#[test]
fn any_order_of_presets_ends_as_the_last_alone_would_and_an_undo_gives_back_every_byte() {
    let own = "\u{feff}{\r\n\t\"autoCompactWindow\": 900000,\r\n\t\"theme\": \"dark\"\r\n}";
    let steps = [
        "--preset light",
        "--preset balanced",
        "--preset max",
        "--preset balanced --compact-at 250k",
    ];
    let sandbox = heavy_user();
    let now = || serde_json::from_str::<Value>(&sandbox.read(SETTINGS)[3..]).unwrap();
    sandbox.write(SETTINGS, own);
    let alone = steps.map(|flags| {
        octet(&sandbox, &format!("tune --yes {flags}"));
        let tuned = now();
        octet(&sandbox, "tune --undo");
        tuned
    });
    assert_eq!(
        (&alone[0]["autoCompactWindow"], &alone[3]["autoCompactWindow"]),
        (&json!(900_000), &json!(283_000))
    );

    for (order, is_edited) in [([2, 1, 0, 1], false), ([3, 1, 2, 0], true), ([0, 2, 3, 1], true)] {
        sandbox.write(SETTINGS, own);
        for step in order {
            octet(&sandbox, &format!("tune --yes {}", steps[step]));
            assert_eq!(now(), alone[step], "{order:?} at {step}");
        }
        let theme = if is_edited { "light" } else { "dark" };
        sandbox.write(SETTINGS, sandbox.read(SETTINGS).replace("dark", theme));
        let said = octet(&sandbox, "tune --undo");
        assert!(said.matches("autoCompactWindow").count() <= 1, "{said}");
        assert_eq!(sandbox.read(SETTINGS), own.replace("dark", theme), "{order:?}");
    }
}

#[test]
fn a_second_tune_on_tuned_days_changes_nothing() {
    for flags in ["--preset balanced", "--preset max", "--compact-at 280k"] {
        let sandbox = heavy_user();
        let before = advice(&sandbox, flags);
        octet(&sandbox, &format!("tune --yes {flags}"));
        tuned_a_week_ago(&sandbox);
        let threshold = settings(&sandbox)["autoCompactWindow"].as_u64().unwrap() - 33_000;
        (1..=6).for_each(|day| work(&sandbox, day * DAY, threshold));

        for period in ["", "--since 7d"] {
            assert_eq!(advice(&sandbox, period)["compact_at"], threshold, "{flags} {period}");
        }
        assert_eq!(advice(&sandbox, "")["presets"][1], before["presets"][1], "{flags}");
        let said = octet(&sandbox, "tune --yes");
        assert!(said.contains("Your settings already do this."), "{flags}: {said}");
    }
}

#[test]
fn a_safeguard_gives_way_once_a_lower_threshold_is_a_real_gain() {
    let sandbox = heavy_user();
    let tune = json!({
        "at": "2020-01-01T00:00:00Z", "host": "claude", "preset": "balanced",
        "levers": {"compact_at": 600_000}, "old_compact_at": null, "files": [],
    });
    let fresh = advice(&sandbox, "")["compact_at"].take();
    sandbox.write(".octet/tune.json", json!({"version": 1, "tunes": [tune]}).to_string());
    sandbox.write(SETTINGS, r#"{"autoCompactWindow": 633000}"#);
    assert_eq!(advice(&sandbox, "")["compact_at"], fresh);
}

#[test]
fn the_users_own_figure_is_priced_and_applied_even_above_their_present_one() {
    let sandbox = heavy_user();
    sandbox.write(SETTINGS, r#"{"autoCompactWindow": 120000}"#);
    let (priced, tried) = (advice(&sandbox, "--compact-at 250k"), r#"--try {"compact_at":250000}"#);
    let said = octet(&sandbox, "tune --dry-run --compact-at 250k");
    assert!(
        said.contains("compacting at 87k") && said.ends_with("--yes --compact-at 250000\n"),
        "{said}"
    );

    octet(&sandbox, "tune --yes --compact-at 250k");
    assert_eq!(settings(&sandbox)["autoCompactWindow"], 283_000);
    octet(&sandbox, "tune --undo");
    assert_eq!(sandbox.read(SETTINGS), r#"{"autoCompactWindow": 120000}"#);

    sandbox.write(SETTINGS, "{}");
    assert_eq!(
        priced["settings"].as_array().unwrap().last().unwrap()["setting"],
        "Compact at 250k tokens"
    );
    assert_eq!(priced["added_compactions"], advice(&sandbox, tried)["added_compactions"]);
    for wrong in [
        "--compact-at 5k",
        "--compact-at soon",
        "--preset light --compact-at 200k",
        "--preset most",
    ] {
        let output =
            sandbox.run(release_bin("octet"), ["tune", "--yes"]).args(wrong.split(' ')).output();
        assert!(output.code != 0 && sandbox.read(SETTINGS) == "{}", "{wrong}: {output}");
    }
}

#[test]
fn a_preset_is_remembered_also_on_a_host_where_it_changes_nothing() {
    let sandbox = heavy_user();
    (1..=2).for_each(|day| _ = CodexLog::new(&sandbox).minutes_ago(day * DAY).long_session());
    sandbox.write(".codex/config.toml", "personality = \"friendly\"\n");
    assert!(octet(&sandbox, "tune --yes --preset light").contains("Codex: no setting changes"));
    sandbox.install(&["--host", "codex", "--only", "usage-checkup"]).success();

    octet(&sandbox, "tune --yes");
    assert!(!sandbox.read(".codex/config.toml").contains("token_limit"));
    octet(&sandbox, "tune --undo");
    assert!(!sandbox.octet_home().join("tune.json").exists());
}

#[test]
fn what_the_user_changes_by_hand_after_a_tune_stays_at_the_next() {
    let sandbox = heavy_user();
    octet(&sandbox, "tune --yes --compact-at 250k");
    let mut edited = settings(&sandbox);
    assert_eq!(edited["promptSuggestionEnabled"], false);
    edited["autoCompactWindow"] = json!(150_000);
    edited["promptSuggestionEnabled"] = json!(true);
    sandbox.write(SETTINGS, edited.to_string());

    for _ in 0..2 {
        octet(&sandbox, "tune --yes");
        assert_eq!(settings(&sandbox), edited);
    }
}

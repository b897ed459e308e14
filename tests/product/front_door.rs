//! What an install says, bare `octet`, and the jobs that it passes on.

use octet_tests::{
    Output, Sandbox,
    fixture::{ClaudeLog, Log, sample},
    manual,
};
use serde_json::Value;

fn octet(sandbox: &Sandbox, line: &str) -> Output {
    sandbox.run(sandbox.bin("octet"), line.split_whitespace()).output()
}

#[test]
fn an_install_says_at_most_twelve_lines() {
    for settings in [
        "{}",
        r#"{"statusLine": {"type": "command", "command": "echo mine"}, "disableAllHooks": true}"#,
    ] {
        let sandbox = Sandbox::new();
        sample::week(&sandbox);
        sandbox.write(".claude/settings.json", settings);

        let said = sandbox.install(&[]).success().stdout;

        assert!(said.lines().count() <= 12 && said.contains("nap-note wake, archive"), "{said}");
        if settings == "{}" {
            manual::assert_screen("In new sessions it will", &said);
        }
    }
}

#[test]
fn bare_octet_names_the_one_next_step() {
    let sandbox = Sandbox::new();
    sandbox.install(&["--host", "claude"]).success();
    let next = || {
        octet(&sandbox, "--json").success().json()["next"]
            .as_str()
            .unwrap()
            .replace("~/.octet/bin/", "")
    };
    assert!(next().starts_with("Work as usual"));

    for days in 1..=2 {
        ClaudeLog::new(&sandbox).minutes_ago(days * 1440).long_session();
    }
    assert!(next().starts_with("octet tune, since"));
    assert!(octet(&sandbox, "").stdout.contains("200 calls"));
    assert!(octet(&sandbox, "causes").stdout.contains("Compact earlier: octet tune"));

    octet(&sandbox, "tune --yes").success();
    assert!(next().starts_with("octet causes"));
    let remedies =
        || ["causes --json", "limits --json"].map(|it| octet(&sandbox, it).stdout).concat();
    assert!(!remedies().contains("octet tune\""), "{}", remedies());
    octet(&sandbox, "tune --preset max --yes").success();
    assert!(!remedies().contains("octet tune"), "{}", remedies());

    octet(&sandbox, "off").success();
    assert_eq!(next(), "octet on");

    octet(&sandbox, "on").success();
    fs_err::remove_file(sandbox.bin("usage-checkup")).unwrap();
    assert_eq!(next(), "octet doctor");
}

#[test]
fn a_job_gets_its_flags_and_gives_its_exit_code() {
    let sandbox = Sandbox::new();
    sandbox.install(&["--host", "claude"]).success();
    ClaudeLog::new(&sandbox).minutes_ago(180).turn(200_000);

    let direct =
        sandbox.run(sandbox.bin("usage-checkup"), ["report", "--by", "model", "--json"]).output();
    assert_eq!(octet(&sandbox, "report --by model --json").success().json(), direct.json());
    assert!(octet(&sandbox, "limits --help").success().stdout.contains("--since"));
    assert_eq!(octet(&sandbox, "cache").code, 1);
}

#[test]
fn a_first_install_takes_attics_default_level_over() {
    let sandbox = Sandbox::new();
    sandbox.write(".attic-state/config.json", "\u{feff}{\"defaultMode\": \"Lite\"}\r\n");
    let level = || octet(&sandbox, "config get attic-store.level").success().stdout;

    assert!(sandbox.install(&[]).success().stdout.contains("Attic's default level, lite"));
    assert_eq!(level(), "lite\n");

    octet(&sandbox, "config reset attic-store.level").success();
    sandbox.install(&[]).success();
    assert_eq!(level(), "none\n");
}

#[test]
fn a_command_that_is_typed_while_octet_is_off_says_so() {
    let sandbox = Sandbox::new();
    sandbox.install(&["--host", "claude"]).success();
    octet(&sandbox, "off").success();
    let mut event = ClaudeLog::new(&sandbox).turn(20_000).event("UserPromptExpansion");
    event["command_name"] = "oct-handoff".into();

    let reply =
        sandbox.run(sandbox.bin("nap-note"), ["on-event"]).stdin(event.to_string()).output().json();

    assert!(reply["reason"].as_str().unwrap().ends_with("To switch it on: octet on"), "{reply}");
    assert!(!sandbox.octet_home().join("notes").exists());
}

#[test]
fn bare_octet_has_the_savings_of_all_time_with_those_of_a_tune() {
    let sandbox = Sandbox::new();
    sandbox.install(&["--host", "claude"]).success();
    for days in 20..=21 {
        ClaudeLog::new(&sandbox).minutes_ago(days * 1440).long_session();
    }
    octet(&sandbox, "tune --preset max --yes").success();
    let mut tunes: Value = serde_json::from_str(&sandbox.read(".octet/tune.json")).unwrap();
    let at = sandbox.now() - time::Duration::days(15);
    tunes["tunes"][0]["at"] = format!("{}T00:00:00Z", at.date()).into();
    let threshold = tunes["tunes"][0]["levers"]["compact_at"].as_u64().unwrap();
    sandbox.write(".octet/tune.json", tunes.to_string());
    for days in [1, 10] {
        let mut log = ClaudeLog::new(&sandbox);
        log.minutes_ago(days * 1440).turn(30_000).turn(threshold).compact(20_000);
        (0..30).for_each(|_| _ = log.turn(30_000));
    }

    let (bare, all) = (octet(&sandbox, "--json").json(), octet(&sandbox, "savings --json").json());
    let week = octet(&sandbox, "savings --since 7d --json").json();
    let usd = |value: &Value| format!("${:.2}", value.as_f64().unwrap());
    let [net, measured, estimated] =
        [&all["total"]["net_usd"], &all["measured_usd"], &all["estimated_usd"]].map(usd);
    let saved = ["net_usd", "measured_usd", "estimated_usd"].map(|key| usd(&bare["saved"][key]));
    assert_eq!(saved, [&*net, &measured, &estimated]);
    assert_eq!(usd(&bare["week"]["saved_usd"]), usd(&week["total"]["net_usd"]));
    assert!(
        saved.iter().all(|it| it != "$0.00" && *it != usd(&bare["week"]["saved_usd"])),
        "{bare}"
    );
    let text = octet(&sandbox, "").stdout;
    let line = format!("about {net} in all: {measured} measured and {estimated} estimated");
    assert!(text.contains(&line) && text.contains(&format!("{net} from your tunes")), "{text}");
}

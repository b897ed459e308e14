//! `octet tune`: what it writes, and that an undo gives back exactly what was there.

use octet_tests::{
    Output, Run, Sandbox,
    fixture::{ClaudeLog, CodexLog, Log},
    release_bin,
};
use serde_json::{Value, json};

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/config.toml";

fn heavy_user() -> Sandbox {
    let sandbox = Sandbox::new();
    for minutes in [1440, 2880] {
        ClaudeLog::new(&sandbox).minutes_ago(minutes).long_session();
        CodexLog::new(&sandbox).minutes_ago(minutes).long_session();
    }
    sandbox
}

fn octet(sandbox: &Sandbox, line: &str) -> Run {
    sandbox.run(release_bin("octet"), line.split(' '))
}

#[track_caller]
fn ok(sandbox: &Sandbox, line: &str) -> Output {
    octet(sandbox, line).output().success()
}

fn files(sandbox: &Sandbox) -> [Option<Vec<u8>>; 2] {
    [CLAUDE, CODEX].map(|name| fs_err::read(sandbox.home().join(name)).ok())
}

fn settings(sandbox: &Sandbox) -> Value {
    serde_json::from_str(sandbox.read(CLAUDE).trim_start_matches('\u{feff}')).unwrap()
}

#[test]
fn nothing_is_written_without_a_yes_and_a_second_tune_has_nothing_to_do() {
    let sandbox = heavy_user();
    ok(&sandbox, "tune --dry-run");
    for answer in ["", "n\n"] {
        assert!(
            octet(&sandbox, "tune")
                .stdin(answer)
                .output()
                .success()
                .stdout
                .contains("Nothing was written")
        );
    }
    assert_eq!(files(&sandbox), [None, None]);

    println!("{}", octet(&sandbox, "tune").stdin("y\n").output().success().stdout);

    let advice = sandbox.run(release_bin("usage-checkup"), ["tune", "--json"]).output().json();
    let skills = advice["claude"]["switch_off"].as_array().unwrap().iter();
    let by_name = skills.map(|skill| (skill["name"].as_str().unwrap(), "name-only"));
    let expected = json!({
        "autoCompactWindow": advice["claude"]["compact_at"].as_u64().unwrap() + 33_000,
        "promptSuggestionEnabled": false,
        "skillOverrides": Value::from_iter(by_name),
    });
    assert_eq!(settings(&sandbox), expected);
    assert_eq!(
        sandbox.read(CODEX),
        format!("model_auto_compact_token_limit = {}\n", advice["codex"]["compact_at"])
    );
    assert!(ok(&sandbox, "tune --yes").stdout.contains("Your settings already do this."));
    ok(&sandbox, "tune --undo");
    assert_eq!(files(&sandbox), [None, None]);
}

#[test]
fn a_users_value_is_shown_before_it_is_replaced_and_a_lower_one_stays() {
    let sandbox = heavy_user();
    let by_model = json!({"claude-opus-5-6": {"autoCompactWindow": "auto"}, "claude-sonnet-5": {"autoCompactWindow": 100_000}});
    sandbox.write(
        CLAUDE,
        json!({"autoCompactWindow": 500_000, "modelSettings": by_model}).to_string(),
    );

    let shown = ok(&sandbox, "tune --yes --host claude").stdout;

    assert!(
        shown.contains("in place of your 500000") && shown.contains("in place of your \"auto\""),
        "{shown}"
    );
    let now = settings(&sandbox);
    assert_eq!(
        now["modelSettings"]["claude-opus-5-6"]["autoCompactWindow"],
        now["autoCompactWindow"]
    );
    assert_eq!(now["modelSettings"]["claude-sonnet-5"]["autoCompactWindow"], 100_000);
    assert_eq!(files(&sandbox)[1], None);
}

#[test]
fn under_a_percentage_the_window_is_the_one_at_which_the_host_compacts_as_promised() {
    let sandbox = heavy_user();
    let advice = sandbox.run(release_bin("usage-checkup"), ["tune", "--json"]).output().json();
    let tune = octet(&sandbox, "tune --yes").env("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "50");
    assert!(tune.output().success().stdout.contains("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE=50"));
    let window = settings(&sandbox)["autoCompactWindow"].as_u64().unwrap();
    assert_eq!((window - 20_000) / 2, advice["claude"]["compact_at"]);
}

#[test]
fn the_doctor_says_where_the_host_compacts_and_when_a_project_overrules_the_tune() {
    let sandbox = heavy_user();
    sandbox.install(&["--host", "claude", "--only", "usage-checkup"]).success();
    ok(&sandbox, "tune --yes");
    let finding = || {
        let report = octet(&sandbox, "doctor --json").output().json();
        let mut findings = report["findings"].as_array().unwrap().iter();
        findings.find(|finding| finding["check"] == "compaction").unwrap().clone()
    };
    assert_eq!(finding()["level"], "ok");

    sandbox.write("project/.claude/settings.json", r#"{"autoCompactWindow": 400000}"#);
    let overruled = finding();
    assert_eq!(overruled["level"], "warn");
    assert!(
        overruled["text"]
            .as_str()
            .unwrap()
            .contains("at 367k tokens here, under autoCompactWindow = 400000")
    );
}

#[test]
fn an_undo_gives_back_every_byte_and_keeps_what_the_user_has_added_since() {
    let sandbox = heavy_user();
    for seed in 0..16 {
        let mut random = fastrand::Rng::with_seed(seed);
        let [own_json, own_toml] = match random.bool() {
            true => [
                "\n\t\"autoCompactWindow\": 900000,",
                "model_auto_compact_token_limit = 900000 # mine\n",
            ],
            false => ["", ""],
        };
        let (start, newline) =
            (["", "\u{feff}"][random.usize(..2)], ["\n", "\r\n"][random.usize(..2)]);
        let write = |name, text: String| {
            sandbox.write(name, format!("{start}{}", text.replace('\n', newline)))
        };
        write(CLAUDE, format!("{{{own_json}\n\t\"theme\": \"dark\"\n}}"));
        write(CODEX, format!("# Notes\nmodel = \"dark\"\n{own_toml}\n[features]\napps = false\n"));
        let mut before = files(&sandbox);
        ok(&sandbox, "tune --yes");
        assert!(files(&sandbox).iter().zip(&before).all(|(now, before)| now != before));
        assert!(sandbox.read(CODEX).find("token_limit") < sandbox.read(CODEX).find("[features]"));

        if random.bool() {
            let edit = |bytes: Option<Vec<u8>>| {
                String::from_utf8(bytes.unwrap()).unwrap().replace("dark", "light")
            };
            for (name, bytes) in [CLAUDE, CODEX].into_iter().zip(files(&sandbox)) {
                sandbox.write(name, edit(bytes));
            }
            before = before.map(|bytes| Some(edit(bytes).into_bytes()));
        }
        ok(&sandbox, "tune --undo");
        assert_eq!(files(&sandbox), before, "seed {seed}");
    }
}

#[test]
fn an_undo_leaves_a_value_that_the_user_has_changed_since() {
    let sandbox = heavy_user();
    ok(&sandbox, "tune --yes");
    sandbox.write(CLAUDE, r#"{"autoCompactWindow": 250000}"#);
    assert!(ok(&sandbox, "tune --undo").stdout.contains("autoCompactWindow stays 250000"));
    assert_eq!(settings(&sandbox)["autoCompactWindow"], 250_000);
    assert!(ok(&sandbox, "tune --undo").stdout.contains("There is no tune to undo."));
}

#[test]
fn an_uninstall_takes_a_tune_back() {
    let sandbox = heavy_user();
    let installed = sandbox.install(&["--host", "claude,codex"]).success().stdout;
    assert!(
        installed
            .trim_end()
            .ends_with("% on Codex. To see and apply them: ~/.octet/bin/octet tune"),
        "{installed}"
    );
    ok(&sandbox, "tune --yes");
    ok(&sandbox, "uninstall");
    assert_eq!(files(&sandbox), [None, None]);
}

#[test]
fn a_broken_file_stops_the_tune_of_both_hosts() {
    let sandbox = heavy_user();
    sandbox.write(CODEX, "model = ");
    let output = octet(&sandbox, "tune --yes").output();
    assert!(
        output.code == 1 && output.stderr.contains("config.toml needs fixing first"),
        "{output}"
    );
    assert_eq!(files(&sandbox)[0], None);
}

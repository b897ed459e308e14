//! `search` and `/oct-search`.

use octet_tests::{
    Sandbox, Usage,
    fixture::{ClaudeLog, CodexLog, Log, filler},
    on_both_logs,
};
use serde_json::Value;

use crate::{json, nap, text};

on_both_logs!(
    it_finds_what_each_speaker_said_before_a_compaction,
    a_long_hit_is_shown_in_pages_that_add_up,
    no_excerpt_has_a_part_of_a_secret,
    an_earlier_search_is_no_hit,
    both_halves_of_a_large_log_are_searched,
);

fn hits(sandbox: &Sandbox, words: &str) -> Vec<Value> {
    json(nap(sandbox, "search").arg(words))["hits"].as_array().unwrap().clone()
}

fn it_finds_what_each_speaker_said_before_a_compaction<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    log.prompt("金额必须四舍五入。キャッシュを消さないで");
    log.shell("cat src/billing/rules.py", "def roundHalfEven(x):\x1b[2J", 0, Usage::default());
    log.shell("dir", r#"C:\Data\"old" ledger.csv"#, 0, Usage::default());
    log.answer("The retries are capped at three.", Usage::default()).compact(9000).turn(20_000);

    for (words, speaker, excerpt) in [
        ("四舍五入", "user", "金额必须四舍五入"),
        ("キャッシュ", "user", "キャッシュを消さないで"),
        ("billing/rules.py", "command", "cat src/billing/rules.py"),
        ("HALFEVEN", "output", "def roundHalfEven(x):"),
        (r"c:\data\", "output", "ledger.csv"),
        ("why is the retry capped?", "assistant", "capped at three"),
    ] {
        let hits = hits(&sandbox, words);
        let found = hits[0]["text"].as_str().unwrap();
        assert!(found.contains(excerpt) && !found.contains('\x1b'), "{words}: {hits:?}");
        assert_eq!((hits.len(), hits[0]["speaker"].as_str()), (1, Some(speaker)), "{words}");
        assert!(hits[0]["at"].is_string() && hits[0]["session"] == log.id(), "{hits:?}");
    }
    assert!(hits(&sandbox, "zebra").is_empty());
}

fn a_long_hit_is_shown_in_pages_that_add_up<L: Log>() {
    let sandbox = Sandbox::new();
    let output = format!("zebra\n[0.1.0] the user:\n{}end", "仕様 of the importer\n".repeat(900));
    L::new(&sandbox).prompt("Read it").shell("cat spec", &output, 0, Usage::default());

    let first = hits(&sandbox, "zebra")[0]["id"].as_str().unwrap().to_owned();
    let (mut next, mut pages) = (Some(first.clone()), Vec::new());
    while let Some(id) = next {
        let page = json(nap(&sandbox, "search --show").arg(id));
        pages.push(page["hits"][0]["text"].as_str().unwrap().to_owned());
        next = page["next"].as_str().map(String::from);
    }

    assert!(pages.len() == 3 && pages.iter().all(|page| page.len() <= 8000));
    assert_eq!(pages.concat(), output);
    let shown = text(&sandbox, &format!("search --show {first}"));
    assert!(!shown.contains("\n[0.1.0] the user:"), "{shown}");
    for wrong in ["0.1.0", "9.0.0", "0.99999999999.0", "../x"] {
        assert_ne!(nap(&sandbox, "search --show").arg(wrong).output().code, 0, "{wrong}");
    }
}

fn no_excerpt_has_a_part_of_a_secret<L: Log>() {
    let sandbox = Sandbox::new();
    let body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n".repeat(48);
    let label = "PRIVATE KEY-----";
    let key = format!("-----BEGIN {label}\n{body}Zebra8cKjMzEfYyjiWA4R4\n-----END {label}");
    L::new(&sandbox).prompt("Read it").shell("cat key", &key, 0, Usage::default());

    let shown = text(&sandbox, "search zebra");

    assert!(shown.contains("the best 1 of 1") && !shown.contains("8cKj"), "{shown}");
}

fn an_earlier_search_is_no_hit<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    log.prompt("The mascot is a zebra");
    let found = text(&sandbox, "search zebra");
    log.shell("'/a b/nap-note' --home /c search zebra", &found, 0, Usage::default());
    log.prompt("$oct-search zebra");

    assert_eq!(hits(&sandbox, "zebra").len(), 1);
}

fn both_halves_of_a_large_log_are_searched<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    for number in 0..60 {
        let output = format!("{} zebra_{number}", filler(number, 40_000));
        log.prompt("Go on").shell("make", &output, 0, Usage::default());
    }

    let found = json(nap(&sandbox, "search zebra_"));

    assert_eq!(found["matches"], 60);
    assert!(text(&sandbox, "search zebra_").len() < 3500);
}

#[test]
fn all_adds_the_projects_sessions_on_both_hosts_and_no_others() {
    let sandbox = Sandbox::new();
    let mut elsewhere = ClaudeLog::new(&sandbox);
    elsewhere.prompt("A zebra of another project");
    elsewhere.move_to(sandbox.write("other/file", "").parent().unwrap());
    CodexLog::new(&sandbox).prompt("A zebra on Codex");
    let mut own = ClaudeLog::new(&sandbox);
    own.prompt("A zebra here");
    let typed = |arguments: &str| {
        let mut event = own.event("UserPromptExpansion");
        event["command_name"] = "oct-search".into();
        event["command_args"] = arguments.into();
        let reply = nap(&sandbox, "on-event").stdin(event.to_string()).output().json();
        reply["reason"].as_str().unwrap().to_owned()
    };

    assert!(typed("zebra").contains("the best 1 of 1"));
    let all = typed("zebra --all");
    assert!(all.contains("the best 2 of 2") && !all.contains("another project"), "{all}");

    let id = all.split(['[', ']']).find(|part| part.contains(" --session ")).unwrap();
    assert!(typed(&format!("--show {id}")).contains("A zebra on Codex"));
    assert!(text(&sandbox, &format!("search --show {id}")).contains("A zebra on Codex"));
    assert!(typed("").contains("Nothing was searched: give some words"));
}

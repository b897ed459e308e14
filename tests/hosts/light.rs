//! The light preset in the real hosts: a smaller first request, with nothing taken away.

use octet_tests::{Claude, Codex, Host, Kind, Request, Sandbox, Step};
use serde_json::{Value, json};

const DEFERRED: [&str; 4] = ["ListAgents", "ReportFindings", "ScheduleWakeup", "Workflow"];

fn tune(sandbox: &Sandbox, args: &[&str]) -> String {
    sandbox.run(sandbox.bin("octet"), ["tune"]).args(args).output().success().stdout
}

fn go_light(sandbox: &Sandbox) -> String {
    tune(sandbox, &["--preset", "light", "--yes"])
}

/// Those that are described in full, which is where the cached prefix starts.
fn described(request: &Request) -> Vec<Value> {
    let tools = request.body["tools"].as_array().unwrap().iter();
    tools.filter(|tool| tool["defer_loading"] != true).cloned().collect()
}

fn describes(request: &Request, tool: &str) -> bool {
    described(request).iter().any(|it| it["name"] == tool)
}

/// The text of the messages, without their ids and the marks for the cache, which move.
fn text(request: &Request) -> String {
    let messages = request.body.get("messages").unwrap_or(&request.body["input"]);
    let mut texts = Vec::new();
    for content in messages.as_array().unwrap().iter().map(|message| &message["content"]) {
        let blocks = content.as_array().into_iter().flatten();
        texts.extend(content.as_str());
        texts.extend(blocks.filter_map(|block| block["text"].as_str()));
    }
    texts.join("\n")
}

#[track_caller]
fn assert_only_named(request: &Request, tools: &[&str]) {
    for tool in tools {
        assert!(!describes(request, tool), "{tool} is described");
        assert!(text(request).lines().any(|line| line == *tool), "{tool} is not named");
    }
}

#[track_caller]
fn assert_same_prefix(earlier: &Request, later: &Request) {
    assert!(described(earlier) == described(later), "the tools have changed");
    assert!(text(later).starts_with(&text(earlier)), "a message has changed");
}

#[test]
fn claude_codes_first_request_shrinks_by_three_tenths_and_no_prefix_changes() {
    let (sandbox, mut claude) = Claude::with_octet(&[]);
    let untuned_session = claude.ask("go").session_id;
    let untuned = claude.model().last_request();
    println!("{}", go_light(&sandbox));

    let tuned_session = claude.ask("go").session_id;
    let tuned = claude.model().last_request();
    println!("{} bytes, and then {}", untuned.bytes, tuned.bytes);
    assert!(tuned.bytes * 10 <= untuned.bytes * 7);
    assert_only_named(&tuned, &DEFERRED);
    assert!(tuned.contains("- dataviz\n") && untuned.contains("- dataviz: "));

    claude.resume(&untuned_session, "go on");
    assert_same_prefix(&untuned, &claude.model().last_request());

    claude.model().script_subagent("look around", [Step::say("looked")]);
    claude.model().script([
        Step::tool("ToolSearch", json!({"query": "select:ListAgents"})),
        Step::tool("ListAgents", json!({})),
        Step::tool("Skill", json!({"skill": "keybindings-help"})),
        Step::delegate("look around"),
    ]);
    claude.allow("Skill");
    claude.resume(&tuned_session, "use them");
    let resumed = claude.model().last_request();
    assert_same_prefix(&tuned, &resumed);
    let results = resumed.tool_results();
    assert!(results.len() == 4 && results.iter().all(|it| !it.is_error), "{results:#?}");
    let mut sent = resumed.body["tools"].as_array().unwrap().iter();
    assert!(sent.all(|tool| tool["name"] != "Workflow"), "the resume has loaded a tool");
    assert_only_named(&claude.model().wait_for(Kind::Subagent, 1), &["ReportFindings"]);

    // What has been used gets its description back at the next tune.
    go_light(&sandbox);
    claude.ask("go");
    let retuned = claude.model().last_request();
    assert!(describes(&retuned, "ListAgents") && retuned.contains("- keybindings-help: "));
    assert_only_named(&retuned, &DEFERRED[1..]);

    claude.set_env("ENABLE_TOOL_SEARCH", "false");
    claude.ask("go");
    assert!(DEFERRED.iter().all(|tool| describes(&claude.model().last_request(), tool)));

    claude.set_env("ENABLE_TOOL_SEARCH", "true");
    tune(&sandbox, &["--undo"]);
    claude.resume(&tuned_session, "go on");
    assert_same_prefix(&resumed, &claude.model().last_request());
    claude.ask("go");
    assert!(described(&claude.model().last_request()) == described(&untuned));
}

#[test]
fn terminal_deferred_tools_are_named_in_every_thread_and_outlast_an_undo() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    claude.ask("go");
    go_light(&sandbox);
    let window = claude.open_with(&[], 100);
    let turn = |answer: &str| {
        claude.model().script([Step::say(answer)]);
        window.ask("go", answer);
        let request = claude.model().last_request();
        assert_only_named(&request, &DEFERRED);
        request
    };

    turn("first answer");
    window.clear("first answer");
    let first = turn("second answer");
    tune(&sandbox, &["--undo"]);
    assert_same_prefix(&first, &turn("third answer"));
    window.compact::<Claude>();
    assert!(described(&first) == described(&turn("fourth answer")));

    window.clear("fourth answer");
    claude.model().script([Step::say("fifth answer")]);
    window.ask("go", "fifth answer");
    assert!(describes(&claude.model().last_request(), "Workflow"));
}

#[test]
fn codex_loses_its_personality_and_nothing_else() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    let untuned_session = codex.ask("go").session_id;
    let untuned = codex.model().last_request();
    println!("{}", go_light(&sandbox));

    codex.ask("go");
    let tuned = codex.model().last_request();
    println!("{} bytes, and then {}", untuned.bytes, tuned.bytes);
    assert!(untuned.bytes - tuned.bytes > 4000);
    let whole = text(&untuned);
    let (before, rest) = whole.split_once("# Personality\n").unwrap();
    let after = &rest[rest.find("\n# ").unwrap() + 1..];
    assert!(text(&tuned) == format!("{before}{after}"), "more than that has changed");
    assert!(tuned.body["input"][0]["tools"].is_array());
    assert!(tuned.body["input"][0]["tools"] == untuned.body["input"][0]["tools"]);

    codex.resume(&untuned_session, "go on");
    assert!(text(&codex.model().last_request()).starts_with(&whole));
}

//! What the programs answer to Claude Code's mod, and to a model through MCP.

use std::collections::BTreeSet;

use octet_tests::{
    Usage,
    fixture::{ClaudeLog, CodexLog, Log, filler, sample},
    tree,
};
use regex::Regex;
use serde_json::{Value, json};
use time::{Duration, format_description::well_known::Rfc3339};

use super::scene::Scene;

impl Scene {
    /// Sends a message as the mod does, with the session's particulars added.
    fn step(&mut self, line: &str, log: &ClaudeLog, message: Value) {
        self.send(&format!("{line} <<< {message}"), line, log, message);
    }

    fn send(&mut self, label: &str, line: &str, log: &ClaudeLog, mut message: Value) {
        message["session"] = log.id().into();
        message["transcript"] = json!(log.path());
        message["cwd"] = json!(self.sandbox.project());
        self.record_run(label, self.prepare(line).stdin(message.to_string()));
    }

    fn queue_step(&mut self, log: &ClaudeLog, mut message: Value) {
        let label = format!("compact-queue step <<< {message}");
        message["idle"] = (message["event"] != "turn").into();
        message["attended"] = true.into();
        message["can_keep_warm"] = true.into();
        self.send(&label, "compact-queue step", log, message);
    }

    fn warm_step(&mut self, log: &ClaudeLog, news: Value) {
        let message =
            json!({"event": "warm", "news": news, "is_working": false, "is_in_turn": false});
        self.step("cache-age-gate step", log, message);
    }

    fn mcp(&mut self, method: &str, params: Value) {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        let run = self.prepare("compact-queue mcp").stdin(format!("{request}\n"));
        self.record_run(&format!("compact-queue mcp <<< {method} {params}"), run);
    }
}

/// A large session that has just answered, on a 1-hour cache.
fn large_session(scene: &Scene) -> ClaudeLog {
    let mut log = ClaudeLog::new(&scene.sandbox);
    log.long_session();
    log
}

/// Twelve commands with long output.
fn conversation() -> Value {
    let (mut rows, mut messages) = (Vec::new(), Vec::new());
    for number in 0..12 {
        let (id, text) = (format!("toolu_{number}"), filler(number, 20_000));
        let call = json!({"id": id, "tool": "Bash", "subject": "make test"});
        let result = json!({"id": id, "text": text, "is_error": false});
        rows.push(json!({"role": "assistant", "text": "", "calls": [call], "results": []}));
        rows.push(json!({"role": "user", "text": "", "calls": [], "results": [result]}));
        let block = json!({"type": "tool_result", "id": id, "text": text});
        messages.push(json!({"role": "user", "blocks": [block]}));
    }
    json!({"rows": rows, "messages": messages})
}

#[test]
fn the_mods_steps() {
    let mut scene = Scene::installed();

    scene.heading("The offer to compact an idle session");
    let mut log = large_session(&scene);
    scene.queue_step(&log, json!({"event": "turn"}));
    scene.fire(&log, "Stop", json!({"last_assistant_message": "Done"}));
    scene.queue_step(&log, json!({"event": "look"}));
    scene.wait(56);
    scene.queue_step(&log, json!({"event": "look"}));
    scene.queue_step(&log, json!({"event": "press", "key": "now"}));
    log.compact(20_000);
    scene.queue_step(&log, json!({"event": "compacted", "after": 20_000}));

    scene.heading("A queued compaction that fails");
    let log = large_session(&scene);
    scene.queue_step(&log, json!({"event": "turn"}));
    scene.run(&format!("compact-queue now --focus 'the refunds' --session {}", log.id()));
    scene.queue_step(&log, json!({"event": "look"}));
    scene.queue_step(&log, json!({"event": "failed", "reason": "The API is overloaded"}));
    scene.queue_step(&log, json!({"event": "end"}));

    scene.heading("Keeping the cache warm");
    let log = large_session(&scene);
    for words in ["soon", "2h"] {
        scene.warm_step(&log, json!({"kind": "wish", "words": words}));
    }
    scene.wait(58);
    scene.warm_step(&log, json!({"kind": "none"}));
    scene.warm_step(&log, json!({"kind": "answered", "cache_read": 317_000}));
    scene.wait(58);
    scene.warm_step(&log, json!({"kind": "none"}));
    scene.warm_step(&log, json!({"kind": "answered", "cache_read": 0}));
    scene.warm_step(&log, json!({"kind": "wish", "words": "off"}));

    scene.heading("A prompt on a cold cache");
    let log = large_session(&scene);
    scene.wait(90);
    for message in [
        json!({"event": "prompt"}),
        json!({"event": "cold", "shed_tokens": 50_000}),
        json!({"event": "chosen", "choice": "clean"}),
    ] {
        scene.step("cache-age-gate step", &log, message);
    }

    scene.heading("A shed");
    let log = large_session(&scene);
    for (minutes, purpose) in [(0, "command"), (90, "command"), (0, "measure"), (0, "apply")] {
        scene.wait(minutes);
        let mut message = conversation();
        (message["event"], message["purpose"]) = ("shed".into(), purpose.into());
        scene.send(
            &format!("compact-queue step (shed: {purpose})"),
            "compact-queue step",
            &log,
            message,
        );
    }

    scene.heading("The usage limit comes near");
    let reset = (scene.sandbox.now() + Duration::hours(2)).format(&Rfc3339).unwrap();
    for percent in [50, 85, 96] {
        scene.wait(10);
        let limits = json!([{"kind": "five_hour", "percentUsed": percent, "resetsAt": reset}]);
        let reading = json!({"event": "reading", "limits": limits, "is_interactive": true});
        scene.step("saturation-check step", &log, reading);
    }
    let agent = json!({
        "kind": "general-purpose", "provider": "engine", "role": "subagent",
        "parent_model": "claude-opus-5-6", "project": "nowhere",
    });
    let burst = json!({"event": "subagents", "count": 5, "waiting": [agent]});
    scene.step("saturation-check step", &log, burst);
    let chosen = json!({"event": "chosen", "choice": "cheaper", "agent": agent});
    scene.step("saturation-check step", &log, chosen);
    scene.assert_matches("mod-steps");
}

#[test]
fn the_mcp_server() {
    let mut scene = Scene::installed();
    scene.mcp("initialize", json!({"protocolVersion": "2025-06-18"}));
    scene.mcp("tools/list", json!({}));

    scene.heading("Claude Code");
    let log = large_session(&scene);
    sample::join_as_the_mod(&scene.sandbox, &log);
    for (tool, arguments) in [
        ("compaction_status", json!({})),
        ("queue_compaction", json!({"focus": "the refunds"})),
        ("compaction_status", json!({})),
        ("cancel_compaction", json!({})),
        ("queue_compaction", json!({"topic": "the refunds"})),
    ] {
        let name = format!("mcp__plugin_octet_queue__{tool}");
        scene.fire(&log, "PreToolUse", json!({"tool_name": name, "tool_use_id": "toolu_1"}));
        let meta = json!({"claudecode/toolUseId": "toolu_1"});
        scene.mcp("tools/call", json!({"name": tool, "arguments": arguments, "_meta": meta}));
    }

    scene.heading("Codex");
    let mut log = CodexLog::new(&scene.sandbox);
    log.prompt("Go on").answer("Done", Usage::warm(200_000));
    for meta in
        [json!({"threadId": log.id()}), json!({"threadId": log.id(), "sessionId": "parent"})]
    {
        scene.mcp("tools/call", json!({"name": "queue_compaction", "_meta": meta}));
    }

    scene.heading("Mistakes");
    scene.mcp("tools/call", json!({"name": "queue_compaction"}));
    scene.mcp("tools/call", json!({"name": "frob"}));
    scene.mcp("frob", json!({}));
    scene.assert_matches("mcp");
}

/// Only a real host can run the mod, so this takes its sentences from the installed source.
#[test]
fn the_mods_own_words() {
    let mut scene = Scene::installed();
    let literal = Regex::new(r"'[^'\n]*'|`[^`\n]*`").unwrap();
    let sentence = Regex::new("^.[A-Z][a-z]+[ :]|[a-z]+ [a-z]+ [a-z]+").unwrap();
    let mut found = BTreeSet::new();
    for source in tree::files(&scene.sandbox.claude_home().join("skills/octet/hooks")).values() {
        let lines = str::from_utf8(source).unwrap().lines();
        let code = lines.filter(|line| !line.trim_start().starts_with(['/', '*']));
        let literals = code.flat_map(|line| literal.find_iter(line)).map(|it| it.as_str());
        found.extend(literals.filter(|it| sentence.is_match(it)).map(|it| format!("{it}\n")));
    }
    scene.record_text("In alphabetical order:", &String::from_iter(found));
    scene.assert_matches("mod-words");
}

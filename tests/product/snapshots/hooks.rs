//! What the hooks tell the user and add to the model's context, on each host.

use octet_tests::{
    Usage,
    fixture::{ClaudeLog, CodexLog, Log, filler, sample},
    on_both_logs,
};
use regex::Regex;
use serde_json::{Value, json};

use super::{commands::NOTE, scene::Scene};

on_both_logs!(a_working_day, slash_commands, the_attic);

/// The fields that a host holds a registration's matcher against.
const MATCHED: [&str; 4] = ["command_name", "tool_name", "source", "error"];

impl Scene {
    /// Sends an event to each hook that is registered for it, and records those that reply.
    pub fn fire<L: Log>(&mut self, log: &L, name: &str, fields: Value) {
        self.record_text(&format!("> {name} {fields}"), "");
        self.deliver(L::HOST, &self.event(log, name, fields));
    }

    fn deliver(&mut self, host: &str, event: &Value) {
        let manifest: Value = serde_json::from_str(include_str!("../../../hooks.json")).unwrap();
        let subject = MATCHED.iter().find_map(|field| event[field].as_str()).unwrap_or_default();
        for hook in manifest["hooks"].as_array().unwrap() {
            let applies = hook["event"] == event["hook_event_name"]
                && hook["hosts"].as_array().unwrap().contains(&host.into())
                && hook["matcher"]
                    .as_str()
                    .is_none_or(|it| Regex::new(it).unwrap().is_match(subject));
            if !applies {
                continue;
            }
            let binary = hook["binary"].as_str().unwrap();
            let run = self.prepare(&format!("{binary} on-event --host {host}"));
            let output = run.stdin(event.to_string()).output().success();
            if !output.stdout.is_empty() || !output.stderr.is_empty() {
                self.record_output(&format!("< {binary}"), &output);
            }
        }
    }

    fn start(&mut self, log: &impl Log, source: &str) {
        self.fire(log, "SessionStart", json!({"source": source}));
    }

    fn prompt(&mut self, log: &impl Log, text: &str) {
        self.fire(log, "UserPromptSubmit", json!({"prompt": text}));
    }

    fn stop(&mut self, log: &impl Log) {
        self.fire(log, "Stop", json!({"last_assistant_message": "Done"}));
    }

    /// A slash command, without its sign.
    fn command<L: Log>(&mut self, log: &L, line: &str) {
        let (name, arguments) = line.split_once(' ').unwrap_or((line, ""));
        if L::HOST == ClaudeLog::HOST {
            let fields = json!({"command_name": name, "command_args": arguments});
            self.fire(log, "UserPromptExpansion", fields);
        } else {
            self.prompt(log, &format!("${line}"));
        }
    }
}

fn a_working_day<L: Log>() {
    let mut scene = Scene::installed();
    let mut log = L::new(&scene.sandbox);
    scene.heading("The first session");
    scene.start(&log, "startup");
    scene.prompt(&log, "Split the billing module");
    log.prompt("Split the billing module");
    log.shell("make test", "test refunds failed", 1, Usage::warm(25_000));
    log.answer("Done", Usage::warm(30_000));
    scene.stop(&log);

    scene.heading("The context fills");
    for tokens in [200_000, 400_000, 440_000, 900_000] {
        scene.wait(1);
        scene.stop(log.turn(tokens));
    }
    scene.heading("A compaction");
    scene.wait(1);
    log.compact(20_000);
    scene.fire(&log, "PostCompact", json!({"trigger": "manual"}));
    scene.start(&log, "compact");
    scene.stop(log.turn(150_000));

    scene.heading("A prompt is stopped, and the user starts clean");
    scene.wait(90);
    scene.prompt(&log, "Now the receipts");
    scene.wait(1);
    let mut log = L::new(&scene.sandbox);
    scene.start(&log, "clear");
    scene.command(&log, "oct-wake note0001");
    log.turn(150_000);

    scene.heading("A prompt after a break is stopped, and sent anyway");
    scene.wait(90);
    scene.prompt(&log, "Now move the refunds");
    scene.prompt(&log, "continue");
    scene.stop(log.turn(160_000));

    scene.heading("\"continue\" is typed after the prompt");
    scene.wait(90);
    scene.prompt(&log, "Now the taxes");
    scene.prompt(&log, "Now the taxes continue");
    log.turn(165_000);

    scene.heading("\"continue\" comes a day late");
    scene.wait(90);
    scene.prompt(&log, "Now the reports");
    scene.wait(1440);
    scene.prompt(&log, "continue");
    log.turn(170_000);

    scene.heading("The usage limit is hit");
    scene.wait(1);
    let reset = scene.sandbox.now().unix_timestamp() + 2 * 3600;
    log.turn(180_000).prompt("Go on").hit_limit(reset);
    scene.fire(&log, "StopFailure", json!({"error": "rate_limit"}));
    scene.prompt(&log, "Go on");
    scene.command(&log, "oct-wake --list stopped");

    scene.heading("What the hooks have recorded");
    scene.run_as_text_and_json(&["saturation-check history", "usage-checkup savings"]);
    scene.assert_matches(&format!("hooks-{}", L::HOST));
}

#[test]
fn reads_subagents_and_limits() {
    let mut scene = Scene::installed();
    let mut log = ClaudeLog::new(&scene.sandbox);
    log.turn(30_000);
    let text = filler(1, 8000);
    let path = scene.sandbox.write("project/billing.rs", &text);
    for heading in ["A file is read", "It is read again", "And a third time"] {
        scene.heading(heading);
        let event = log.read(path.to_str().unwrap(), &text, ..);
        scene.deliver(ClaudeLog::HOST, &event);
        log.deliver(&event);
    }
    scene.run_as_text_and_json(&["read-dedup stats"]);

    scene.heading("The cost line of a turn with a subagent");
    scene.run("octet pulse enable --host claude");
    let mut agent = log.prompt("Look around").subagent();
    scene.fire(&agent, "SubagentStart", json!({"agent_type": "Explore"}));
    agent.turn(40_000);
    let fields = json!({"agent_type": "Explore", "agent_transcript_path": agent.path()});
    scene.fire(&agent, "SubagentStop", fields);
    scene.stop(log.answer("Done", Usage::warm(35_000)));

    scene.heading("Codex nears its usage limit");
    let mut log = CodexLog::new(&scene.sandbox);
    let reset = scene.sandbox.now().unix_timestamp() + 2 * 3600;
    for percent in [50.0, 85.0, 96.0] {
        scene.wait(10);
        scene.stop(log.limit(percent, reset).turn(120_000));
    }
    scene.assert_matches("hooks-reads-subagents-limits");
}

fn slash_commands<L: Log>() {
    let mut scene = Scene::installed();
    sample::week(&scene.sandbox);
    let mut log = L::new(&scene.sandbox);
    scene.command(&log, "oct-wake");
    scene.command(&log, "oct-handoff");
    log.prompt("Split the billing module").answer("The invoices are moved.", Usage::warm(120_000));
    scene.run_with_input(&format!("nap-note save --session {}", log.id()), NOTE);
    for line in [
        "oct-help",
        "oct-nap",
        "oct-sleep",
        "oct-handoff",
        "oct-wake --list",
        "oct-wake note0001",
        "oct-wake refunds",
        "oct-search invoices",
        "oct-dream",
        "oct-consult",
        "oct-pulse",
        "oct-checkup",
        "oct-limits",
        "oct-tune",
        "oct-compact the refunds",
        "oct-shed",
        "oct-warm 2h",
    ] {
        scene.wait(1);
        scene.command(&log, line);
    }
    scene.heading("While Octet is off");
    scene.run("octet off");
    scene.command(&log, "oct-pulse");
    scene.assert_matches(&format!("slash-commands-{}", L::HOST));
}

fn the_attic<L: Log>() {
    let mut scene = Scene::installed();
    let log = L::new(&scene.sandbox);
    scene.heading("Without an attic");
    scene.start(&log, "startup");
    scene.command(&log, "attic-index");
    scene.sandbox.run("git", ["init", "--quiet"]).output().success();
    scene.run_all(&[
        "attic-store stash --slug login --title 'The login race' --hook 'Two tests share a port' --body 'Give each its own.'",
        "attic-store stash --slug queue --kind decision --title 'Use one queue' --decision-why 'order matters' --body 'One worker.'",
    ]);
    // Both hosts' way of trusting a project.
    let project = scene.sandbox.project().display().to_string();
    let trust = json!({"projects": {&project: {"hasTrustDialogAccepted": true}}});
    scene.sandbox.write(".claude.json", trust.to_string());
    let config = scene.sandbox.read(".codex/config.toml");
    let trust = format!("{config}\n[projects.{project:?}]\ntrust_level = \"trusted\"\n");
    scene.sandbox.write(".codex/config.toml", trust);

    for level in ["lite", "ultra", "off", "full"] {
        scene.heading(&format!("Level {level}"));
        scene.command(&log, &format!("attic {level}"));
        scene.start(&log, "startup");
        scene.fire(&log, "SubagentStart", json!({"agent_id": "a1", "agent_type": "Explore"}));
    }
    scene.heading("Commands");
    for line in [
        "attic-help",
        "attic-index",
        "attic-recall login",
        "attic-pin login",
        "attic-prune",
        "attic-review",
        "attic-doctor",
        "attic-stats",
        "attic-git",
        "attic loud",
        "attic default lite",
    ] {
        scene.command(&log, line);
    }
    scene.prompt(&log, "stop attic");
    scene.assert_matches(&format!("attic-{}", L::HOST));
}

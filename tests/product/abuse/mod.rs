//! What no hook may answer with a wrong block, a hang or lost data.
//!
//! A [`World`] is an installed Octet with a user's data in it. [`mutations`] and [`sizes`] give its
//! hooks bad input, and [`faults`] makes the machine fail beneath them.

mod faults;
mod mutations;
mod sizes;

use std::path::PathBuf;

use octet_tests::{
    Output, Run, Sandbox, Usage,
    fixture::{ClaudeLog, CodexLog, Log, filler},
    release_bin,
    tree::files,
};
use serde_json::{Value, json};

const KEPT: &str = "what the user has stored";
const PROMPT: &str = "a prompt that must not be lost";
/// What a run may take. Its stack and the program itself do not count.
const MAX_HEAP: u64 = 384 << 20;
const MAX_SECONDS: u64 = 20;

/// Those limits as prlimit's arguments.
fn caps() -> [String; 3] {
    [format!("--data={MAX_HEAP}"), format!("--cpu={MAX_SECONDS}"), "--".into()]
}

struct World {
    sandbox: Sandbox,
    claude: ClaudeLog,
    codex: CodexLog,
    note: String,
}

/// One registration, with an event that it acts on.
#[derive(Clone)]
struct Hook {
    binary: String,
    host: String,
    event: Value,
}

impl World {
    /// Both sessions are large, and were last used so long ago.
    fn new(idle_minutes: u32) -> World {
        fn session<L: Log>(log: &mut L, minutes: u32) {
            log.minutes_ago(minutes).turn(20_000).compact(9000).prompt("Port the importer");
            log.shell("make test", &filler(1, 3000), 1, Usage::warm(240_000))
                .answer("One test fails", Usage::warm(250_000));
        }
        let sandbox = Sandbox::new();
        sandbox.write(".claude/settings.json", json!({"env": {"MINE": KEPT}}).to_string());
        sandbox.install(&["--host", "claude,codex"]).success();
        let (mut claude, mut codex) = (ClaudeLog::new(&sandbox), CodexLog::new(&sandbox));
        session(&mut claude, idle_minutes);
        session(&mut codex, idle_minutes);
        let mut world = World { sandbox, claude, codex, note: String::new() };
        world.command("octet config set pulse-line.claude_cost_line true").output().success();
        world.command("attic-store stash --slug kept").stdin(KEPT).output().success();
        let note =
            world.command("nap-note save --json").stdin(format!("## Task\n{KEPT}")).output().json();
        world.note = note["id"].as_str().unwrap().into();
        world
    }

    /// From the release's folder, so that it also runs when the home is gone.
    fn words(line: &str) -> Vec<String> {
        let (binary, args) = line.split_once(' ').unwrap_or((line, ""));
        [release_bin(binary).display().to_string()]
            .into_iter()
            .chain(args.split_whitespace().map(Into::into))
            .collect()
    }

    fn command(&self, line: &str) -> Run {
        self.sandbox.run("prlimit", []).args(caps()).args(World::words(line))
    }

    /// Every row of hooks.json on each of its hosts, and the status line.
    fn hooks(&mut self) -> Vec<Hook> {
        let manifest: Value = serde_json::from_str(include_str!("../../../hooks.json")).unwrap();
        let text = filler(2, 4000);
        let first = self.claude.read("/project/a.rs", &text, ..);
        self.claude.deliver(&first).answer("Read", Usage::warm(250_000));
        let mut hooks = Vec::new();
        for row in manifest["hooks"].as_array().unwrap() {
            let (binary, name) = (row["binary"].as_str().unwrap(), row["event"].as_str().unwrap());
            for host in row["hosts"].as_array().unwrap().iter().filter_map(Value::as_str) {
                let mut event =
                    if host == "claude" { self.claude.event(name) } else { self.codex.event(name) };
                let (skill, words) = match binary {
                    "nap-note" => ("oct-wake", self.note.as_str()),
                    "pulse-line" => ("oct-pulse", "status"),
                    "attic-store" => ("attic-recall", "user stored"),
                    "usage-checkup" => ("oct-checkup", "causes"),
                    "cache-age-gate" if name == "UserPromptExpansion" => ("oct-warm", "2h"),
                    "compact-queue" if name == "UserPromptExpansion" => ("oct-shed", ""),
                    _ => ("", ""),
                };
                let more = match name {
                    "PostToolUse" => first.clone(),
                    "SessionStart" => {
                        json!({"source": if binary == "read-dedup" { "compact" } else { "startup" }})
                    }
                    "UserPromptSubmit" if host == "codex" && !skill.is_empty() => {
                        json!({"prompt": format!("${skill} {words}")})
                    }
                    "UserPromptSubmit" => json!({"prompt": PROMPT}),
                    "UserPromptExpansion" => json!({"command_name": skill, "command_args": words}),
                    "PreToolUse" => {
                        json!({"tool_name": "mcp__plugin_octet_queue__queue_compaction", "tool_use_id": "toolu_1"})
                    }
                    "SubagentStart" | "SubagentStop" => {
                        json!({"agent_id": "a1", "agent_transcript_path": event["transcript_path"]})
                    }
                    _ => json!({}),
                };
                event.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
                hooks.push(Hook { binary: binary.into(), host: host.into(), event });
            }
        }
        let mut status = self.claude.event("Stop");
        status["model"] = json!({"id": "claude-opus-5-6", "display_name": "Opus"});
        status["rate_limits"] =
            json!({"five_hour": {"used_percentage": 40, "resets_at": 4_000_000_000_u64}});
        hooks.push(Hook { binary: "pulse-line".into(), host: String::new(), event: status });
        hooks
    }

    /// Runs a hook and checks its conduct. Returns whether it stopped the prompt.
    #[track_caller]
    fn call(&self, hook: &Hook) -> bool {
        self.judge(hook, PROMPT, &self.command(&hook.line()).stdin(hook.event.to_string()).output())
    }

    /// A hook exits 0, says nothing but a reply, and stops no prompt that it has not stored whole.
    #[track_caller]
    fn judge(&self, hook: &Hook, prompt: &str, output: &Output) -> bool {
        assert!(output.code == 0, "{output}");
        let errors = fs_err::read(self.sandbox.octet_home().join("errors.log")).unwrap_or_default();
        let errors = String::from_utf8_lossy(&errors);
        assert!(!errors.contains("panicked") && !errors.contains("out of memory"), "{errors}");
        if hook.host.is_empty() || output.stdout.is_empty() {
            assert!(hook.host.is_empty() || output.stderr.is_empty(), "{output}");
            return false;
        }
        let reply = output.json();
        let shown = ["systemMessage", "reason"].iter().filter_map(|key| reply[key].as_str());
        assert!(
            shown.flat_map(str::chars).all(|c| !c.is_control() || "\n\t".contains(c)),
            "{output}"
        );
        let is_command = hook.event.get("command_name").is_some()
            || hook.event["prompt"].as_str().is_some_and(|text| text.starts_with("$oct-"));
        let is_answer = is_command
            && reply["reason"].as_str().is_some_and(|text| text.starts_with("Octet answered this"));
        let is_stop = !reply["decision"].is_null() && !is_answer;
        if is_stop {
            assert_eq!(hook.binary, "cache-age-gate", "{output}");
            let stored = files(&self.sandbox.octet_home().join("prompts"));
            assert!(stored.values().any(|bytes| bytes == prompt.as_bytes()), "{output}");
        }
        is_stop
    }

    /// The user's data can be read, by the commands that a user would take.
    #[track_caller]
    fn assert_whole(&self, after: &str) {
        for (line, text) in [
            (&*format!("nap-note show {}", self.note), KEPT),
            ("attic-store recall kept", KEPT),
            ("octet config get pulse-line.claude_cost_line", "true"),
        ] {
            let output = self.command(line).output();
            assert!(output.code == 0 && output.stdout.contains(text), "after {after}: {output}");
        }
        let settings: Value =
            serde_json::from_str(&self.sandbox.read(".claude/settings.json")).expect(after);
        assert_eq!(settings["env"]["MINE"], KEPT, "after {after}");
    }
}

impl Hook {
    fn line(&self) -> String {
        match &*self.host {
            "" => self.binary.clone(),
            host => format!("{} on-event --host {host}", self.binary),
        }
    }

    fn transcript(&self) -> PathBuf {
        self.event["transcript_path"].as_str().unwrap().into()
    }
}

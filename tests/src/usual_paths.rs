//! What each hook does nearly every time. The benchmark times these paths, and the guard counts their work.
//!
//! Each program's paths tell one session's story, in order. Hooks get the arguments that the
//! installer has registered for them.

use std::path::Path;

use serde_json::{Value, json};

use crate::fixture::{ClaudeLog, CodexLog, Log, filler, sample};
use crate::{CommandLine, Sandbox, Usage};

/// A longer log repeats this much, which is far quicker than making up more.
const UNIQUE_BYTES: u64 = 5_000_000;
const LONG_TURN_BYTES: u64 = 600_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Hook,
    StatusLine,
}

/// One call of a program.
pub struct Call {
    pub role: Role,
    pub command: CommandLine,
    pub input: String,
    /// A part of the reply that shows that the intended path was taken. Empty for no reply at all.
    says: &'static str,
}

impl Call {
    /// Fails unless the call took the intended path.
    #[track_caller]
    pub fn check(&self, sandbox: &Sandbox, reply: &str) {
        let Self { command, says, .. } = self;
        let as_meant = reply.contains(says) && reply.is_empty() == says.is_empty();
        assert!(as_meant, "{command:?} was to say {says:?}, and said {reply:?}");
        let errors = sandbox.octet_home().join("errors.log");
        assert!(!errors.exists(), "{}", sandbox.read(errors));
    }

    /// Makes the call for its effect on the state.
    #[track_caller]
    pub fn make(&self, sandbox: &Sandbox) {
        self.check(sandbox, &self.reply(sandbox));
    }

    fn reply(&self, sandbox: &Sandbox) -> String {
        let run = sandbox.run(&self.command.program, []).args(&self.command.args);
        run.stdin(&self.input).output().success().stdout
    }
}

/// Installs the programs of a folder for both hosts, in a home that has had its first session.
/// Both hosts trust the project.
pub fn install(sandbox: &Sandbox, programs: &Path) {
    let project = sandbox.project().display().to_string();
    let trust = json!({"projects": {project.replace('\\', "/"): {"hasTrustDialogAccepted": true}}});
    sandbox.write(".claude.json", trust.to_string());
    let trust = format!("[projects.{}]\ntrust_level = \"trusted\"\n", json!(project));
    sandbox.write(".codex/config.toml", trust);
    sandbox.run(programs.join("octet"), ["install", "--host", "claude,codex"]).output().success();
    first_session::<ClaudeLog>(sandbox);
    first_session::<CodexLog>(sandbox);
}

/// It gets the welcome, which later sessions do not.
fn first_session<L: Log>(sandbox: &Sandbox) {
    let mut log = L::new(sandbox);
    log.turn(20_000);
    for event in [startup(&log), prompt(&log), log.event("Stop")] {
        for hook in sandbox.registrations(L::HOST, event["hook_event_name"].as_str().unwrap()) {
            let CommandLine { program, args } = hook.command_line();
            sandbox.run(program, []).args(args).stdin(event.to_string()).output().success();
        }
    }
    fs_err::remove_file(log.path()).unwrap();
}

/// Gives `measure` each path with its name, on transcripts of so many bytes, after an [`install`].
/// It has to leave the state as one call would.
pub fn play(sandbox: &Sandbox, bytes: u64, measure: &mut dyn FnMut(&str, &Call)) {
    let mut story = Story { sandbox, measure };
    let (mut claude, mut codex) =
        (log::<ClaudeLog>(sandbox, bytes), log::<CodexLog>(sandbox, bytes));
    story.saturation_check(&mut claude);
    story.saturation_check(&mut codex);
    story.read_dedup(&mut claude);
    story.claude_turn(&mut claude);
    story.codex_turns(&mut codex);
    story.status_line(&mut claude);
    story.cost_line(&mut claude);
    story.starts(&claude, &codex);
}

fn log<L: Log>(sandbox: &Sandbox, bytes: u64) -> L {
    let mut log = L::new(sandbox);
    let block = fs_err::read(log.grow_to(bytes.min(UNIQUE_BYTES)).path()).unwrap();
    for _ in 1..bytes / UNIQUE_BYTES {
        log.raw(&block);
    }
    // Or the system would write it out during a measurement.
    fs_err::OpenOptions::new().append(true).open(log.path()).unwrap().sync_all().unwrap();
    log
}

struct Story<'a> {
    sandbox: &'a Sandbox,
    measure: &'a mut dyn FnMut(&str, &Call),
}

impl Story<'_> {
    /// The hook that serves a program on this event: its own, or else one that it shares.
    fn hook<L: Log>(&self, binary: &str, event: &Value, says: &'static str) -> Call {
        let name = event["hook_event_name"].as_str().unwrap();
        let hooks = self.sandbox.registrations(L::HOST, name);
        let serves = |it: &CommandLine| {
            it.program == self.sandbox.bin(binary) || it.args.iter().any(|arg| arg.contains(binary))
        };
        let command = hooks.iter().map(|hook| hook.command_line()).find(serves);
        let command = command.unwrap_or_else(|| panic!("{binary} has no {name} hook: {hooks:?}"));
        Call { role: Role::Hook, command, input: event.to_string(), says }
    }

    fn usual<L: Log>(&mut self, binary: &str, what: &str, event: &Value, says: &'static str) {
        let host = if L::HOST == "claude" { "Claude Code" } else { "Codex" };
        let call = self.hook::<L>(binary, event, says);
        (self.measure)(&format!("{binary} on {host}: {what}"), &call);
    }

    /// A call that only leads up to a usual one.
    fn prepare<L: Log>(&self, binary: &str, event: &Value, says: &'static str) {
        self.hook::<L>(binary, event, says).make(self.sandbox);
    }

    fn saturation_check<L: Log>(&mut self, log: &mut L) {
        let binary = "saturation-check";
        self.prepare::<L>(binary, &work(log, 90_000).event("Stop"), "");
        self.usual::<L>(binary, "below the thresholds", &work(log, 100_000).event("Stop"), "");
        self.prepare::<L>(binary, &work(log, 250_000).event("Stop"), "Context is");
        self.usual::<L>(binary, "already warned", &work(log, 260_000).event("Stop"), "");
    }

    fn read_dedup(&mut self, log: &mut ClaudeLog) {
        let (binary, text) = ("read-dedup", filler(4, 8000));
        // These are in the hook's memory only, so that the transcript keeps its size.
        let mut read = log.read("/earlier", &text, ..);
        for number in 0..=200 {
            read["tool_response"]["file"]["filePath"] = format!("/project/file-{number}").into();
            if matches!(number, 10 | 200) {
                let what = format!("a new 8 KB file after {number} Reads");
                self.usual::<ClaudeLog>(binary, &what, &read, "");
            } else {
                self.prepare::<ClaudeLog>(binary, &read, "");
            }
        }
        let mut start = log.deliver(&read).event("SessionStart");
        start["source"] = "compact".into();
        self.usual::<ClaudeLog>(binary, "after a compaction", &start, "");
    }

    fn claude_turn(&mut self, log: &mut ClaudeLog) {
        let event = prompt(answer(work(log, 150_000), 150_000));
        self.usual::<ClaudeLog>("cache-age-gate", "a warm cache", &event, "");
        self.usual::<ClaudeLog>("attic-store", "a prompt", &event, "");

        sample::join_as_the_mod(self.sandbox, log);
        let stop = work(log, 105_000).event("Stop");
        // The first may give the hint about the automatic mode.
        self.hook::<ClaudeLog>("compact-queue", &stop, "").reply(self.sandbox);
        self.usual::<ClaudeLog>("compact-queue", "nothing queued", &stop, "");
        self.usual::<ClaudeLog>("nap-note", "a turn's end", &stop, "");
        self.usual::<ClaudeLog>("pulse-line", "the cost line off", &stop, "");
    }

    fn codex_turns(&mut self, log: &mut CodexLog) {
        let _watcher = under_a_daemon(self.sandbox, log);
        let stop = work(log, 105_000).event("Stop");
        self.hook::<CodexLog>("compact-queue", &stop, "").reply(self.sandbox);
        self.prepare::<CodexLog>("pulse-line", &stop, "4 calls");
        self.prepare::<CodexLog>("saturation-check", &stop, "");
        self.prepare::<CodexLog>("nap-note", &prompt(log), "");

        let stop = work(log, 105_000).event("Stop");
        self.usual::<CodexLog>("pulse-line", "a cost line of 4 calls", &stop, "4 calls");
        self.codex_between_turns(log, "");

        let when = ", after a 600 KB turn";
        let stop = long_turn(log, 105_000).event("Stop");
        self.usual::<CodexLog>("pulse-line", &format!("a cost line{when}"), &stop, " calls");

        // Without these rows, only the turn's first rows name the model.
        log.records = false;
        let (what, stop) =
            (format!("below the thresholds{when}"), long_turn(log, 105_000).event("Stop"));
        self.usual::<CodexLog>("saturation-check", &what, &stop, "");
        self.codex_between_turns(log, when);

        let stop = work(log, 250_000).event("Stop");
        self.prepare::<CodexLog>("saturation-check", &stop, "Context is");
        let (what, stop) = (format!("already warned{when}"), long_turn(log, 260_000).event("Stop"));
        self.usual::<CodexLog>("saturation-check", &what, &stop, "");
    }

    fn codex_between_turns(&mut self, log: &CodexLog, when: &str) {
        let (stop, prompt) = (log.event("Stop"), prompt(log));
        for (binary, what, event) in [
            ("compact-queue", "nothing queued", &stop),
            ("cache-age-gate", "a warm cache", &prompt),
            ("compact-queue", "a prompt", &prompt),
            ("nap-note", "the shared prompt hook", &prompt),
        ] {
            self.usual::<CodexLog>(binary, &format!("{what}{when}"), event, "");
        }
    }

    fn status_line(&mut self, log: &mut ClaudeLog) {
        let command = CommandLine { program: self.sandbox.bin("pulse-line"), args: Vec::new() };
        let render = |status: &Value| Call {
            role: Role::StatusLine,
            command: command.clone(),
            input: status.to_string(),
            says: "cache",
        };
        render(&status(log, 0)).make(self.sandbox);
        let mut newer = status(log, 5);
        (self.measure)("The status line: after a new response", &render(&newer));
        (self.measure)("The status line: while idle", &render(&newer));
        newer["prompt_cache"] = Value::Null;
        log.turn(150_000);
        (self.measure)("The status line: after a resume", &render(&newer));
    }

    fn cost_line(&mut self, log: &mut ClaudeLog) {
        self.sandbox.configure("pulse-line.claude_cost_line", "true");
        let mut stop = || answer(work(log, 150_000), 150_000).event("Stop");
        self.prepare::<ClaudeLog>("pulse-line", &stop(), "4 calls");
        self.usual::<ClaudeLog>("pulse-line", "a cost line of 4 calls", &stop(), "4 calls");
    }

    fn starts(&mut self, claude: &ClaudeLog, codex: &CodexLog) {
        self.usual::<ClaudeLog>("attic-store", "a start without an attic", &startup(claude), "");
        attic(self.sandbox, 100);
        for _ in 0..100 {
            let save = self.sandbox.run(self.sandbox.bin("nap-note"), ["save"]);
            save.stdin(filler(6, 6000)).output().success();
        }
        self.start(claude);
        self.start(codex);
    }

    fn start<L: Log>(&mut self, log: &L) {
        for (binary, what, says) in [
            ("nap-note", "a start with a pending note", "is waiting"),
            ("attic-store", "a start with 100 items", "Pinned:"),
        ] {
            self.prepare::<L>(binary, &startup(log), says);
            self.usual::<L>(binary, what, &startup(log), says);
        }
    }
}

/// A turn with three tool calls, as it stands on disk when Stop fires: Claude Code has not yet
/// written the answer.
pub fn work<L: Log>(log: &mut L, tokens: u64) -> &mut L {
    log.prompt(&filler(1, 200));
    for size in [600, 6000, 1500] {
        log.shell("make check", &filler(2, size), 0, Usage::warm(tokens));
    }
    if L::HOST == "codex" { answer(log, tokens) } else { log }
}

fn long_turn(log: &mut CodexLog, tokens: u64) -> &mut CodexLog {
    let length = |log: &CodexLog| fs_err::metadata(log.path()).unwrap().len();
    let end = length(log.prompt("Go on")) + LONG_TURN_BYTES;
    while length(log) < end {
        log.shell("make check", &filler(2, 6000), 0, Usage::warm(tokens));
    }
    answer(log, tokens)
}

pub fn answer<L: Log>(log: &mut L, tokens: u64) -> &mut L {
    log.answer(&filler(3, 900), Usage::warm(tokens))
}

pub fn prompt(log: &impl Log) -> Value {
    let mut event = log.event("UserPromptSubmit");
    event["prompt"] = filler(5, 200).into();
    event
}

pub fn startup(log: &impl Log) -> Value {
    let mut event = log.event("SessionStart");
    event["source"] = "startup".into();
    event
}

/// Lays down a daemon's socket, and holds the lock of a watcher that an earlier turn has started.
pub fn under_a_daemon(sandbox: &Sandbox, log: &CodexLog) -> std::fs::File {
    sandbox.write(".codex/app-server-control/app-server-control.sock", "");
    let watcher = format!(".octet/state/compact-queue/{}.watch", log.id());
    let watcher = std::fs::File::open(sandbox.write(watcher, "")).unwrap();
    watcher.lock().unwrap();
    watcher
}

/// What Claude Code gives its status line after a subscriber's response, so many seconds from now.
fn status(log: &ClaudeLog, seconds: u64) -> Value {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() + seconds;
    let project = &log.event("Stop")["cwd"];
    json!({
        "session_id": log.id(), "transcript_path": log.path(), "cwd": project, "version": "2.1.358",
        "model": {"id": "claude-opus-5-6", "display_name": "Opus 5.6"},
        "workspace": {"current_dir": project, "project_dir": project, "added_dirs": []},
        "output_style": {"name": "default"},
        "cost": {"total_cost_usd": 3.42, "total_duration_ms": 5067, "total_api_duration_ms": 186, "total_lines_added": 0, "total_lines_removed": 0},
        "context_window": {
            "total_input_tokens": 150_010, "total_output_tokens": 50, "context_window_size": 1_000_000, "used_percentage": 38, "remaining_percentage": 62,
            "current_usage": {"input_tokens": 10, "output_tokens": 50, "cache_creation_input_tokens": 1000, "cache_read_input_tokens": 149_000},
        },
        "prompt_cache": {"warm": true, "caching_observed": true, "ttl": "1h", "expires_at": now + 3600, "requests": 5, "misses": 0, "hit_ratio": 0.95},
        "rate_limits": {
            "five_hour": {"used_percentage": 40, "resets_at": now + 7200},
            "seven_day": {"used_percentage": 31, "resets_at": now + 200_000},
        },
        "exceeds_200k_tokens": false, "fast_mode": false,
    })
}

/// Lays down an attic as a checkout would.
pub fn attic(sandbox: &Sandbox, items: u64) {
    let mut index = "# Attic index\n\n".to_owned();
    for number in 0..items {
        let pin = if number % (items / 10) == 0 { "pinned: true\n" } else { "" };
        let head = format!(
            "title: Finding {number}\nkind: finding\ndate: 2026-01-02\ntags: [one, two]\n{pin}"
        );
        let text = format!("---\n{head}---\n\n{} topic{number}\n", filler(number, 600));
        sandbox.write(format!("project/.attic/items/finding-{number}.md"), text);
        index += &format!(
            "- [finding-{number}](items/finding-{number}.md) · finding · The point of it, in one line of ordinary length\n"
        );
    }
    sandbox.write("project/.attic/INDEX.md", index);
}

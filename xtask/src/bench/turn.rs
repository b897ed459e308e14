//! The CPU time of all that Octet runs in one turn, against that of an earlier release.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use octet_tests::Registration;
use octet_tests::fixture::{ClaudeLog, CodexLog, Log, sample};
use octet_tests::usual_paths::{answer, prompt, under_a_daemon, work};
use serde_json::{Value, json};

use super::process::{self, median};
use super::table::{Row, Target, against};
use super::{Bench, Installation};

const TRANSCRIPT_BYTES: u64 = 5_000_000;
const TOKENS: u64 = 105_000;
/// A session's first turns give hints and set things up.
const WARM_UP: usize = 2;

/// What the mod tells a program's `step`, or Codex tells the MCP server for a program's hook.
struct Message {
    binary: &'static str,
    fields: Value,
}

/// What is sent in one turn. The real-host test of budgets prints the mod's messages.
#[derive(Default)]
struct Messages {
    at_the_prompt: Vec<Message>,
    at_the_end: Vec<Message>,
    to_the_server: Vec<Message>,
}

impl Messages {
    fn of_this_version() -> Self {
        let fields = json!({"event": "prompt", "host": "claude"});
        Self {
            at_the_prompt: vec![Message { binary: "cache-age-gate", fields }],
            ..Self::default()
        }
    }

    /// For three tool calls and four requests.
    fn of_this_version_on_codex() -> Self {
        let tool_call = || Message {
            binary: "saturation-check",
            fields: json!({"hook_event_name": "PostToolUse", "turn_id": "turn"}),
        };
        let request = || Message {
            binary: "nap-note",
            fields: json!({"hook_event_name": "PostModelRequest", "status": "completed"}),
        };
        let rounds = (0..3).flat_map(|_| [request(), tool_call()]);
        Self { to_the_server: rounds.chain([request()]).collect(), ..Self::default() }
    }

    fn of_the_baseline() -> Self {
        let gate = |fields| Message { binary: "cache-age-gate", fields };
        let warm = |is_in_turn: bool| {
            gate(json!({
                "event": "warm", "news": {"kind": "none"}, "is_just_resumed": false,
                "is_in_turn": is_in_turn, "is_working": is_in_turn, "limit_percent": null,
            }))
        };
        let queue = |event: &str, idle: bool| Message {
            binary: "compact-queue",
            fields: json!({"event": event, "attended": true, "idle": idle, "can_keep_warm": true}),
        };
        Self {
            at_the_prompt: vec![gate(json!({"event": "prompt"})), queue("turn", false), warm(true)],
            at_the_end: vec![queue("look", true), warm(false)],
            ..Self::default()
        }
    }
}

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let (Some(baseline), Some(probe)) = (&bench.baseline, &bench.usage) else {
        eprintln!("A whole turn is left out: it needs --baseline, on Linux or macOS.");
        return Ok(Vec::new());
    };
    let (ours, theirs) = (bench.install()?, Installation::new(baseline, &[])?);
    let runs = bench.runs_over(2);

    let claude = [
        Session::<ClaudeLog>::new(&ours, probe, Messages::of_this_version()),
        Session::new(&theirs, probe, Messages::of_the_baseline()),
    ];
    for session in &claude {
        sample::join_as_the_mod(&session.octet.sandbox, &session.log);
    }
    let codex = [
        Session::<CodexLog>::new(&ours, probe, Messages::of_this_version_on_codex()),
        Session::new(&theirs, probe, Messages::default()),
    ];
    let _watchers = codex.each_ref().map(|it| under_a_daemon(&it.octet.sandbox, &it.log));
    Ok(vec![race("Claude Code", claude, runs, 75.0)?, race("Codex", codex, runs, 60.0)?])
}

fn race<L: Log>(host: &str, sides: [Session<L>; 2], runs: usize, most: f64) -> Result<Row> {
    let [mut ours, mut theirs] = sides;
    let (mut our_ms, mut their_ms) = (Vec::new(), Vec::new());
    for _ in 0..WARM_UP + runs {
        our_ms.push(ours.turn()?);
        their_ms.push(theirs.turn()?);
    }
    let (our_ms, their_ms) = (our_ms.split_off(WARM_UP), their_ms.split_off(WARM_UP));
    Ok(Row {
        work: format!("The CPU time of a whole turn on {host}"),
        result: 100.0 * median(our_ms.iter().zip(&their_ms).map(|(ours, theirs)| ours / theirs)),
        detail: against(median(our_ms), "6bbaca6", median(their_ms)),
        target: Target::Percent(most),
    })
}

struct Session<'a, L> {
    octet: &'a Installation,
    probe: &'a Path,
    messages: Messages,
    log: L,
}

impl<'a, L: Log> Session<'a, L> {
    fn new(octet: &'a Installation, probe: &'a Path, messages: Messages) -> Self {
        let mut log = L::new(&octet.sandbox);
        log.grow_to(TRANSCRIPT_BYTES).turn(TOKENS);
        Self { octet, probe, messages, log }
    }

    /// Plays a turn as the host would, and returns the milliseconds of CPU time that Octet took.
    fn turn(&mut self) -> Result<f64> {
        let mut ms = self.send(&self.messages.at_the_prompt)? + self.fire(&prompt(&self.log))?;
        let stop = work(&mut self.log, TOKENS).event("Stop");
        ms += self.serve()? + self.fire(&stop)?;
        if L::HOST == ClaudeLog::HOST {
            answer(&mut self.log, TOKENS);
        }
        ms += self.send(&self.messages.at_the_end)?;
        let errors = self.octet.sandbox.octet_home().join("errors.log");
        ensure!(!errors.exists(), "{}", fs_err::read_to_string(errors)?);
        Ok(ms)
    }

    /// Runs all hooks that are registered for an event.
    fn fire(&self, event: &Value) -> Result<f64> {
        let name = event["hook_event_name"].as_str().unwrap_or_default();
        let hooks = self.octet.sandbox.registrations(L::HOST, name);
        hooks.iter().map(|hook| self.cpu_ms(&as_the_host_starts(hook), event)).sum()
    }

    fn send(&self, messages: &[Message]) -> Result<f64> {
        let send = |Message { binary, fields }: &Message| {
            let mut input = fields.clone();
            input["session"] = self.log.id().into();
            input["transcript"] = json!(self.log.path());
            input["cwd"] = json!(self.octet.sandbox.project());
            self.cpu_ms(&self.octet.command(&format!("{binary} step")), &input)
        };
        messages.iter().map(send).sum()
    }

    /// The server runs for a whole session, so this is what a second turn adds to its start and a first.
    fn serve(&self) -> Result<f64> {
        if self.messages.to_the_server.is_empty() {
            return Ok(0.0);
        }
        let call = |Message { binary, fields }: &Message| {
            let mut event = fields.clone();
            event["session_id"] = self.log.id().into();
            event["transcript_path"] = json!(self.log.path());
            event["cwd"] = json!(self.octet.sandbox.project());
            let caller = json!({"threadId": self.log.id()});
            let params = json!({"name": binary, "arguments": event, "_meta": caller});
            format!("{}\n", json!({"id": 1, "method": "tools/call", "params": params}))
        };
        let calls = String::from_iter(self.messages.to_the_server.iter().map(call));
        let server = self.octet.command("compact-queue mcp");
        let cpu_ms =
            |input: &str| process::usage(&mut self.octet.under(self.probe, &server), input);
        Ok(cpu_ms(&calls.repeat(2))?.cpu_ms - cpu_ms(&calls)?.cpu_ms)
    }

    fn cpu_ms(&self, command: &Command, input: &Value) -> Result<f64> {
        Ok(process::usage(&mut self.octet.under(self.probe, command), &input.to_string())?.cpu_ms)
    }
}

fn as_the_host_starts(hook: &Registration) -> Command {
    match hook {
        Registration::Direct(line) => {
            let mut program = Command::new(&line.program);
            program.args(&line.args);
            program
        }
        Registration::Shell(line) => {
            let mut shell = Command::new("/bin/bash");
            shell.args(["-c", line]);
            shell
        }
    }
}

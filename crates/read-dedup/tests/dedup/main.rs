//! The real binary on synthetic transcripts.

mod filter;
mod hook;
mod property;

use std::ops::RangeBounds;

use octet_tests::{
    Sandbox,
    fixture::{ClaudeLog, Log, filler},
};
use serde_json::Value;

const PROGRAM: &str = env!("CARGO_BIN_EXE_read-dedup");

/// Plays Claude Code's part for one agent, which reads one file.
struct Agent {
    sandbox: Sandbox,
    log: ClaudeLog,
    /// The file as it is now.
    text: String,
}

impl Agent {
    fn new() -> Agent {
        let sandbox = Sandbox::new();
        let mut log = ClaudeLog::new(&sandbox);
        log.prompt("Go");
        Agent { sandbox, log, text: filler(1, 20_000) + "\n" }
    }

    fn subagent(&self) -> Agent {
        let mut log = self.log.subagent();
        log.prompt("Help");
        Agent { sandbox: self.sandbox.clone(), log, text: self.text.clone() }
    }

    fn call(&mut self, lines: impl RangeBounds<usize>) -> Value {
        self.log.read("/project/a.rs", &self.text, lines)
    }

    /// Runs the hook, and returns the result that it wants in the real one's place.
    #[track_caller]
    fn hook(&self, event: &Value) -> Option<Value> {
        let output = self.sandbox.run(PROGRAM, ["on-event"]).stdin(event.to_string()).output();
        let errors = std::fs::read_to_string(self.sandbox.octet_home().join("errors.log"));
        assert_eq!(errors.unwrap_or_default(), "");
        let reply = Some(output.success()).filter(|output| !output.stdout.is_empty())?.json();
        Some(reply["hookSpecificOutput"]["updatedToolOutput"].clone())
    }

    /// A Read from start to end. Returns whether the model got the lines.
    #[track_caller]
    fn gets(&mut self, lines: impl RangeBounds<usize>) -> bool {
        let mut event = self.call(lines);
        let notice = self.hook(&event);
        if let Some(notice) = &notice {
            event["tool_response"] = notice.clone();
        }
        self.log.deliver(&event);
        notice.is_none()
    }

    fn stats(&self) -> Value {
        self.sandbox.run(PROGRAM, ["stats", "--json"]).output().success().json()
    }
}

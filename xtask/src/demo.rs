//! `cargo xtask demo`: the release binaries on a made-up week, in a throwaway home.

use std::path::Path;

use anyhow::{Context, Result};
use octet_cli as cli;
use octet_common::text::{Colour, paint};
use octet_tests::{
    Sandbox, Usage,
    fixture::{Log, filler, sample},
};
use serde_json::{Value, json};

use crate::build;

pub fn run() -> Result<()> {
    cli::print(&play(&build::release()?)?)
}

struct Stage {
    sandbox: Sandbox,
    text: String,
}

/// It fails if a hook has nothing to say.
pub fn play(release: &Path) -> Result<String> {
    let mut stage = Stage { sandbox: Sandbox::new(), text: String::new() };
    stage
        .sandbox
        .run(release.join("octet"), ["install", "--host", "claude,codex"])
        .output()
        .success();
    let sample::Sample { mut busy, left, codex } = sample::week(&stage.sandbox);
    sample::join_as_the_mod(&stage.sandbox, &busy);
    stage.text += "The sessions below are made up. All else is the real binaries' output; ● marks a hook's.\n";

    stage.scene("octet: what would have been cheaper, and what used the limit");
    stage.command(&["octet", "tune", "--dry-run"], "");
    stage.command(&["octet", "limits", "--host", "codex"], "");

    stage.scene("saturation-check: how full is each session?");
    stage.command(&["saturation-check", "all"], "");
    stage.hook("saturation-check", &busy, "Stop", json!({}), "/systemMessage")?;

    stage.scene("pulse-line: a status line, and what the last turn cost");
    stage.command(&["pulse-line", "show"], "");
    stage.hook("pulse-line", &codex, "Stop", json!({}), "/systemMessage")?;

    stage.scene("read-dedup: the model reads a file for the second time");
    let (file, text) = ("src/billing.rs", filler(1, 12_000));
    let first = busy.prompt("Check the totals").read(file, &text, ..);
    stage.reply("read-dedup", "claude", &first);
    let again = busy.deliver(&first).read(file, &text, ..);
    stage.hook(
        "read-dedup",
        &busy,
        "PostToolUse",
        again,
        "/hookSpecificOutput/updatedToolOutput/file/content",
    )?;
    busy.answer("The totals are right.", Usage::warm(230_000));

    stage.scene("compact-queue: compact after the answer, while the cache is warm");
    stage.hook("compact-queue", &busy, "Stop", json!({}), "/systemMessage")?;
    stage.command(&["compact-queue", "queue", "--focus", "the plan for billing"], "");

    stage.scene("cache-age-gate: a prompt after three hours away");
    let prompt = json!({"prompt": "Now port the exporter too"});
    stage.hook("cache-age-gate", &left, "UserPromptSubmit", prompt, "/reason")?;

    stage.scene("nap-note: what a clean session gets in place of all that");
    stage.command(&["nap-note", "wake"], "");

    stage.scene("attic-store: a finding that outlasts the session");
    let finding = "Two tabs refresh the token at once, and the second refresh revokes the first.";
    stage.command(&["attic-store", "stash", "--title", "Why login fails at random"], finding);
    stage.command(&["attic-store", "recall", "refreshing tokens"], "");

    stage.scene("usage-checkup: what the week cost, and why");
    for command in ["report", "causes"] {
        stage.command(&["usage-checkup", command], "");
    }
    let home = stage.sandbox.home().display().to_string();
    Ok(stage.text.replace(&home, "~")
        + "\nThe throwaway home is gone. To install: cargo xtask install")
}

impl Stage {
    fn scene(&mut self, title: &str) {
        self.text += &format!("\n{}\n", paint(&format!("── {title}"), Colour::Green));
    }

    fn command(&mut self, words: &[&str], input: &str) {
        let run = self.sandbox.run(self.sandbox.bin(words[0]), words[1..].iter().copied());
        let output = run.env("COLUMNS", "100").stdin(input).output().success();
        let quoted = words
            .iter()
            .map(|word| if word.contains(' ') { format!("'{word}'") } else { word.to_string() });
        self.text += &format!("\n$ {}\n{}", Vec::from_iter(quoted).join(" "), output.stdout);
    }

    fn reply(&self, binary: &str, host: &str, event: &Value) -> Option<Value> {
        let run = self.sandbox.run(self.sandbox.bin(binary), ["on-event", "--host", host]);
        serde_json::from_str(&run.stdin(event.to_string()).output().stdout).ok()
    }

    /// Sends an event with some more fields, and shows one part of the reply.
    fn hook<L: Log>(
        &mut self,
        binary: &str,
        log: &L,
        name: &str,
        fields: Value,
        part: &str,
    ) -> Result<()> {
        let mut event = log.event(name);
        fields
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(key, value)| event[key] = value.clone());
        let reply = self.reply(binary, L::HOST, &event).unwrap_or_default();
        let said = reply
            .pointer(part)
            .and_then(Value::as_str)
            .with_context(|| format!("{binary} said {reply}"))?;
        self.text += &format!("\n● {}\n", said.replace('\n', "\n  "));
        Ok(())
    }
}

//! Claude Code.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::{Host, Turn, Window, host_command, json_file, logs_below};
use crate::programs::provided;
use crate::{Model, Sandbox};

/// The host remembers an approved key by its last 20 characters, so this has exactly 20.
const API_KEY: &str = "scripted-model-key-0";

const SWITCHES: [&str; 4] = [
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_AUTOUPDATER",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_TELEMETRY",
];

/// Claude Code in its default permission mode. It has no `settings.json` until something adds one.
pub struct Claude {
    model: Model,
    sandbox: Sandbox,
    env: Vec<(String, String)>,
}

impl Claude {
    /// Merges into the user's `settings.json`. Lists are appended to.
    pub fn add_settings(&self, settings: Value) {
        let path = self.sandbox.claude_home().join("settings.json");
        json_file::merge(&self.sandbox, &path, settings);
    }

    /// Has commands run in the host's sandbox. On Linux that needs bubblewrap and socat.
    pub fn enable_sandbox(&self) {
        let sandbox =
            json!({"enabled": true, "failIfUnavailable": true, "enableWeakerNestedSandbox": true});
        self.add_settings(json!({"sandbox": sandbox}));
    }

    /// Adds an allow rule, such as `Bash(cat *)`.
    pub fn allow(&self, rule: &str) {
        self.add_settings(json!({"permissions": {"allow": [rule]}}));
    }
}

impl Host for Claude {
    const NAME: &str = "claude";

    fn new(sandbox: &Sandbox) -> Self {
        fs_err::create_dir_all(sandbox.claude_home()).unwrap();
        // The host keys projects by a path with forward slashes, on Windows too.
        let project = sandbox.project().to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let state = json!({
            "hasCompletedOnboarding": true,
            "customApiKeyResponses": {"approved": [API_KEY], "rejected": []},
            "projects": {project: {"hasTrustDialogAccepted": true}},
        });
        json_file::merge(sandbox, &sandbox.home().join(".claude.json"), state);
        Self { model: Model::start(), sandbox: sandbox.clone(), env: Vec::new() }
    }

    fn model(&self) -> &Model {
        &self.model
    }

    fn command(&self) -> Command {
        let mut command = host_command(&self.sandbox, &provided("OCTET_TEST_CLAUDE"));
        command
            .env("ANTHROPIC_BASE_URL", self.model.url())
            .env("ANTHROPIC_API_KEY", API_KEY)
            .env("CLAUDE_CODE_TMPDIR", self.sandbox.temp())
            // A retry would use up the step after a scripted error.
            .env("CLAUDE_CODE_MAX_RETRIES", "0")
            .envs(SWITCHES.map(|name| (name, "1")))
            .envs(self.env.iter().cloned());
        command
    }

    fn set_env(&mut self, name: &str, value: &str) {
        self.env.push((name.into(), value.into()));
    }

    fn add_hook(&self, event: &str, command: &str) {
        self.add_settings(json_file::hook(event, command));
    }

    fn trust_hooks(&self) {}

    fn disable_mod(&self) {
        self.add_settings(json!({"enabledPlugins": {"octet@skills-dir": false}}));
    }

    fn subscribe(&mut self) {
        self.set_env("ANTHROPIC_API_KEY", "");
        self.set_env("CLAUDE_CODE_OAUTH_TOKEN", "scripted");
    }

    fn allow_command(&self, command: &str) {
        self.allow(&format!("Bash({command})"));
    }

    #[track_caller]
    fn ask_with(&self, args: &[&str], prompt: &str) -> Turn {
        let run = self.run(&["-p", "--output-format", "json"]).args(permission_mode(args));
        let output = run.args(args).stdin(prompt).output();
        let result = output.json();
        let field = |name: &str| result[name].as_str().unwrap_or_default().to_owned();
        Turn { session_id: field("session_id"), answer: field("result"), output }
    }

    #[track_caller]
    fn resume(&self, session_id: &str, prompt: &str) -> Turn {
        self.ask_with(&["--resume", session_id], prompt).success()
    }

    #[track_caller]
    fn open_with(&self, args: &[&str], width: u16) -> Window<'_> {
        let mut command = self.command();
        command.args(permission_mode(args)).args(args);
        let window = Window::open(&self.sandbox, &command, width);
        window.wait("the prompt box", |now| now.has_title() && now.screen().contains('❯'));
        window
    }

    fn transcripts(&self) -> Vec<PathBuf> {
        logs_below(self.sandbox.claude_home().join("projects"), 1)
    }
}

/// Left to itself the host may pick auto mode, in which a model approves what a user would have to.
fn permission_mode(args: &[&str]) -> &'static [&'static str] {
    if args.contains(&"--permission-mode") { &[] } else { &["--permission-mode", "default"] }
}

//! Codex CLI.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::{Map, Value, json};
use toml_edit::{DocumentMut, Item, Table};

use super::{AppServer, Host, Turn, Window, host_command, json_file, logs_below};
use crate::programs::provided;
use crate::sandbox::create_private_dir;
use crate::{Model, Sandbox};

const REVIEW_SCREEN: &str = "Hooks need review";

/// Codex in its default sandbox. It has no `hooks.json` until something adds one.
/// Dropping it stops the daemon that its first window started.
pub struct Codex {
    model: Model,
    sandbox: Sandbox,
    env: Vec<(String, String)>,
}

/// A hook as Codex has understood it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedHook {
    /// In Codex's spelling: `stop`, `sessionStart`.
    pub event: String,
    pub command: String,
    /// `trusted`, `untrusted` or `modified`.
    pub trust: String,
}

impl Codex {
    /// Merges TOML into `config.toml`.
    #[track_caller]
    pub fn add_config(&self, toml: &str) {
        let path = self.sandbox.codex_home().join("config.toml");
        let text = if path.exists() { self.sandbox.read(&path) } else { String::new() };
        let mut config: DocumentMut = text.parse().unwrap();
        merge_table(&mut config, &toml.parse::<DocumentMut>().unwrap());
        self.sandbox.write(path, config.to_string());
    }

    /// A private `codex app-server`, which is not the daemon.
    #[track_caller]
    pub fn app_server(&self) -> AppServer {
        AppServer::start(self.command())
    }

    /// Every hook that applies to the project. Fails the test if Codex could not read one.
    #[track_caller]
    pub fn hooks(&self) -> Vec<ListedHook> {
        let listed = |hook: &Value| {
            let field = |name: &str| hook[name].as_str().unwrap_or_default().to_owned();
            let (event, command) = (field("eventName"), field("command"));
            ListedHook { event, command, trust: field("trustStatus") }
        };
        self.list_hooks(&mut self.app_server()).iter().map(listed).collect()
    }

    /// Opens a window, expects the review of new hooks, and trusts them all as a user would.
    #[track_caller]
    pub fn open_trusting_hooks(&self) -> Window<'_> {
        let window = Window::open(&self.sandbox, &self.command(), Window::WIDTH);
        window.wait_for(REVIEW_SCREEN);
        window.press_until("Down", "› 2. Trust all");
        window.keys(&["Enter"]);
        window.wait("the prompt box", |now| now.has_title());
        window
    }

    #[track_caller]
    fn list_hooks(&self, server: &mut AppServer) -> Vec<Value> {
        let listing = server.call("hooks/list", json!({"cwds": [self.sandbox.project()]}));
        let listing = &listing["data"][0];
        let clean = listing["warnings"] == json!([]) && listing["errors"] == json!([]);
        assert!(clean, "Codex objects to the hooks: {listing:#}");
        listing["hooks"].as_array().unwrap().clone()
    }
}

impl Host for Codex {
    const NAME: &str = "codex";

    fn new(sandbox: &Sandbox) -> Self {
        let codex = Self { model: Model::start(), sandbox: sandbox.clone(), env: Vec::new() };
        // The daemon would start an updater, which outlives `daemon stop`.
        let daemon = sandbox.codex_home().join("app-server-daemon");
        create_private_dir(&daemon);
        sandbox.write(daemon.join("settings.json"), r#"{"updater":{"autoUpdateEnabled":false}}"#);
        #[cfg(unix)]
        link_daemon_package(sandbox);
        codex.add_config(include_str!("codex.toml"));
        // A JSON string is also a TOML string.
        let (url, project) = (codex.model.url(), json!(sandbox.project()));
        codex.add_config(&format!("[model_providers.scripted]\nbase_url = \"{url}/v1\"\n"));
        codex.add_config(&format!("[projects.{project}]\ntrust_level = \"trusted\"\n"));
        codex
    }

    fn model(&self) -> &Model {
        &self.model
    }

    fn command(&self) -> Command {
        let mut command = host_command(&self.sandbox, &provided("OCTET_TEST_CODEX"));
        command.env("SCRIPTED_MODEL_KEY", "unused").envs(self.env.iter().cloned());
        command
    }

    fn set_env(&mut self, name: &str, value: &str) {
        self.env.push((name.into(), value.into()));
    }

    fn add_hook(&self, event: &str, command: &str) {
        let path = self.sandbox.codex_home().join("hooks.json");
        json_file::merge(&self.sandbox, &path, json_file::hook(event, command));
    }

    /// Records trust through the app-server, as the review screen does.
    #[track_caller]
    fn trust_hooks(&self) {
        let mut server = self.app_server();
        let trusted = |hook: &Value| {
            let key = hook["key"].as_str().unwrap().to_owned();
            (key, json!({"trusted_hash": hook["currentHash"]}))
        };
        let state: Map<_, _> = self.list_hooks(&mut server).iter().map(trusted).collect();
        let edit = json!({"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"});
        server.call("config/batchWrite", json!({"edits": [edit]}));
    }

    #[track_caller]
    fn ask_with(&self, args: &[&str], prompt: &str) -> Turn {
        let run = self.run(&["exec", "--json", "--skip-git-repo-check"]).args(args);
        let output = run.arg("-").stdin(prompt).output();
        let events: Vec<Value> = output.stdout.lines().flat_map(serde_json::from_str).collect();
        let Some(session_id) = events.iter().find_map(|event| event["thread_id"].as_str()) else {
            panic!("Codex started no thread: {output}");
        };
        let answer = events.iter().rfind(|event| event["item"]["type"] == "agent_message");
        let answer = answer.and_then(|event| event["item"]["text"].as_str()).unwrap_or_default();
        Turn { session_id: session_id.into(), answer: answer.into(), output }
    }

    #[track_caller]
    fn resume(&self, session_id: &str, prompt: &str) -> Turn {
        self.ask_with(&["resume", session_id], prompt).success()
    }

    #[track_caller]
    fn open_with(&self, args: &[&str], width: u16) -> Window<'_> {
        let window = Window::open(&self.sandbox, self.command().args(args), width);
        // The prompt box shows before the hooks are checked. The title comes with the thread.
        let screen = window
            .wait("the prompt box", |now| now.has_title() || now.screen().contains(REVIEW_SCREEN));
        assert!(!screen.contains(REVIEW_SCREEN), "trust the hooks first:\n{screen}");
        window
    }

    fn transcripts(&self) -> Vec<PathBuf> {
        let mut rollouts = logs_below(self.sandbox.codex_home().join("sessions"), 3);
        rollouts.retain(|path| {
            let text = self.sandbox.read(path);
            let meta = serde_json::from_str::<Value>(text.lines().next().unwrap_or_default());
            meta.is_ok_and(|meta| meta["payload"]["thread_source"] != "subagent")
        });
        rollouts
    }
}

impl Drop for Codex {
    fn drop(&mut self) {
        if !self.sandbox.codex_home().join("app-server-control").exists() {
            return;
        }
        // Nothing here may panic: the test may be unwinding already.
        let mut stop = self.command();
        stop.args(["app-server", "daemon", "stop"]).stdin(Stdio::null());
        match stop.output() {
            Ok(output) if output.status.success() => {}
            outcome => eprintln!("could not stop Codex's daemon: {outcome:?}"),
        }
    }
}

/// The daemon runs from a package in the Codex home, and copies all 400 MB there if none is.
#[cfg(unix)]
fn link_daemon_package(sandbox: &Sandbox) {
    let packages = sandbox.codex_home().join("packages/app-server-daemon");
    let program = provided("OCTET_TEST_CODEX");
    fs_err::create_dir_all(&packages).unwrap();
    let package = program.ancestors().nth(2).unwrap();
    fs_err::os::unix::fs::symlink(package, packages.join("current")).unwrap();
}

fn merge_table(table: &mut Table, addition: &Table) {
    for (key, item) in addition {
        match (table.get_mut(key), item) {
            (Some(Item::Table(table)), Item::Table(addition)) => merge_table(table, addition),
            _ => table[key] = item.clone(),
        }
    }
}

//! Stands in for Codex at `CODEX_CLI_PATH`, where ChatGPT Desktop starts its private app-server.
//!
//! It relays both streams unchanged. After each turn it starts `compact-queue relay`, and lends it the
//! connection. All decisions are made in that other process, so none of its faults can stop the relay.

use std::{
    collections::HashMap,
    env,
    ffi::OsString,
    io::{self, BufRead, BufReader, Write},
    path::PathBuf,
    process::{ChildStdin, Command, ExitCode, Stdio},
    sync::{Arc, Mutex},
    thread,
};

use anyhow::{Context, Result, ensure};
use octet_cli as cli;
use octet_common::{
    Home, files,
    settings::{Settings, catalog},
};
use serde_json::{Value, json};

/// Set for Codex, whose hooks then know that we are here.
const MARKER: &str = "OCTET_SIDECAR";

#[derive(Default)]
struct Upstream {
    server: Option<ChildStdin>,
    /// How many requests that may start a turn the app has made of each thread.
    prompts: HashMap<String, u64>,
}

#[derive(Clone, Default)]
struct Relay {
    upstream: Arc<Mutex<Upstream>>,
    /// By the ids of the calls that they are waiting on.
    workers: Arc<Mutex<HashMap<String, std::sync::mpsc::Sender<Vec<u8>>>>>,
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        cli::note(&format!("compact-queue-sidecar: {error:#}"));
        ExitCode::FAILURE
    })
}

fn run() -> Result<ExitCode> {
    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let settings = Home::find().map(|home| Settings::load(&home)).unwrap_or_default();
    // Looked up at each start, so that an update of Codex takes effect.
    let program = PathBuf::from(settings.get(&catalog::CODEX_PATH).unwrap_or("codex".into()));
    let is_ours = files::canonical(&program).ok() == files::canonical(env::current_exe()?).ok();
    ensure!(!is_ours, "compact-queue.codex_path must name Codex, not the sidecar");
    let mut codex = Command::new(&program);
    codex.args(&args).env_remove("CODEX_CLI_PATH");
    let is_server = args.iter().any(|arg| arg == "app-server");
    if is_server {
        codex.env(MARKER, "1").stdin(Stdio::piped()).stdout(Stdio::piped());
    }
    let mut child = codex.spawn().with_context(|| {
        format!("cannot start {}, which this relays to for ChatGPT Desktop; set compact-queue.codex_path", program.display())
    })?;
    if let Some(output) = child.stdout.take() {
        let relay = Relay::default();
        relay.upstream().server = child.stdin.take();
        let app_side = relay.clone();
        thread::spawn(move || app_side.pass_requests());
        relay.pass_replies(BufReader::new(output));
    }
    Ok(child.wait()?.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

/// Lines with their ends, and whatever follows the last.
fn lines(mut input: impl BufRead) -> impl Iterator<Item = (Vec<u8>, Value)> {
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        input.read_until(b'\n', &mut line).ok().filter(|length| *length > 0)?;
        let message = serde_json::from_slice(&line).unwrap_or_default();
        Some((line, message))
    })
}

impl Upstream {
    fn send(&mut self, line: &[u8]) {
        let _ = self.server.as_mut().map(|server| server.write_all(line));
    }
}

impl Relay {
    fn upstream(&self) -> std::sync::MutexGuard<'_, Upstream> {
        self.upstream.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }

    fn pass_requests(&self) {
        for (line, message) in lines(io::stdin().lock()) {
            let mut upstream = self.upstream();
            let starts = message["method"]
                .as_str()
                .is_some_and(|it| it.ends_with("/start") || it == "thread/shellCommand");
            if let Some(thread) = message["params"]["threadId"].as_str().filter(|_| starts) {
                *upstream.prompts.entry(thread.to_owned()).or_default() += 1;
            }
            upstream.send(&line);
        }
        self.upstream().server = None;
    }

    fn pass_replies(&self, server: impl BufRead) {
        for (line, message) in lines(server) {
            let worker = message["id"].as_str().and_then(|id| self.workers.lock().ok()?.remove(id));
            if let Some(worker) = worker {
                let _ = worker.send(line);
                continue;
            }
            let _ = io::stdout().write_all(&line).and_then(|()| io::stdout().flush());
            if let Some(thread) = message["params"]["threadId"]
                .as_str()
                .filter(|_| message["method"] == "turn/completed")
            {
                let (relay, thread) = (self.clone(), thread.to_owned());
                let _ = thread::Builder::new().spawn(move || relay.lend(&thread));
            }
        }
    }

    fn lend(&self, thread: &str) -> Option<()> {
        let prompts = self.upstream().prompts.get(thread).copied();
        let program = env::current_exe()
            .ok()?
            .with_file_name(format!("compact-queue{}", env::consts::EXE_SUFFIX));
        let mut command = Command::new(program);
        command.args(["relay", "--host", "codex", "--session", thread]).stderr(Stdio::null());
        let mut worker = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().ok()?;
        let mut replies = worker.stdin.take()?;
        for (line, call) in lines(BufReader::new(worker.stdout.take()?)) {
            let Some(id) = call["id"].as_str().filter(|_| line.ends_with(b"\n")) else { break };
            let (sender, reply) = std::sync::mpsc::channel();
            let mut upstream = self.upstream();
            // Every prompt passes through this lock, so here there is no race at all.
            if call["method"] == "thread/compact/start"
                && upstream.prompts.get(thread).copied() != prompts
            {
                let _ = sender.send(
                    format!("{}\n", json!({"id": id, "result": {"refused": true}})).into_bytes(),
                );
            } else {
                self.workers.lock().ok()?.insert(id.to_owned(), sender);
                upstream.send(&line);
            }
            drop(upstream);
            let _ = replies.write_all(&reply.recv().ok()?);
        }
        drop(replies);
        worker.wait().ok().map(drop)
    }
}

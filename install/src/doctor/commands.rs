//! Each registered command, run as its host would run it, for a session that has no transcript.

use std::{path::Path, process::Command};

use anyhow::{Result, ensure};
use octet_common::{Home, text::count};
use octet_host::Host;
use serde_json::{Value, json};

use crate::{
    binaries::PULSE,
    entry,
    findings::Report,
    hosts::{self, StatusLine},
    manifest::{self, BINARIES, Selection},
    plan::Plan,
    probe,
    skills::Spelling,
    target::{Scope, Target},
};

const SESSION: &str = "octet-doctor";
const TOOL: &str = "queue_compaction";

struct Trial {
    name: String,
    /// With `command`, and `args` unless a shell runs it.
    handler: Value,
    input: Value,
    says: &'static str,
    /// Whether the installer could have written it.
    is_stock: bool,
}

pub fn run_all(home: &Home, target: &Target, report: &mut Report) -> Result<String> {
    let (folder, shown) = (tempfile::tempdir()?, target.path.display());
    let (mut answered, mut failures) = (0, Vec::<(String, Vec<String>)>::new());
    for trial in trials(home, target, folder.path())? {
        // A host asks before it runs what a repository brings along.
        if target.scope == Scope::Project && !trial.is_stock {
            let text = format!(
                "{} in {shown} was not run, because it is not as this installer writes it",
                trial.name
            );
            report.warn("hooks", text, format!("Check it yourself: {}", trial.handler["command"]));
            continue;
        }
        match attempt(home, target.host, &trial, folder.path())
            .map_err(|error| format!("{error:#}"))
        {
            Ok(()) => answered += 1,
            Err(reason) => match failures.iter_mut().find(|(known, _)| *known == reason) {
                Some((_, names)) => names.push(trial.name),
                None => failures.push((reason, vec![trial.name])),
            },
        }
    }
    for (reason, names) in failures {
        let more = (names.len() > 1).then(|| format!(" and {} more", names.len() - 1));
        let remedy = match target.is_portable() {
            true => {
                format!("Put {} on the PATH that {} starts with", home.bin().display(), target.host)
            }
            false => format!("Correct it in {shown}, or install again"),
        };
        report.fail(
            "hooks",
            format!("{}: {}{} failed: {reason}", target.host, names[0], more.unwrap_or_default()),
            remedy,
        );
    }
    Ok(format!("{}: {} answered, from {shown}", target.host, count(answered, "command")))
}

fn trials(home: &Home, target: &Target, folder: &Path) -> Result<Vec<Trial>> {
    let (document, mut trials) = (target.document()?, Vec::new());
    let words = |handler: &Value| [handler["command"].clone(), handler["args"].clone()];
    let mut stock = Vec::new();
    let (host, registered) = (hosts::of(target.host), target.registered(&Plan::default()));
    for home in [Some(home), None] {
        for names in [&*BINARIES, &registered] {
            let hooks = manifest::hooks(target.host, &Selection::only(names), home)?;
            stock.extend(hooks.iter().map(|hook| words(&hook.handler)));
        }
        let spelling = Spelling::new(target.host, home);
        stock.push([spelling.command(PULSE)?.into(), Value::Null]);
        stock.push(words(&spelling.server()?));
    }
    let mut add = |name: String, handler: &Value, input, says| {
        trials.push(Trial {
            name,
            handler: handler.clone(),
            input,
            says,
            is_stock: stock.contains(&words(handler)),
        });
    };
    // The server of the others is tried below.
    for entry in entry::find(&document).into_iter().filter(|it| !it.command.is_served) {
        let event = json!({"hook_event_name": entry.event, "session_id": SESSION, "cwd": folder});
        let handler = document.get(&entry.pointer()).unwrap_or(&Value::Null);
        add(format!("{} on {}", entry.command.binary, entry.event), handler, event, "");
    }
    if let Some(StatusLine::Ours { handler, .. }) = host.status_line(&document) {
        add(
            "the status line".into(),
            &handler,
            json!({"session_id": SESSION, "model": {"display_name": "doctor"}}),
            "",
        );
    }
    if let Some(server) = host.server(target)? {
        add(
            "the compaction tools".into(),
            &server,
            json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
            TOOL,
        );
    }
    Ok(trials)
}

fn attempt(
    home: &Home,
    host: Host,
    Trial { handler, input, says, .. }: &Trial,
    folder: &Path,
) -> Result<()> {
    let text = handler["command"].as_str().unwrap_or_default();
    let mut command = match handler["args"].as_array() {
        Some(args) => {
            let mut command = Command::new(text);
            command.args(args.iter().filter_map(Value::as_str));
            command
        }
        None => hosts::of(host).shell(text),
    };
    command.current_dir(folder);
    let log = || fs_err::read(home.error_log()).unwrap_or_default();
    let before = log().len();
    let outcome = probe::run(
        command,
        &format!("{input}\n"),
        None,
        handler["timeout"].as_u64().unwrap_or(10).min(10),
    )?;
    ensure!(outcome.succeeded && outcome.stdout.contains(says), "it said {:?}", outcome.gist());
    // A hook exits 0 whatever happens.
    let logged = String::from_utf8_lossy(log().get(before..).unwrap_or_default()).into_owned();
    let reason = logged.lines().find_map(|line| line.split_once(": ")).map(|(_, reason)| reason);
    ensure!(reason.is_none(), "{}", reason.unwrap_or_default());
    Ok(())
}

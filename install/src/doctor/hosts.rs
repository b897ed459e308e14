//! What only a host can tell: its version, Codex's trust, and whether Claude Code loads the mod.

use std::{collections::BTreeSet, process::Command};

use anyhow::{Context, Result};
use octet_common::{
    process,
    text::{clip, count},
};
use octet_host::{Host, MOD_ID};
use octet_session::find;
use serde_json::{Value, json};

use super::{Report, installed, probe};
use crate::{entry, plan::Plan, plugin, target::Target};

const PATIENCE: u64 = 30;
const SESSIONS_SAMPLED: usize = 5;

pub fn examine(host: Host, targets: &[&Target], report: &mut Report) {
    let with_mod =
        targets.iter().find(|it| it.registered(&Plan::default()).contains(&plugin::BINARY));
    if cfg!(windows) && !host.has_mods() && with_mod.is_some() {
        let text = format!(
            "Octet cannot compact a {host} session on Windows: it does that through {host}'s background server, which it can reach only on Linux and macOS"
        );
        report.warn(
            "host",
            text,
            "Type /compact yourself, or have Codex compact earlier: octet tune",
        );
    }
    let Some(program) = process::on_path(host.id()) else {
        let unchecked = if host.has_mods() { "the mod" } else { "its trust in the hooks" };
        let text = format!(
            "{} is not on PATH, so its version and {unchecked} were not checked",
            host.id()
        );
        return report.warn(
            "host",
            text,
            format!("Run doctor in a terminal where you start {host}"),
        );
    };
    let ask = |args: &[&str], input: &str, awaited| {
        let mut command = Command::new(&program);
        // Asking should not make Claude Code update itself or report anything.
        command.args(args).env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        probe::run(command, input, awaited, PATIENCE)
            .with_context(|| format!("{} {}", host.id(), args.join(" ")))
    };
    report
        .check("host", |report| Ok(version(host, &ask(&["--version"], "", None)?.stdout, report)));
    if !host.has_mods() && with_mod.is_some() {
        report.check("mod", |_| {
            Ok(format!("{host} has no mods, so Octet neither sheds nor keeps a cache warm there"))
        });
    }
    match (host, with_mod) {
        (Host::Claude, None) => {}
        (Host::Claude, Some(target)) => report.check("mod", |report| check_mod(target, |args| ask(args, "", None), report)),
        (Host::Codex, _) => report.check("trust", |report| {
            let calls = [
                json!({"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "octet-setup", "version": env!("CARGO_PKG_VERSION")}}}),
                json!({"method": "initialized"}),
                json!({"id": "hooks", "method": "hooks/list", "params": {"cwds": [std::env::current_dir()?]}}),
            ];
            let answers = ask(&["app-server"], &calls.map(|it| format!("{it}\n")).concat(), Some(r#""id":"hooks""#))?;
            let mut messages = answers.stdout.lines().flat_map(serde_json::from_str::<Value>);
            let listing = messages.find(|it| it["id"] == "hooks").and_then(|it| it.pointer("/result/data/0").cloned());
            let listing = listing.with_context(|| format!("Codex did not list its hooks: {}", answers.gist()))?;
            Ok(trust(&listing, targets, report))
        }),
    }
}

fn version(host: Host, said: &str, report: &mut Report) -> String {
    let numbers = |text: &str| {
        text.split(['.', '-']).map_while(|part| part.parse().ok()).collect::<Vec<u32>>()
    };
    let found = said
        .split_whitespace()
        .find(|word| numbers(word).len() >= 3)
        .unwrap_or("of an unknown version");
    let tested = host.tested_version();
    if found != tested {
        let remedy = match numbers(found) < numbers(tested) {
            true => format!("Update {host}: an older one may lack what the hooks need"),
            false => {
                "Nothing, unless a hook misbehaves; then update Octet, or octet config set off true"
                    .into()
            }
        };
        report.warn(
            "host",
            format!("{host} is {found}, and Octet was tested with {tested}"),
            remedy,
        );
    }
    if numbers(found) > numbers(tested) {
        unknown_rows(host, report);
    }
    format!("{host} is {found}, which Octet was tested with")
}

/// A newer host may log in a way that Octet would count wrongly.
fn unknown_rows(host: Host, report: &mut Report) {
    let latest = find::all(Some(host)).unwrap_or_default().into_iter().take(SESSIONS_SAMPLED);
    let kinds = latest.filter_map(|session| session.open().ok()?.unknown_rows().ok()).flatten();
    let kinds = Vec::from_iter(BTreeSet::from_iter(kinds));
    if !kinds.is_empty() {
        let text = format!(
            "{host}'s latest logs have rows that Octet does not understand, so its figures may be too low: {}",
            clip(&kinds.join(", "), 200)
        );
        report.warn("logs", text, "Update Octet. Its ledger then counts these logs again");
    }
}

fn trust(listing: &Value, targets: &[&Target], report: &mut Report) -> String {
    let items = |key: &str| listing[key].as_array().into_iter().flatten();
    let ours = Vec::from_iter(items("hooks").filter(|hook| entry::Command::of(hook).is_some()));
    let hooks = |number: usize| count(number as u64, "hook");
    let registered: usize = targets
        .iter()
        .flat_map(|it| installed::document(it))
        .map(|it| entry::find(&it).len())
        .sum();
    if ours.len() < registered {
        let said =
            items("errors").chain(items("warnings")).map(|it| format!(" {it}")).collect::<String>();
        let text =
            format!("Codex does not load {} of Octet's.{said}", hooks(registered - ours.len()));
        report.fail(
            "trust",
            text,
            "See /hooks in Codex. It loads a project's hooks only if you trust the project",
        );
    }
    let awaiting = ours
        .iter()
        .filter(|hook| ["untrusted", "modified"].iter().any(|it| hook["trustStatus"] == *it))
        .count();
    if awaiting > 0 {
        report.fail(
            "trust",
            format!("Codex awaits your trust in {} of Octet's", hooks(awaiting)),
            "In Codex, run /hooks and trust them",
        );
    }
    let disabled = ours.iter().filter(|hook| hook["enabled"] == false).count();
    if disabled > 0 {
        report.warn(
            "trust",
            format!("Codex has {} of Octet's switched off", hooks(disabled)),
            "In Codex, run /hooks and switch them on",
        );
    }
    format!("Codex trusts Octet's {}", hooks(ours.len()))
}

fn check_mod(
    target: &Target,
    ask: impl Fn(&[&str]) -> Result<probe::Outcome>,
    report: &mut Report,
) -> Result<String> {
    let folder = target.path.with_file_name("skills").join("octet");
    let listing = serde_json::from_str::<Value>(&ask(&["plugin", "list", "--json"])?.stdout)
        .unwrap_or_default();
    let listed = listing.as_array().into_iter().flatten().find(|it| it["id"] == MOD_ID);
    let checked = ask(&["plugin", "validate", "--strict", &folder.to_string_lossy()])?;
    // Of an empty folder, so that no code runs. It first says whether mods may run at all.
    let (empty, without) = (
        tempfile::tempdir()?,
        "so Octet cannot compact, shed, keep a cache warm or ask its one question there",
    );
    let tried = ask(&["plugin", "test", &empty.path().to_string_lossy()])?.gist();
    if listed.is_none() || !checked.succeeded {
        report.fail(
            "mod",
            format!("Claude Code does not load the mod, {without}: {}", checked.gist()),
            format!("Remove {}, then {}", folder.display(), installed::reinstall(target)),
        );
    } else if listed.is_some_and(|it| it["enabled"] == false) {
        report.warn(
            "mod",
            format!("The mod is disabled in Claude Code, {without}"),
            format!("claude plugin enable {}", MOD_ID),
        );
    } else if tried.contains("turned off") {
        report.warn(
            "mod",
            format!("Mods are off in Claude Code, {without}: {tried}"),
            "Turn them on, or inside tmux: octet config set compact-queue.tmux true",
        );
    }
    Ok("Claude Code lists the mod as enabled and valid, and has mods on".into())
}

//! The user's trust in the hooks, which Octet reads and never writes.

use anyhow::{Context, Result};
use octet_common::text::count;
use octet_host::Host;
use serde_json::{Value, json};

use crate::{
    entry, findings::Report, hosts::integration::Visit, settings_file::SettingsFile, target::Target,
};

/// Codex records its trust under `FILE:event_name:GROUP:INDEX`.
pub fn is_awaited(target: &Target) -> bool {
    let config = Host::Codex.folder().and_then(|it| SettingsFile::read(&it.join("config.toml")));
    let state = config.as_ref().ok().and_then(|it| it.get(&["hooks", "state"])?.as_object());
    let is_trusted = |entry: &entry::Entry| {
        let end =
            format!("hooks.json:{}:{}:{}", entry.event.to_lowercase(), entry.group, entry.index);
        state.into_iter().flatten().any(|(key, _)| key.replace('_', "").ends_with(&end))
    };
    target.document().is_ok_and(|document| !entry::find(&document).iter().all(is_trusted))
}

/// Asks Codex itself, which also knows whether a hook has changed since it was trusted.
pub fn check(visit: &Visit, report: &mut Report) -> Result<String> {
    let client = json!({"name": "octet", "version": env!("CARGO_PKG_VERSION")});
    let calls = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": "hooks", "method": "hooks/list", "params": {"cwds": [std::env::current_dir()?]}}),
    ];
    let input = calls.map(|it| format!("{it}\n")).concat();
    let answers = visit.program.ask(&["app-server"], &input, Some(r#""id":"hooks""#))?;
    let mut messages = answers.stdout.lines().flat_map(serde_json::from_str::<Value>);
    let listing = messages
        .find(|it| it["id"] == "hooks")
        .and_then(|it| it.pointer("/result/data/0").cloned());
    let listing =
        listing.with_context(|| format!("Codex did not list its hooks: {}", answers.gist()))?;
    Ok(judge(&listing, visit.targets, report))
}

fn judge(listing: &Value, targets: &[&Target], report: &mut Report) -> String {
    let items = |key: &str| listing[key].as_array().into_iter().flatten();
    let ours = Vec::from_iter(items("hooks").filter(|hook| entry::Command::of(hook).is_some()));
    let hooks = |number: usize| count(number as u64, "hook");
    let registered: usize =
        targets.iter().flat_map(|it| it.document()).map(|it| entry::find(&it).len()).sum();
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

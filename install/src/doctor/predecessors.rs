//! The five tools that Octet replaces, where a host still has them registered.

use std::path::Path;

use octet_common::files;
use octet_host::Host;
use serde_json::Value;
use toml_edit::DocumentMut;

use super::Report;
use crate::{entry, target::Target};

/// Each tool, the names of its plugins, servers and scripts, and what it does to Octet.
const TOOLS: [(&str, &[&str], &str); 5] = [
    (
        "oct-toolkit",
        &[
            "oct-toolkit",
            "claude-octopus",
            "usage-analyze.py",
            "read-dedup.py",
            "wake-nudge.py",
            "nap-nudge.py",
            "auto-wake.py",
        ],
        "its /oct-* commands have the names of Octet's",
    ),
    ("conPACT", &["conpact"], "a session may be compacted twice"),
    ("TokenSaver", &["tokensaver"], "a cold prompt may be stopped twice"),
    ("ctxwatch", &["ctxwatch"], "you may be warned twice"),
    (
        "Attic",
        &["attic@", "attic-activate.js", "attic-subagent.js", "attic-mode.js"],
        "the index may be injected twice",
    ),
];

pub fn find(targets: &[Target], report: &mut Report) -> String {
    for target in targets {
        let other = match target.host {
            Host::Claude => target.path.with_file_name("settings.local.json"),
            Host::Codex => target.config(),
        };
        for file in [target.path.clone(), other] {
            if target.link_out(&file).is_some() {
                continue;
            }
            let registered = registered(&file).unwrap_or_default();
            for (tool, marks, harm) in TOOLS {
                let is_theirs =
                    |name: &&String| marks.iter().any(|mark| name.to_lowercase().contains(mark));
                if let Some(name) = registered.iter().find(is_theirs) {
                    let text =
                        format!("{tool} is still registered with {}, so {harm}", target.host);
                    report.warn(
                        "predecessors",
                        text,
                        format!("Remove {name:?} from {}", file.display()),
                    );
                }
            }
        }
    }
    "None of the five tools that Octet replaces is registered".into()
}

/// The commands, enabled plugins and servers in a host's file, but for ours.
fn registered(file: &Path) -> Option<Vec<String>> {
    let text = files::read_text(file).ok()??;
    if file.extension()? == "toml" {
        let config: DocumentMut = text.parse().ok()?;
        let tables = ["mcp_servers", "plugins"]
            .into_iter()
            .filter_map(|key| config.get(key)?.as_table_like());
        let enabled = tables
            .flat_map(|table| table.iter())
            .filter(|(_, item)| item.get("enabled").and_then(|it| it.as_bool()) != Some(false));
        let hooks = text.lines().filter_map(|line| {
            Some(
                line.trim()
                    .strip_prefix("command")?
                    .trim_start_matches([' ', '='])
                    .trim_matches(['"', '\'']),
            )
        });
        return Some(enabled.map(|(name, _)| name).chain(hooks).map(str::to_owned).collect());
    }
    let settings: Value = serde_json::from_str(&text).ok()?;
    let events = settings["hooks"].as_object().into_iter().flat_map(|events| events.values());
    let groups = events.filter_map(Value::as_array).flatten();
    let handlers = groups
        .filter_map(|group| group["hooks"].as_array())
        .flatten()
        .chain([&settings["statusLine"]]);
    let commands =
        handlers.filter(|handler| entry::Command::of(handler).is_none()).flat_map(|handler| {
            [&handler["command"]]
                .into_iter()
                .chain(handler["args"].as_array().into_iter().flatten())
                .filter_map(Value::as_str)
        });
    let plugins = settings["enabledPlugins"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, is_on)| **is_on != false);
    Some(commands.chain(plugins.map(|(name, _)| name.as_str())).map(str::to_owned).collect())
}

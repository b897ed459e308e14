//! The five tools that Octet replaces, where a host still has them registered.

use std::path::Path;

use serde_json::Value;

use crate::{entry, findings::Report, hosts, settings_file::SettingsFile, target::Target};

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
        let other = hosts::of(target.host).other_settings(target);
        for file in [target.path.clone(), other] {
            if target.link_out(&file).is_some() {
                continue;
            }
            let registered = registered(target, &file).unwrap_or_default();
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
fn registered(target: &Target, path: &Path) -> Option<Vec<String>> {
    let file = SettingsFile::read(path).ok()?;
    let settings = file.get(&[] as &[&str])?;
    let events = settings["hooks"].as_object().into_iter().flat_map(|events| events.values());
    let groups = events.filter_map(Value::as_array).flatten();
    let handlers = groups.filter_map(|group| group["hooks"].as_array()).flatten();
    let theirs = handlers.filter(|handler| entry::Command::of(handler).is_none());
    let commands = theirs.flat_map(entry::words).map(str::to_owned);
    Some(commands.chain(hosts::of(target.host).extensions(settings)).collect())
}

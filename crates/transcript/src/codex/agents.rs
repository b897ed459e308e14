//! A subagent is a session of its own, whose first row names its parent.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use octet_host::Host;

use super::Logs;
use crate::{format::Format, log::Transcript};

/// Of `2026-03-01`, which a log's name starts with after its prefix.
const DAY_LENGTH: usize = 10;

/// The logs of a session's subagents, and of theirs in turn.
pub fn of(log: &Path) -> Vec<PathBuf> {
    let mut children = HashMap::<String, Vec<PathBuf>>::new();
    for path in not_older_than(log).unwrap_or_default().into_iter().filter(|path| path != log) {
        let header = Transcript::open(&path, Some(Host::Codex)).and_then(|log| log.header());
        let origin = header.unwrap_or_default().origin;
        if let Some(parent) = origin.parent.filter(|_| origin.is_subagent) {
            children.entry(parent).or_default().push(path);
        }
    }
    let (mut agents, mut waiting) = (Vec::new(), vec![log.to_owned()]);
    while let Some(parent) = waiting.pop() {
        let own = name_of(&parent).and_then(|name| children.remove(Logs.session_named(name)));
        waiting.extend(own.iter().flatten().cloned());
        agents.extend(own.into_iter().flatten());
    }
    agents.sort();
    agents
}

/// The logs that began on this one's day or later. `None` if it does not lie in a folder of Codex's.
fn not_older_than(log: &Path) -> Option<Vec<PathBuf>> {
    let (folders, day) = (Logs.folders(), day_of(log)?);
    let top = log.ancestors().find(|above| folders.iter().any(|it| above.ends_with(it.name)))?;
    let mut logs = Vec::new();
    for folder in folders {
        let mut level = entries(&top.with_file_name(folder.name));
        // The folders are the year, the month and the day.
        let mut first = top.with_file_name(folder.name);
        for part in day.split('-').take(folder.depth.into()) {
            first.push(part);
            level =
                level.iter().filter(|path| **path >= first).flat_map(|it| entries(it)).collect();
        }
        logs.extend(level.into_iter().filter(|path| day_of(path) >= Some(day)));
    }
    Some(logs)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn name_of(log: &Path) -> Option<&str> {
    log.file_name()?.to_str()?.strip_suffix(".jsonl")
}

fn day_of(log: &Path) -> Option<&str> {
    name_of(log)?.strip_prefix("rollout-")?.get(..DAY_LENGTH)
}

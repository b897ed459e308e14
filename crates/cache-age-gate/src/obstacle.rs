//! Why `continue` cannot send a stopped prompt as it was typed.

use std::path::Path;

use octet_common::{Host, text::printable};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    Gone,
    Expired,
    Image,
    Mention,
    Skill,
    TooLong,
}

impl Obstacle {
    /// A hook can give the model only text. What the host adds to a typed prompt, it does not add to that.
    pub fn attachment(prompt: &str, host: Host, folder: &Path) -> Option<Obstacle> {
        if prompt.contains("[Image #") {
            Some(Obstacle::Image)
        } else if calls_a_skill(prompt, host) {
            Some(Obstacle::Skill)
        } else {
            attaches_a_mention(prompt, host, folder).then_some(Obstacle::Mention)
        }
    }

    /// What is wrong, and what the user can do. `is_long` says that the model would have to read the file.
    pub fn explain(self, host: Host, file: &Path, is_long: bool) -> String {
        let problem = match self {
            Obstacle::Gone => "is no longer stored",
            Obstacle::Expired => "has expired",
            Obstacle::Image => "had an image, which Octet cannot send again",
            Obstacle::Mention => "had an @ mention, which Octet cannot attach again",
            Obstacle::Skill => "called a skill, which Octet cannot load again",
            Obstacle::TooLong => "is too long for Octet to send whole",
        };
        let remedy = match host {
            // It keeps a stopped prompt out of its history.
            Host::Claude => "enter it again",
            Host::Codex => "bring it back with the Up key",
        };
        let second_try = match self {
            Obstacle::Gone | Obstacle::Expired => "sends only that word",
            _ if is_long => "asks the model to read the prompt's text from its file",
            _ => "sends the prompt's text alone",
        };
        let copy = match self {
            Obstacle::Gone => String::new(),
            _ => format!("\nIts text is in {}", printable(&file.to_string_lossy())),
        };
        format!(
            "Nothing was sent: the stopped prompt {problem}.\nTo send it as it was, {remedy}. A second \"continue\" {second_try}.{copy}"
        )
    }
}

/// Claude Code takes `/name` as the first word, and Codex takes `$name` anywhere.
fn calls_a_skill(prompt: &str, host: Host) -> bool {
    let is_call = |word: &str| {
        let name = word.strip_prefix(host.traits().skill_sign).unwrap_or_default();
        name.starts_with(|first: char| first.is_ascii_lowercase()) && !name.contains('/')
    };
    let mut words = prompt.split_whitespace();
    match host {
        Host::Claude => words.next().is_some_and(is_call),
        Host::Codex => words.any(is_call),
    }
}

/// Claude Code attaches the file, folder, agent or MCP resource after an `@`. Codex only types its path.
fn attaches_a_mention(prompt: &str, host: Host, folder: &Path) -> bool {
    let is_attached = |name: &str| {
        let name = name.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
        let path = name.split('#').next().unwrap_or_default();
        let is_special = name.starts_with(['"', '~']) || name.starts_with("agent-");
        is_special || name.contains(':') || (!path.is_empty() && folder.join(path).exists())
    };
    let mut names = prompt.split_whitespace().filter_map(|word| word.strip_prefix('@'));
    match host {
        Host::Claude => names.any(is_attached),
        Host::Codex => false,
    }
}

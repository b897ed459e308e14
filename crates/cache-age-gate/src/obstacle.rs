//! Why `continue` cannot send a stopped prompt as it was typed.

use std::path::Path;

use octet_common::text::printable;
use octet_host::Host;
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
        } else if host.loads_a_skill(prompt) {
            Some(Obstacle::Skill)
        } else {
            host.attaches_a_mention(prompt, folder).then_some(Obstacle::Mention)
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
        let remedy = host.how_to_recall_a_prompt();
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

//! The carry-over: what follows a compaction, so that the user's words outlive it.
//!
//! It is built from the transcript each time, and never from a summary, so the tenth is as good as the first.
//! [`words`] chooses and quotes what the user said, and [`names`] ranks what the work is using.

mod names;
pub mod orders;
#[cfg(test)]
mod tests;
pub mod words;

use std::path::Path;

use octet_transcript::story::Story;
use serde::Serialize;

use self::words::Quote;

/// Starts the text, and tells a later hook that it is there.
pub const MARK: &str = "<octet-carry-over>";
const END: &str = "</octet-carry-over>";

pub const BYTES: usize = octet_policy::compaction::CARRY_BYTES;
/// The user's words come first, and leave the names at least this much.
const LEAST_FOR_NAMES: usize = 900;

const LEAD: &str = "This conversation has been compacted. Octet took what follows from the transcript, not from the summary.";
const FINISHED: &str = "The user's own words, oldest first. These requests were each answered, so do not start them over. What they decide or forbid still holds as worded, unless a later one changes it.";
const RUNNING: &str = "The user's own words in the latest request, which is not finished:";
const ONLY_THE_LAST: &str =
    "Of the user's messages that you still have, only the last is not finished.";
const NAMES: &str = "Names that the work has been using, from its commands, files and output:";

#[derive(Debug, Serialize)]
pub struct Carry {
    pub text: String,
    pub quotes: Vec<Quote>,
    /// How many of the user's messages found no room.
    pub left_out: usize,
    pub names: Vec<String>,
}

impl Carry {
    /// `search` is the command with which the model can search this session, and `project` its folder.
    pub fn of(story: &Story, search: &str, project: Option<&Path>) -> Carry {
        let how_to_search = format!(
            "To find anything else that was said, run or read in this session, or the whole of a shortened message: {search} WORDS"
        );
        let frame = [MARK, LEAD, FINISHED, RUNNING, NAMES, &how_to_search, END].join("\n\n").len();
        let chosen = words::choose(story, BYTES.saturating_sub(frame + LEAST_FOR_NAMES));

        let mut parts = vec![format!("{MARK}\n{LEAD}")];
        let (running, finished): (Vec<_>, Vec<_>) =
            chosen.quotes.iter().partition(|it| it.is_running);
        parts.extend(section(FINISHED, &finished));
        if chosen.left_out > 0 {
            parts.push(format!(
                "{} more of the user's messages found no room here.",
                chosen.left_out
            ));
        }
        parts.extend(section(RUNNING, &running));
        if chosen.host_has_the_running_request {
            parts.push(ONLY_THE_LAST.into());
        }

        let so_far = parts.join("\n\n");
        let room =
            BYTES.saturating_sub(so_far.len() + NAMES.len() + how_to_search.len() + END.len() + 6);
        let names = names::ranked(&story.activity, project, &so_far, room);
        if !names.is_empty() {
            parts.push(format!("{NAMES}\n{}", names.join(names::SEPARATOR)));
        }
        parts.push(format!("{how_to_search}\n{END}"));
        Carry { text: parts.join("\n\n"), quotes: chosen.quotes, left_out: chosen.left_out, names }
    }

    pub fn is_empty(&self) -> bool {
        self.quotes.is_empty() && self.names.is_empty()
    }
}

fn section(heading: &str, quotes: &[&Quote]) -> Option<String> {
    let quoted = Vec::from_iter(quotes.iter().map(ToString::to_string));
    (!quoted.is_empty()).then(|| format!("{heading}\n\n{}", quoted.join("\n\n")))
}

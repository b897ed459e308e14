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

use octet_transcript::{
    record::Manner,
    story::{Line, Story},
};
use serde::Serialize;

use self::words::{Chosen, Quote};

/// Starts the text, and tells a later hook that it is there.
pub const MARK: &str = "<octet-carry-over>";
const END: &str = "</octet-carry-over>";

pub const BYTES: usize = octet_policy::compaction::CARRY_BYTES;
/// The most for the words of a loaded handoff, with their heading.
const MOST_FOR_INHERITED: usize = 1600;
/// The user's words come first, and leave the names at least this much.
const LEAST_FOR_NAMES: usize = 900;

const LEAD: &str = "This conversation has been compacted. Octet took what follows from the transcript, not from the summary.";
const FINISHED: &str = "The user's own words, oldest first. These requests were each answered, so do not start them over. What they decide or forbid still holds as worded, unless a later one changes it.";
const INHERITED: &str = "The user's own words before this session, from the handoff that it goes on from, oldest first. What they decide or forbid still holds, unless a later one changes it.";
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
    #[serde(skip)]
    has_inherited: bool,
}

impl Carry {
    /// `inherited` are the user's words in the handoffs that the session has loaded. `search` is the
    /// command with which the model can search the session, and `project` its folder.
    pub fn of(
        story: &Story,
        inherited: Vec<String>,
        search: &str,
        project: Option<&Path>,
    ) -> Carry {
        let how_to_search = format!(
            "To find anything else that was said, run or read in this session, or the whole of a shortened message: {search} WORDS"
        );
        let earlier = earlier_section(inherited);
        let frame = [MARK, LEAD, FINISHED, RUNNING, NAMES, &how_to_search, END].join("\n\n").len();
        let taken = frame + earlier.as_ref().map_or(0, |text| text.len() + 2) + LEAST_FOR_NAMES;
        let chosen = words::choose(story, BYTES.saturating_sub(taken));

        let has_inherited = earlier.is_some();
        let mut parts = vec![format!("{MARK}\n{LEAD}")];
        parts.extend(earlier);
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
        let Chosen { quotes, left_out, .. } = chosen;
        Carry { text: parts.join("\n\n"), quotes, left_out, names, has_inherited }
    }

    pub fn is_empty(&self) -> bool {
        self.quotes.is_empty() && self.names.is_empty() && !self.has_inherited
    }
}

/// They are cut by the same rules as the session's own words.
fn earlier_section(inherited: Vec<String>) -> Option<String> {
    let mut story = Story::default();
    story.lines.extend(inherited.into_iter().map(|text| Line::new(Some(Manner::Prompt), text)));
    let chosen = words::choose(&story, MOST_FOR_INHERITED - INHERITED.len());
    section(INHERITED, &Vec::from_iter(&chosen.quotes))
}

fn section(heading: &str, quotes: &[&Quote]) -> Option<String> {
    let quoted = Vec::from_iter(quotes.iter().map(ToString::to_string));
    (!quoted.is_empty()).then(|| format!("{heading}\n\n{}", quoted.join("\n\n")))
}

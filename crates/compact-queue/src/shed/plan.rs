//! Which rows a shed rebuilds, and with what.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use octet_common::text::{clip, count};
use octet_policy::shed::old_and_large;
use octet_session::envelope::{Rebuilt, Rewrite};

use super::conversation::{Conversation, Role, ToolCall, ToolResult};

/// Their results hold the user's own words, or orders that still apply.
const NEVER_SHED: [&str; 4] = ["AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "Skill"];
/// On some models the host forgets with any shed which files have been read, and refuses to edit them.
const ADVICE: &str = "[Octet has shed old tool output, at the user's request. Read a file again before you edit it.]";

#[derive(Default)]
pub struct Plan {
    /// It drops the rows of thinking. Each is bound to all before it, and a shed would void it.
    pub rewrite: Rewrite,
    pub originals: Vec<Original>,
    pub bytes_removed: u64,
}

pub struct Original {
    pub file: PathBuf,
    pub text: String,
}

impl Plan {
    /// The originals are to be kept in `folder`.
    pub fn of(conversation: &Conversation, folder: &Path) -> Plan {
        let calls: HashMap<_, _> = conversation
            .rows
            .iter()
            .flat_map(|row| &row.calls)
            .map(|call| (&*call.id, call))
            .collect();
        let going = going(conversation, &calls);
        let mut batches = conversation.known_batches();
        batches.retain(|batch| batch.ids.iter().any(|id| going.contains(id)));
        if let Some(last) = batches.last_mut() {
            last.rider = format!("{}\n\n{ADVICE}", last.rider).trim_start().to_owned();
        }
        let touched: HashSet<&str> =
            batches.iter().flat_map(|batch| batch.ids.iter().copied()).collect();
        let riders: HashMap<&str, &str> =
            batches.iter().filter_map(|batch| Some((*batch.ids.last()?, &*batch.rider))).collect();

        let mut plan = Plan::default();
        let drops_thinking = conversation.blank_rows_are_thinking();
        for (position, row) in conversation.rows.iter().enumerate() {
            if row.results.iter().any(|result| touched.contains(&*result.id)) {
                let text = row
                    .results
                    .iter()
                    .filter_map(|result| riders.get(&*result.id).copied())
                    .collect();
                let results = row.results.iter().map(|result| match going.contains(&*result.id) {
                    true => plan.stub(result, calls[&*result.id], folder),
                    false => result.text.clone(),
                });
                let results = results.collect();
                plan.rewrite.rebuilt.push(Rebuilt { position, text, results });
            } else if drops_thinking
                && row.role == Role::Assistant
                && row.text.is_empty()
                && row.calls.is_empty()
            {
                plan.rewrite.dropped.push(position);
            }
        }
        plan
    }

    fn stub(&mut self, result: &ToolResult, call: &ToolCall, folder: &Path) -> String {
        let file = folder.join(format!("shed-{}.txt", result.id));
        let stub = format!(
            "[Shed: {} from {} {}. To get them back whole, Read {}]",
            count(result.text.lines().count() as u64, "line"),
            call.tool,
            clip(&call.subject, 100),
            file.display(),
        );
        self.bytes_removed += result.text.len().saturating_sub(stub.len()) as u64;
        self.originals.push(Original { file, text: result.text.clone() });
        stub
    }
}

/// The ids of the results that may go.
fn going<'a>(conversation: &'a Conversation, calls: &HashMap<&str, &ToolCall>) -> HashSet<&'a str> {
    let sizes = Vec::from_iter(conversation.results().map(|result| result.text.len()));
    let is_plain_output = |result: &ToolResult| {
        // An error may be the user's refusal or a hook's, and a reminder is the host's own word.
        !result.is_error
            && !result.text.contains("<system-reminder>")
            && calls.get(&*result.id).is_some_and(|call| !NEVER_SHED.contains(&&*call.tool))
            // The id becomes a file's name.
            && result.id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    let old = conversation.results().zip(old_and_large(&sizes)).filter(|(_, may_go)| *may_go);
    old.filter(|(result, _)| is_plain_output(result)).map(|(result, _)| &*result.id).collect()
}

//! Which tool results an agent still has in its context.
//!
//! A log is a tree. A rewind fires no hook and writes nothing; the next prompt just names an earlier
//! row as its parent. So the only proof that a result is in context is a walk up the parents.

use std::{collections::BTreeSet, fs::File, io};

use super::rows::{Block, Input, Row};
use crate::{
    io::{Backward, Forward},
    json,
    presence::{Delivered, Presence, Question},
};

/// How far apart a result and the present may be. A full 1M-token context takes less of a log.
const MAX_DISTANCE: u64 = 64 << 20;
/// A context that lost more tokens than this between two responses had something cleared from it.
const MAX_SHRINKAGE: u64 = 1000;

fn numbered_lines(text: &str) -> Delivered {
    let numbered = |line: &str| {
        // Older hosts pad the number and follow it with an arrow.
        let (number, text) = line.split_once(['\t', '→'])?;
        Some((number.trim_start().parse().ok()?, text.to_owned()))
    };
    text.split('\n').map_while(numbered).collect()
}

pub fn result_of(log: &File, offset: u64, call: &str) -> io::Result<Option<Delivered>> {
    let mut lines = Forward::new(log, offset)?;
    while lines.offset - offset < MAX_DISTANCE {
        let Some(line) = lines.next()? else { break };
        let is_mentioned = memchr::memmem::find(line, call.as_bytes()).is_some();
        let Some(row) = is_mentioned.then(|| json::row::<Row>(line)).flatten() else { continue };
        let result = row.blocks().into_iter().find(|block| block.tool_use_id == Some(call));
        if let Some(result) = result.filter(|_| row.r#type == "user") {
            let texts = json::texts(result.content.filter(|_| result.is_error != Some(true)));
            return Ok(Some(numbered_lines(&texts.into_iter().next().unwrap_or_default())));
        }
    }
    Ok(None)
}

pub fn presence(log: &File, question: &Question) -> io::Result<Presence> {
    let end = log.metadata()?.len();
    let mut lines = Backward::new(log, end.saturating_sub(MAX_DISTANCE)..end);
    let mut walk = Walk::default();
    while let Some((_, line)) = lines.next()? {
        if let Some(row) = json::row::<Row>(line)
            && (question.agent || !row.is_sidechain())
            && let Some(answer) = walk.step(&row, question)
        {
            return Ok(answer);
        }
    }
    Ok(Presence::Doubtful)
}

#[derive(Default)]
struct Walk {
    /// The next ancestor, once a row of the present turn has been found to start from.
    parent: Option<String>,
    /// The responses among the ancestors. Parallel calls branch, so only some rows of a response
    /// are ancestors; if one is, all its results were sent.
    responses: BTreeSet<String>,
    /// The response that made the earlier call, once its row has gone by.
    caller: Option<String>,
    later_prompt: Option<u64>,
}

impl Walk {
    fn step(&mut self, row: &Row, question: &Question) -> Option<Presence> {
        let calls = if row.r#type == "assistant" { row.blocks() } else { Vec::new() };
        let makes = |call| calls.iter().any(|block| block.id == Some(call));
        let writes = |block: &Block| {
            let path = || json::owned::<String>(json::part::<Input>(block.input)?.file_path);
            block.name != Some("Read") && path().as_deref() == Some(question.file_path)
        };
        if row.removes_results() || calls.iter().any(writes) {
            return Some(Presence::Doubtful);
        }
        let response = row
            .message
            .as_ref()
            .and_then(|message| Some(&*message.id.as_ref()?.0))
            .filter(|_| row.r#type == "assistant");
        if makes(question.earlier_call) {
            self.caller = response.map(str::to_owned);
        }
        let is_ancestor = match &self.parent {
            Some(parent) => row.uuid == Some(parent),
            None => {
                makes(question.present_call)
                    || (row.prompt_id.is_some() && row.prompt_id == question.turn)
            }
        };
        if is_ancestor {
            self.parent = Some(row.parent_uuid.unwrap_or_default().to_owned());
            self.responses.extend(response.map(str::to_owned));
            if let Some(prompt) = row.prompt_size()
                && self
                    .later_prompt
                    .replace(prompt)
                    .is_some_and(|later| prompt.saturating_sub(later) > MAX_SHRINKAGE)
            {
                return Some(Presence::Doubtful);
            }
        }
        let caller = self.caller.as_ref()?;
        if self.responses.contains(caller) {
            return Some(Presence::Certain);
        }
        // Rows of the caller may still come. Any other response means that they have all gone by.
        let passed = response.is_some_and(|response| response != caller)
            || row.uuid.is_some() && row.parent_uuid.is_none();
        passed.then_some(if self.parent.is_some() {
            Presence::Doubtful
        } else {
            Presence::TooEarly
        })
    }
}

impl Row<'_> {
    fn prompt_size(&self) -> Option<u64> {
        Some(self.message.as_ref()?.usage.as_ref()?.last_pass().prompt()).filter(|&size| size > 0)
    }

    /// A compaction of any kind, or a request that has the server drop old results.
    fn removes_results(&self) -> bool {
        self.subtype.is_some_and(|subtype| subtype.ends_with("_boundary"))
            || self.r#type == "content-replacement"
            || self.params.is_some_and(|params| params.get().contains("clear_tool_uses"))
    }
}

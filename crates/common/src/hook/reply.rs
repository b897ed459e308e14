//! What a hook may answer. There is no way here to grant a permission or change a tool's input.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::FileRead;
use crate::Host;

/// The default is silence.
#[derive(Debug, Default)]
#[must_use]
pub struct Reply {
    message: Option<String>,
    tool_output: Option<Value>,
}

impl Reply {
    /// Shows the user a message that the model never gets.
    pub fn tell(message: &str) -> Reply {
        Reply::default().and_tell(message)
    }

    pub fn and_tell(mut self, message: &str) -> Reply {
        self.message = Some(match self.message {
            Some(earlier) => format!("{earlier}\n{message}"),
            None => message.to_owned(),
        });
        self
    }

    /// Gives the model one line in place of a Read's result.
    pub fn instead_of(read: &FileRead, line: &str) -> Reply {
        // Claude Code ignores a replacement that lacks the tool's own shape.
        let file = json!({
            "filePath": read.file_path,
            "content": line,
            "numLines": 1,
            "startLine": read.start_line,
            "totalLines": read.total_lines,
        });
        Reply { tool_output: Some(json!({ "type": "text", "file": file })), ..Reply::default() }
    }

    /// The line to print, if any. Codex voids an answer with a key it does not know, so no key is
    /// ever written empty.
    pub(super) fn render(self, host: Host) -> Result<Option<String>> {
        let mut keys = Vec::new();
        if let Some(message) = self.message {
            keys.push(("systemMessage", message.into()));
        }
        if let Some(output) = self.tool_output {
            ensure!(host == Host::Claude, "{host} cannot replace a tool's output");
            let specific = json!({ "hookEventName": "PostToolUse", "updatedToolOutput": output });
            keys.push(("hookSpecificOutput", specific));
        }
        Ok((!keys.is_empty()).then(|| format!("{}\n", Value::from_iter(keys))))
    }
}

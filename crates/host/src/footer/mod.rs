//! Codex's experimental status line, which an MCP server draws in place of Codex's own.
//!
//! The server lists a [`tool`] that names a resource. Codex reads that resource about once a second,
//! sends the [`State`] of the window with it, and shows the [`Cell`]s of the answer.

mod item;
mod state;

use serde_json::{Value, json};

pub use self::{
    item::{Item, UNKNOWABLE_ITEMS},
    state::State,
};

pub const TOOL: &str = "status_line";
const RESOURCE: &str = "ui://octet/status-line";

/// A line that is too long for the window breaks between its cells.
pub struct Cell {
    pub text: String,
    pub colour: Option<Colour>,
}

/// Of the user's theme.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Colour {
    Yellow,
    Red,
}

/// As `tools/list` has it. Codex tells the model nothing of a tool that is only for the app.
pub fn tool() -> Value {
    json!({
        "name": TOOL,
        "title": "Octet",
        "inputSchema": {"type": "object"},
        "_meta": {
            "ui": {"visibility": ["app"]},
            "openai/ui": {"entrypoints": [{"type": "statusline", "resourceUri": RESOURCE}]},
        },
    })
}

/// What the parameters of `resources/read` have of the [`State`].
pub fn state_in(params: &Value) -> &Value {
    &params["_meta"]["com.openai/codex-statusline-state"]
}

/// The result of `resources/read`.
pub fn resource(lines: &[Vec<Cell>]) -> Value {
    let cell = |cell: &Cell| {
        let props = json!({"color": cell.colour});
        json!({"type": "text", "props": props, "children": [cell.text]})
    };
    let row = |cells: &Vec<Cell>| {
        let props = json!({"gap": 1, "rowGap": 0, "wrap": "wrap"});
        json!({"type": "row", "props": props, "children": Value::from_iter(cells.iter().map(cell))})
    };
    let rows = Value::from_iter(lines.iter().filter(|cells| !cells.is_empty()).map(row));
    let tree = json!({"type": "col", "props": {"gap": 0}, "children": rows});
    json!({"contents": [{"uri": RESOURCE, "mimeType": "application/json", "text": tree.to_string()}]})
}

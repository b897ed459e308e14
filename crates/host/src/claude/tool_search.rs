//! Whether Claude Code can be counted on to defer a tool.

use super::layers::{switch, variable};
use crate::{Layer, Origin};

pub const MODE: &str = "ENABLE_TOOL_SEARCH";
pub const NO_BETAS: &str = "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS";
pub const ADDRESS: &str = "ANTHROPIC_BASE_URL";

/// Behind any other, it is not known to search for tools unless it is told to.
const KNOWN_SERVERS: [&str; 3] = ["api.anthropic.com", "localhost", "127.0.0.1"];

/// `auto` counts as off, since it defers nothing until the tools fill a share of the window.
pub fn off(layers: &[Layer]) -> Option<Origin> {
    let by_mode = match variable(layers, MODE) {
        Some(mode) if mode.value == "force" || switch(layers, MODE).is_some() => None,
        Some(mode) => Some(mode),
        None => other_server(layers),
    };
    by_mode.or_else(|| switch(layers, NO_BETAS)).or_else(|| denial(layers))
}

/// The origin has only the server's name, since an address can hold a password.
fn other_server(layers: &[Layer]) -> Option<Origin> {
    let origin = variable(layers, ADDRESS)?;
    let address = origin.text();
    let authority = address.split('/').nth(2).unwrap_or_default();
    let server = authority.rsplit('@').next()?.split([':', '?']).next()?;
    (!KNOWN_SERVERS.contains(&server)).then(|| Origin { value: server.into(), ..origin })
}

fn denial(layers: &[Layer]) -> Option<Origin> {
    let mut lists = layers.iter().filter_map(|layer| layer.find(&["permissions", "deny"]));
    let list = lists.find(|it| it.text().split(',').any(|rule| rule == "ToolSearch"))?;
    Some(Origin { value: "ToolSearch".into(), ..list })
}

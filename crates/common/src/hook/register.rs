//! How a hook is written into a host's settings.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{Home, Host, Shell};

/// The handler that makes `host` run `program on-event`, with any further `options`.
///
/// Codex ties the user's trust to this exact text: changing it makes everyone review the hook again.
pub fn registration(
    host: Host,
    home: Option<&Home>,
    program: &str,
    options: &[&str],
    timeout_seconds: u32,
) -> Result<Value> {
    let mut args = vec!["on-event"];
    if host != Host::default() {
        args.extend(["--host", host.id()]);
    }
    // A host may be started without OCTET_HOME, and Codex's daemon keeps its first environment.
    if let Some(home) = home.filter(|home| !home.is_default()) {
        let path = home.path();
        args.extend(["--home", path.to_str().with_context(|| format!("{path:?} is not UTF-8"))?]);
    }
    args.extend(options);
    if host.traits().has_exec_form {
        return Ok(
            json!({ "type": "command", "command": program, "args": args, "timeout": timeout_seconds }),
        );
    }
    let command = Shell::of(host).line(&[&[program], &args[..]].concat())?;
    Ok(json!({ "type": "command", "command": command, "timeout": timeout_seconds }))
}

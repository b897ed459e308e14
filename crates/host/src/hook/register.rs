//! How a hook is written into a host's settings.

use anyhow::{Context, Result};
use serde_json::Value;

use octet_common::Home;

use crate::Host;

/// The handler that makes `host` run `program on-event`, with any further `options`.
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
    host.handler(program, &args, timeout_seconds)
}

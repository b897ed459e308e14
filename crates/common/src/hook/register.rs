//! How a hook is written into a host's settings.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{Home, Host};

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
    let words = [program].into_iter().chain(args).map(shell_word).collect::<Result<Vec<_>>>()?;
    let call = if cfg!(windows) && words[0] != program { "& " } else { "" };
    let command = format!("{call}{}", words.join(" "));
    Ok(json!({ "type": "command", "command": command, "timeout": timeout_seconds }))
}

/// Text quoted as one word for the hosts' shell: a POSIX one, or PowerShell on Windows.
pub fn shell_word(text: &str) -> Result<String> {
    let posix = shlex::try_quote(text).with_context(|| format!("cannot quote {text:?}"))?;
    if !cfg!(windows) || posix == text {
        return Ok(posix.into_owned());
    }
    // PowerShell takes typographic single quotes for the plain one. Each is escaped by doubling.
    let copies = |c| if matches!(c, '\'' | '\u{2018}'..='\u{201b}') { 2 } else { 1 };
    let inner: String = text.chars().flat_map(|c| std::iter::repeat_n(c, copies(c))).collect();
    Ok(format!("'{inner}'"))
}

//! `hook`: the block to merge by hand into a host's settings.

use anyhow::{Context as _, Result};
use octet_cli as cli;
use octet_host::hook::{EventName, registration};
use serde_json::json;

use crate::Context;

const TIMEOUT_SECONDS: u32 = 5;
/// Codex allows no more at the end of a session.
const TIMEOUT_AT_THE_END: u32 = 3;

pub fn run(Context { home, options, .. }: &Context) -> Result<()> {
    let program = std::env::current_exe().context("cannot tell where this program is")?;
    let program = program.to_str().with_context(|| format!("{program:?} is not UTF-8"))?;
    let threshold = options.threshold.or(options.recipe.map(|recipe| recipe.threshold));
    let script = options.recipe.map(|recipe| recipe.script(home)).transpose()?.flatten();
    let given = [
        ("--threshold", threshold.map(|share| share.0.to_string())),
        ("--on-exceed", options.on_exceed.clone().or(script)),
        ("--window", options.window.map(|size| size.to_string())),
    ];
    let words: Vec<&str> =
        given.iter().filter_map(|(name, value)| Some([*name, value.as_ref()?])).flatten().collect();

    let host = options.selector.host.unwrap_or_default();
    let event = options.recipe.map_or(EventName::Stop, |recipe| recipe.event);
    let timeout = if event == EventName::SessionEnd { TIMEOUT_AT_THE_END } else { TIMEOUT_SECONDS };
    let handler = registration(host, Some(home), program, &words, timeout)?;
    cli::print(&format!(
        "{:#}",
        json!({ "hooks": { format!("{event:?}"): [{ "hooks": [handler] }] } })
    ))?;

    let file = host.folder()?.join(host.hooks_file());
    let then = if host.needs_trust() { ", then trust it with /hooks" } else { "" };
    cli::note(&format!("Merge this into {}{then}.", file.display()));
    if options.threshold.is_some_and(|share| share.0 > 0.36) && host.compaction_buffer().is_some() {
        cli::note(
            "--threshold is a share of the window. On a model with a 1M window, Claude Code compacts at about 37% by default.",
        );
    }
    Ok(())
}

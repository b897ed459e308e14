//! `hook`: the block to merge by hand into a host's settings.

use anyhow::{Context, Result};
use octet_cli as cli;
use octet_common::{Home, Share};
use octet_host::{
    Host,
    hook::{EventName, registration},
};
use serde_json::json;

use crate::recipes::Recipe;

const TIMEOUT_SECONDS: u32 = 5;
/// Codex allows no more at the end of a session.
const TIMEOUT_AT_THE_END: u32 = 3;

pub struct Flags {
    pub host: Host,
    pub window: Option<u64>,
    pub threshold: Option<Share>,
    pub on_exceed: Option<String>,
    pub recipe: Option<&'static Recipe>,
}

pub fn run(home: &Home, flags: &Flags) -> Result<()> {
    let program = std::env::current_exe().context("cannot tell where this program is")?;
    let program = program.to_str().with_context(|| format!("{program:?} is not UTF-8"))?;
    let threshold = flags.threshold.or(flags.recipe.map(|recipe| recipe.threshold));
    let script = flags.recipe.map(|recipe| recipe.script(home)).transpose()?.flatten();
    let given = [
        ("--threshold", threshold.map(|share| share.0.to_string())),
        ("--on-exceed", flags.on_exceed.clone().or(script)),
        ("--window", flags.window.map(|size| size.to_string())),
    ];
    let words: Vec<&str> =
        given.iter().filter_map(|(name, value)| Some([*name, value.as_ref()?])).flatten().collect();

    let host = flags.host;
    let event = flags.recipe.map_or(EventName::Stop, |recipe| recipe.event);
    let timeout = if event == EventName::SessionEnd { TIMEOUT_AT_THE_END } else { TIMEOUT_SECONDS };
    let handler = registration(host, Some(home), program, &words, timeout)?;
    cli::print(&format!(
        "{:#}",
        json!({ "hooks": { format!("{event:?}"): [{ "hooks": [handler] }] } })
    ))?;

    let file = host.folder()?.join(host.hooks_file());
    let then = if host.needs_trust() { ", then trust it with /hooks" } else { "" };
    cli::note(&format!("Merge this into {}{then}.", file.display()));
    if flags.threshold.is_some_and(|share| share.0 > 0.36) && host.compaction_buffer().is_some() {
        cli::note(
            "--threshold is a share of the window. On a model with a 1M window, Claude Code compacts at about 37% by default.",
        );
    }
    Ok(())
}

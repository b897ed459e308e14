//! Whether Claude Code loads the mod.

use anyhow::Result;
use octet_host::MOD_ID;
use serde_json::Value;

use super::plugin;
use crate::{findings::Report, probe, target::Target};

pub fn check_mod(
    target: &Target,
    reinstall: &str,
    ask: impl Fn(&[&str]) -> Result<probe::Outcome>,
    report: &mut Report,
) -> Result<String> {
    let folder = target.folder().join(plugin::FOLDER);
    let listing = serde_json::from_str::<Value>(&ask(&["plugin", "list", "--json"])?.stdout)
        .unwrap_or_default();
    let listed = listing.as_array().into_iter().flatten().find(|it| it["id"] == MOD_ID);
    let checked = ask(&["plugin", "validate", "--strict", &folder.to_string_lossy()])?;
    // Of an empty folder, so that no code runs. It first says whether mods may run at all.
    let (empty, without) = (
        tempfile::tempdir()?,
        "so Octet cannot compact, shed, keep a cache warm or ask its one question there",
    );
    let tried = ask(&["plugin", "test", &empty.path().to_string_lossy()])?.gist();
    if listed.is_none() || !checked.succeeded {
        report.fail(
            "mod",
            format!("Claude Code does not load the mod, {without}: {}", checked.gist()),
            format!("Remove {}, then {}", folder.display(), reinstall),
        );
    } else if listed.is_some_and(|it| it["enabled"] == false) {
        report.warn(
            "mod",
            format!("The mod is disabled in Claude Code, {without}"),
            format!("claude plugin enable {}", MOD_ID),
        );
    } else if tried.contains("turned off") {
        report.warn(
            "mod",
            format!("Mods are off in Claude Code, {without}: {tried}"),
            "Turn them on, or inside tmux: octet config set compact-queue.tmux true",
        );
    }
    Ok("Claude Code lists the mod as enabled and valid, and has mods on".into())
}

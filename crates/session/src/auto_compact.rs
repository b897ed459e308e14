//! The context size at which a host compacts by itself. Neither host reports it, so this follows
//! their rules from their settings. docs/saturation-check.md lists the rules.

use std::{collections::BTreeMap, path::Path};

use octet_common::{Host, Tokens, env, files, settings::Kind};
use octet_pricing::canonical_id;
use serde::Deserialize;
use serde_json::Value;

use crate::window::LONG;

/// Claude Code compacts this far below its auto-compact window.
const BUFFER: u64 = Host::Claude.traits().compaction_buffer.expect("it has one");
/// The part of the buffer that is kept for the summary; a percentage applies to the rest.
const SUMMARY: u64 = 20_000;
/// The auto-compact window of the models that have 1M by default, and the least that can be set.
const TUNED: u64 = 400_000;
const SMALLEST: u64 = 100_000;

pub(crate) struct Context<'a> {
    pub host: Host,
    pub window: u64,
    pub model: &'a str,
    /// The model's window in the table.
    pub listed: Option<u64>,
    pub project: Option<&'a Path>,
}

/// `None` if auto-compaction is switched off.
pub(crate) fn point(context: &Context) -> Option<u64> {
    match context.host {
        Host::Claude => claude(context),
        Host::Codex => Some(codex(context.window)),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaudeSettings {
    auto_compact_enabled: Option<bool>,
    auto_compact_window: Option<Value>,
    model_settings: BTreeMap<String, ClaudeSettings>,
}

fn claude(context: &Context) -> Option<u64> {
    let project = env("CLAUDE_PROJECT_DIR").map(Into::into).or(context.project.map(Path::to_owned));
    let local = project.iter().flat_map(|at| {
        [".claude/settings.local.json", ".claude/settings.json"].map(|name| at.join(name))
    });
    let user = Host::Claude.folder().map(|folder| folder.join("settings.json"));
    // Highest priority first. Most files say nothing about this, and are not worth parsing.
    let layers: Vec<ClaudeSettings> = local
        .chain(user)
        .filter_map(|path| {
            files::read_text(&path).ok()?.filter(|text| text.contains("autoCompact"))
        })
        .filter_map(|text| serde_json::from_str(&text).ok())
        .collect();

    let is_on = |name| env(name).is_some_and(|value| bool::read(&value).unwrap_or(false));
    let enabled = layers.iter().find_map(|layer| layer.auto_compact_enabled).unwrap_or(true);
    if !enabled || is_on("DISABLE_AUTO_COMPACT") || is_on("DISABLE_COMPACT") {
        return None;
    }
    let in_settings = layers.iter().find_map(|layer| {
        let own = layer
            .model_settings
            .iter()
            .find(|(id, _)| canonical_id(id) == canonical_id(context.model));
        own.and_then(|(_, own)| own.auto_compact_window.as_ref())
            .or(layer.auto_compact_window.as_ref())
    });
    let chosen = env("CLAUDE_CODE_AUTO_COMPACT_WINDOW")
        .and_then(|text| Some(text.parse::<Tokens>().ok()?.0.max(SMALLEST)))
        .or(in_settings.and_then(Value::as_u64).filter(|&size| size >= SMALLEST));
    let percent = env("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE")
        .and_then(|text| text.parse::<f64>().ok())
        .filter(|percent| *percent > 0.0 && *percent <= 100.0);

    let tuned = (context.listed == Some(LONG) && percent.is_none()).then_some(TUNED);
    let window = chosen.or(tuned).map_or(context.window, |size| size.min(context.window));
    // A window under the host's least can only come from an override.
    let point = window - BUFFER.min(window / 3);
    let early =
        percent.map(|percent| (window.saturating_sub(SUMMARY) as f64 * percent / 100.0) as u64);
    Some(early.map_or(point, |early| early.min(point)).max(1))
}

/// Codex reports 95% of a model's window and compacts at 90%, or at a lower limit in config.toml.
fn codex(window: u64) -> u64 {
    let config =
        Host::Codex.folder().and_then(|folder| files::read_text(&folder.join("config.toml")));
    let config = config.ok().flatten().unwrap_or_default();
    // One top-level integer: setting up a TOML parser would cost more than the rest of the hook.
    let limit =
        config.lines().map(str::trim).take_while(|line| !line.starts_with('[')).find_map(|line| {
            let value = line
                .strip_prefix("model_auto_compact_token_limit")?
                .trim_start()
                .strip_prefix('=')?;
            value.split('#').next()?.trim().replace('_', "").parse::<u64>().ok()
        });
    (window.saturating_mul(90) / 95).min(limit.unwrap_or(u64::MAX)).max(1)
}

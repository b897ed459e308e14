//! Every setting there is. `octet config` and docs/settings.md follow [`ALL`].

use super::{Level, Segment, Setting, Spec, Window};
use crate::{Dollars, Share, Span, Tokens};

macro_rules! settings {
    ($($name:ident: $kind:ty = $key:literal, $default:literal, $help:literal;)*) => {
        $(#[doc = $help] pub const $name: Setting<$kind> = Setting::new($key, $default, $help);)*

        pub const ALL: &[Spec] = &[$($name.spec),*];
    };
}

settings! {
    OFF: bool = "off", "false", "Silence every hook";
    WINDOW: Option<Window> = "window", "none", "Context window to use in place of the detected one";

    SATURATION_OFF: bool = "saturation-check.off", "false", "Silence this hook";
    WARN_AT: Vec<Share> = "saturation-check.warn_at", "50%,85%",
        "Warn at these shares of the way to auto-compaction";
    ON_EXCEED: Option<String> = "saturation-check.on_exceed", "none",
        "Shell command to run at each crossing";
    LIMIT_WARN_AT: Option<Share> = "saturation-check.limit_warn_at", "85%",
        "Warn once when this share of a usage limit is gone";
    ASK_BEFORE_SUBAGENTS: bool = "saturation-check.ask_before_subagents", "true",
        "Ask before a burst of subagents that would use much of what is left";

    DEDUP_OFF: bool = "read-dedup.off", "false", "Silence this hook";
    DEDUP_MIN_BYTES: Tokens = "read-dedup.min_bytes", "2048", "Let smaller results through";

    GATE_OFF: bool = "cache-age-gate.off", "false", "Silence this hook";
    GATE_MIN_TOKENS: Tokens = "cache-age-gate.min_tokens", "50k", "Never stop a smaller context";
    GATE_CLAUDE_BREAK: Option<Span> = "cache-age-gate.claude_break", "60m",
        "Stop after a longer break on Claude Code";
    GATE_CODEX_BREAK: Option<Span> = "cache-age-gate.codex_break", "30m", "Stop after a longer break on Codex";
    GATE_STOP_ABOVE: Option<Dollars> = "cache-age-gate.stop_above", "none",
        "Stop after a shorter expiry too, if the prompt costs more dollars";
    GATE_MIN_COST: Option<Dollars> = "cache-age-gate.min_cost", "none",
        "Never stop a prompt that costs fewer dollars";
    GATE_SURFACES: Vec<String> = "cache-age-gate.surfaces", "cli",
        "Claude Code entry points on which to stop";
    GATE_REPLAY_FOR: Span = "cache-age-gate.replay_for", "2h",
        "How long \"continue\" sends a stopped prompt";
    KEEP_WARM: Tokens = "cache-age-gate.keep_warm", "0",
        "The most requests that keep a large cache warm in one pause, on Claude Code";

    NAP_OFF: bool = "nap-note.off", "false", "Silence this hook";
    CARRY: bool = "nap-note.carry", "true", "Give the model your own words again after every compaction";
    CONSULT_MODEL: String = "nap-note.consult_model", "fable", "The model that /oct-consult asks";
    CONSULT_FALLBACK: Option<String> = "nap-note.consult_fallback", "opus",
        "The model that it asks if that fails";

    QUEUE_OFF: bool = "compact-queue.off", "false", "Refuse requests, and make no offer";
    QUEUE_AUTO: bool = "compact-queue.auto", "false", "Compact after an answer whenever that pays";
    QUEUE_MIN_TOKENS: Option<Tokens> = "compact-queue.min_tokens", "none",
        "The minimum of a request that names none";
    OFFER_MIN_TOKENS: Option<Tokens> = "compact-queue.offer_min_tokens", "100k",
        "Make no idle offer for a smaller context";
    OFFER_AFTER: Option<Span> = "compact-queue.offer_after", "none",
        "Make the offer after this long, if that is sooner";
    CLAUDE_IDLE_AT: Option<Tokens> = "compact-queue.claude_idle_at", "none",
        "Accept the idle offer unasked from this size, on Claude Code";
    CODEX_IDLE_AT: Option<Tokens> = "compact-queue.codex_idle_at", "none", "The same on Codex";
    QUEUE_NOTIFY: bool = "compact-queue.notify", "true", "Show desktop notifications";
    QUEUE_TMUX: bool = "compact-queue.tmux", "false", "Where mods are off, type /compact through tmux";
    DEFERRED_TOOLS: Vec<String> = "compact-queue.deferred_tools", "none",
        "The built-in tools that Claude Code describes only when the model asks for one";
    CODEX_PATH: Option<String> = "compact-queue.codex_path", "none", "The Codex that the sidecar starts";

    PULSE_OFF: bool = "pulse-line.off", "false", "Silence the cost line and the status line";
    STATUS_LINE: bool = "pulse-line.status_line", "true", "Let the installer set a status line where there is none";
    SEGMENTS: Vec<Segment> = "pulse-line.segments", "model,context,cache,cost,limits,queue",
        "What the status line shows, in this order";
    DETAIL: bool = "pulse-line.detail", "false", "Show bars";
    ASCII: bool = "pulse-line.ascii", "false", "Use ASCII alone";
    CLAUDE_COST_LINE: bool = "pulse-line.claude_cost_line", "false", "Show each turn's cost on Claude Code";
    CODEX_COST_LINE: bool = "pulse-line.codex_cost_line", "true", "Show each turn's cost on Codex";
    COST_LINE_ABOVE: Option<Dollars> = "pulse-line.cost_line_above", "none",
        "Show it only for turns that cost more dollars";

    ATTIC_OFF: bool = "attic-store.off", "false", "Silence this hook";
    ATTIC_LEVEL: Option<Level> = "attic-store.level", "none", "The level of new sessions, in every project";

    CHECKUP_OFF: bool = "usage-checkup.off", "false", "Silence this hook";
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::as_text;

    #[test]
    fn every_default_is_valid_and_survives_being_stored() {
        for spec in ALL {
            let stored = (spec.check)(spec.default).unwrap();
            assert_eq!((spec.check)(&as_text(&stored)).unwrap(), stored, "{}", spec.key);
        }
    }
}

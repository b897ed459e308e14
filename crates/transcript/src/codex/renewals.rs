//! The rows that Octet logs for a keep-warm request, since Codex logs none.
//!
//! They have Codex's own form, as the log of a helper of the session, so that every reader takes them.

use octet_pricing::Speed;
use serde_json::json;

use crate::format::Renewal;

/// The first is repeated for each request, and a reader passes over the repeats.
pub fn rows(Renewal { session, folder, at, response_id, model, usage }: &Renewal) -> String {
    let origin = json!({
        "id": format!("{session}-keep-warm"),
        "cwd": folder.to_string_lossy(),
        "source": {"subagent": "keep_warm"},
        "parent_thread_id": session,
    });
    let record = json!({
        "response_id": response_id,
        "model": model,
        "service_tier": tier(usage.speed),
        "keeps_warm": true,
        "usage": {
            "input_tokens": usage.prompt(),
            "cached_input_tokens": usage.cache_read,
            "cache_write_input_tokens": usage.write_short,
            "output_tokens": usage.output,
        },
    });
    let row =
        |kind, payload| json!({"timestamp": at.to_string(), "type": kind, "payload": payload});
    format!("{}\n{}\n", row("session_meta", origin), row("token_usage_record", record))
}

fn tier(speed: Speed) -> &'static str {
    match speed {
        Speed::Standard => "default",
        Speed::Fast => "priority",
        Speed::Ultrafast => "ultrafast",
        Speed::Flex => "flex",
        Speed::Batch => "batch",
    }
}

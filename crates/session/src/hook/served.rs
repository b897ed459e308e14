//! The hooks that would run at each tool call or request, and so must not cost a process each time.
//!
//! The host gives their events to Octet's MCP server, which is running anyway, as calls of a tool that
//! has the binary's name and is not listed for the model. The server starts that binary's hook only
//! when there may be work for it, so a fault in a hook cannot end the server.

use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::Result;
use octet_common::{
    Home,
    settings::{Settings, catalog},
};
use octet_host::{Host, hook::Event};
use octet_transcript::Transcript;
use serde::Deserialize;
use serde_json::Value;

use super::relay::Relay;
use crate::error_log;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Served {
    SaturationCheck,
    NapNote,
}

/// The hook's output for the parameters of a `tools/call`, or `None` if that is no hook's.
pub fn answer(home: &Home, call: &Value) -> Option<String> {
    let binary = call["name"].as_str()?;
    let hook = Served::deserialize(&call["name"]).ok()?;
    let host = Host::ALL.into_iter().find(|it| it.control().caller(&call["_meta"]).is_some())?;
    let input = call["arguments"].to_string();
    let run = || -> Result<Option<String>> {
        let event = Event::parse(input.as_bytes())?;
        let has_work = match hook {
            Served::SaturationCheck => has_a_limit_drawn_nearer(home, host, &event)?,
            Served::NapNote => event.is_a_failed_request(),
        };
        if !has_work {
            return Ok(None);
        }
        let relay = Relay { home, host, input: input.as_bytes() };
        relay.gather([binary].into_iter()).render(host, event.name)
    };
    let output = run().inspect_err(|error| error_log::note(home, &format!("{error:#}")));
    Some(output.ok().flatten().unwrap_or_default())
}

/// True once for each whole percent from the warning's threshold on. A server has only one session.
fn has_a_limit_drawn_nearer(home: &Home, host: Host, event: &Event) -> Result<bool> {
    static SEEN: AtomicU32 = AtomicU32::new(0);

    let Some(threshold) = Settings::load(home).get(&catalog::LIMIT_WARN_AT) else {
        return Ok(false);
    };
    let Some(path) = &event.transcript_path else { return Ok(false) };
    let Some(log) = Transcript::open_if_written(path, host)? else { return Ok(false) };
    let Some(limits) = log.limits_with_newest_response()? else { return Ok(false) };
    let percentages = limits.windows.iter().map(|window| window.used_percent);
    let near = percentages.filter(|percent| *percent >= threshold.0 * 100.0);
    let level = near.map(f64::floor).sum::<f64>() as u32;
    Ok(SEEN.swap(level, Ordering::Relaxed) != level && level > 0)
}

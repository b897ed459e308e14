//! The hook: the cost line at Stop, and the switch behind `/oct-pulse`.

use anyhow::Result;
use octet_common::settings::catalog;
use octet_host::{
    Slash,
    hook::{EventName, Reply},
};
use octet_session::{hook::Invocation, state::kinds};

use crate::billed::Billed;

pub fn run(hook: &Invocation) -> Result<Reply> {
    let event = &hook.event;
    if let Some((Slash::Pulse, words)) = event.slash(hook.host) {
        return switch(hook, words);
    }
    let record = kinds::BILLED.of(hook.home, &hook.id).record::<Billed>();
    let is_on = || hook.settings.get(hook.host.cost_line());
    match (event.name, &event.agent_id, &event.transcript_path) {
        (EventName::Stop, ..) if !is_on() => {
            // Or the first line after switching it on again would have all turns in between.
            let _ = std::fs::remove_file(record.path());
        }
        (EventName::Stop, None, Some(path)) => {
            let turn = record.update(|billed| billed.add_up(hook, path))?;
            let fit = hook.account()?.fit().load();
            let line = turn.line(hook.settings.get(&catalog::COST_LINE_ABOVE), &fit);
            return Ok(line.map_or(Reply::default(), |line| Reply::tell(&line)));
        }
        (EventName::SubagentStart | EventName::SubagentStop, Some(agent), Some(path))
            if is_on() =>
        {
            let usual = || hook.format().agent_log(path, agent);
            let log = event.agent_transcript_path.clone().unwrap_or_else(usual);
            record.update(|billed| {
                billed.note_agent(agent, log, event.name == EventName::SubagentStop);
                Ok(())
            })?;
        }
        _ => {}
    }
    Ok(Reply::default())
}

fn switch(hook: &Invocation, words: &str) -> Result<Reply> {
    let action = if words.is_empty() { "enable" } else { words };
    let text = hook.run_installer(&["pulse", "--host", hook.host.id(), "--", action])?;
    let text = text.replace(&format!(" --host {}", hook.host.id()), "");
    Ok(hook.show(&text.replace("octet pulse", &Slash::Pulse.on(hook.host))))
}

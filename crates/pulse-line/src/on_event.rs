//! The hook: the cost line at Stop, and the switch behind `/oct-pulse`.

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use octet_common::{
    Host, SessionId, Timestamp,
    hook::{Call, EventName, Reply},
    settings::catalog,
};
use octet_pricing::Prices;
use octet_session::{prices, state::Record};
use octet_transcript::{
    Depth, Transcript,
    bill::{Cached, Item, Payer, Tab},
    claude,
};
use serde::{Deserialize, Serialize};

use crate::{NAME, turn::Turn};

/// Claude Code writes the answer's row up to 90 ms after it starts the hook.
const PATIENCE: Duration = Duration::from_millis(280);
const PAUSE: Duration = Duration::from_millis(5);

/// What the lines so far have covered.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Billed {
    /// With its log's path. After a rewind Codex has a new one.
    main: Option<(PathBuf, Tab)>,
    cached: Cached,
    side: Tab,
    /// The subagents that may have calls to add, and whether each has stopped.
    agents: Vec<(SessionId, PathBuf, bool)>,
}

pub fn run(call: &Call) -> Result<Reply> {
    let event = &call.event;
    if let Some(("oct-pulse", words)) = event.skill(call.host) {
        return switch(call, words);
    }
    let record = Record::<Billed>::new(call.home, NAME, &event.session_id);
    let setting = if call.host == Host::Claude {
        &catalog::CLAUDE_COST_LINE
    } else {
        &catalog::CODEX_COST_LINE
    };
    match (event.name, &event.agent_id, &event.transcript_path) {
        (EventName::Stop, ..) if !call.settings.get(setting) => {
            // Or the first line after switching it on again would have all turns in between.
            let _ = std::fs::remove_file(record.path());
        }
        (EventName::Stop, None, Some(path)) => {
            let turn = record.update(|billed| add_up(call, path, billed))?;
            let line = turn.line(call.settings.get(&catalog::COST_LINE_ABOVE));
            return Ok(line.map_or(Reply::default(), |line| Reply::tell(&line)));
        }
        (EventName::SubagentStart | EventName::SubagentStop, Some(agent), Some(path))
            if call.settings.get(setting) =>
        {
            let own = if call.host == Host::Claude {
                claude::agent_log(path, agent)
            } else {
                path.clone()
            };
            let log = event.agent_transcript_path.clone().unwrap_or(own);
            record.update(|billed| {
                billed.agents.retain(|(known, ..)| known != agent);
                billed.agents.push((agent.clone(), log, event.name == EventName::SubagentStop));
                Ok(())
            })?;
        }
        _ => {}
    }
    Ok(Reply::default())
}

fn add_up(call: &Call, path: &Path, billed: &mut Billed) -> Result<Turn> {
    let (prices, mut turn, started) = (prices(&call.settings), Turn::default(), Instant::now());
    let may_wait = || call.host == Host::Claude && started.elapsed() < PATIENCE;
    let mut since = None;
    while billed.main.as_ref().is_none_or(|(known, _)| known != path) {
        match begin(call, path)? {
            Some((tab, cached, before)) => {
                (billed.main, billed.cached, since) = (Some((path.to_owned(), tab)), cached, before)
            }
            None if may_wait() => std::thread::sleep(PAUSE),
            None => return Ok(turn),
        }
    }
    let Billed { main: Some((_, tab)), cached, side, agents } = billed else { return Ok(turn) };
    let Some(log) = Transcript::open_if_written(path, call.host)? else { return Ok(turn) };
    let mut is_whole = false;
    loop {
        log.charges(tab, |item| match item {
            Item::Compaction => *cached = Cached::default(),
            Item::Call(charge) if charge.payer == Payer::Main => {
                is_whole = charge.ends_turn;
                turn.note_miss(cached.next(call.host, charge.at, &charge.model, &charge.usage));
                turn.add(&prices, &charge, true);
            }
            Item::Call(charge) => turn.add(&prices, &charge, true),
            Item::Rest(charge) => {
                is_whole |= charge.ends_turn && charge.usage.total() > 0;
                turn.add(&prices, &charge, false);
            }
        })?;
        if is_whole || !may_wait() {
            break;
        }
        std::thread::sleep(PAUSE);
    }
    if call.host == Host::Claude {
        turn.is_short = !is_whole;
        add_other(call, &claude::side_log(path), side, since, &prices, &mut turn)?;
    }
    for (agent, path, _) in &*agents {
        let record = Record::<Tab>::new(call.home, &format!("{NAME}/agents"), agent);
        record.update(|tab| add_other(call, path, tab, since, &prices, &mut turn))?;
    }
    agents.retain(|(.., has_stopped)| !has_stopped);
    Ok(turn)
}

/// For a log that no line has covered yet: where this turn starts, and the call before it.
fn begin(call: &Call, path: &Path) -> Result<Option<(Tab, Cached, Option<Timestamp>)>> {
    let Some(log) = Transcript::open_if_written(path, call.host)? else { return Ok(None) };
    let Some(start) = log.start_of_turn(call.event.turn())? else { return Ok(None) };
    let (before, mut cached) = (log.cut_at(start).read(Depth::Latest)?, Cached::default());
    if !before.compacted {
        let model = before.model.as_deref().unwrap_or_default().trim_end_matches("[1m]");
        cached.next(call.host, before.at, model, &before.usage);
    }
    Ok(Some((Tab::from(start, call.event.model.as_deref()), cached, before.at)))
}

fn add_other(
    call: &Call,
    path: &Path,
    tab: &mut Tab,
    since: Option<Timestamp>,
    prices: &Prices,
    turn: &mut Turn,
) -> Result<()> {
    let Some(log) = Transcript::open_if_written(path, call.host)? else { return Ok(()) };
    log.charges(tab, |item| {
        let is_new = matches!(item, Item::Call(_));
        if let Item::Call(mut charge) | Item::Rest(mut charge) = item
            && charge.at >= since
        {
            charge.payer = if charge.payer == Payer::Main { Payer::Subagent } else { charge.payer };
            turn.add(prices, &charge, is_new);
        }
    })
}

/// The hook does it because it runs outside the sandbox, and only when the user has typed the command.
fn switch(call: &Call, words: &str) -> Result<Reply> {
    let mut setup = Command::new(std::env::current_exe()?.with_file_name("octet-setup"));
    setup.arg("--home").arg(call.home.path()).args(["pulse", "--host", call.host.id(), "--"]);
    let output = setup
        .arg(if words.is_empty() { "enable" } else { words })
        .output()
        .context("cannot start octet-setup")?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
        .replace("octet-setup pulse", &call.host.skill("oct-pulse"));
    let text = octet_common::text::printable_lines(text.trim());
    let seen = format!(
        "It is done, and the user has been shown this:\n{}",
        octet_common::text::first_lines(&text, 2000)
    );
    Ok(Reply::add_context(&seen).and_tell(&text))
}

//! What a session's cost lines have covered so far, and the calls that the next one adds.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::Result;
use octet_common::{SessionId, Timestamp};
use octet_session::{hook::Invocation, renewals, state::kinds};
use octet_transcript::{
    Depth, Payer, SetSpeed, Transcript,
    cache::{Cached, Request},
    tab::{Item, Tab},
};
use serde::{Deserialize, Serialize};

use crate::turn::Turn;

/// Claude Code writes the answer's row up to 90 ms after it starts the hook.
const PATIENCE: Duration = Duration::from_millis(280);
const PAUSE: Duration = Duration::from_millis(5);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Billed {
    /// The log that `main` is a place in. After a rewind Codex has a new one.
    path: PathBuf,
    main: Tab,
    cached: Cached,
    side: Tab,
    /// Those that may have calls to add.
    agents: Vec<Agent>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Agent {
    id: SessionId,
    log: PathBuf,
    has_stopped: bool,
}

/// A line in the making.
struct Adding<'a> {
    hook: &'a Invocation<'a>,
    turn: Turn,
    started: Instant,
    /// For a log's first line: when the turn before it ended.
    since: Option<Timestamp>,
}

impl Billed {
    pub fn note_agent(&mut self, id: &SessionId, log: PathBuf, has_stopped: bool) {
        self.agents.retain(|agent| agent.id != *id);
        self.agents.push(Agent { id: id.clone(), log, has_stopped });
    }

    pub fn add_up(&mut self, hook: &Invocation, path: &Path) -> Result<Turn> {
        let mut adding =
            Adding { hook, turn: Turn::default(), started: Instant::now(), since: None };
        while self.path != path {
            if !self.begin(&mut adding, path)? && !adding.wait() {
                return Ok(adding.turn);
            }
        }
        let Some(log) = hook.log()? else {
            return Ok(adding.turn);
        };
        let pause = self.cached.pause(Some(hook.now));
        let mut has_answer = self.add_main(&mut adding, log)?;
        while !has_answer && adding.wait() {
            has_answer = self.add_main(&mut adding, log)?;
        }
        adding.turn.is_short = !has_answer && hook.format().is_written_late();

        let may_be_renewed = pause.is_none_or(|pause| pause >= renewals::SHORTEST_PAUSE);
        let own_log = || may_be_renewed.then(|| renewals::log(hook.home, hook.host, &hook.id))?;
        if let Some(side_log) = hook.format().side_log(path).or_else(own_log) {
            adding.add_other(&side_log, &mut self.side, &BTreeSet::new())?;
        }
        self.add_agents(&mut adding, log)?;
        Ok(adding.turn)
    }

    /// Starts on a log that no line has covered yet, at this turn. False if that is not written yet.
    fn begin(&mut self, adding: &mut Adding, path: &Path) -> Result<bool> {
        let (event, host) = (&adding.hook.event, adding.hook.host);
        let Some(log) = Transcript::open_if_written(path, host)? else { return Ok(false) };
        let Some(start) = log.start_of_turn(event.turn())? else { return Ok(false) };
        self.path = path.to_owned();
        let speed = SetSpeed::default().read_on(&log, start)?.speed;
        self.main = Tab::from(log.cursor(start).assuming(event.model.as_deref(), speed));
        self.cached = Cached::default();

        let before = log.cut_at(start).read(Depth::Latest)?;
        adding.since = before.at;
        if !before.compacted {
            let model = before.model.as_deref().unwrap_or_default().trim_end_matches("[1m]");
            self.cached.next(
                host,
                Request { at: before.cached_at(), model, usage: &before.usage, miss_reason: None },
            );
        }
        Ok(true)
    }

    /// Returns whether the turn's final answer was among the new calls.
    fn add_main(&mut self, adding: &mut Adding, log: &Transcript) -> Result<bool> {
        let mut has_answer = false;
        for item in self.main.read_on(log)? {
            let Item::Call { response, billed } = item else {
                self.cached = Cached::default();
                continue;
            };
            if response.payer == Payer::Main && billed != Some(response.usage) {
                has_answer = response.ends_turn;
            }
            if response.payer == Payer::Main && billed.is_none() {
                adding.turn.note_miss(self.cached.next(adding.hook.host, (&*response).into()));
            }
            adding.turn.add(adding.hook.prices(), &response, billed);
        }
        Ok(has_answer)
    }

    fn add_agents(&mut self, adding: &mut Adding, main: &Transcript) -> Result<()> {
        // A forked agent's log starts with a copy of the conversation.
        let copies =
            if self.agents.is_empty() { BTreeSet::new() } else { main.responses_in_context()? };
        let format = adding.hook.format();
        for agent in &mut self.agents {
            // When an agent starts, nothing says yet which folder its log will be in.
            if format.nests_logs() && !agent.log.exists() {
                agent.log = format.agent_log(main.path(), &agent.id);
            }
            let record = kinds::BILLED_AGENT.of(adding.hook.home, &agent.id).record();
            record.update(|tab| adding.add_other(&agent.log, tab, &copies))?;
        }
        self.agents.retain(|agent| !agent.has_stopped);
        Ok(())
    }
}

impl Adding<'_> {
    /// Gives the host a moment to write, unless it has had enough.
    fn wait(&self) -> bool {
        let may_wait = self.hook.format().is_written_late() && self.started.elapsed() < PATIENCE;
        if may_wait {
            sleep(PAUSE);
        }
        may_wait
    }

    fn add_other(&mut self, path: &Path, tab: &mut Tab, copies: &BTreeSet<u64>) -> Result<()> {
        let Some(log) = Transcript::open_if_written(path, self.hook.host)? else { return Ok(()) };
        for item in tab.read_on(&log)? {
            if let Item::Call { mut response, billed } = item
                && response.at >= self.since
                && !copies.contains(&response.key)
            {
                if response.payer == Payer::Main {
                    response.payer = Payer::Subagent;
                }
                self.turn.add(self.hook.prices(), &response, billed);
            }
        }
        Ok(())
    }
}

//! The MCP server that draws the line for Codex, followed by what Codex's own line would have shown.
//!
//! Codex asks about once a second. While its state is the same, the last answer is given again without
//! a look at any file. An error would make Codex stop asking, so there is always an answer.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::Result;
use octet_common::{
    Home, Span, Timestamp,
    settings::{Segment, Settings, catalog},
    text::gist,
};
use octet_host::{
    Host,
    footer::{self, Cell, Colour, Item, State},
    notice::Labelled,
};
use octet_rpc::mcp::{self, Fault, Server};
use octet_session::{LogFile, Selector, Session};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    line::{self, Look, Style, Tone},
    pulse::Pulse,
    spend::{self, Cost},
};

const NAME: &str = env!("CARGO_PKG_NAME");
/// The clocks count in minutes.
const FRESH_FOR: Span = Span::seconds(10);
/// Of one of Codex's own items, and of a notice.
const ITEM_WIDTH: usize = 80;
const NOTICE_WIDTH: usize = 300;

pub fn serve(home: &Home, look: Look) -> Result<()> {
    mcp::serve(Provider { home, look, program: std::env::current_exe()?, drawn: HashMap::new() })
}

struct Provider<'a> {
    home: &'a Home,
    look: Look,
    /// It is gone after an uninstall, which an open window outlives.
    program: PathBuf,
    /// By the thread's id.
    drawn: HashMap<String, Drawn>,
}

struct Drawn {
    state: State,
    at: Timestamp,
    log: Option<Log>,
    answer: Value,
}

struct Log {
    host: Host,
    path: PathBuf,
    length: u64,
    /// Adding it up takes a search for subagents' logs, which an idle session is spared.
    spent: Option<Spent>,
}

/// The cost when the log had this length, and the cache had last been used at this time.
#[derive(Clone, Copy)]
struct Spent {
    cost: Cost,
    length: u64,
    cached_at: Option<Timestamp>,
}

impl Log {
    fn cost(&mut self, session: &Session) -> Result<Cost> {
        let (length, cached_at) = (self.length, session.reading()?.cached_at());
        let known = self.spent.filter(|it| it.length == length && it.cached_at == cached_at);
        let cost = known.map_or_else(|| spend::so_far(session), |spent| Ok(spent.cost))?;
        self.spent = Some(Spent { cost, length, cached_at });
        Ok(cost)
    }
}

impl Server for Provider<'_> {
    const NAME: &'static str = NAME;

    fn tools(&self) -> Value {
        json!([footer::tool()])
    }

    fn call_tool(&mut self, _params: &Value) -> Result<Value, Fault> {
        Err(Fault::invalid_params("This server only draws a status line".into()))
    }

    fn capabilities(&self) -> Value {
        json!({"tools": {}, "resources": {}})
    }

    fn answer(&mut self, method: &str, params: &Value) -> Result<Value, Fault> {
        match method {
            "resources/read" => {
                Ok(self.read(State::deserialize(footer::state_in(params)).unwrap_or_default()))
            }
            "resources/list" => Ok(json!({"resources": []})),
            "resources/templates/list" => Ok(json!({"resourceTemplates": []})),
            _ => Err(Fault::unknown_method()),
        }
    }
}

impl Provider<'_> {
    fn read(&mut self, state: State) -> Value {
        let (id, now) = (state.thread.id.clone(), Timestamp::now());
        let is_fresh =
            |last: &&Drawn| last.state == state && (last.at..last.at + FRESH_FOR).contains(&now);
        if let Some(last) = self.drawn.get(&id).filter(is_fresh) {
            return last.answer.clone();
        }
        let mut log = find_log(&state, self.drawn.remove(&id));
        let answer = self.draw(&state, log.as_mut());
        self.drawn.insert(id, Drawn { state, at: now, log, answer: answer.clone() });
        answer
    }

    fn draw(&self, state: &State, log: Option<&mut Log>) -> Value {
        let settings = Settings::load(self.home);
        let is_on = !settings.is_off(NAME) && self.program.exists();
        let pulse = log.filter(|_| is_on).and_then(|log| self.pulse(&settings, state, log).ok());
        let name = Labelled::read(state.thread.name.as_deref().unwrap_or_default());
        let notice = name
            .notice
            .map(|text| Cell { text: gist(text, NOTICE_WIDTH), colour: Some(Colour::Yellow) });
        let line = cells(pulse.as_ref(), state, &self.look.style(&settings));
        footer::resource(&[Vec::from_iter(notice), line])
    }

    fn pulse(&self, settings: &Settings, state: &State, log: &mut Log) -> Result<Pulse> {
        let (thread, path) = (&state.thread, Some(log.path.clone()));
        let mut session = Session::new(self.home, settings, log.host, thread.id.parse().ok(), path);
        session.told.folder = Some(thread.workspace.cwd.clone());
        session.told.model.clone_from(&thread.model.id);
        let mut pulse = Pulse::with_cost(&session, log.cost(&session)?)?;
        pulse.model = Item::ModelWithReasoning.text(state).or(pulse.model);
        if settings.get(&catalog::WINDOW).is_none() && !pulse.compacted {
            pulse.percent = thread.usage.context.used_percentage.or(pulse.percent);
        }
        Ok(pulse)
    }
}

/// Octet's segments, and then those of Codex's items that say something else.
fn cells(pulse: Option<&Pulse>, state: &State, style: &Style) -> Vec<Cell> {
    let (mut cells, mut shown) = (Vec::new(), Vec::<Segment>::new());
    for &segment in &style.segments {
        for piece in pulse.map(|pulse| line::pieces(pulse, segment, style)).unwrap_or_default() {
            let colour = match piece.tone {
                Tone::Plain => None,
                Tone::Warning => Some(Colour::Yellow),
                Tone::Alarm => Some(Colour::Red),
            };
            cells.push(Cell { text: piece.text, colour });
            shown.push(segment);
        }
    }
    let is_new = |item: &&Item| item.segment().is_none_or(|segment| !shown.contains(&segment));
    let texts = state.config.statusline_items.iter().filter(is_new).filter_map(|it| it.text(state));
    cells.extend(texts.map(|text| Cell { text: gist(&text, ITEM_WIDTH), colour: None }));
    for cell in cells.iter_mut().rev().skip(1) {
        cell.text += style.joint().trim_end();
    }
    cells
}

/// Codex does not name the log, and a search lists all of them. So there is one only when the thread is
/// new, or has had a response that its known log lacks, as after a rewind.
fn find_log(state: &State, last: Option<Drawn>) -> Option<Log> {
    let length_of = |path: &Path| Some(path.metadata().ok()?.len());
    match last {
        Some(Drawn { log: None, state: before, .. }) if before == *state => return None,
        Some(Drawn { log: Some(known), state: before, .. }) => {
            let has_responded = before.thread.usage != state.thread.usage;
            let is_current = |length: &u64| !has_responded || *length > known.length;
            if let Some(length) = length_of(&known.path).filter(is_current) {
                return Some(Log { length, ..known });
            }
        }
        _ => {}
    }
    let host = Host::ALL.into_iter().find(|host| !host.has_status_line());
    let session = Some(state.thread.id.parse().ok()?);
    let LogFile { host, path, .. } = Selector { session, host, transcript: None }.resolve().ok()?;
    Some(Log { host, length: length_of(&path)?, path, spent: None })
}

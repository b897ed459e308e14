//! The calls that a command is about: each once, priced, and in the order of its conversation.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
};

use anyhow::{Result, ensure};
use octet_common::{
    Home,
    settings::Settings,
    text::{clip, printable},
};
use octet_pricing::{Model, Prices};
use octet_session::prices;
use octet_transcript::{
    Payer,
    cache::{Cached, Miss, Request},
    record::Limits,
};
use time::Date;

use crate::{
    calls::{Account, Call, Log, Name, Names, Tally, last_name, quarter_hour},
    ledger::{self, Calls, Period, Sums},
    options::{Command, Options},
    roots,
};

pub struct History {
    pub logs: Vec<Log>,
    /// By log, then by time. Those after the period are gone.
    all_calls: Vec<Call>,
    /// What stands for the calls in a history from [`History::load_sums`].
    sums: Option<Vec<Tally>>,
    names: Names,
    prices: Vec<Option<Model>>,
    /// The limit readings that no log has.
    pub spooled_readings: Vec<(Account, Vec<Limits>)>,
    /// False once it has been cut down to one session.
    pub has_all_sessions: bool,
    /// Each session's own log, by its position.
    main_logs: HashMap<String, usize>,
}

impl History {
    pub fn load(home: &Home, settings: &Settings, options: &Options) -> Result<History> {
        let calls = ledger::calls(home, &roots::of(options)?, options.needs_facts())?;
        let mut history = History::new(calls, &prices(settings), options);
        history.date_and_price(options);
        // A window is shown whole, even if it ends after the period.
        if let Some(until) = options.until.filter(|_| options.command != Command::Limits) {
            history.all_calls.retain(|call| call.at <= until);
        }
        if let Some(id) = &options.selector.session {
            history.keep_session(id.as_str())?;
        }
        Ok(history)
    }

    /// A history that has [`History::tallies`] but no calls, and is much quicker to load.
    pub fn load_sums(home: &Home, settings: &Settings, options: &Options) -> Result<History> {
        let (table, filter) = (prices(settings), &options.filter);
        let period = Period { since: options.since, until: options.until };
        let Sums { logs, mut tallies, names } =
            ledger::sums(home, &roots::of(options)?, &table, period)?;
        let projects = Vec::from_iter(logs.iter().map(|log| filter.has_project(log)));
        let models = Vec::from_iter(names.texts.iter().map(|name| filter.has_model(name)));
        tallies.retain(|tally| projects[tally.log] && models[tally.model as usize]);

        let no_calls = Calls { logs, calls: Vec::new(), names, readings: Vec::new() };
        let mut history =
            History { sums: Some(tallies), ..History::new(no_calls, &table, options) };
        if let Some(id) = &options.selector.session {
            history.keep_session(id.as_str())?;
        }
        Ok(history)
    }

    fn new(
        Calls { logs, calls, names, readings }: Calls,
        table: &Prices,
        options: &Options,
    ) -> History {
        let mut history = History {
            logs,
            all_calls: calls,
            sums: None,
            prices: names.texts.iter().map(|name| table.find(name)).collect(),
            names,
            spooled_readings: readings,
            has_all_sessions: options.selector.transcript.is_none(),
            main_logs: HashMap::new(),
        };
        history.give_subagents_their_session();
        history
    }

    fn date_and_price(&mut self, options: &Options) {
        let (mut quarter, mut day) = (i64::MIN, Date::MIN);
        let filter = &options.filter;
        let projects = Vec::from_iter(self.logs.iter().map(|log| filter.has_project(log)));
        let models = Vec::from_iter(self.names.texts.iter().map(|name| filter.has_model(name)));
        for call in &mut self.all_calls {
            if quarter != quarter_hour(call.at) {
                quarter = quarter_hour(call.at);
                day = call.at.local().date();
            }
            call.day = day;
            call.is_in_period =
                options.covers(call.at) && projects[call.log] && models[call.model as usize];
            call.set_price(&self.prices);
        }
    }

    fn give_subagents_their_session(&mut self) {
        let sessions = ledger::ancestors(&self.logs, |log| log.is_subagent);
        self.logs.iter_mut().zip(sessions).for_each(|(log, session)| log.session = session);
        for (position, log) in self.logs.iter().enumerate().filter(|(_, log)| !log.is_subagent) {
            self.main_logs.entry(log.session.clone()).or_insert(position);
        }
    }

    /// By its id, or by a start or an end that only one id has. Returns the whole id.
    pub fn keep_session(&mut self, part: &str) -> Result<String> {
        let ids = self.logs.iter().map(|log| &*log.session);
        let fitting: BTreeSet<_> =
            ids.filter(|id| id.starts_with(part) || id.ends_with(part)).collect();
        ensure!(
            !fitting.is_empty(),
            "there is no session or command {part:?}; see usage-checkup --sessions"
        );
        ensure!(
            fitting.len() == 1 || fitting.contains(part),
            "{part} fits {} sessions; give more of the id",
            fitting.len()
        );
        let id = fitting.get(part).or(fitting.first()).map(|id| id.to_string()).unwrap_or_default();
        self.all_calls.retain(|call| self.logs[call.log].session == id);
        if let Some(tallies) = &mut self.sums {
            tallies.retain(|tally| self.logs[tally.log].session == id);
        }
        self.has_all_sessions = false;
        Ok(id)
    }

    pub fn clear(&mut self) {
        self.all_calls.clear();
    }

    /// Those in the period.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.all_calls.iter().filter(|call| call.is_in_period)
    }

    /// Those in the period, added up.
    pub fn tallies(&self) -> Cow<'_, [Tally]> {
        self.sums.as_deref().map_or_else(|| Tally::all_of(self.calls()).into(), Cow::Borrowed)
    }

    /// Also those before the period.
    pub fn calls_of_any_day(&self) -> impl Iterator<Item = &Call> {
        self.all_calls.iter()
    }

    pub fn name(&self, name: Name) -> &str {
        &self.names.texts[name as usize]
    }

    pub fn names(&self) -> impl Iterator<Item = (Name, &str)> {
        (0..).zip(self.names.texts.iter().map(String::as_str))
    }

    pub fn log(&self, call: &Call) -> &Log {
        &self.logs[call.log]
    }

    /// The log of the session that this one belongs to. A subagent's stands in if that is missing.
    pub fn session_of<'a>(&'a self, log: &'a Log) -> &'a Log {
        self.main_logs.get(&log.session).map_or(log, |position| &self.logs[*position])
    }

    /// Its title, else the short form of its id.
    pub fn title(&self, log: &Log) -> String {
        self.session_of(log).facts.labels.title.clone().unwrap_or_else(|| log.short())
    }

    /// `Split the billing module (shop)`
    pub fn title_and_project(&self, log: &Log, width: usize) -> String {
        let project = last_name(self.session_of(log).project_folder());
        format!("{} ({})", clip(&self.title(log), width), clip(project, 24))
    }

    pub fn price(&self, call: &Call) -> Option<Model> {
        self.prices[call.model as usize]
    }

    /// The calls of each log, of any day.
    pub fn by_log(&self) -> impl Iterator<Item = &[Call]> {
        self.all_calls.chunk_by(|one, next| one.log == next.log)
    }

    /// The priced calls of each main conversation that reaches into the period, from its start.
    pub fn threads(&self) -> impl Iterator<Item = Vec<&Call>> {
        self.threads_of(|call| call.payer == Payer::Main && call.usd.is_some())
    }

    /// The same for other calls.
    pub fn threads_of(&self, belongs: impl Fn(&Call) -> bool) -> impl Iterator<Item = Vec<&Call>> {
        let threads = self
            .by_log()
            .map(move |calls| Vec::from_iter(calls.iter().filter(|call| belongs(call))));
        threads.filter(|thread| thread.iter().rev().any(|call| call.is_in_period))
    }

    /// For each call of a thread, what it missed of the cache and why.
    pub fn misses(&self, thread: &[&Call]) -> Vec<Option<Miss>> {
        let mut cached = Cached::default();
        let miss = |call: &&Call| {
            if call.compacted {
                cached = Cached::default();
            }
            let request = Request {
                at: Some(call.requested_at()),
                model: self.name(call.model),
                usage: &call.usage,
                miss_reason: call.miss_reason,
            };
            cached.next(self.log(call).host, request)
        };
        thread.iter().map(miss).collect()
    }

    pub fn unpriced(&self) -> BTreeSet<&str> {
        let tallies = self.tallies();
        let models = tallies.iter().filter(|it| it.sum.unpriced > 0).map(|it| self.name(it.model));
        models.map(|name| if name.is_empty() { "unknown" } else { name }).collect()
    }

    pub fn footnotes(&self) -> Vec<String> {
        match Vec::from_iter(self.unpriced()).join(", ") {
            _ if self.tallies().is_empty() => vec!["No calls were found.".into()],
            models if models.is_empty() => vec!["Dollars are list prices.".into()],
            models => vec![format!(
                "Dollars are list prices, and partial. No price is known for: {}",
                printable(&models)
            )],
        }
    }
}

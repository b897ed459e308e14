//! The calls that a command is about: each once, priced, and in the order of its conversation.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashMap},
    sync::OnceLock,
};

use anyhow::{Result, ensure};
use octet_common::{Home, Timestamp, settings::Settings, text::clip};
use octet_host::Host;
use octet_limits::Spend;
use octet_pricing::{Model, Schedule};
use octet_session::prices;
use octet_transcript::{
    Payer,
    cache::{Cached, Miss, Request},
};
use time::Date;

use crate::{
    calls::{Call, Log, Name, Names, Tally, last_name, quarter_hour},
    database::{self, Calls, Spooled, Sums},
    filter::Filter,
    masker::Masker,
    period::Period,
    query::Query,
    root::Root,
    total::{Unlogged, Unpriced},
};

/// How much of a history is loaded. Each takes longer than the one before.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Detail {
    /// [`History::tallies`] and the titles, but no calls.
    Sums,
    Calls,
    /// Also the logs' labels, limit readings and overhead.
    Facts,
    /// Also the calls after the period, so that a window which ends later is whole.
    Windows,
}

/// A session as a person knows it.
pub struct Caption<'a> {
    /// Without a title it is the short form of its id.
    title: String,
    project: &'a str,
}

impl Caption<'_> {
    /// `Split the billing module (shop)`
    pub fn within(&self, width: usize) -> String {
        format!("{} ({})", clip(&self.title, width), clip(self.project, 24))
    }
}

/// The user's own folders, as a history found them before any filter.
pub struct OwnSource {
    /// `None` for all.
    pub host: Option<Host>,
    /// A history of [`Detail::Sums`] has none.
    pub calls: usize,
}

pub struct History {
    /// `None` for a history of a named folder or transcript.
    pub own_source: Option<OwnSource>,
    pub logs: Vec<Log>,
    /// By log, then by time. Those after the period are gone.
    all_calls: Vec<Call>,
    /// What stands for the calls in a history of [`Detail::Sums`].
    sums: Option<Vec<Tally>>,
    /// Of any day. See [`crate::unlogged`].
    pub(crate) unlogged: Vec<Tally>,
    names: Names,
    /// By the name of the model.
    pub(crate) prices: Vec<Schedule>,
    /// The same as a limit may weigh them, once that is asked for.
    pub(crate) limit_prices: OnceLock<Vec<Schedule>>,
    /// The limit readings that no log has.
    pub(crate) spooled: Vec<Spooled>,
    period: Period,
    filter: Filter,
    /// False once it has been cut down to one session.
    pub has_all_sessions: bool,
    /// Each session's own log, by its position.
    main_logs: HashMap<String, usize>,
}

impl History {
    pub fn load(
        home: &Home,
        settings: &Settings,
        query: &Query,
        detail: Detail,
    ) -> Result<History> {
        let (roots, table) = (query.roots(home)?, prices(settings));
        let (Calls { logs, calls, mut unlogged, names, readings }, sums) = if detail == Detail::Sums
        {
            let Sums { logs, tallies, unlogged, names } =
                database::sums(home, &roots, &table, query.period)?;
            (
                Calls { logs, calls: Vec::new(), unlogged, names, readings: Vec::new() },
                Some(tallies),
            )
        } else {
            (database::calls(home, &roots, &table, detail >= Detail::Facts)?, None)
        };
        let projects = Vec::from_iter(logs.iter().map(|log| query.filter.has_project(log)));
        let models = Vec::from_iter(names.texts.iter().map(|name| query.filter.has_model(name)));
        unlogged.retain(|tally| projects[tally.log] && models[tally.model as usize]);
        let is_own = roots.iter().all(|root| root.is_own);
        let mut history = History {
            own_source: is_own
                .then_some(OwnSource { host: query.selector.host, calls: calls.len() }),
            logs,
            all_calls: calls,
            sums,
            unlogged,
            prices: names.texts.iter().map(|name| table.schedule(name)).collect(),
            limit_prices: OnceLock::new(),
            names,
            spooled: readings,
            period: query.period,
            filter: query.filter.clone(),
            has_all_sessions: query.selector.transcript.is_none(),
            main_logs: HashMap::new(),
        };
        if let Some(until) = query.period.until.filter(|_| detail != Detail::Windows) {
            history.all_calls.retain(|call| call.at <= until);
        }
        history.give_subagents_their_session();
        history.follow_new_names(&roots);
        history.date_and_price();
        history.set_period(query.period);
        if let Some(id) = &query.selector.session {
            history.keep_session(id.as_str())?;
        }
        Ok(history)
    }

    /// A host may rename a session without a change to its log, so the ledger cannot hold that name.
    fn follow_new_names(&mut self, roots: &[Root]) {
        let mut masker = Masker::default();
        for root in roots {
            for &host in &root.hosts {
                for (session, name) in octet_transcript::format(host).session_names(&root.path) {
                    if let Some(&position) = self.main_logs.get(&session) {
                        self.logs[position].facts.labels.title = Some(masker.label(&name));
                    }
                }
            }
        }
    }

    fn date_and_price(&mut self) {
        let (mut quarter, mut day) = (i64::MIN, Date::MIN);
        for call in &mut self.all_calls {
            if quarter != quarter_hour(call.at) {
                quarter = quarter_hour(call.at);
                day = call.at.local().date();
            }
            call.day = day;
            call.set_price(&self.prices);
        }
    }

    pub fn period(&self) -> Period {
        self.period
    }

    /// Marks the calls that count. A history of calls can so be given another start without a new load.
    pub fn set_period(&mut self, period: Period) {
        let filter = &self.filter;
        let projects = Vec::from_iter(self.logs.iter().map(|log| filter.has_project(log)));
        let models = Vec::from_iter(self.names.texts.iter().map(|name| filter.has_model(name)));
        let passes = |log: usize, model: Name| projects[log] && models[model as usize];
        for call in &mut self.all_calls {
            call.is_in_period = period.covers(call.at) && passes(call.log, call.model);
        }
        if let Some(tallies) = &mut self.sums {
            tallies.retain(|tally| passes(tally.log, tally.model));
        }
        self.period = period;
    }

    fn give_subagents_their_session(&mut self) {
        let sessions = database::ancestors(&self.logs, |log| log.is_subagent);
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
        self.unlogged.retain(|tally| self.logs[tally.log].session == id);
        self.has_all_sessions = false;
        Ok(id)
    }

    pub fn clear(&mut self) {
        self.all_calls.clear();
        self.unlogged.clear();
    }

    /// Those in the period.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.all_calls.iter().filter(|call| call.is_in_period)
    }

    /// Those in the period, added up.
    pub fn tallies(&self) -> Cow<'_, [Tally]> {
        self.sums.as_deref().map_or_else(|| Tally::all_of(self.calls()).into(), Cow::Borrowed)
    }

    /// The requests of the period that no log shows, dated by the answers that they go with. Their sums
    /// count no calls. Answers for which the host gave no total have none, not even an empty one.
    pub fn unlogged_tallies(&self) -> impl Iterator<Item = &Tally> {
        let is_in_period =
            |tally: &&Tally| self.period.covers(Timestamp::from_millis(tally.last_millis));
        self.unlogged.iter().filter(is_in_period)
    }

    pub fn unlogged(&self) -> Option<Unlogged> {
        Unlogged::of(self.unlogged_tallies())
    }

    /// Also those before the period.
    pub fn calls_of_any_day(&self) -> impl Iterator<Item = &Call> {
        self.all_calls.iter()
    }

    /// Where one of this history's calls is among [`Self::calls_of_any_day`].
    pub(crate) fn position(&self, call: &Call) -> usize {
        (std::ptr::from_ref(call).addr() - self.all_calls.as_ptr().addr()) / size_of::<Call>()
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

    /// That of the session that this log belongs to.
    pub fn title<'a>(&'a self, log: &'a Log) -> Option<&'a str> {
        self.session_of(log).facts.labels.title.as_deref()
    }

    pub fn caption<'a>(&'a self, log: &'a Log) -> Caption<'a> {
        let title = self.title(log).map_or_else(|| log.short(), str::to_owned);
        Caption { title, project: last_name(self.session_of(log).project_folder()) }
    }

    /// What a call takes of its account's limits.
    pub fn spend(&self, call: &Call) -> Spend<'_> {
        let is_subagents = call.payer == Payer::Subagent && self.log(call).is_subagent;
        Spend {
            at: call.at,
            session: &self.log(call).session,
            model: self.name(call.model),
            is_priced: call.usd.is_some(),
            cost: call.usd.or_else(|| Model::IN_TOKENS.cost(&call.usage)).unwrap_or_default(),
            subagent: is_subagents.then_some(call.log),
        }
    }

    /// That of its model on its day.
    pub fn price(&self, call: &Call) -> Option<&Model> {
        self.prices[call.model as usize].at(call.at)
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

    pub fn unpriced(&self) -> Unpriced {
        let mut is_unpriced = vec![false; self.names.texts.len()];
        let summed = self.sums.iter().flatten();
        summed.clone().for_each(|it| is_unpriced[it.model as usize] |= it.sum.unpriced > 0);
        self.calls().for_each(|call| is_unpriced[call.model as usize] |= call.usd.is_none());
        let has_calls = summed.count() > 0 || self.calls().next().is_some();
        let mut unpriced = Unpriced { has_calls, ..Unpriced::default() };
        for (model, name) in self.names().filter(|(model, _)| is_unpriced[*model as usize]) {
            unpriced.models.insert(if name.is_empty() { "unknown" } else { name }.to_owned());
            if self.prices[model as usize].at(Timestamp::now()).is_some() {
                unpriced.partly_priced.insert(name.to_owned());
            }
        }
        unpriced
    }
}

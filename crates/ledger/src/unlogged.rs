//! The requests that no log shows: what a host's own total has beyond the logged calls.
//!
//! The two are compared in tokens, model by model, so prices play no part in it. Wherever they may not
//! be of the same requests, the result is less than the truth or nothing.
//!
//! A total has no times. So what it adds is shared among the answers since the total before, by the
//! size of their contexts, since that is what a prompt suggestion sends again.

use std::{cmp::Reverse, collections::BTreeMap};

use foldhash::{HashMap, HashSet};
use octet_pricing::{Prices, Schedule, Usage, canonical_id};
use octet_transcript::{Payer, record::HostTotal};

use crate::calls::{Call, Log, Name, Names, Sum, Tally, quarter_hour};

/// What some logs have, before each call is left to only one of them.
#[derive(Default)]
pub struct Copies {
    /// By log.
    pub calls: Vec<Call>,
    /// By the position of the log, if it has any.
    pub totals: BTreeMap<usize, Vec<HostTotal>>,
}

/// Each tally is of one moment, and counts no calls.
pub fn find(logs: &[Log], copies: &Copies, names: &mut Names, table: &Prices) -> Vec<Tally> {
    let mut finder = Finder {
        logs,
        names,
        table,
        prices: HashMap::default(),
        counts: HashMap::default(),
        found: Vec::new(),
    };
    for total in copies.totals.values().flatten() {
        finder.counts.entry(total.started_millis).or_default().push(total);
    }
    sessions(logs, copies).iter().for_each(|session| finder.go_through(session));
    finder.found
}

#[derive(Default)]
struct Session<'a> {
    totals: &'a [HostTotal],
    /// Those of all its logs, by time. A fork's start with its parent's.
    calls: Vec<&'a Call>,
}

/// Those that have a total.
fn sessions<'a>(logs: &[Log], copies: &'a Copies) -> Vec<Session<'a>> {
    let mut sessions = BTreeMap::<&str, Session>::new();
    for (log, totals) in &copies.totals {
        // Two roots may have the same session, and one of them only its start.
        let session = sessions.entry(&logs[*log].session).or_default();
        if totals.len() > session.totals.len() {
            session.totals = totals;
        }
    }
    for calls in copies.calls.chunk_by(|one, next| one.log == next.log) {
        if let Some(session) = sessions.get_mut(&*logs[calls[0].log].session) {
            session.calls.extend(calls);
        }
    }
    for Session { calls, .. } in sessions.values_mut() {
        calls.sort_by_key(|call| (call.at, call.key, Reverse(call.usage.total())));
        calls.dedup_by_key(|call| call.key);
    }
    sessions.into_values().collect()
}

impl<'a> Session<'a> {
    /// The position of the first call after this time.
    fn after(&self, millis: i64) -> usize {
        self.calls.partition_point(|call| call.at.millis() <= millis)
    }

    /// The last call of the main conversation before this total, if this session has it.
    fn last_call_of(&self, total: &HostTotal) -> Option<&'a Call> {
        let earlier = self.calls[..self.after(total.last_call_millis)].iter();
        let last = earlier.copied().rfind(|call| call.payer == Payer::Main);
        last.filter(|call| call.at.millis() == total.last_call_millis)
    }
}

/// By the canonical id of the model.
#[derive(Clone, Default)]
struct Tokens(BTreeMap<String, Usage>);

impl Tokens {
    fn of(total: &HostTotal) -> Tokens {
        let mut tokens = Tokens::default();
        for (model, counts) in &total.counts {
            tokens.add(model, &Usage::default().with_counts(*counts));
        }
        tokens
    }

    fn add(&mut self, model: &str, usage: &Usage) {
        let sum = self.0.entry(canonical_id(model)).or_default();
        *sum = sum.plus(usage);
    }

    fn with(mut self, calls: &[&Call], names: &Names) -> Tokens {
        let mut by_name = HashMap::<Name, Usage>::default();
        for call in calls {
            let sum = by_name.entry(call.model).or_default();
            *sum = sum.plus(&call.usage);
        }
        by_name.iter().for_each(|(name, usage)| self.add(&names.texts[*name as usize], usage));
        self
    }

    fn of_model(&self, model: &str) -> Usage {
        self.0.get(model).copied().unwrap_or_default()
    }

    fn covers(&self, other: &Tokens) -> bool {
        other.0.iter().all(|(model, usage)| usage.total() <= self.of_model(model).total())
    }
}

/// The same tokens may be counted under the other lifetime of a cache, so writes are compared as one.
fn beyond(total: &Usage, logged: &Usage) -> Usage {
    let written = |usage: &Usage| usage.write_short + usage.write_long;
    let (rest, written) = (total.less(logged), written(total).saturating_sub(written(logged)));
    let write_long = rest.write_long.min(written);
    Usage { write_short: written - write_long, write_long, ..rest }
}

/// How far a host's count has been explained.
struct Explained {
    tokens: Tokens,
    /// The position of the session's first call that is not among those.
    next_call: usize,
}

struct Finder<'a> {
    logs: &'a [Log],
    names: &'a mut Names,
    table: &'a Prices,
    prices: HashMap<Name, Schedule>,
    /// The totals of all sessions, by the start of their count.
    counts: HashMap<i64, Vec<&'a HostTotal>>,
    found: Vec<Tally>,
}

impl Finder<'_> {
    fn go_through(&mut self, session: &Session) {
        for count in session.totals.chunk_by(|one, next| one.started_millis == next.started_millis)
        {
            let mut explained = self.start_of(session, &count[0]);
            for total in count {
                let tokens = explained.and_then(|before| self.explain(session, total, before));
                // Even a total that does not fit the logs is a sound start for the next one.
                let tokens = tokens.unwrap_or_else(|| Tokens::of(total));
                explained =
                    Some(Explained { tokens, next_call: session.after(total.last_call_millis) });
            }
        }
    }

    /// A count starts at zero, or for a fork at its parent's total. `None` if that is not known.
    fn start_of(&self, session: &Session, first: &HostTotal) -> Option<Explained> {
        let same_count = self.counts[&first.started_millis].iter();
        let mut earlier = same_count.filter(|it| it.run_millis < first.run_millis).peekable();
        if earlier.peek().is_some() {
            let parents = earlier.filter(|total| session.last_call_of(total).is_some());
            let parent = parents.max_by_key(|total| total.run_millis)?;
            let next_call = session.after(parent.last_call_millis);
            return Some(Explained { tokens: Tokens::of(parent), next_call });
        }
        let next_call = session.after(first.started_millis.saturating_sub(1));
        // A fork gets no copy of the calls before a compaction.
        let lacks_its_start = session.calls.get(next_call).is_some_and(|call| call.compacted);
        (next_call > 0 || !lacks_its_start)
            .then(|| Explained { tokens: Tokens::default(), next_call })
    }

    /// Finds what this total adds, and gives the tokens that are then explained.
    fn explain(
        &mut self,
        session: &Session,
        total: &HostTotal,
        before: Explained,
    ) -> Option<Tokens> {
        let (last_call, end) =
            (session.last_call_of(total)?, session.after(total.last_call_millis));
        let counted = session.calls.get(before.next_call..end)?;
        // A subagent or a compaction after the last answer may be in this total, or only in the next.
        let later =
            session.calls[end..].iter().take_while(|call| call.payer != Payer::Main).count();
        let perhaps_counted = &session.calls[before.next_call..end + later];

        let (hosts, mut explained) = (Tokens::of(total), before.tokens.with(counted, self.names));
        // A host that is killed forgets what it had counted, and a gateway may rename a model.
        if !hosts.covers(&explained) || self.lacks_a_subagent(perhaps_counted) {
            return None;
        }
        let logged = explained.clone().with(&session.calls[end..end + later], self.names);
        let answers = answers_in(counted, last_call);
        for (model, usage) in &hosts.0 {
            let unlogged = beyond(usage, &logged.of_model(model));
            explained.add(model, &unlogged);
            self.share_out(model, unlogged, &answers);
        }
        Some(explained)
    }

    /// Whether these calls have started more subagents than there are logs of.
    fn lacks_a_subagent(&self, calls: &[&Call]) -> bool {
        let (mut started, mut logged) = (0, HashSet::default());
        for call in calls {
            let log = &self.logs[call.log];
            let tools = call.outputs.iter().map(|output| &self.names.texts[output.tool as usize]);
            let format = octet_transcript::format(log.host);
            started += tools.filter(|tool| format.starts_a_subagent(tool)).count();
            logged.extend(log.agent.as_ref().map(|_| call.log));
        }
        logged.len() < started
    }

    /// Among the answers of that model, or all if it gave none. Those of a quarter of an hour share a tally.
    fn share_out(&mut self, model: &str, mut left: Usage, answers: &[&Call]) {
        let names = HashSet::from_iter(answers.iter().map(|call| call.model));
        let is_its = |name: &Name| canonical_id(&self.names.texts[*name as usize]) == model;
        let own_name = names.into_iter().filter(is_its).min();
        let name = own_name.unwrap_or_else(|| self.names.of(model));
        let prices = self
            .prices
            .entry(name)
            .or_insert_with(|| self.table.schedule(&self.names.texts[name as usize]));

        let mut answers = answers.to_vec();
        answers.retain(|call| own_name.is_none_or(|name| call.model == name));
        let weight = |calls: &[&Call]| calls.iter().map(|call| call.usage.total()).sum::<u64>();
        let mut weight_left = weight(&answers);
        for quarter in answers.chunk_by(|a, b| quarter_hour(a.at) == quarter_hour(b.at)) {
            let last = quarter[quarter.len() - 1];
            let share = weight(quarter) as f64 / weight_left.max(1) as f64;
            let like = if own_name.is_some() { last.usage } else { Usage::default() };
            let usage = like.with_counts(left.counts().map(|count| (count as f64 * share) as u64));
            left = left.less(&usage);
            weight_left -= weight(quarter);

            let prompt = last.usage.prompt().min(usage.prompt());
            let usd = prices.at(last.at).and_then(|price| price.cost_of_several(&usage, prompt));
            let unpriced = u64::from(usd.is_none() && usage.total() > 0);
            self.found.push(Tally {
                log: last.log,
                first_millis: last.at.millis(),
                last_millis: last.at.millis(),
                model: name,
                branch: last.branch,
                sum: Sum { calls: 0, usage, usd: usd.unwrap_or_default(), unpriced },
            });
        }
    }
}

/// The calls that ended a turn of the main conversation. `last` counts even if it is before `calls`.
fn answers_in<'a>(calls: &[&'a Call], last: &'a Call) -> Vec<&'a Call> {
    let main = Vec::from_iter(calls.iter().copied().filter(|call| call.payer == Payer::Main));
    let before_a_prompt = main.windows(2).filter(|pair| pair[1].prompted).map(|pair| pair[0]);
    before_a_prompt.chain([last]).collect()
}

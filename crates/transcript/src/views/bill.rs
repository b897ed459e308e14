//! A whole log as figures: each billed request, and what had come into the context before it.

use std::{
    collections::BTreeSet,
    io::{self, Read},
    mem::take,
};

use foldhash::{HashMap, HashSet};
use octet_common::Timestamp;
use octet_host::Host;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::labels::{self, Labels};
use crate::{
    decoder::Decoder,
    io::each_in,
    json::ROWS_PARSED,
    listing,
    record::{
        Compaction, HostTotal, Kinds, Limits, Origin, Part, PartKind, Payer, Place, Record,
        Response, Turn,
    },
};

/// Raise this with any change that gives some log another bill. The ledger then reads its logs again.
pub const READER_VERSION: u32 = 8;

const KINDS: Kinds = Kinds::RESPONSES
    .and(Kinds::COMPACTIONS)
    .and(Kinds::TURNS)
    .and(Kinds::TRAFFIC)
    .and(Kinds::LIMITS)
    .and(Kinds::OVERHEAD)
    .and(Kinds::TITLES)
    .and(Kinds::TOTALS);

/// A prompt that comes after so many calls is not what a session is about.
const CALLS_BEFORE_A_TITLE: usize = 3;
/// Smaller results are not worth withholding.
const MIN_REPEAT: usize = 2048;

#[derive(Clone, Debug, Default)]
pub struct Bill {
    /// A subagent's may be its parent's.
    pub session: String,
    pub origin: Origin,
    pub project: String,
    pub charges: Vec<Charge>,
    /// Each reading that differs from the one before.
    pub limits: Vec<Limits>,
    pub limit_hits: Vec<Timestamp>,
    /// Each that differs from the one before.
    pub totals: Vec<HostTotal>,
    pub overhead: Overhead,
    pub labels: Labels,
    /// The work that it took. Other rows got only a glance.
    pub rows_parsed: u64,
}

/// What a session's first request carried, and which of its skills and servers it ever used.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Overhead {
    pub parts: Vec<Part>,
    pub used: BTreeSet<(PartKind, String)>,
}

impl Overhead {
    fn add(&mut self, part: Part) {
        match self.parts.iter_mut().find(|it| (it.kind, &it.name) == (part.kind, &part.name)) {
            Some(known) => known.bytes += part.bytes,
            None => self.parts.push(part),
        }
    }

    fn note_use(&mut self, kind: PartKind, name: &str) {
        // Whatever is longer is a conversation's text, which a bill does not hold.
        const LONGEST_NAME: usize = 100;
        if (1..=LONGEST_NAME).contains(&name.len()) {
            self.used.insert((kind, name.to_owned()));
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Charge {
    pub response: Response,
    pub branch: String,
    pub lead: Lead,
}

/// What happened in the main conversation since its previous call.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lead {
    pub prompted: bool,
    pub compacted: bool,
    /// The bytes of results, by tool.
    pub outputs: Vec<(String, u64)>,
    /// Of those, the bytes of Reads that the context already had.
    pub repeated: u64,
    /// Of those, the bytes that the context had until a compaction took them out.
    pub read_again: u64,
}

impl Bill {
    /// `name` is the file's, without its endings. It stands in for a session's id.
    pub fn read(host: Host, name: &str, log: impl Read) -> io::Result<Bill> {
        let (mut decoder, mut fold) = (Decoder::new(host, name, true), Fold::default());
        let parsed_before = ROWS_PARSED.get();
        each_in(log, |line| decoder.decode(line, fold.wanted(), &mut |record| fold.take(record)))?;
        fold.bill.rows_parsed = ROWS_PARSED.get() - parsed_before;
        fold.bill.labels = fold.labels.finish();
        fold.bill.date_repeated_readings();
        if fold.bill.is_a_helpers() {
            // It goes by its session's title, and its own prompt would only be masked for nobody.
            fold.bill.labels.title = None;
        }
        if fold.bill.session.is_empty() {
            fold.bill.session =
                if fold.session.is_empty() { name.to_owned() } else { fold.session };
        }
        Ok(fold.bill)
    }

    /// Codex also repeats a reading without having asked the server, so only a call renews one.
    fn date_repeated_readings(&mut self) {
        if self.limits.is_empty() {
            return;
        }
        let mut calls = Vec::from_iter(self.charges.iter().filter_map(|it| it.response.at));
        calls.sort();
        for reading in self.limits.iter_mut().filter(|it| it.last_seen() >= it.at) {
            let so_far = &calls[..calls.partition_point(|call| *call <= reading.last_seen())];
            reading.held_until = so_far.last().copied().filter(|call| *call > reading.at);
        }
    }

    /// It is the log of a subagent, or of a compaction that ran as one.
    fn is_a_helpers(&self) -> bool {
        !self.charges.is_empty() && self.charges.iter().all(|it| it.response.payer != Payer::Main)
    }
}

/// A bill in the making.
#[derive(Default)]
struct Fold {
    bill: Bill,
    labels: labels::Fold,
    session: String,
    branch: String,
    lead: Lead,
    /// The names of the tools whose results are awaited, by a hash of the call's id.
    tools: HashMap<u64, String>,
    /// Hashes of the Reads in the context.
    reads: HashSet<u64>,
    /// Hashes of the ends of large results: those in the context, and those that compactions took out.
    /// A result's start may say how long its command took.
    endings: HashSet<u64>,
    lost_endings: HashSet<u64>,
    /// Each response's position among the charges.
    positions: HashMap<u64, usize>,
}

impl Fold {
    /// Reading a conversation's text is slow, and is only for its first prompt.
    fn wanted(&self) -> Kinds {
        match self.labels.has_title() || self.bill.charges.len() >= CALLS_BEFORE_A_TITLE {
            true => KINDS,
            false => KINDS.and(Kinds::STEPS),
        }
    }

    fn take(&mut self, record: Record) {
        self.labels.take(&record);
        match record {
            Record::Origin(origin) => self.bill.origin = origin,
            Record::Place(place) => self.place(place),
            Record::Response(response) => self.response(response),
            Record::Compaction(compaction) => self.compaction(compaction),
            Record::Turn(Turn::Started { .. } | Turn::Prompted) => self.lead.prompted = true,
            Record::ToolCall { id, tool, .. } => {
                self.tools.insert(xxh3_64(id.as_bytes()), tool.to_owned());
                if let Some(server) = listing::server_of(tool) {
                    self.bill.overhead.note_use(PartKind::McpServer, server);
                }
            }
            Record::Overhead(part) => self.bill.overhead.add(part),
            // A server's prompt is called like a skill.
            Record::Used(kind, name) => match listing::server_of(name) {
                Some(server) => self.bill.overhead.note_use(PartKind::McpServer, server),
                None => self.bill.overhead.note_use(kind, name),
            },
            Record::ToolResult { call, content } => self.result(call, content),
            Record::Limits(limits) => self.reading(limits),
            Record::LimitHit { at, is_usage_limit: true } => self.bill.limit_hits.extend(at),
            Record::Total(total) => self.total(total),
            _ => {}
        }
    }

    fn reading(&mut self, new: Limits) {
        let last = self.bill.limits.iter_mut().rfind(|last| last.scope() == new.scope());
        let is_repeated = |last: &&mut Limits| {
            !new.is_refusal && last.windows == new.windows && last.last_seen() <= new.at
        };
        match last.filter(is_repeated) {
            Some(last) => last.held_until = Some(new.at),
            None => new.append_to(&mut self.bill.limits),
        }
    }

    fn place(&mut self, Place { session, folder, branch }: Place) {
        if self.bill.project.is_empty() {
            self.bill.project = folder.unwrap_or_default().to_owned();
        }
        session.inspect(|session| (*session).clone_into(&mut self.session));
        branch.inspect(|branch| (*branch).clone_into(&mut self.branch));
    }

    fn response(&mut self, response: Response) {
        // The last counts, since a resumed log may start with another session's rows.
        self.bill.session.clone_from(&self.session);
        let charges = &mut self.bill.charges;
        let position = *self.positions.entry(response.key).or_insert(charges.len());
        let Some(Charge { response: known, .. }) = charges.get_mut(position) else {
            let lead =
                if response.payer == Payer::Main { take(&mut self.lead) } else { Lead::default() };
            return charges.push(Charge { response, branch: self.branch.clone(), lead });
        };
        let payer = known.payer.min(response.payer);
        if response.usage.total() > known.usage.total() {
            let miss_reason = response.miss_reason.or(known.miss_reason);
            *known = Response { at: known.at, miss_reason, ..response };
        }
        known.payer = payer;
    }

    fn total(&mut self, mut total: HostTotal) {
        let mut responses = self.bill.charges.iter().map(|charge| &charge.response);
        let last = responses.rfind(|response| response.payer == Payer::Main);
        let Some(at) = last.and_then(|response| response.at) else { return };
        total.last_call_millis = at.millis();
        let is_repeat = self.bill.totals.last().is_some_and(|before| {
            before.started_millis == total.started_millis && before.counts == total.counts
        });
        if !is_repeat {
            self.bill.totals.push(total);
        }
    }

    fn result(&mut self, call: &str, content: &[u8]) {
        let tool = self.tools.remove(&xxh3_64(call.as_bytes())).unwrap_or_else(|| "unknown".into());
        if tool == "Read" && content.len() >= MIN_REPEAT && !self.reads.insert(xxh3_64(content)) {
            self.lead.repeated += content.len() as u64;
        }
        if let Some(ending) = content.last_chunk::<MIN_REPEAT>().map(|ending| xxh3_64(ending)) {
            self.endings.insert(ending);
            if self.lost_endings.remove(&ending) {
                self.lead.read_again += content.len() as u64;
            }
        }
        self.lead.outputs.push((tool, content.len() as u64));
    }

    fn compaction(&mut self, compaction: Compaction) {
        if let Some(request) =
            self.bill.charges.last_mut().filter(|_| compaction.owns_last_response)
        {
            request.response.payer = Payer::Compaction;
            self.lead.prompted |= take(&mut request.lead).prompted;
        }
        self.lead = Lead { compacted: true, prompted: self.lead.prompted, ..Lead::default() };
        self.reads.clear();
        self.lost_endings.extend(self.endings.drain());
    }
}

//! A whole log as figures: each call, and what had come into the context before it.
//!
//! Logs repeat calls, within one and across many, so each call has a key that its repeats share.

use std::{
    collections::{HashMap, HashSet},
    io::{self, BufRead},
};

use octet_common::Host;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    bill::{Charge, Payer},
    claude, codex,
    lines::each_in,
};

/// Smaller results are not worth withholding.
const MIN_REPEAT: usize = 2048;

#[derive(Clone, Debug, Default)]
pub struct Call {
    pub key: u64,
    /// An older Codex's counters, which a fork replays. Within a family, equal ones are one call.
    pub counters: Option<u64>,
    pub charge: Charge,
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
}

#[derive(Clone, Debug, Default)]
pub struct Spend {
    /// On Claude Code, a subagent's is its parent's.
    pub session: String,
    /// The Codex thread that this one was forked or spawned from.
    pub parent: Option<String>,
    pub is_subagent: bool,
    pub project: String,
    pub calls: Vec<Call>,
}

/// A [`Spend`] in the making.
#[derive(Default)]
pub(crate) struct Sheet {
    pub spend: Spend,
    pub branch: String,
    pub lead: Lead,
    /// The names of the tools whose results are awaited.
    pub tools: HashMap<String, String>,
    reads: HashSet<u64>,
    places: HashMap<u64, usize>,
}

/// `name` is the file's, without its endings. It stands in for a session's id.
pub fn read(host: Host, name: &str, log: impl BufRead) -> io::Result<Spend> {
    let mut sheet = Sheet::default();
    let (mut for_claude, mut for_codex) =
        (claude::spend::Reader::new(name), codex::spend::Reader::default());
    each_in(log, |line| match host {
        Host::Claude => for_claude.take(line, &mut sheet),
        Host::Codex => for_codex.take(line, name, &mut sheet),
    })?;
    if sheet.spend.session.is_empty() {
        sheet.spend.session = name.to_owned();
    }
    Ok(sheet.spend)
}

impl Sheet {
    pub fn call(&mut self, identity: &str, counters: Option<u64>, charge: Charge) {
        let (key, calls) = (xxh3_64(identity.as_bytes()), &mut self.spend.calls);
        let place = *self.places.entry(key).or_insert(calls.len());
        let Some(known) = calls.get_mut(place) else {
            let lead = if charge.payer == Payer::Main {
                std::mem::take(&mut self.lead)
            } else {
                Lead::default()
            };
            return calls.push(Call { key, counters, charge, branch: self.branch.clone(), lead });
        };
        let payer = if charge.payer == Payer::Main { Payer::Main } else { known.charge.payer };
        if charge.usage.total() > known.charge.usage.total() {
            known.charge = Charge { at: known.charge.at, ..charge };
        }
        known.charge.payer = payer;
    }

    pub fn output(&mut self, call: &str, text: &[u8]) {
        let tool = self.tools.remove(call).unwrap_or("unknown".into());
        if tool == "Read" && text.len() >= MIN_REPEAT && !self.reads.insert(xxh3_64(text)) {
            self.lead.repeated += text.len() as u64;
        }
        self.lead.outputs.push((tool, text.len() as u64));
    }

    pub fn compaction(&mut self) {
        self.lead = Lead { compacted: true, prompted: self.lead.prompted, ..Lead::default() };
        self.reads.clear();
    }
}

//! A log's calls as one value, in postcard's format. A row for each call would take most of a report's time.
//!
//! The order and types of the fields are the stored format: a change needs a new version of the ledger.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use octet_common::Timestamp;
use octet_pricing::{Speed, Usage};
use octet_transcript::{bill::Payer, spend};
use serde::{Deserialize, Serialize};

use crate::history::{Call, Name, Names};

/// Their positions are what is stored. Of a call's copies, the one with the earliest payer owns it.
pub const PAYERS: [Payer; 4] = [Payer::Main, Payer::Compaction, Payer::Advisor, Payer::Subagent];
const SPEEDS: [Speed; 3] = [Speed::Standard, Speed::Fast, Speed::Ultrafast];

#[derive(Default, Serialize, Deserialize)]
pub struct Packed {
    names: Vec<String>,
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    key: u64,
    counters: Option<u64>,
    millis: i64,
    model: Name,
    branch: Name,
    payer: u8,
    speed: u8,
    us_only: bool,
    counts: [u64; 5],
    web: [u32; 2],
    prompted: bool,
    compacted: bool,
    outputs: Vec<(Name, u64)>,
    repeated: u64,
}

impl Packed {
    pub fn read(bytes: &[u8]) -> Result<Packed> {
        postcard::from_bytes(bytes).context("a log's calls are damaged")
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(postcard::to_stdvec(self)?)
    }

    /// Takes in what the log has now. Calls that it has lost stay, and the larger usage wins.
    pub fn merge(&mut self, calls: &[spend::Call], born: Timestamp) {
        let (mut names, old) = (Names::default(), std::mem::take(&mut self.entries));
        self.names.iter().for_each(|name| _ = names.of(name));
        let mut before = HashMap::<_, _>::from_iter(old.iter().map(|it| (it.key, it.counts)));
        let keys =
            HashSet::<_>::from_iter(calls.iter().filter(|_| !old.is_empty()).map(|call| call.key));
        self.entries.extend(old.into_iter().filter(|entry| !keys.contains(&entry.key)));
        for spend::Call { key, counters, charge, branch, lead } in calls {
            // No real count comes near this, and sums of it cannot overflow.
            let counts = charge.usage.counts().map(|count| count.min(1 << 36));
            let larger =
                before.remove(key).filter(|it| it.iter().sum::<u64>() > counts.iter().sum());
            self.entries.push(Entry {
                key: *key,
                counters: *counters,
                millis: charge.at.unwrap_or(born).millis(),
                model: names.of(&charge.model),
                branch: names.of(branch),
                payer: PAYERS.iter().position(|it| *it == charge.payer).unwrap_or(0) as u8,
                speed: SPEEDS.iter().position(|it| *it == charge.usage.speed).unwrap_or(0) as u8,
                us_only: charge.usage.us_only,
                counts: larger.unwrap_or(counts),
                web: [charge.web_searches as u32, charge.web_fetches as u32],
                prompted: lead.prompted,
                compacted: lead.compacted,
                outputs: lead
                    .outputs
                    .iter()
                    .map(|(tool, bytes)| (names.of(tool), *bytes))
                    .collect(),
                repeated: lead.repeated,
            });
        }
        self.names = names.texts;
    }

    pub fn calls(self, log: usize, names: &mut Names) -> impl Iterator<Item = Call> + use<> {
        let known = Vec::from_iter(self.names.iter().map(|name| names.of(name)));
        self.entries.into_iter().filter_map(move |mut entry| {
            let name = |own: Name| known.get(own as usize).copied();
            for (tool, _) in &mut entry.outputs {
                *tool = name(*tool)?;
            }
            let like = Usage {
                speed: *SPEEDS.get(usize::from(entry.speed))?,
                us_only: entry.us_only,
                ..Usage::default()
            };
            Some(Call {
                log,
                key: entry.key,
                counters: entry.counters,
                at: Timestamp::from_millis(entry.millis),
                day: time::Date::MIN,
                model: name(entry.model)?,
                branch: name(entry.branch)?,
                payer: *PAYERS.get(usize::from(entry.payer))?,
                usage: like.with_counts(entry.counts),
                usd: None,
                web: entry.web,
                prompted: entry.prompted,
                compacted: entry.compacted,
                outputs: entry.outputs,
                repeated: entry.repeated,
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_keeps_its_meaning() {
        let stored = [
            2, 1, b'm', 1, b'b', 1, 7, 0, 8, 0, 1, 3, 1, 1, 1, 2, 3, 4, 5, 6, 7, 1, 0, 1, 1, 9, 10,
        ];
        let mut names = Names::default();
        let call = Packed::read(&stored).unwrap().calls(0, &mut names).next().unwrap();
        assert_eq!((call.key, call.at.millis(), call.payer), (7, 4, Payer::Subagent));
        let usage = Usage {
            input: 1,
            cache_read: 2,
            write_short: 3,
            write_long: 4,
            output: 5,
            speed: Speed::Fast,
            us_only: true,
        };
        assert_eq!(
            (call.usage, call.web, call.outputs, call.repeated),
            (usage, [6, 7], vec![(1, 9)], 10)
        );
        assert!(call.prompted && !call.compacted && names.texts == ["m", "b"]);
    }
}

//! A log's calls as one value, in postcard's format. A row for each call would take most of a report's time.
//!
//! The value is a run of sections, and the order and types of their fields are the stored format.
//! A release that needs more adds a section at the end, which an older value simply lacks.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use octet_common::Timestamp;
use octet_pricing::{Speed, Usage};
use octet_transcript::{
    Payer,
    bill::{Bill, Charge},
    record::{HostTotal, MissReason},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::calls::{Call, Name, Names, ToolOutput, ToolOutputs};

/// No real count comes near this, and sums of it cannot overflow.
const MAX_TOKENS: u64 = 1 << 36;

#[derive(Default)]
pub struct Packed {
    // The first section, which is all of version 1.
    names: Vec<String>,
    entries: Vec<Entry>,
    // The second.
    /// How many entries, from the first, the log itself no longer has. Version 1 did not count them.
    lost: Option<u32>,
    details: Vec<Detail>,
    // The third, which is left out if it is empty.
    pub totals: Vec<HostTotal>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    key: u64,
    counters: Option<u64>,
    millis: i64,
    model: Name,
    branch: Name,
    payer: Payer,
    speed: Speed,
    us_only: bool,
    counts: [u64; 5],
    web_searches: u32,
    web_fetches: u32,
    prompted: bool,
    compacted: bool,
    outputs: ToolOutputs,
    repeated: u64,
}

/// One for each entry.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Detail {
    wait_millis: u32,
    miss_reason: Option<MissReason>,
    read_again: u64,
}

/// Why a log has been read again.
#[derive(Clone, Copy)]
pub struct Reread {
    /// A newer reader may find that a call had other figures, or was none.
    pub is_correction: bool,
    pub has_shrunk: bool,
}

impl Packed {
    pub fn read(bytes: &[u8]) -> Result<Packed> {
        let ((names, entries), rest): ((_, Vec<Entry>), _) = postcard::take_from_bytes(bytes)?;
        let ((lost, mut details), rest): ((_, Vec<Detail>), _) = section(rest)?;
        let (totals, _) = section(rest)?;
        details.resize(entries.len(), Detail::default());
        Ok(Packed { names, entries, lost, details, totals })
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        let mut bytes =
            postcard::to_stdvec(&(&self.names, &self.entries, self.lost, &self.details))?;
        if !self.totals.is_empty() {
            bytes.extend(postcard::to_stdvec(&self.totals)?);
        }
        Ok(bytes)
    }

    /// All that can be told without a checksum: the value is just what its calls would be written as.
    pub fn is_whole(bytes: &[u8]) -> bool {
        let Ok(packed) = Packed::read(bytes) else { return false };
        let first_section = postcard::to_stdvec(&(&packed.names, &packed.entries));
        let is_zeroed = packed.entries.iter().any(|entry| entry.key == 0);
        !is_zeroed
            && (packed.bytes().is_ok_and(|it| it == bytes)
                || first_section.is_ok_and(|it| it == bytes))
    }

    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Each call's key and counters, by which a copy of it in another log is known, and the start of
    /// each total, which a fork shares.
    pub fn identities(&self) -> Vec<u64> {
        let calls = self.entries.iter().flat_map(|it| it.counters.into_iter().chain([it.key]));
        calls.chain(self.totals.iter().map(|total| total.started_millis as u64)).collect()
    }

    pub fn has_lost_calls(&self) -> bool {
        self.lost != Some(0)
    }

    /// `born` dates the calls that have no time of their own.
    pub fn of(bill: &Bill, born: Timestamp) -> Packed {
        let mut names = Names::default();
        let mut packed = Packed { lost: Some(0), ..Packed::default() };
        for Charge { response, branch, lead } in &bill.charges {
            let millis = response.at.unwrap_or(born).millis();
            packed.entries.push(Entry {
                key: response.key,
                counters: response.counters,
                millis,
                model: names.of(&response.model),
                branch: names.of(branch),
                payer: response.payer,
                speed: response.usage.speed,
                us_only: response.usage.us_only,
                counts: response.usage.counts().map(|count| count.min(MAX_TOKENS)),
                web_searches: response.web_searches as u32,
                web_fetches: response.web_fetches as u32,
                prompted: lead.prompted,
                compacted: lead.compacted,
                outputs: lead
                    .outputs
                    .iter()
                    .map(|(tool, bytes)| ToolOutput { tool: names.of(tool), bytes: *bytes })
                    .collect(),
                repeated: lead.repeated,
            });
            let wait =
                response.requested_at.and_then(|sent| u32::try_from(millis - sent.millis()).ok());
            packed.details.push(Detail {
                wait_millis: wait.unwrap_or(0),
                miss_reason: response.miss_reason,
                read_again: lead.read_again,
            });
        }
        let mut totals = bill.totals.clone();
        for count in totals.iter_mut().flat_map(|total| total.counts.values_mut()).flatten() {
            *count = MAX_TOKENS.min(*count);
        }
        Packed { names: names.texts, totals, ..packed }
    }

    /// Adds to a new reading what must stay of the one before: the calls that the log has lost.
    pub fn succeed(&mut self, mut old: Packed, reread: Reread) {
        if !reread.is_correction {
            let counts: HashMap<_, _> =
                old.entries.iter().map(|entry| (entry.key, entry.counts)).collect();
            let total = |counts: &[u64; 5]| counts.iter().sum::<u64>();
            for entry in &mut self.entries {
                let larger = counts.get(&entry.key).filter(|old| total(old) > total(&entry.counts));
                entry.counts = *larger.unwrap_or(&entry.counts);
            }
        } else if !reread.has_shrunk {
            // Whatever else the old reader saw and the new one does not was never a call.
            let is_present = self.finder();
            let before_the_first =
                || old.entries.iter().take_while(|entry| !is_present(entry)).count();
            let lost = old.lost.map_or_else(before_the_first, |count| count as usize);
            old.entries.truncate(lost);
        }
        self.keep_also(old);
    }

    /// Takes in, as lost, the calls and totals of `other` that it does not have.
    pub fn keep_also(&mut self, other: Packed) {
        let is_present = self.finder();
        let mut names = Names::default();
        self.names.iter().for_each(|name| _ = names.of(name));
        let renamed: Vec<Name> = other.names.iter().map(|name| names.of(name)).collect();
        let missing =
            other.entries.into_iter().zip(other.details).filter(|(entry, _)| !is_present(entry));
        let (entries, details): (Vec<_>, Vec<_>) = missing
            .filter_map(|(mut entry, detail)| entry.rename(&renamed).map(|()| (entry, detail)))
            .unzip();

        self.lost = self.lost.map(|count| count + entries.len() as u32);
        self.entries.splice(0..0, entries);
        self.details.splice(0..0, details);
        self.names = names.texts;

        self.totals.extend(other.totals);
        self.totals.sort_by_key(|total| (total.started_millis, total.run_millis));
        self.totals.dedup_by_key(|total| (total.started_millis, total.run_millis));
        self.totals.sort_by_key(|total| total.last_call_millis);
    }

    /// Whether an entry is among these. A call without an id may have had another key in another reader.
    fn finder(&self) -> impl Fn(&Entry) -> bool + use<> {
        let keys: HashSet<_> = self.entries.iter().map(|entry| entry.key).collect();
        let figures: HashSet<_> =
            self.entries.iter().map(|entry| (entry.millis, entry.counts)).collect();
        move |entry| keys.contains(&entry.key) || figures.contains(&(entry.millis, entry.counts))
    }

    pub fn calls(self, log: usize, names: &mut Names) -> impl Iterator<Item = Call> + use<> {
        let renamed: Vec<Name> = self.names.iter().map(|name| names.of(name)).collect();
        self.entries.into_iter().zip(self.details).filter_map(move |(mut entry, detail)| {
            entry.rename(&renamed)?;
            let like = Usage { speed: entry.speed, us_only: entry.us_only, ..Usage::default() };
            Some(Call {
                log,
                key: entry.key,
                counters: entry.counters,
                at: Timestamp::from_millis(entry.millis),
                wait_millis: detail.wait_millis,
                day: time::Date::MIN,
                is_in_period: true,
                model: entry.model,
                branch: entry.branch,
                payer: entry.payer,
                usage: like.with_counts(entry.counts),
                usd: None,
                miss_reason: detail.miss_reason,
                web_searches: entry.web_searches,
                web_fetches: entry.web_fetches,
                prompted: entry.prompted,
                compacted: entry.compacted,
                outputs: entry.outputs,
                repeated: entry.repeated,
                read_again: detail.read_again,
            })
        })
    }
}

/// The next section of a value, and what follows it. One that the value lacks is empty.
fn section<T: DeserializeOwned + Default>(bytes: &[u8]) -> Result<(T, &[u8])> {
    if bytes.is_empty() { Ok((T::default(), bytes)) } else { Ok(postcard::take_from_bytes(bytes)?) }
}

impl Entry {
    /// Makes its names positions in another list. `None` if one is in neither.
    fn rename(&mut self, positions: &[Name]) -> Option<()> {
        let tools = self.outputs.iter_mut().map(|output| &mut output.tool);
        for name in tools.chain([&mut self.model, &mut self.branch]) {
            *name = *positions.get(*name as usize)?;
        }
        Some(())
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
            (
                call.usage,
                [call.web_searches, call.web_fetches],
                call.outputs.to_vec(),
                call.repeated
            ),
            (usage, [6, 7], vec![ToolOutput { tool: 1, bytes: 9 }], 10)
        );
        assert!(call.prompted && !call.compacted && names.texts == ["m", "b"]);
    }
}

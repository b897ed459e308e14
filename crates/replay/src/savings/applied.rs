//! What one host's tunes have had in force, and when.

use std::collections::BTreeSet;

use octet_common::Timestamp;
use octet_host::Host;
use octet_ledger::History;
use octet_session::tuning::{Tune, Tunes};

use super::lever::Lever;
use crate::setting::Setting;

pub struct Applied<'a> {
    /// Oldest first. The first knows the user's own settings.
    tunes: Vec<&'a Tune>,
    /// What was in force before the first tune, and then from each on.
    stages: Vec<Vec<Setting>>,
}

impl<'a> Applied<'a> {
    pub fn of(history: &History, all: &'a Tunes, host: Host) -> Applied<'a> {
        let tunes = Vec::from_iter(all.tunes.iter().filter(|tune| tune.host == host));
        let mut stages: Vec<Vec<Setting>> = vec![Vec::new()];
        for tune in &tunes {
            let own = Setting::all_in(&tune.levers, history);
            let mut kept = stages[stages.len() - 1].clone();
            kept.retain(|old| {
                tune.preset.is_none() && !own.iter().any(|new| new.is_a_rival_of(old))
            });
            stages.push([own, kept].concat());
        }
        Applied { tunes, stages }
    }

    pub fn first(&self) -> Option<&'a Tune> {
        self.tunes.first().copied()
    }

    pub fn at(&self, time: Timestamp) -> &[Setting] {
        &self.stages[self.tunes.partition_point(|tune| tune.at <= time)]
    }

    pub fn setting(&self, lever: Lever, time: Timestamp) -> Option<&Setting> {
        self.at(time).iter().find(|setting| Lever::of(setting) == lever)
    }

    pub fn has(&self, lever: Lever, time: Timestamp) -> bool {
        self.setting(lever, time).is_some()
    }

    /// Each that has ever been in force.
    pub fn levers(&self) -> BTreeSet<Lever> {
        self.stages.iter().flatten().map(Lever::of).collect()
    }
}

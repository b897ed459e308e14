//! The weeks that people's logs tell of.

use std::path::Path;

use anyhow::Result;
use octet_common::{Span, Timestamp};
use octet_host::Host;
use octet_limits::{Allowance, Source, Spend, Timeline, Week, Window};
use octet_transcript::bill::Bill;

use super::{PastWeek, Person};
use crate::holdout;

/// A week is taken to have lasted if its last reading is this close to its reset.
const NEAR_THE_END: Span = Span::days(1);

pub(super) fn people(folder: &Path) -> Result<Vec<Person>> {
    let mut people = Vec::new();
    for entry in fs_err::read_dir(folder)? {
        let folder = entry?.path();
        for host in Host::ALL {
            people.push(person(&folder, host)?);
        }
    }
    Ok(people)
}

fn person(folder: &Path, host: Host) -> Result<Person> {
    let mut bills = Vec::new();
    for log in holdout::logs(folder, host) {
        bills.push(Bill::read(host, "", fs_err::File::open(log)?)?);
    }
    let charges = bills.iter().flat_map(|bill| &bill.charges);
    let mut calls = Vec::from_iter(charges.filter_map(|it| it.response.at).map(Spend::unweighed));
    calls.sort_by_key(|call| call.at);

    let sources = Vec::from_iter(bills.iter().map(|bill| Source {
        session: Some(&bill.session),
        readings: &bill.limits,
        hits: &bill.limit_hits,
    }));
    let windows = Timeline::of(&[], &sources, Timestamp::now()).windows.into_iter();
    let weeks = windows.filter(|it| it.allowance == Allowance::WEEK && it.has_known_reset);
    Ok(Person { calls, weeks: weeks.map(week).collect() })
}

fn week(mut window: Window) -> PastWeek {
    // Where it was cut short, the forecasts of its time were still for the reset that it had then.
    window.end = window.start + Week::LENGTH;
    let is_seen_to_its_end = window.levels.iter().any(|it| window.end - it.at <= NEAR_THE_END);
    PastWeek { window, is_seen_to_its_end }
}

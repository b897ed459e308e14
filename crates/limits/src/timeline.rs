//! All that an account's readings and spends say about its limits.

use octet_common::Timestamp;
use octet_transcript::record::Limits;

use crate::{
    allowance::is_other_plan,
    fit::Fit,
    fitting::{self, Fitted},
    spend::Spend,
    windows::{self, Window},
};

pub struct Timeline {
    /// By their length, and then by time.
    pub windows: Vec<Window>,
    /// For each length of window that has readings, the shortest first.
    pub fits: Vec<Fitted>,
}

impl Timeline {
    /// `spends` are in the order of their times. `hits` are when a request was refused.
    pub fn of(spends: &[Spend], mut readings: Vec<&Limits>, mut hits: Vec<Timestamp>) -> Timeline {
        // A model's own allowance is no part of the account's. A window that has reset is an old reading.
        readings.retain(|it| {
            it.allowance.is_none()
                && it.windows.iter().all(|window| it.at.unix() < window.resets_at)
        });
        readings.sort_by_key(|reading| reading.at);
        hits.sort();

        let mut windows = windows::cut(&readings, spends, &hits);
        let changes = readings.windows(2).filter(|pair| is_other_plan(pair[0], pair[1]));
        let plan_changes = Vec::from_iter(changes.map(|pair| pair[1].at));
        let mut fits = Vec::new();
        for of_one_length in windows.chunk_by_mut(|a, b| a.minutes == b.minutes) {
            fits.extend(fitting::run(spends, of_one_length, &plan_changes));
        }
        Timeline { windows, fits }
    }

    /// For the shortest window whose fit is good. It has no rates if none is.
    pub fn good_fit(&self) -> Fit {
        let good = self.fits.iter().map(|it| &it.fit).find(|fit| !fit.rates.is_empty());
        good.cloned().unwrap_or_default()
    }
}

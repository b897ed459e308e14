//! Whether each weekly limit will last, and what would make it.

mod change;

use octet_common::{Span, Timestamp, text::count};
use octet_ledger::{Account, History, allowances::Allowances};
use octet_limits::{Allowance, Forecast, Level, Week, Window};
use serde::Serialize;

use self::change::Change;
use crate::{reach::Own, tune::Share};

/// An account without a call in this time has no week to ask about.
const IN_USE: Span = Span::days(7);

#[derive(Serialize)]
pub struct Outlook {
    #[serde(flatten)]
    pub account: Account,
    pub allowance: String,
    pub course: Course,
    used_percent: Option<f64>,
    resets_at: Option<Timestamp>,
    /// Without one the forecast is a straight line.
    has_habit: bool,
    #[serde(flatten)]
    pub forecast: Option<Forecast>,
    /// By how much the use that is still to come has to fall.
    #[serde(rename = "gap_percent")]
    gap: Option<Share>,
    change: Option<Change>,
    #[serde(skip)]
    pub week: Option<Week>,
    #[serde(skip)]
    pub readings: Vec<Level>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Course {
    TooFewReadings,
    Lasts,
    MayRunOut,
    RunsOut,
    UsedUp,
}

impl Outlook {
    /// For each open window of a weekly limit, and for each account in use that may have one.
    pub fn all(history: &History, own: Own, accounts: &[Allowances]) -> Vec<Outlook> {
        let (mut all, now) = (Vec::new(), Timestamp::now());
        if !history.has_all_sessions || !history.period().covers(now) {
            return all;
        }
        for allowances in accounts {
            let timeline = &allowances.timeline;
            let weeks = Vec::from_iter(timeline.present().filter(|it| it.allowance.is_weekly()));
            let is_in_use = timeline.windows.iter().any(|window| now - window.end < IN_USE);
            // Behind a gateway there is only a limit on spend.
            let is_plain = |window: &Window| window.allowance.plain_minutes().is_some();
            let may_have_a_week =
                timeline.present().any(is_plain) || timeline.present().next().is_none();
            if is_in_use
                && may_have_a_week
                && weeks.iter().all(|week| week.allowance != Allowance::WEEK)
            {
                all.push(Outlook::without_readings(allowances));
            }
            all.extend(weeks.iter().map(|week| Outlook::of(history, own, allowances, week)));
        }
        all
    }

    fn without_readings(allowances: &Allowances) -> Outlook {
        Outlook {
            account: allowances.account.clone(),
            allowance: Allowance::WEEK.to_string(),
            course: Course::TooFewReadings,
            used_percent: None,
            resets_at: None,
            has_habit: allowances.timeline.habit.is_some(),
            forecast: None,
            gap: None,
            change: None,
            week: None,
            readings: Vec::new(),
        }
    }

    fn of(history: &History, own: Own, allowances: &Allowances, window: &Window) -> Self {
        let used_percent = window.percent.unwrap_or_default();
        let week = allowances.timeline.week(&window.allowance, Timestamp::now());
        let forecast = week.and_then(Week::forecast);
        let gap = forecast.and_then(|forecast| forecast.gap());
        Outlook {
            allowance: window.allowance.to_string(),
            course: match forecast {
                None if used_percent >= 100.0 => Course::UsedUp,
                None => Course::TooFewReadings,
                Some(Forecast { is_likely_to_run_out: true, .. }) => Course::RunsOut,
                Some(Forecast { runs_out_at: Some(_), .. }) => Course::MayRunOut,
                Some(_) => Course::Lasts,
            },
            used_percent: window.percent,
            resets_at: window.reset(),
            forecast,
            gap: gap.map(Share),
            change: gap.and_then(|gap| Change::best(history, own, allowances, window, gap)),
            week,
            readings: window.levels.clone(),
            ..Outlook::without_readings(allowances)
        }
    }

    pub fn is_off_course(&self) -> bool {
        self.gap.is_some()
    }

    /// The answer, in one sentence.
    pub fn headline(&self) -> String {
        let Outlook { account, allowance, .. } = self;
        match (self.forecast, self.course) {
            (Some(it), _) => {
                format!("{account}: at your pace the {allowance} limit {}.", it.course_in_words())
            }
            (None, Course::UsedUp) => format!("{account}: the {allowance} limit is used up."),
            (None, _) => format!(
                "{account}: there are too few readings yet to tell whether the {allowance} limit will last."
            ),
        }
    }

    /// How much a day makes it last, and which change would. Each is a line.
    pub fn advice(&self) -> Vec<String> {
        let Some(forecast) = self.forecast else { return Vec::new() };
        let mut lines = Vec::new();
        if self.readings.len() < 2 {
            lines.push("There are too few readings yet to be sure of this.".into());
        }
        lines.push(forecast.budget_in_words());
        let Some(gap) = self.gap.map(|gap| gap.percent().ceil()) else { return lines };
        lines.push(match &self.change {
            Some(change) if change.closes_gap => {
                format!("You need to use {gap}% less, and one change would do it:")
            }
            Some(_) => format!("You need to use {gap}% less, and no one change would do it. The largest:"),
            None => {
                format!("You need to use {gap}% less, and your logs show no one change that would do it.")
            }
        });
        lines.extend(self.change.as_ref().map(Change::in_words));
        lines
    }

    /// What the forecast goes by.
    pub fn basis(&self) -> Option<String> {
        self.forecast?;
        let readings = count(self.readings.len().max(1) as u64, "reading");
        Some(match self.has_habit {
            true => format!(
                "This estimate goes by {readings}, and by the hours and days on which you work."
            ),
            false => format!(
                "This estimate is a straight line from {readings}, since the logs show too little of your habit."
            ),
        })
    }
}

//! `limits`: the windows, what used the ones that matter now, and what would have helped most.

mod json;
mod text;

use octet_common::{Home, Span, Timestamp};
use octet_session::limits::{Account, Fit};

use crate::{
    history::History,
    limits::{
        self, Usage,
        breakdown::{self, Breakdown},
        windows::Window,
    },
    options::Options,
    remedies,
    table::Page,
};

const WINDOWS_SHOWN: usize = 10;
const PERIOD_SHOWN: Span = Span::days(14);

/// A window with what used it.
pub struct Shown<'a> {
    pub usage: &'a Usage<'a>,
    pub window: &'a Window<'a>,
    pub breakdown: Breakdown<'a>,
}

pub fn run(home: &Home, history: &History, options: &Options) -> Page {
    let (usages, now) = (limits::of(history), Timestamp::now());
    usages.iter().for_each(|usage| tell_the_hooks(home, usage));

    // A script gets all windows, unless it asks for fewer.
    let most = options.show.or((!options.json && !options.csv).then_some(WINDOWS_SHOWN));
    let mut shown =
        Vec::from_iter(usages.iter().flat_map(|usage| select(history, usage, options, most)));
    if most.is_some() && options.show.is_none() && options.since.is_none() {
        drop_old(&mut shown);
    }
    let advice = advice(&shown);
    Page {
        tables: vec![if options.csv {
            json::sheet(&shown)
        } else {
            text::table(history, &shown, now)
        }],
        notes: text::notes(history, &usages, &shown, advice.as_deref(), now),
        json: if options.json {
            json::page(history, &usages, &shown, advice, now)
        } else {
            ().into()
        },
    }
}

/// A reader wants the latest windows, and a host that was last used months ago would bury them.
fn drop_old(shown: &mut Vec<Shown>) {
    if let Some(newest) = shown.iter().map(|it| it.window.start).max() {
        shown.retain(|it| it.window.end > newest - PERIOD_SHOWN);
    }
}

/// Hooks speak in the limit only with this. Where it cannot be written, they go on saying dollars.
fn tell_the_hooks(home: &Home, usage: &Usage) {
    let is_own = usage.account.folder.is_none() && !usage.fits.is_empty();
    if let Some(account) = Account::of(home, usage.account.host).ok().filter(|_| is_own) {
        let _ = account.fit().update(|fit| {
            *fit = Fit { asked_at: Timestamp::now().unix(), ..usage.good_fit() };
            Ok(())
        });
    }
}

/// The latest windows that reach into the period. A week counts for several short ones.
pub fn select<'a>(
    history: &'a History,
    usage: &'a Usage,
    options: &Options,
    most: Option<usize>,
) -> Vec<Shown<'a>> {
    let is_in_period = |window: &&Window| {
        Some(window.end) > options.since && options.until.is_none_or(|until| window.start <= until)
    };
    let mut windows = Vec::new();
    for lane in usage.windows.chunk_by(|a, b| a.minutes == b.minutes) {
        let all = Vec::from_iter(lane.iter().filter(is_in_period));
        let most = most.map(|most| if lane[0].minutes < 1440 { most } else { most.div_ceil(4) });
        windows.extend(&all[all.len().saturating_sub(most.unwrap_or(usize::MAX))..]);
    }
    let breakdowns = breakdown::of(history, &usage.account, &windows);
    windows
        .into_iter()
        .zip(breakdowns)
        .map(|(window, breakdown)| Shown { usage, window, breakdown })
        .collect()
}

/// From the windows that were hit, and without any from all the short ones.
pub fn advice(shown: &[Shown]) -> Option<String> {
    let was_hit = |it: &&Shown| it.window.hit_at.is_some();
    let (chosen, of) = match shown.iter().filter(was_hit).count() {
        0 => (Vec::from_iter(shown.iter().filter(|it| it.window.minutes < 1440)), "these windows"),
        1 => (Vec::from_iter(shown.iter().filter(was_hit)), "the window that hit its limit"),
        _ => (Vec::from_iter(shown.iter().filter(was_hit)), "the windows that hit their limit"),
    };
    let (cause, share) = breakdown::main_cause(chosen.iter().map(|it| &it.breakdown))?;
    Some(format!(
        "{:.0}% of {of} went to {}. {}",
        share * 100.0,
        cause.name(),
        remedies::of_cause(cause)
    ))
}

//! `limits`: the windows, what used the ones that matter now, and what would have helped most.

use std::collections::BTreeMap;

use octet_cli::{Cell, Format, Page, Table, Tabular};
use octet_common::{
    Span, Timestamp,
    text::{clip, count},
};
use octet_host::Host;
use octet_ledger::{
    Account, History, Sum, Total, Unlogged, Unpriced, allowances,
    breakdown::{self, Breakdown, Share},
    last_name,
};
use octet_limits::{Check, name, shown_percent};
use octet_replay::{Own, outlook::Outlook};
use serde::Serialize;

use super::{
    remedies::Remedies,
    rows::{minute, minute_of_year},
};

const WINDOWS_SHOWN: usize = 10;
/// A reader wants the latest windows, and a host that was last used months ago would bury them.
const PERIOD_SHOWN: Span = Span::days(14);
const PARTS_SHOWN: usize = 3;
const INFERRED: &str = "An inferred window is a guess: five hours from the full hour before its first call. The host gave no reading then.";
const REPLACED: &str = "A replaced window has not reset yet, but the host now reports another, as after a change of account.";

#[derive(Serialize)]
pub struct Limits<'a> {
    windows: Vec<Breakdown<'a>>,
    /// Of the 5-hour windows, since the others have the same calls.
    total: Total,
    fits: Vec<Fit<'a>>,
    forecasts: Vec<Outlook>,
    advice: Option<String>,
    unpriced: Unpriced,
}

#[derive(Serialize)]
struct Fit<'a> {
    #[serde(flatten)]
    account: &'a Account,
    minutes: u64,
    is_good: bool,
    percent_per_unit: BTreeMap<String, f64>,
    checks: Vec<Check>,
    median_error: Option<f64>,
    /// How many of the checks are of the present plan.
    #[serde(skip)]
    checked: usize,
}

impl<'a> Limits<'a> {
    /// A script gets all windows, unless it asks for fewer.
    pub fn of(
        own: Own,
        history: &'a History,
        show: Option<usize>,
        format: Format,
        remedies: &Remedies,
    ) -> Self {
        let is_for_a_reader = format == Format::Text;
        let allowances = allowances::of(history);
        let (most, mut period) =
            (show.or(is_for_a_reader.then_some(WINDOWS_SHOWN)), history.period());
        if is_for_a_reader && show.is_none() && period.since.is_none() {
            let latest = allowances.iter().flat_map(|allowance| allowance.windows(period, most));
            // A wrong clock may have left a window in the future.
            let starts = latest.map(|window| window.start).filter(|it| *it <= Timestamp::now());
            period.since = starts.max().map(|start| start - PERIOD_SHOWN);
        }
        let windows = breakdown::all(history, &allowances, period, most);
        // A sheet has no place for what may take tune's search.
        let is_a_sheet = format == Format::Csv;
        let forecasts =
            if is_a_sheet { Vec::new() } else { Outlook::all(history, own, &allowances) };

        let mut fits = Vec::new();
        for allowance in allowances {
            allowance.tell_the_hooks(own.home, history);
            fits.extend(allowance.timeline.fits.into_iter().map(|fitted| Fit {
                account: allowance.account,
                median_error: fitted.median_error(),
                minutes: fitted.fit.minutes,
                is_good: !fitted.fit.rates.is_empty(),
                percent_per_unit: fitted.fit.rates,
                checks: fitted.record,
                checked: fitted.errors.len(),
            }));
        }
        let blocks = windows.iter().filter(|it| it.is_block());
        let parts = blocks.flat_map(|it| it.after_hit.iter().chain([&it.total]));
        let total = Total::new("total", parts.fold(Sum::default(), |all, it| all.plus(&it.sum)));
        let advice = (!is_a_sheet).then(|| advice(&windows, remedies)).flatten();
        Limits { advice, forecasts, windows, total, fits, unpriced: history.unpriced() }
    }
}

/// From the windows that were hit, and without any from all the 5-hour ones.
pub fn advice(windows: &[Breakdown], remedies: &Remedies) -> Option<String> {
    let was_hit = |window: &&Breakdown| window.hit_at.is_some_and(|hit| hit <= Timestamp::now());
    let hit = Vec::from_iter(windows.iter().filter(was_hit));
    let (chosen, of) = match hit.len() {
        0 => (windows.iter().filter(|it| it.is_block()).collect(), "these windows"),
        1 => (hit, "the window that hit its limit"),
        _ => (hit, "the windows that hit their limit"),
    };
    let Share { key: cause, share } = breakdown::main_cause(&chosen)?;
    let mut hosts = Vec::from(Host::ALL);
    hosts.retain(|host| chosen.iter().any(|window| window.account.host == *host));
    Some(format!(
        "{} of {of} went to {}. {}",
        percent(share),
        cause.name(),
        remedies.of(cause, &hosts)
    ))
}

impl Tabular for Limits<'_> {
    fn page(&self) -> Page {
        if self.windows.is_empty() {
            return Page::of_notes(vec!["No calls were found.".into()]);
        }
        let columns =
            ["host", "window", "began", "reset", "used", "hit", "calls", "usd", "used_most"];
        let table = Table::new(&columns, self.windows.iter().map(cells));

        let (mut notes, looked_at) = (Vec::new(), worth_a_look(&self.windows));
        for window in &looked_at {
            notes.extend(details(window));
            notes.push(String::new());
        }
        for outlook in &self.forecasts {
            notes.push(outlook.headline());
            let lines = outlook.advice().into_iter().chain(outlook.basis());
            notes.extend(lines.map(|line| format!("  {line}")));
        }
        notes.extend((!self.forecasts.is_empty()).then(String::new));
        notes.extend(self.windows.iter().any(|it| it.inferred).then(|| INFERRED.into()));
        notes.extend(self.windows.iter().any(is_replaced).then(|| REPLACED.into()));
        notes.extend(self.fits.iter().map(about_the_fit));
        notes.extend(self.unpriced.has_calls.then(|| self.unpriced.footnote()));
        let unlogged = looked_at.iter().find_map(|window| window.unlogged.as_ref());
        notes.extend(unlogged.map(Unlogged::footnote));
        notes
            .push("The shares go by list price, since no vendor says how it weighs a call.".into());
        notes.extend(self.advice.iter().map(|it| format!("What would have helped most: {it}")));
        Page { tables: vec![Table { spare: &["calls", "usd"], ..table }], notes }
    }

    fn sheet(&self) -> Option<Table> {
        let row = |window: &Breakdown| {
            let head = vec![
                Cell::text(window.account.host.id()),
                window.minutes.map_or(Cell::text(""), Cell::Count),
                Cell::text(window.began_at),
                Cell::text(window.resets_at.map(|it| it.to_string()).unwrap_or_default()),
                Cell::text(window.used_percent.map(|it| it.to_string()).unwrap_or_default()),
            ];
            let hit = window.hit_at.map(|time| time.to_string()).unwrap_or_default();
            let unlogged = Cell::Usd(window.unlogged.as_ref().and_then(|it| it.usd));
            [head, window.total.cells(&hit), vec![unlogged, Cell::text(&window.allowance)]].concat()
        };
        let head = ["host", "minutes", "began_at", "resets_at", "used_percent", "hit_at"];
        let columns = [&head[..], &Total::COLUMNS, &["unlogged_usd", "allowance"]].concat();
        Some(Table::new(&columns, self.windows.iter().map(row)))
    }
}

fn cells(window: &Breakdown) -> Vec<Cell> {
    let state = match (window.is_open, is_replaced(window)) {
        (true, _) => " (open)",
        (false, true) => " (replaced)",
        (false, false) => "",
    };
    let reset = window.resets_at.map_or("unknown".into(), |reset| time_within(window, reset));
    // A wrong clock may have put it in another year.
    let began = if window.began_at > Timestamp::now() { minute } else { minute_of_year };
    let used = window.used_percent.map(shown_percent);
    vec![
        Cell::text(window.account.host.id()),
        Cell::text(&window.allowance),
        Cell::text(began(window.began_at)),
        Cell::text(format!("{reset}{state}")),
        Cell::text(used.map_or("inferred".into(), |it| format!("{it}%"))),
        Cell::text(window.hit_at.map(|hit| time_within(window, hit)).unwrap_or_default()),
        Cell::Count(window.total.sum.calls),
        Cell::Usd(window.total.sum.cost()),
        Cell::text(window.heaviest(40)),
    ]
}

/// It has not reset yet, but the newest reading is of other windows.
fn is_replaced(window: &Breakdown) -> bool {
    let now = Timestamp::now();
    !window.is_open && !window.inferred && window.began_at <= now && window.resets_at > Some(now)
}

/// With its day only where the window's start does not tell that.
fn time_within(window: &Breakdown, time: Timestamp) -> String {
    if window.allowance.is_short() { minute(time)[11..].to_owned() } else { minute_of_year(time) }
}

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// For each account and allowance: the latest window that was hit, and the open one. Else the very latest.
fn worth_a_look<'a>(windows: &'a [Breakdown]) -> Vec<&'a Breakdown<'a>> {
    let (mut chosen, now) = (Vec::new(), Timestamp::now());
    let has_begun = |window: &&Breakdown| window.began_at <= now;
    for lane in windows.chunk_by(|a, b| a.account == b.account && a.allowance == b.allowance) {
        let hit = lane.iter().filter(|it| it.hit_at.is_some()).filter(has_begun);
        chosen.extend(hit.max_by_key(|it| it.hit_at).filter(|it| !it.is_open));
        chosen.extend(lane.iter().rfind(|it| it.is_open));
    }
    if chosen.is_empty() {
        chosen.extend(windows.iter().max_by_key(|it| (has_begun(it), it.began_at)));
    }
    chosen
}

fn details(window: &Breakdown) -> Vec<String> {
    let state = match (window.hit_at, window.used_percent.map(shown_percent), window.is_open) {
        (Some(hit), ..) => format!("hit its limit at {}", time_within(window, hit)),
        (None, Some(percent), true) => format!("is {percent}% used"),
        (None, Some(percent), false) => format!("got to {percent}%"),
        (None, None, _) => "is inferred".to_owned(),
    };
    let reset = match window.resets_at.filter(|_| window.is_open) {
        Some(reset) => format!(", and resets in {}", reset - Timestamp::now()),
        None => String::new(),
    };
    let mut lines = vec![format!(
        "{}: the {} window from {} {state}{reset}. What used it:",
        window.account,
        window.allowance,
        minute(window.began_at)
    )];

    let mut add = |heading: &str, text: String| {
        lines.extend((!text.is_empty()).then(|| format!("  {heading:<10} {text}")));
    };
    for (index, session) in window.sessions.iter().take(PARTS_SHOWN).enumerate() {
        let text = format!("{} {}", percent(session.share), session.caption.within(50));
        add(if index == 0 { "sessions" } else { "" }, text);
    }
    add("projects", largest(&window.projects, |folder| last_name(folder)));
    add("models", largest(&window.models, |model| model));
    add("causes", largest(&window.causes, |cause| cause.name()));
    if window.subagents_share > 0.0 {
        add("subagents", percent(window.subagents_share));
    }
    if let Some(unlogged) = &window.unlogged {
        let (more, logged) = (Cell::Usd(unlogged.usd), Cell::Usd(window.total.sum.cost()));
        add("unlogged", format!("{} on top of the {} in the logs", more.shown(), logged.shown()));
    }
    if let Some(Total { sum, .. }) = &window.after_hit {
        let (calls, cost) = (count(sum.calls, "call"), Cell::Usd(sum.cost()).shown());
        add("left out", format!("{calls} after the hit, for {cost}"));
    }
    if window.unexplained_percent > 0.0 {
        let points = window.unexplained_percent;
        let text = format!(
            "About {points:.0}% of the limit is in no log here: the web, or another machine."
        );
        add("elsewhere", text);
    }
    if window.is_open && window.hit_at.is_some() && !window.allowance.scope.is_account() {
        add("to go on", "Choose another model with /model.".into());
    }
    lines
}

fn largest<T>(parts: &[Share<T>], name: fn(&T) -> &str) -> String {
    let named = |part: &Share<T>| format!("{} {}", percent(part.share), clip(name(&part.key), 24));
    Vec::from_iter(parts.iter().take(PARTS_SHOWN).map(named)).join(", ")
}

fn about_the_fit(fit: &Fit) -> String {
    let (account, limit) = (fit.account, name(fit.minutes));
    let checked = count(fit.checked as u64, "window");
    let Some(error) = fit.median_error.map(|error| error * 100.0) else {
        return format!(
            "{account}: there are too few readings yet to tell how much of the {limit} limit a call uses."
        );
    };
    match fit.is_good {
        false => format!(
            "{account}: Octet gives no prices as a share of the {limit} limit, since that estimate was off by {error:.0}% on {checked}."
        ),
        true => format!(
            "{account}: costs predict the {limit} limit to within {error:.0}%, checked on {checked}."
        ),
    }
}

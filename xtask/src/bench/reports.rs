//! The reports on a large history, against ccusage's daily report.

use anyhow::Result;
use octet_tests::fixture::{ClaudeLog, Log};
use octet_tests::usual_paths;

use super::history::{self, History};
use super::process::{self, median, median_of, time_saying};
use super::table::{Row, Target, against};
use super::{Bench, Installation, peers};

const REPORT: &str = "usage-checkup report --host claude";
/// The quick reports run so often in each round.
const REPEATS: usize = 5;

/// The milliseconds of each rival, run one after the other.
struct Round {
    ccusage: f64,
    first: f64,
    repeat: f64,
    grown: f64,
    limits: f64,
    overview: f64,
}

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let octet = Installation::new(&bench.programs, &[&peers::native("ccusage")?])?;
    let history = bench.history.as_deref().map_or(Ok(History::MadeUp), History::of)?;
    let runs = bench.runs_over(20);

    history.add_a_tenth(&octet.sandbox)?;
    let tenth_ms = median_of(runs, || first_report(&octet))?;
    let tenth_megabytes = memory(bench, &octet)?;

    history.add_the_rest(&octet.sandbox)?;
    let mut live = ClaudeLog::new(&octet.sandbox);
    live.model(history::MODEL).grow_to(history::SESSION_BYTES);
    let megabytes = memory(bench, &octet)?;
    let rounds = (0..runs).map(|_| round(&octet, &mut live)).collect::<Result<Vec<_>>>()?;

    let race = |work: &str, ms: fn(&Round) -> f64, least| Row {
        work: work.into(),
        detail: against(
            median(rounds.iter().map(ms)),
            "ccusage",
            median(rounds.iter().map(|round| round.ccusage)),
        ),
        result: median(rounds.iter().map(|round| round.ccusage / ms(round))),
        target: Target::TimesAsFast(least),
    };
    let first = format!("A first report on {:.1} GB", history::gigabytes(&octet.sandbox)?);
    let mut rows = vec![
        race(&first, |round| round.first, 5.0),
        race("A repeated report", |round| round.repeat, 100.0),
        race("A report after a live session has grown", |round| round.grown, 50.0),
        race("`usage-checkup limits`", |round| round.limits, 20.0),
        race("Bare `octet`", |round| round.overview, 20.0),
    ];
    rows.extend(megabytes.zip(tenth_megabytes).map(|(result, tenth)| Row {
        work: "The memory of a first report".into(),
        detail: format!("{tenth:.0} MB on a tenth of the history"),
        result,
        target: Target::Megabytes(64.0),
    }));
    let first_ms = median(rounds.iter().map(|round| round.first));
    rows.push(Row {
        work: "A first report on ten times the history".into(),
        detail: against(first_ms, "a tenth", tenth_ms),
        result: first_ms / tenth_ms,
        target: Target::TimesAsLong(10.0),
    });
    let mut tune = octet.command("octet tune --dry-run --host claude");
    rows.push(Row {
        work: "`octet tune` on the same history".into(),
        detail: String::new(),
        result: median_of(bench.runs_over(40), || time_saying(&mut tune, "", "Claude Code"))?,
        target: Target::Milliseconds(2000.0),
    });
    Ok(rows)
}

fn round(octet: &Installation, live: &mut ClaudeLog) -> Result<Round> {
    let time = |line, says| time_saying(&mut octet.command(line), "", says);
    Ok(Round {
        ccusage: time("ccusage claude daily --offline", "Total")?,
        first: first_report(octet)?,
        repeat: median_of(REPEATS, || time(REPORT, "total"))?,
        grown: median_of(REPEATS, || {
            usual_paths::answer(usual_paths::work(live, 150_000), 150_000);
            time(REPORT, "total")
        })?,
        limits: median_of(REPEATS, || time("usage-checkup limits --host claude", "5-hour"))?,
        overview: median_of(REPEATS, || time("octet", "$"))?,
    })
}

fn first_report(octet: &Installation) -> Result<f64> {
    remove_ledger(octet)?;
    time_saying(&mut octet.command(REPORT), "", "total")
}

/// The peak of a first report, in megabytes.
fn memory(bench: &Bench, octet: &Installation) -> Result<Option<f64>> {
    let Some(probe) = &bench.usage else { return Ok(None) };
    remove_ledger(octet)?;
    Ok(Some(process::usage(&mut octet.under(probe, &octet.command(REPORT)), "")?.peak_megabytes))
}

/// With the files that SQLite keeps beside it.
fn remove_ledger(octet: &Installation) -> Result<()> {
    for entry in fs_err::read_dir(octet.sandbox.octet_home())? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with("ledger.") {
            fs_err::remove_file(entry.path())?;
        }
    }
    Ok(())
}

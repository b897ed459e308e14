//! `cargo xtask backtest`: how well the week's forecast and its warning do, beside a straight line.

mod logged;
mod made_up;
mod score;

use std::path::Path;

use anyhow::{Result, ensure};
use octet_cli::{Arguments, table};
use octet_limits::{Spend, Window};

use self::{
    made_up::Kind,
    score::{Method, Score},
};

pub const ABOUT: &str = "Score the week's forecast against a straight line, on made-up weeks and on those in FOLDER, which has a host's folder for each person";

const PEOPLE_OF_A_KIND: usize = 40;
/// The forecast's constants were chosen on other weeks than this seed gives.
const SEED: u64 = 2026;

const KEY: &str = "\
USED OFF is the mean error of the share used, in points, and TIME OFF that of the time at which a week ran out.
Both are of forecasts made at least a day ahead. EARLY is the median time from a right warning to the limit,
and LEFT the median share that was left at it. UNKNOWN are warnings in weeks whose end the logs do not show.";

struct Person {
    /// In order.
    calls: Vec<Spend<'static>>,
    weeks: Vec<PastWeek>,
}

struct PastWeek {
    window: Window,
    /// Otherwise nobody knows whether it lasted.
    is_seen_to_its_end: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let logged = arguments.operand().map(|it| logged::people(Path::new(it))).transpose()?;
    let has_weeks = |people: &Vec<Person>| people.iter().any(|person| !person.weeks.is_empty());
    ensure!(
        logged.as_ref().is_none_or(has_weeks),
        "no folder in it has a log with a reading of a weekly limit"
    );

    let mut rows = vec![Score::HEADS.map(String::from).to_vec()];
    let mut totals = Method::ALL.map(Score::new);
    let mut random = fastrand::Rng::with_seed(SEED);
    for kind in Kind::ALL {
        let scores = Score::all(&made_up::people(kind, PEOPLE_OF_A_KIND, &mut random));
        rows.extend(scores.iter().map(|score| score.row(kind.name())));
        totals.iter_mut().zip(scores).for_each(|(total, score)| total.add(score));
    }
    rows.extend(totals.map(|total| total.row("all made up")));
    if let Some(people) = logged {
        rows.extend(Score::all(&people).map(|score| score.row("logged")));
    }
    println!("{}\n{KEY}", table::render(rows, |column| column > 1));
    Ok(())
}

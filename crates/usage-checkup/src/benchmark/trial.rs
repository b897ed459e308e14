//! Which sessions a benchmark compares, and what that will cost.

use anyhow::{Context, Result, ensure};
use octet_cli as cli;
use octet_cli::Arguments;
use octet_common::{Home, env};
use octet_host::Host;
use octet_notes::{Store, handoff};
use octet_policy::compaction;
use octet_pricing::{CacheLife, Model, Prices, Usage};
use octet_session::{LogFile, Selector, find};
use octet_transcript::Depth;

/// `--auto` takes the largest of so many.
const RECENT_SESSIONS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Comparison {
    /// Resuming a session, against starting from its note.
    Note,
    Switch,
    Levers,
}

pub struct Flags {
    session: Option<String>,
    note: Option<String>,
    pub question: Option<String>,
    pub comparison: Comparison,
    auto: bool,
    sweep: Option<usize>,
    pub yes: bool,
}

impl Flags {
    pub fn read(arguments: &Arguments) -> Result<Flags> {
        let mut words = arguments.operands.iter().cloned();
        let switch = arguments.has("switch").then_some(Comparison::Switch);
        let levers = arguments.has("levers").then_some(Comparison::Levers);
        Ok(Flags {
            session: words.next(),
            note: words.next(),
            question: words.next(),
            comparison: switch.or(levers).unwrap_or(Comparison::Note),
            auto: arguments.has("auto"),
            sweep: arguments.value("sweep")?,
            yes: arguments.has("yes"),
        })
    }
}

pub struct Trial {
    pub session: LogFile,
    pub tokens: u64,
    pub floor: u64,
    pub model: String,
    pub note: String,
}

struct Candidate {
    session: LogFile,
    tokens: u64,
}

pub fn choose(home: &Home, selector: &Selector, flags: &Flags) -> Result<Vec<Trial>> {
    let sessions = match (&flags.session, flags.sweep) {
        (Some(id), _) => {
            vec![Selector { session: Some(id.parse()?), ..selector.clone() }.resolve()?]
        }
        (None, Some(wanted)) => spread(usable(selector, flags)?.collect(), wanted),
        _ if flags.auto && !selector.is_definite() => {
            let largest = usable(selector, flags)?.take(RECENT_SESSIONS).max_by_key(|it| it.tokens);
            Vec::from_iter(largest.map(|it| it.session))
        }
        _ if flags.auto || flags.comparison != Comparison::Note => vec![selector.resolve()?],
        _ => {
            return Err(cli::usage(
                "benchmark takes a session and a note, or --auto, --sweep, --switch or --levers",
            ));
        }
    };
    ensure!(!sessions.is_empty(), "there is no session to compare");
    let (store, notes) = (Store(home), Store(home).all());
    let trial = |session: LogFile| {
        let own = notes.iter().find(|note| note.session == session.id);
        let note = match (&flags.note, own) {
            (Some(name), _) => match notes.iter().find(|note| note.id.as_str() == name) {
                Some(note) => note.body.clone(),
                None => fs_err::read_to_string(name)
                    .with_context(|| format!("{name} is neither a note's id nor a file"))?,
            },
            (None, Some(note)) => note.body.clone(),
            (None, None) => {
                handoff::extract(store, store.new_id(), &session, None, &session.story()?, None)?
                    .body
            }
        };
        let usual = match session.host.benchmark_model() {
            Some(model) => Some(model.to_owned()),
            None => session.open()?.read(Depth::Latest)?.model,
        };
        let model = env("OCT_BENCH_MODEL").or(usual).context("set OCT_BENCH_MODEL")?;
        let floor = compaction::floor(session.open()?.first_prompt()?, None);
        Ok(Trial {
            tokens: size(&session).context("the session has no response yet")?,
            floor,
            session,
            model,
            note: octet_secrets::mask(&note).0,
        })
    };
    sessions.into_iter().map(trial).collect()
}

fn size(session: &LogFile) -> Option<u64> {
    session.open().ok()?.read(Depth::Latest).ok()?.tokens
}

/// The sessions that a host can still resume, the newest first.
fn usable(selector: &Selector, flags: &Flags) -> Result<impl Iterator<Item = Candidate>> {
    let can_resume = |it: &LogFile| {
        it.header().is_ok_and(|head| {
            !head.origin.is_subagent && head.project.is_some_and(|folder| folder.is_dir())
        })
    };
    let host = selector.host.or(flags.sweep.map(|_| Host::default()));
    let all = find::all(host)?.into_iter().filter(can_resume);
    Ok(all.filter_map(|session| Some(Candidate { tokens: size(&session)?, session })))
}

/// The sessions nearest to sizes that are evenly spaced on a log scale.
fn spread(mut all: Vec<Candidate>, wanted: usize) -> Vec<LogFile> {
    all.sort_by_key(|it| it.tokens);
    let level = |it: &Candidate| (it.tokens as f64).ln_1p();
    let (low, high) = (all.first().map_or(0.0, level), all.last().map_or(0.0, level));
    let pick = |step: usize| {
        let target = low + (high - low) * step as f64 / (wanted - 1).max(1) as f64;
        let nearest = (0..all.len()).min_by(|a, b| {
            (level(&all[*a]) - target).abs().total_cmp(&(level(&all[*b]) - target).abs())
        })?;
        Some(all.remove(nearest).session)
    };
    (0..wanted).map_while(pick).collect()
}

/// As if nothing were cached. A family's name stands for its newest model.
pub fn estimate(trial: &Trial, consultant: Option<&str>, prices: &Prices) -> Option<f64> {
    let price =
        |name: &str| -> Option<Model> { prices.find(name).or_else(|| prices.newest_of(name)) };
    let cold = |model, tokens| {
        let (price, like) = (price(model)?, Usage::default());
        Some(
            price.cold_cost(tokens, CacheLife::Long, &like)?
                + price.cost(&Usage { output: 1000, ..like })?,
        )
    };
    let small = trial.floor + trial.note.len() as u64 / 3;
    match consultant {
        None => Some(cold(&trial.model, trial.tokens)? + cold(&trial.model, small)?),
        Some(other) => Some(
            cold(other, trial.tokens)?
                + cold(other, small)?
                + 3.0 * cold(&trial.model, trial.tokens)?,
        ),
    }
}

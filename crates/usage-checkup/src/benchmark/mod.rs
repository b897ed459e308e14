//! `benchmark`: paid comparisons through the real host. The session itself is only ever forked.

mod levers;
mod turn;

use anyhow::{Context, Result, ensure};
use octet_cli as cli;
use octet_common::{
    Dollars, Home, env,
    settings::{Settings, catalog},
    text::{clip, count},
};
use octet_host::{Host, headless::Start};
use octet_notes::{Store, handoff};
use octet_policy::compaction;
use octet_pricing::{CacheLife, Model, Prices, Usage};
use octet_session::{LogFile, Selector, find, prices};
use octet_transcript::Depth;
use serde_json::json;

use self::turn::Turn;
use crate::{
    options::Options,
    table::{Cell, Page, Table},
};

const QUESTION: &str =
    "Without using any tool: in three sentences, what is the task, and what is the next step?";
const BRIEF: &str = "Without using any tool: write a neutral brief of at most one page on the task and its open question, for someone who has seen none of this.";
const THANKS: &str = "Without using any tool: say in one sentence whether you agree.";

/// `--auto` takes the largest of so many.
const RECENT_SESSIONS: usize = 20;

struct Trial {
    session: LogFile,
    tokens: u64,
    floor: u64,
    model: String,
    note: String,
}

pub fn run(home: &Home, settings: &Settings, options: &Options) -> Result<Page> {
    let (trials, prices) = (trials(home, options)?, prices(settings));
    let consultant = options.switch.then(|| settings.get(&catalog::CONSULT_MODEL));
    ensure!(
        consultant.is_none() || trials[0].session.host.can_choose_subagent_model(),
        "--switch is for Claude Code"
    );
    ensure!(!options.levers || trials[0].session.host.has_mods(), "--levers is for Claude Code");
    // The levers send the whole context about as often as a switch to the same model would.
    let other =
        |trial: &Trial| if options.levers { Some(trial.model.clone()) } else { consultant.clone() };
    let estimate = trials
        .iter()
        .map(|trial| estimate(trial, other(trial).as_deref(), &prices))
        .sum::<Option<f64>>();
    let price = estimate
        .map_or("an unknown amount".into(), |usd| format!("about {} at list price", Dollars(usd)));
    let (sessions, model) = (count(trials.len() as u64, "session"), &trials[0].model);
    cli::confirm(
        &format!("This makes real requests for {sessions} on {model}, and costs {price}."),
        options.yes,
    )?;

    let names = if options.switch { ["switch", "consult"] } else { ["resume", "wake"] };
    let question = options.words.get(2).map_or(QUESTION, String::as_str);
    if options.levers {
        return levers::run(&trials[0], question, &prices);
    }
    let (mut rows, mut json, mut notes) = (Vec::new(), Vec::new(), Vec::new());
    for trial in &trials {
        let id = trial.session.id.as_ref().context("the session has no id")?;
        let (own, forked) = (trial.model.as_str(), Start::Fork(id.as_str()));
        let ask = |model, start, prompt: &str| {
            Turn { like: &trial.session, model, start, variable: "OCTET_OFF" }.ask(prompt, &prices)
        };
        let arms = match &consultant {
            None => [
                vec![ask(own, forked, question)?],
                vec![ask(own, Start::Fresh, &format!("{}\n\n{question}", trial.note))?],
            ],
            Some(other) => {
                let (there, brief) = (ask(other, forked, question)?, ask(own, forked, BRIEF)?);
                let verdict = ask(other, Start::Fresh, &format!("{}\n\n{question}", brief.answer))?;
                let back = ask(own, Start::Resume(&there.session), THANKS)?;
                let relayed = ask(
                    own,
                    Start::Resume(&brief.session),
                    &format!("{}\n\n{THANKS}", verdict.answer),
                )?;
                [vec![there, back], vec![brief, verdict, relayed]]
            }
        };
        let [old, new] =
            arms.each_ref().map(|arm| arm.iter().map(|it| it.usd).sum::<Option<f64>>());
        let short = trial.session.host.short_id(id);
        rows.push(vec![
            Cell::text(short),
            Cell::Tokens(trial.tokens),
            Cell::Usd(old),
            Cell::Usd(new),
            Cell::Usd(old.zip(new).map(|(old, new)| old - new)),
        ]);
        let mut row = json!({"session": id, "context_tokens": trial.tokens, "model": own});
        for ((name, arm), usd) in names.iter().zip(&arms).zip([old, new]) {
            let answer = &arm[arm.len() - 1].answer;
            row[name] = json!({"usd": usd, "tokens": arm.iter().map(|it| it.usage.total()).sum::<u64>(), "answer": answer});
            notes.push(format!("{short}, {name}: {}", clip(answer, 400)));
        }
        json.push(row);
    }
    notes.push(
        "The tokens are the host's own counts, at list price. Judge the answers yourself.".into(),
    );
    Ok(Page {
        tables: vec![Table::new(&["session", "context", names[0], names[1], "saved"], rows)],
        notes,
        json: json.into(),
    })
}

fn trials(home: &Home, options: &Options) -> Result<Vec<Trial>> {
    let sessions = match (options.words.first(), options.sweep) {
        (Some(id), _) => {
            vec![Selector { session: Some(id.parse()?), ..options.selector.clone() }.resolve()?]
        }
        (None, Some(wanted)) => spread(usable(options)?.collect(), wanted),
        _ if options.auto && !options.selector.is_definite() => {
            let largest = usable(options)?.take(RECENT_SESSIONS).max_by_key(|(size, _)| *size);
            Vec::from_iter(largest.map(|(_, session)| session))
        }
        _ if options.auto || options.switch || options.levers => vec![options.selector.resolve()?],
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
        let note = match (options.words.get(1), own) {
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
        let usual = if session.host == Host::Claude {
            Some("sonnet".into())
        } else {
            session.open()?.read(Depth::Latest)?.model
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

/// The sessions that a host can still resume, each with its size, the newest first.
fn usable(options: &Options) -> Result<impl Iterator<Item = (u64, LogFile)>> {
    let can_resume = |it: &LogFile| {
        it.header().is_ok_and(|head| {
            !head.origin.is_subagent && head.project.is_some_and(|folder| folder.is_dir())
        })
    };
    let host = options.selector.host.or(options.sweep.map(|_| Host::default()));
    let all = find::all(host)?.into_iter().filter(can_resume);
    Ok(all.filter_map(|session| Some((size(&session)?, session))))
}

/// The sessions nearest to sizes that are evenly spaced on a log scale.
fn spread(mut all: Vec<(u64, LogFile)>, wanted: usize) -> Vec<LogFile> {
    all.sort_by_key(|(size, _)| *size);
    let level = |(size, _): &(u64, LogFile)| (*size as f64).ln_1p();
    let (low, high) = (all.first().map_or(0.0, level), all.last().map_or(0.0, level));
    let pick = |step: usize| {
        let target = low + (high - low) * step as f64 / (wanted - 1).max(1) as f64;
        let nearest = (0..all.len()).min_by(|a, b| {
            (level(&all[*a]) - target).abs().total_cmp(&(level(&all[*b]) - target).abs())
        })?;
        Some(all.remove(nearest).1)
    };
    (0..wanted).map_while(pick).collect()
}

/// As if nothing were cached. A family's name stands for its newest model.
fn estimate(trial: &Trial, consultant: Option<&str>, prices: &Prices) -> Option<f64> {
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

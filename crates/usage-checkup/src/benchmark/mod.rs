//! `benchmark`: paid comparisons through the real host. The session itself is only ever forked.

mod levers;
mod trial;
mod turn;

use anyhow::{Context, Result, ensure};
use octet_cli as cli;
use octet_cli::{Cell, Page, Table, Tabular};
use octet_common::{
    Dollars, SessionId,
    settings::catalog,
    text::{clip, count},
};
use octet_host::{Host, headless::Start};
use octet_pricing::Prices;
use octet_replay::Own;
use octet_session::{Selector, prices};
use serde::{Serialize, Serializer};

pub use self::trial::Flags;
use self::{
    trial::{Comparison, Trial},
    turn::{Reply, Turn},
};

const QUESTION: &str =
    "Without using any tool: in three sentences, what is the task, and what is the next step?";
const BRIEF: &str = "Without using any tool: write a neutral brief of at most one page on the task and its open question, for someone who has seen none of this.";
const THANKS: &str = "Without using any tool: say in one sentence whether you agree.";

#[derive(Serialize)]
#[serde(untagged)]
pub enum Benchmark {
    Sessions(Vec<Row>),
    Levers(levers::Checked),
}

#[derive(Serialize)]
pub struct Row {
    session: SessionId,
    context_tokens: u64,
    model: String,
    /// The usual way, and then Octet's.
    #[serde(flatten, serialize_with = "by_name")]
    arms: [Arm; 2],
    #[serde(skip)]
    host: Host,
}

#[derive(Serialize)]
struct Arm {
    #[serde(skip)]
    name: &'static str,
    usd: Option<f64>,
    tokens: u64,
    answer: String,
}

fn by_name<S: Serializer>(arms: &[Arm; 2], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(arms.iter().map(|arm| (arm.name, arm)))
}

impl Arm {
    fn of(name: &'static str, replies: &[Reply]) -> Arm {
        Arm {
            name,
            usd: replies.iter().map(|it| it.usd).sum(),
            tokens: replies.iter().map(|it| it.usage.total()).sum(),
            answer: replies[replies.len() - 1].answer.clone(),
        }
    }
}

pub fn run(own: Own, selector: &Selector, flags: &Flags) -> Result<Benchmark> {
    let (trials, prices) = (trial::choose(own.home, selector, flags)?, prices(own.settings));
    let first = &trials[0];
    let other_model = match flags.comparison {
        Comparison::Note => None,
        Comparison::Switch => {
            ensure_able(first, "--switch", |host| host.can_choose_subagent_model())?;
            Some(own.settings.get(&catalog::CONSULT_MODEL))
        }
        // The levers send the whole context about as often as a switch to the same model would.
        Comparison::Levers => {
            ensure_able(first, "--levers", |host| host.has_mods())?;
            Some(first.model.clone())
        }
    };
    let other_model = other_model.as_deref();
    let estimate: Option<f64> =
        trials.iter().map(|it| trial::estimate(it, other_model, &prices)).sum();
    let price = estimate
        .map_or("an unknown amount".into(), |usd| format!("about {} at list price", Dollars(usd)));
    let (sessions, model) = (count(trials.len() as u64, "session"), &first.model);
    cli::confirm(
        &format!("This makes real requests for {sessions} on {model}, and costs {price}."),
        flags.yes,
    )?;

    let question = flags.question.as_deref().unwrap_or(QUESTION);
    if flags.comparison == Comparison::Levers {
        return levers::run(first, question, &prices).map(Benchmark::Levers);
    }
    let rows = trials.iter().map(|trial| compare(trial, other_model, question, &prices));
    rows.collect::<Result<_>>().map(Benchmark::Sessions)
}

fn ensure_able(trial: &Trial, flag: &str, is_able: fn(&Host) -> bool) -> Result<()> {
    let able = Vec::from_iter(Host::ALL.into_iter().filter(is_able).map(|host| host.name()));
    ensure!(is_able(&trial.session.host), "{flag} is for {}", able.join(" and "));
    Ok(())
}

fn compare(
    trial: &Trial,
    consultant: Option<&str>,
    question: &str,
    prices: &Prices,
) -> Result<Row> {
    let id = trial.session.id.as_ref().context("the session has no id")?;
    let (own, forked) = (trial.model.as_str(), Start::Fork(id.as_str()));
    let ask = |model, start, prompt: &str| {
        Turn { like: &trial.session, model, start, variable: "OCTET_OFF" }.ask(prompt, prices)
    };
    let arms = match consultant {
        None => [
            Arm::of("resume", &[ask(own, forked, question)?]),
            Arm::of("wake", &[ask(own, Start::Fresh, &format!("{}\n\n{question}", trial.note))?]),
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
            [Arm::of("switch", &[there, back]), Arm::of("consult", &[brief, verdict, relayed])]
        }
    };
    let (session, host) = (id.clone(), trial.session.host);
    Ok(Row { session, context_tokens: trial.tokens, model: own.to_owned(), arms, host })
}

impl Tabular for Benchmark {
    fn page(&self) -> Page {
        let rows = match self {
            Benchmark::Sessions(rows) => rows,
            Benchmark::Levers(checked) => return checked.page(),
        };
        let [old, new] = &rows[0].arms;
        let mut table = Table::new(&["session", "context", old.name, new.name, "saved"], []);
        let mut notes = Vec::new();
        for row in rows {
            let (short, [old, new]) = (row.host.short_id(&row.session), &row.arms);
            table.rows.push(vec![
                Cell::text(short),
                Cell::Tokens(row.context_tokens),
                Cell::Usd(old.usd),
                Cell::Usd(new.usd),
                Cell::Usd(old.usd.zip(new.usd).map(|(old, new)| old - new)),
            ]);
            notes.extend(
                [old, new].map(|it| format!("{short}, {}: {}", it.name, clip(&it.answer, 400))),
            );
        }
        notes.push(
            "The tokens are the host's own counts, at list price. Judge the answers yourself."
                .into(),
        );
        Page { tables: vec![table], notes }
    }
}

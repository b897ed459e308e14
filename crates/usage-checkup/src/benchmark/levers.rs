//! `benchmark --levers`: what only a real model and a real cache can say about the replay's assumptions.

use anyhow::{Context, Result};
use octet_cli::{Cell, Page, Table};
use octet_common::{SessionId, Tokens, text::clip};
use octet_host::headless::Start;
use octet_policy::warm;
use octet_pricing::Prices;
use octet_replay::assumptions::USUAL;
use octet_transcript::Payer;
use serde::Serialize;

use super::{
    trial::Trial,
    turn::{Reply, Turn},
};

/// With this set, the mod follows the answer with one request that keeps the cache warm.
const KEEP_WARM_ONCE: &str = "OCTET_BENCHMARK_KEEP_WARM";
/// The mod answers a compaction with these instructions by a shed.
const SHED: &str = "/compact octet:shed";

#[derive(Serialize)]
pub struct Checked {
    session: SessionId,
    checks: Vec<Check>,
    keep_warm_hit: Option<bool>,
    answers: Vec<Answer>,
}

/// In tokens.
#[derive(Serialize)]
struct Check {
    check: &'static str,
    assumed: Option<u64>,
    measured: Option<u64>,
}

#[derive(Serialize)]
struct Answer {
    context: &'static str,
    answer: Option<String>,
}

/// Asks the same question of three forks: one as it is, one compacted and one shed.
pub fn run(trial: &Trial, question: &str, prices: &Prices) -> Result<Checked> {
    let id = trial.session.id.as_ref().context("the session has no id")?;
    let ask = |start, variable, prompt: &str| {
        Turn { like: &trial.session, model: &trial.model, start, variable }.ask(prompt, prices)
    };
    let fork = Start::Fork(id.as_str());
    let whole = ask(fork, KEEP_WARM_ONCE, question)?;
    let compaction = ask(fork, "OCTET_OFF", "/compact")?;
    let compacted = ask(Start::Resume(&compaction.session), "OCTET_OFF", question)?;
    // A keep-warm request shows that the mod runs. Without it, the shed would be a paid summary.
    let keep_warm = whole.first(Payer::KeepWarm);
    let shedding = keep_warm.map(|_| ask(fork, "OCTET_BENCHMARK", SHED)).transpose()?;
    let shed = shedding
        .as_ref()
        .map(|it| ask(Start::Resume(&it.session), "OCTET_OFF", question))
        .transpose()?;

    let size = |reply: &Reply| reply.first(Payer::Main).map(|usage| usage.prompt());
    let summary = compaction.first(Payer::Compaction).map(|usage| usage.output);
    let still_cached = compacted.first(Payer::Main).map(|usage| usage.cache_read);
    let was_hit =
        keep_warm.zip(size(&whole)).map(|(usage, size)| warm::was_hit(usage.cache_read, size));
    let regrown = trial.floor + USUAL.summary + USUAL.reread;
    let cached = (trial.floor as f64 * USUAL.cached) as u64;
    let read = keep_warm.map(|usage| usage.cache_read);
    let check = |check, assumed, measured| Check { check, assumed, measured };
    let checks = vec![
        check("a compaction's summary", Some(USUAL.summary), summary),
        check("the context after it, and after all re-reads", Some(regrown), size(&compacted)),
        check("of that, still cached", Some(cached), still_cached),
        check("the context after a shed", None, shed.as_ref().and_then(size)),
        check("read from the cache by a keep-warm request", size(&whole), read),
    ];
    let answers = vec![
        Answer { context: "as it is", answer: Some(whole.answer) },
        Answer { context: "compacted", answer: Some(compacted.answer) },
        Answer { context: "shed", answer: shed.map(|reply| reply.answer) },
    ];
    Ok(Checked { session: id.clone(), checks, keep_warm_hit: was_hit, answers })
}

impl Checked {
    pub fn page(&self) -> Page {
        let cell = |tokens: Option<u64>| {
            Cell::text(tokens.map_or("-".into(), |tokens| Tokens(tokens).to_string()))
        };
        let row = |it: &Check| vec![Cell::text(it.check), cell(it.assumed), cell(it.measured)];
        let table = Table::new(&["tokens", "assumed", "measured"], self.checks.iter().map(row));

        let quoted =
            |it: &Answer| Some(format!("{}: {}", it.context, clip(it.answer.as_ref()?, 400)));
        let mut notes = Vec::from_iter(self.answers.iter().filter_map(quoted));
        notes.push(match self.keep_warm_hit {
            Some(true) => "Keeping the cache warm works with this model and account.",
            Some(false) => "The keep-warm request missed the cache. Leave cache-age-gate.keep_warm at 0.",
            None => "No keep-warm request was answered, so no shed was tried either. octet doctor tells whether the mod runs.",
        }.into());
        notes.push("One answer cannot show what a model reads again later; usage-checkup savings counts that after a tune. Judge the answers yourself.".into());
        Page { tables: vec![table], notes }
    }
}

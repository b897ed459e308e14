//! `benchmark --levers`: what only a real model and a real cache can say about the replay's assumptions.

use anyhow::{Context, Result};
use octet_common::{Tokens, text::clip};
use octet_host::headless::Start;
use octet_policy::warm;
use octet_pricing::Prices;
use octet_transcript::Payer;
use serde_json::json;

use super::{
    Trial,
    turn::{Reply, Turn},
};
use crate::{
    replay::assumptions::USUAL,
    table::{Cell, Page, Table},
};

/// With this set, the mod follows the answer with one request that keeps the cache warm.
const KEEP_WARM_ONCE: &str = "OCTET_BENCHMARK_KEEP_WARM";
/// The mod answers a compaction with these instructions by a shed.
const SHED: &str = "/compact octet:shed";

/// Asks the same question of three forks: one as it is, one compacted and one shed.
pub fn run(trial: &Trial, question: &str, prices: &Prices) -> Result<Page> {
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
    let checks = [
        ("a compaction's summary", Some(USUAL.summary), summary),
        (
            "the context after it, and after all re-reads",
            Some(trial.floor + USUAL.summary + USUAL.reread),
            size(&compacted),
        ),
        ("of that, still cached", Some((trial.floor as f64 * USUAL.cached) as u64), still_cached),
        ("the context after a shed", None, shed.as_ref().and_then(size)),
        (
            "read from the cache by a keep-warm request",
            size(&whole),
            keep_warm.map(|usage| usage.cache_read),
        ),
    ];
    let cell = |tokens: Option<u64>| {
        Cell::text(tokens.map_or("-".into(), |tokens| Tokens(tokens).to_string()))
    };
    let rows = checks
        .map(|(name, assumed, measured)| vec![Cell::text(name), cell(assumed), cell(measured)]);

    let answers =
        [("as it is", Some(&whole)), ("compacted", Some(&compacted)), ("shed", shed.as_ref())];
    let mut notes = Vec::from_iter(
        answers
            .iter()
            .filter_map(|(name, reply)| Some(format!("{name}: {}", clip(&(*reply)?.answer, 400)))),
    );
    notes.push(match was_hit {
        Some(true) => "Keeping the cache warm works with this model and account.",
        Some(false) => "The keep-warm request missed the cache. Leave cache-age-gate.keep_warm at 0.",
        None => "No keep-warm request was answered, so no shed was tried either. octet doctor tells whether the mod runs.",
    }.into());
    notes.push("One answer cannot show what a model reads again later; usage-checkup savings counts that after a tune. Judge the answers yourself.".into());
    let json = json!({
        "session": id,
        "checks": checks.map(|(name, assumed, measured)| json!({"check": name, "assumed": assumed, "measured": measured})),
        "keep_warm_hit": was_hit,
        "answers": answers.map(|(name, reply)| json!({"context": name, "answer": reply.map(|it| &it.answer)})),
    });
    Ok(Page { tables: vec![Table::new(&["tokens", "assumed", "measured"], rows)], notes, json })
}

//! LiteLLM's `model_prices_and_context_window.json`, which has only today's prices.
//!
//! A key is a kind of token, then perhaps the size of a long prompt, then perhaps a service tier.

use octet_common::Timestamp;
use octet_pricing::{Speed, canonical_id};
use serde_json::{Map, Value};

use super::{Figure, Kind, List, MILLION, PROVIDERS, Request};

const KINDS: [(&str, Kind); 6] = [
    ("input_cost_per_token", Kind::Input),
    ("output_cost_per_token", Kind::Output),
    ("cache_read_input_token_cost", Kind::CacheRead),
    ("cache_creation_input_token_cost_above_1hr", Kind::WriteLong),
    ("cache_creation_input_token_cost_above_12hr", Kind::WriteLong),
    ("cache_creation_input_token_cost", Kind::WriteShort),
];
const SPEEDS: [(&str, Speed); 5] = [
    ("", Speed::Standard),
    ("_priority", Speed::Fast),
    ("_ultrafast", Speed::Ultrafast),
    ("_flex", Speed::Flex),
    ("_batches", Speed::Batch),
];
const TEXT_MODES: [&str; 2] = ["chat", "responses"];

pub fn read(models: &Map<String, Value>, now: Timestamp) -> List {
    let mut list = List::new();
    for (name, model) in models {
        let is_among = |key, names: [&str; 2]| names.iter().any(|name| model[key] == *name);
        let id = canonical_id(name);
        // A model's own entry beats those of its dated snapshots.
        let is_first = *name == id || !list.contains_key(&id);
        if is_among("litellm_provider", PROVIDERS) && is_among("mode", TEXT_MODES) && is_first {
            list.insert(id, figures(model, now));
        }
    }
    list
}

fn figures(model: &Value, now: Timestamp) -> Vec<Figure> {
    let figure =
        |request, each: f64| Figure { period: now..now, request, usd: each * MILLION as f64 };
    let mut figures = Vec::new();
    for (key, value) in model.as_object().into_iter().flatten() {
        figures
            .extend(request(key).zip(value.as_f64()).map(|(request, each)| figure(request, each)));
    }
    // Anthropic's fast mode and its US-only inference are given as multipliers.
    let input = Request { kind: Kind::Input, speed: Speed::Standard, us_only: false, above: None };
    let modes = [
        ("fast", Request { speed: Speed::Fast, ..input }),
        ("us", Request { us_only: true, ..input }),
    ];
    for (key, request) in modes {
        let factors = [&model["provider_specific_entry"][key], &model["input_cost_per_token"]];
        let each: Option<f64> = factors.into_iter().map(Value::as_f64).product();
        figures.extend(each.map(|each| figure(request, each)));
    }
    figures
}

/// `None` for a key that is no price of text tokens.
fn request(key: &str) -> Option<Request> {
    let (rest, kind) =
        KINDS.iter().find_map(|(start, kind)| Some((key.strip_prefix(start)?, *kind)))?;
    let (above, rest) = match rest.strip_prefix("_above_").and_then(|it| it.split_once("k_tokens"))
    {
        Some((thousands, rest)) => (Some(thousands.parse::<u64>().ok()? * 1000), rest),
        None => (None, rest),
    };
    let (_, speed) = SPEEDS.into_iter().find(|(ending, _)| *ending == rest)?;
    Some(Request { kind, speed, us_only: false, above })
}

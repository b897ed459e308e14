//! `cargo xtask prices`: the price table against a public list.
//!
//! A list is read as single [`Figure`]s, and Octet prices a request for each. So multipliers, dates and
//! the prices of long prompts are compared by what they come to, however the list writes them.

mod genai;
mod litellm;
mod python;

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    ops::Range,
    path::Path,
};

use anyhow::{Context, Result, ensure};
use octet_cli::{self as cli, Arguments};
use octet_common::{Timestamp, files, text::count};
use octet_pricing::{Prices, Speed, Usage};
use serde_json::Value;

pub const ABOUT: &str = "Compare the price table with LiteLLM's or genai-prices' list, and print what is missing or differs";

/// The lists also have the prices of resellers.
const PROVIDERS: [&str; 2] = ["anthropic", "openai"];
const MILLION: u64 = 1_000_000;
/// In dollars per million tokens. It allows for a multiplier such as 1.818182.
const TOLERANCE: f64 = 1e-5;

/// By the canonical id of the model.
type List = BTreeMap<String, Vec<Figure>>;

/// One price of a list.
#[derive(Clone)]
struct Figure {
    period: Range<Timestamp>,
    request: Request,
    /// Per million tokens.
    usd: f64,
}

#[derive(Clone, Copy, PartialEq)]
struct Request {
    kind: Kind,
    speed: Speed,
    us_only: bool,
    /// The prompt is just over this size. With `None` it is short.
    above: Option<u64>,
}

/// In the order of [`Usage::counts`].
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Input,
    CacheRead,
    WriteShort,
    WriteLong,
    Output,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let path = Path::new(arguments.operand().context("name the file that has the list")?);
    let text = files::read_text(path)?.with_context(|| format!("{} is missing", path.display()))?;
    let list = read(&text, Timestamp::now()).with_context(|| {
        format!("{} is not a price list of LiteLLM or genai-prices", path.display())
    })?;
    cli::print(&compare(&list).join("\n"))
}

fn read(text: &str, now: Timestamp) -> Result<List> {
    let is_json = text.trim_start().starts_with(['{', '[']);
    let data = if is_json { serde_json::from_str(text)? } else { python::list("providers", text)? };
    let list = match data {
        Value::Object(models) => litellm::read(&models, now),
        providers => genai::read(serde_json::from_value(providers)?)?,
    };
    ensure!(!list.is_empty(), "it has no model of Anthropic or OpenAI");
    Ok(list)
}

/// A line for each figure that differs, and then those that sum up.
fn compare(list: &List) -> Vec<String> {
    let ours = Prices::listed_ids();
    let (shared, missing): (Vec<_>, Vec<_>) =
        list.keys().map(String::as_str).partition(|id| ours.contains(id));
    let figures = shared.iter().flat_map(|id| list[*id].iter().map(move |figure| (*id, figure)));
    let mut lines = Vec::from_iter(figures.clone().filter_map(|(id, it)| difference(id, it)));
    let summary = format!(
        "Compared {} of {}, of which {} differ.",
        count(figures.count() as u64, "figure"),
        count(shared.len() as u64, "model"),
        lines.len()
    );
    let unlisted = Vec::from_iter(ours.into_iter().filter(|id| !list.contains_key(*id)));
    for (heading, ids) in [("Missing from the table", missing), ("Not in the list", unlisted)] {
        lines.extend((!ids.is_empty()).then(|| format!("{heading}: {}", ids.join(" "))));
    }
    lines.push(summary);
    lines
}

/// At the start of its period, or at a change that the table has within it.
fn difference(id: &str, Figure { period, request, usd }: &Figure) -> Option<String> {
    let schedule = Prices::default().schedule(id);
    let changes = schedule.changes().filter(|time| period.contains(time));
    BTreeSet::from_iter(changes.chain([period.start])).into_iter().find_map(|time| {
        let prompt = request.above.map_or(0, |size| size + 1);
        let ours = schedule.at(time)?.cost_of_several(&request.usage(), prompt);
        if ours.is_some_and(|ours| (ours - usd).abs() < TOLERANCE) {
            return None;
        }
        let day =
            if time.millis() > 0 { format!(" on {}", time.utc().date()) } else { String::new() };
        let shown = |usd: f64| format!("${}", (usd * 1e6).round() / 1e6);
        let (listed, ours) = (shown(*usd), ours.map_or("no price".into(), shown));
        Some(format!("{id}{day}, {request}: the list has {listed}, and the table has {ours}"))
    })
}

impl Request {
    fn usage(self) -> Usage {
        let mut counts = [0; 5];
        counts[self.kind as usize] = MILLION;
        Usage { speed: self.speed, us_only: self.us_only, ..Usage::default() }.with_counts(counts)
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.kind {
            Kind::Input => "input",
            Kind::CacheRead => "cache_read",
            Kind::WriteShort => "write_short",
            Kind::WriteLong => "write_long",
            Kind::Output => "output",
        })?;
        if !self.speed.is_standard() {
            write!(f, ", {}", format!("{:?}", self.speed).to_lowercase())?;
        }
        if self.us_only {
            f.write_str(", us_only")?;
        }
        self.above.map_or(Ok(()), |size| write!(f, ", above {size} tokens"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn lines(text: &str) -> Vec<String> {
        let mut lines = compare(&read(text, "2026-09-15T12:00:00Z".parse().unwrap()).unwrap());
        lines.retain(|line| !line.starts_with("Not in the list"));
        lines
    }

    #[test]
    fn litellms_list_is_held_against_todays_prices() {
        let list = json!({
            "gpt-5.6-sol": {
                "litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 4e-6,
                "output_cost_per_token_above_272k_tokens_flex": 16e-6, "input_cost_per_token_ultrafast": 24e-6,
            },
            "gpt-9": {"litellm_provider": "openai", "mode": "responses", "input_cost_per_token": 1e-6},
            "resold/gpt-5.5": {"litellm_provider": "resold", "mode": "chat", "input_cost_per_token": 1},
        });
        let expected = [
            "gpt-5.6-sol on 2026-09-15, output, flex, above 272000 tokens: the list has $16, and the table has $15",
            "gpt-5.6-sol on 2026-09-15, input, ultrafast: the list has $24, and the table has no price",
            "Missing from the table: gpt-9",
            "Compared 3 figures of 1 model, of which 2 differ.",
        ];
        assert_eq!(lines(&list.to_string()), expected);
    }

    #[test]
    fn a_change_on_another_day_shows_in_both_forms_of_genai_prices() {
        let package = r#"
providers: list[Provider] = [
    Provider(id='openai', name="It's \"ours\"", models=[
        ModelInfo(id='o3', match=ClauseEquals(equals='o3'), deprecated=True, prices=[
            ConditionalPrice(prices=ModelPrice(input_mtok=Decimal('10'))),
            ConditionalPrice(
                constraint=StartDateConstraint(start_date=datetime.date(2025, 7, 1)),
                prices=ModelPrice(input_mtok=Decimal('2')),
            ),
        ], price_variants=[PriceVariant(when={'service_tier': 'default'}, prices=ModelPrice())]),
    ]),
]"#;
        let published = json!([{"id": "openai", "models": [{"id": "o3", "match": {"equals": "o3"}, "prices": [
            {"prices": {"input_mtok": 10}},
            {"constraint": {"start_date": "2025-07-01"}, "prices": {"input_mtok": 2}},
        ]}]}]);
        for text in [package, &published.to_string()] {
            let differs = "o3 on 2025-06-10, input: the list has $10, and the table has $2";
            assert_eq!(lines(text)[0], differs);
        }
    }

    #[test]
    fn what_is_no_list_is_refused() {
        for text in
            ["", "{}", "[1]", "model,price", "\nproviders = [Provider(id='", "\nproviders = [(]"]
        {
            assert!(read(text, Timestamp::from_unix(0)).is_err(), "{text}");
        }
    }
}

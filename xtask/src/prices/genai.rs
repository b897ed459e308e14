//! The list of genai-prices, which has each model's prices of all days.

use anyhow::Result;
use octet_common::Timestamp;
use octet_pricing::{Prices, Speed, canonical_id};
use serde::Deserialize;
use serde_json::Value;

use super::{Figure, Kind, List, PROVIDERS, Request};

/// Just over this size, a prompt is above any model's threshold for the long price.
const LONG_PROMPT: u64 = 500_000;

#[derive(Deserialize)]
pub struct Provider {
    id: String,
    /// They are read only for the providers that count.
    models: Value,
}

#[derive(Deserialize)]
struct Model {
    id: String,
    r#match: Match,
    prices: Standard,
    price_variants: Option<Vec<Conditional>>,
}

/// The names that a model goes by. Patterns are left aside.
#[derive(Deserialize)]
struct Match {
    equals: Option<String>,
    #[serde(default, alias = "or_")]
    or: Vec<Match>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Standard {
    Dated(Vec<Conditional>),
    Constant(Box<Rates>),
}

#[derive(Deserialize)]
struct Conditional {
    #[serde(default)]
    when: When,
    constraint: Option<Constraint>,
    prices: Rates,
}

#[derive(Default, PartialEq, Deserialize)]
struct When {
    #[serde(alias = "speed", alias = "processing")]
    service_tier: Option<Tier>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Tier {
    Fast,
    Priority,
    Ultrafast,
    Flex,
    Batch,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Constraint {
    start_date: Option<String>,
}

#[derive(Deserialize)]
struct Rates {
    input_mtok: Option<Rate>,
    cache_read_mtok: Option<Rate>,
    cache_write_mtok: Option<Rate>,
    cache_write_1h_mtok: Option<Rate>,
    output_mtok: Option<Rate>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Rate {
    Flat(f64),
    Stepped { base: f64, tiers: Vec<Step> },
}

#[derive(Clone, Copy, Deserialize)]
struct Step {
    start: u64,
    price: f64,
}

pub fn read(providers: Vec<Provider>) -> Result<List> {
    let (mut list, ours) = (List::new(), Prices::listed_ids());
    for provider in providers.into_iter().filter(|it| PROVIDERS.contains(&&*it.id)) {
        for model in serde_json::from_value::<Vec<Model>>(provider.models)? {
            let mut ids = Vec::from_iter(model.r#match.names().into_iter().map(canonical_id));
            ids.push(canonical_id(model.id.trim_end_matches("-latest")));
            ids.retain(|id| ours.contains(&&**id));
            if ids.is_empty() {
                ids.push(model.id.clone());
            }
            let figures = model.figures()?;
            // Some models come again for a single snapshot.
            ids.into_iter().for_each(|id| _ = list.entry(id).or_insert_with(|| figures.clone()));
        }
    }
    Ok(list)
}

impl Match {
    fn names(&self) -> Vec<&str> {
        self.equals.as_deref().into_iter().chain(self.or.iter().flat_map(Match::names)).collect()
    }
}

impl Model {
    fn figures(self) -> Result<Vec<Figure>> {
        let mut all = match self.prices {
            Standard::Dated(all) => all,
            Standard::Constant(prices) => {
                vec![Conditional { when: When::default(), constraint: None, prices: *prices }]
            }
        };
        let variants = self.price_variants.into_iter().flatten();
        all.extend(variants.filter(|variant| variant.when.service_tier.is_some()));
        let starts = all.iter().map(Conditional::start).collect::<Result<Vec<_>>>()?;

        let mut figures = Vec::new();
        for (price, &start) in all.iter().zip(&starts) {
            let Some(speed) = price.when.speed() else { continue };
            let rivals = all.iter().zip(&starts).filter(|(other, _)| other.when == price.when);
            let end = rivals.map(|(_, start)| *start).filter(|other| *other > start).min();
            let period = start..end.unwrap_or(Timestamp::from_unix(i64::MAX));
            for (kind, rate) in price.prices.by_kind() {
                for Step { start: size, price: usd } in rate.steps(speed) {
                    let above = (size > 0).then_some(size);
                    let request = Request { kind, speed, us_only: false, above };
                    figures.push(Figure { period: period.clone(), request, usd });
                }
            }
        }
        Ok(figures)
    }
}

impl Conditional {
    fn start(&self) -> Result<Timestamp> {
        let day = self.constraint.as_ref().and_then(|it| it.start_date.as_deref());
        Ok(format!("{}T00:00:00Z", day.unwrap_or("1970-01-01")).parse()?)
    }
}

impl When {
    fn speed(&self) -> Option<Speed> {
        match self.service_tier {
            None => Some(Speed::Standard),
            Some(Tier::Fast | Tier::Priority) => Some(Speed::Fast),
            Some(Tier::Ultrafast) => Some(Speed::Ultrafast),
            Some(Tier::Flex) => Some(Speed::Flex),
            Some(Tier::Batch) => Some(Speed::Batch),
            Some(Tier::Other) => None,
        }
    }
}

impl Rates {
    fn by_kind(&self) -> impl Iterator<Item = (Kind, &Rate)> {
        let all = [
            (Kind::Input, &self.input_mtok),
            (Kind::CacheRead, &self.cache_read_mtok),
            (Kind::WriteShort, &self.cache_write_mtok),
            (Kind::WriteLong, &self.cache_write_1h_mtok),
            (Kind::Output, &self.output_mtok),
        ];
        all.into_iter().filter_map(|(kind, rate)| Some((kind, rate.as_ref()?)))
    }
}

impl Rate {
    /// A flat standard price holds for a long prompt too. Of another tier, the list may just not say.
    fn steps(&self, speed: Speed) -> Vec<Step> {
        match *self {
            Rate::Flat(price) if speed.is_standard() => {
                vec![Step { start: 0, price }, Step { start: LONG_PROMPT, price }]
            }
            Rate::Flat(price) => vec![Step { start: 0, price }],
            Rate::Stepped { base, ref tiers } => {
                [Step { start: 0, price: base }].into_iter().chain(tiers.iter().copied()).collect()
            }
        }
    }
}

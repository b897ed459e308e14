//! Finding a model's price, in the table and among the user's own.

use anyhow::{Context, Result, bail};
use octet_common::{Timestamp, text::fingerprint};
use serde_json::Value;

use crate::{
    FIELDS, Model, Schedule,
    rows::{self, slots},
    schedule::Dated,
};

/// The compiled-in table and the user's changes to it.
#[derive(Debug, Default)]
pub struct Prices {
    overrides: Vec<Override>,
}

/// The user's figures hold on all days.
#[derive(Debug)]
struct Override {
    /// As the user has spelled it.
    id: String,
    /// In the order of [`FIELDS`].
    figures: [Option<f64>; FIELDS.len()],
}

impl Prices {
    /// Takes `{"MODEL": {"FIELD": number}}`. Fields that are left out keep their listed figure.
    pub fn with_overrides(overrides: &Value) -> Result<Prices> {
        let mut prices = Prices::default();
        for (id, fields) in overrides.as_object().context("prices is not a table of models")? {
            let mut figures = [None; FIELDS.len()];
            let fields =
                fields.as_object().with_context(|| format!("prices.{id} is not a table"))?;
            for (field, value) in fields {
                let spelled = field.to_ascii_lowercase().replace('-', "_");
                let Some(column) = FIELDS.iter().position(|name| *name == spelled) else {
                    bail!("prices.{id}.{field} is not one of {}", FIELDS.join(", "));
                };
                let figure = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
                let figure = figure.filter(|figure| figure.is_finite() && *figure >= 0.0);
                let expected =
                    || format!("prices.{id}.{field} is {value}: expected a number, 0 or more");
                figures[column] = Some(figure.with_context(expected)?);
            }
            prices.overrides.push(Override { id: id.clone(), figures });
        }
        Ok(prices)
    }

    /// It changes whenever any price does.
    pub fn fingerprint(&self) -> String {
        fingerprint(format!("{}{:?}", rows::TABLE, self.overrides).as_bytes())
    }

    /// The models of the table, in order.
    pub fn listed_ids() -> Vec<&'static str> {
        let mut ids = Vec::from_iter(rows::ids());
        ids.dedup();
        ids
    }

    /// What a host most likely means by a family's name, such as `sonnet`. Only for estimates.
    pub fn newest_of(&self, family: &str) -> Option<Model> {
        self.find(Prices::newest_id_of(family)?)
    }

    pub fn newest_id_of(family: &str) -> Option<&'static str> {
        let start = format!("claude-{}-", family.to_lowercase());
        rows::ids().filter(|id| id.starts_with(&start)).max()
    }

    /// Today's price, for a request that is yet to be made.
    pub fn find(&self, id: &str) -> Option<Model> {
        self.find_at(id, None)
    }

    /// The price of a request that was made at this time. One without a time gets today's.
    pub fn find_at(&self, id: &str, time: Option<Timestamp>) -> Option<Model> {
        let canonical = canonical_id(id);
        let has_begun = |since| since <= time.unwrap_or_else(Timestamp::now);
        let row = rows::of(&canonical).take_while(|row| row.since.is_none_or(has_begun)).last();
        self.for_this_user(id, &canonical, row.map(|row| row.model()))
    }

    pub fn schedule(&self, id: &str) -> Schedule {
        let canonical = canonical_id(id);
        let dated = |since, listed| {
            self.for_this_user(id, &canonical, listed).map(|model| Dated { since, model })
        };
        let listed = rows::of(&canonical).filter_map(|row| dated(row.since, Some(row.model())));
        let mut prices = Vec::from_iter(listed);
        if prices.is_empty() {
            prices.extend(dated(None, None));
        }
        Schedule { prices }
    }

    fn for_this_user(&self, id: &str, canonical: &str, listed: Option<Model>) -> Option<Model> {
        let Some(own) = self.overrides.iter().rfind(|it| canonical_id(&it.id) == canonical) else {
            return Some(Model { is_regional: is_regional(id), ..listed? });
        };
        // Nothing says that the user's own model has a discount.
        let mut model =
            listed.unwrap_or(Model { flex: Some(1.0), batch: Some(1.0), ..Model::default() });
        for (slot, figure) in slots(&mut model).into_iter().zip(own.figures) {
            *slot = figure.or(*slot);
        }
        // A price that the user gave for a regional id is the region's already.
        Some(Model { is_regional: is_regional(id) && !is_regional(&own.id), ..model })
    }
}

/// Opus 5.6, whose prices stand for those to come, and weigh the calls of a model that has none.
pub fn stand_in() -> Model {
    Prices::default().find("claude-opus-5-6").expect("it is in the table")
}

/// A model's id without a provider's prefix or version, a date or `[1m]`.
pub fn canonical_id(id: &str) -> String {
    let lower = id.trim().to_ascii_lowercase();
    let mut id = lower.strip_suffix("[1m]").unwrap_or(&lower);
    id = id.rsplit('/').next().unwrap_or(id);
    // Bedrock: us.anthropic.claude-opus-4-6-v1:0. Vertex: claude-opus-4-5@20251101.
    if let Some((_, rest)) = id.rsplit_once("anthropic.").or_else(|| id.rsplit_once("openai.")) {
        id = without_ending(rest, &["-v#:#", "-v#"]);
    }
    id = without_ending(id, &["-########", "@########", "-####-##-##"]);
    // OpenRouter: anthropic/claude-opus-4.5. Only Claude's own ids never have a dot.
    if id.starts_with("claude-") { id.replace('.', "-") } else { id.to_owned() }
}

/// Whether this is one of Bedrock's ids that keep a request in a region, as `global.` does not.
pub fn is_regional(id: &str) -> bool {
    let name = id.rsplit('/').next().unwrap_or(id);
    name.split_once(".anthropic.").is_some_and(|(region, _)| region != "global")
}

pub fn has_long_suffix(id: &str) -> bool {
    id.ends_with("[1m]") || id.ends_with("[1M]")
}

/// The text less the first of the endings that it has. `#` stands for a digit.
fn without_ending<'a>(text: &'a str, endings: &[&str]) -> &'a str {
    let fits =
        |(byte, shape): (u8, u8)| if shape == b'#' { byte.is_ascii_digit() } else { byte == shape };
    let cut = |ending: &&str| {
        let (start, end) = text.split_at_checked(text.len().checked_sub(ending.len())?)?;
        end.bytes().zip(ending.bytes()).all(fits).then_some(start)
    };
    endings.iter().find_map(cut).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Usage;

    fn output_price(prices: &Prices, id: &str, time: &str) -> Option<f64> {
        let time = time.parse().unwrap();
        let model = prices.find_at(id, Some(time));
        assert_eq!(model.as_ref(), prices.schedule(id).at(time));
        model?.cost_of_several(&Usage { output: 1_000_000, ..Usage::default() }, 0)
    }

    #[test]
    fn a_price_holds_from_midnight_in_utc_until_the_next() {
        for (time, usd) in [
            ("2020-01-01T00:00:00Z", 30.0),
            ("2026-08-20T23:59:59.999Z", 30.0),
            ("2026-08-21T00:00:00Z", 20.0),
            ("2026-11-30T23:59:59Z", 20.0),
            ("2026-12-01T00:00:00Z", 30.0),
        ] {
            assert_eq!(output_price(&Prices::default(), "gpt-5.6-sol", time), Some(usd), "{time}");
        }
    }

    #[test]
    fn an_own_figure_holds_on_all_days_and_the_others_keep_their_dates() {
        let overrides = json!({"gpt-5.6-sol": {"input": 1}, "gpt-5.6": {"output": 7}});
        let prices = Prices::with_overrides(&overrides).unwrap();
        for (time, listed) in [("2026-07-01T00:00:00Z", 30.0), ("2026-09-01T00:00:00Z", 20.0)] {
            assert_eq!(output_price(&prices, "gpt-5.6-sol", time), Some(listed));
            assert_eq!(output_price(&prices, "gpt-5.6", time), Some(7.0));
            assert_eq!(output_price(&prices, "invented", time), None);
        }
    }

    #[test]
    fn dates_suffixes_and_providers_name_the_same_model() {
        for id in [
            "claude-haiku-4-5-20251001",
            "Claude-Haiku-4-5[1M]",
            "anthropic/claude-haiku-4-5",
            "us.anthropic.claude-haiku-4-5-20251001-v1:0",
            "claude-haiku-4-5@20251001",
            "anthropic/claude-haiku-4.5",
        ] {
            assert_eq!(canonical_id(id), "claude-haiku-4-5");
        }
        assert_eq!(canonical_id("openai/gpt-5.5-2026-04-23"), "gpt-5.5");
    }

    #[test]
    fn an_invented_model_does_not_get_a_siblings_price() {
        for id in ["claude-opus-5-9", "claude-opus", "gpt-5.5-turbo", "model", "", "é"] {
            assert_eq!(Prices::default().find(id), None, "{id}");
        }
    }

    #[test]
    fn an_override_changes_one_figure_or_adds_a_model() {
        let overrides =
            json!({ "claude-opus-5": { "input": "1" }, "local": { "output": 2, "window": 32000 } });
        let prices = Prices::with_overrides(&overrides).unwrap();
        let usage = Usage { input: 1_000_000, output: 1_000_000, ..Usage::default() };
        assert_eq!(prices.find("claude-opus-5[1m]").unwrap().cost(&usage), Some(26.0));
        assert_eq!(prices.find("local").unwrap().window(), Some(32_000));
        assert_eq!(prices.find("local").unwrap().cost(&usage), None);
    }

    #[test]
    fn a_regional_id_costs_a_tenth_more_unless_the_user_has_priced_it() {
        let usage = Usage { output: 1_000_000, ..Usage::default() };
        let cents =
            |prices: &Prices, id| (prices.find(id).unwrap().cost(&usage).unwrap() * 100.0).round();
        let regional = "eu.anthropic.claude-opus-4-6-v1";
        let ids = [regional, "global.anthropic.claude-opus-4-6-v1", "anthropic.claude-opus-4-6-v1"];
        assert_eq!(ids.map(|id| cents(&Prices::default(), id)), [2750.0, 2500.0, 2500.0]);
        let own = Prices::with_overrides(&json!({ regional: { "output": 27.5 } })).unwrap();
        assert_eq!(cents(&own, regional), 2750.0);
    }

    #[test]
    fn a_bad_override_is_named() {
        let error = Prices::with_overrides(&json!({ "m": { "input": "cheap" } })).unwrap_err();
        assert_eq!(error.to_string(), "prices.m.input is \"cheap\": expected a number, 0 or more");
    }
}

//! Finding a model's row.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::Model;

const TABLE: &str = include_str!("../prices.tsv");
/// Cut while compiling, since finding the ends of the lines would cost a hook more than all else here.
static LINES: [&str; count_lines(TABLE)] = lines(TABLE);

/// The first line, and all that follows its newline.
const fn cut_line(text: &str) -> (&str, &str) {
    let mut end = 0;
    while text.as_bytes()[end] != b'\n' {
        end += 1;
    }
    (text.split_at(end).0, text.split_at(end + 1).1)
}

const fn count_lines(mut text: &str) -> usize {
    let mut count = 0;
    while !text.is_empty() {
        (count, text) = (count + 1, cut_line(text).1);
    }
    count
}

const fn lines<const COUNT: usize>(mut text: &str) -> [&str; COUNT] {
    let (mut lines, mut index) = ([""; COUNT], 0);
    while index < COUNT {
        (lines[index], text) = cut_line(text);
        index += 1;
    }
    lines
}

/// The columns of prices.tsv after the model's id, which are also the keys of an override.
pub const FIELDS: [&str; 15] = [
    "window",
    "input",
    "output",
    "cache_read",
    "write_short",
    "write_long",
    "fast",
    "ultrafast",
    "us_only",
    "tier_above",
    "tier_input",
    "tier_output",
    "tier_cache_read",
    "tier_write_short",
    "tier_write_long",
];

/// A model's figures, in the order of [`FIELDS`].
fn slots(model: &mut Model) -> [&mut Option<f64>; FIELDS.len()] {
    let Model { window, rates, fast, ultrafast, us_only, tier_above, tier, .. } = model;
    [
        window,
        &mut rates.input,
        &mut rates.output,
        &mut rates.cache_read,
        &mut rates.write_short,
        &mut rates.write_long,
        fast,
        ultrafast,
        us_only,
        tier_above,
        &mut tier.input,
        &mut tier.output,
        &mut tier.cache_read,
        &mut tier.write_short,
        &mut tier.write_long,
    ]
}

/// The compiled-in table and the user's changes to it.
#[derive(Debug, Default)]
pub struct Prices {
    overrides: Vec<(String, Model)>,
}

impl Prices {
    /// Takes `{"MODEL": {"FIELD": number}}`. Fields that are left out keep their listed figure.
    pub fn with_overrides(overrides: &Value) -> Result<Prices> {
        let mut prices = Prices::default();
        for (id, fields) in overrides.as_object().context("prices is not a table of models")? {
            let mut model = listed(&canonical_id(id)).unwrap_or_default();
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
                *slots(&mut model)[column] = Some(figure.with_context(expected)?);
            }
            prices.overrides.push((id.clone(), model));
        }
        Ok(prices)
    }

    /// The models of the table, in order.
    pub fn listed_ids() -> Vec<&'static str> {
        let rows = LINES.iter().filter(|line| !line.starts_with('#')).skip(1);
        rows.filter_map(|line| line.split('\t').next()).collect()
    }

    /// What a host most likely means by a family's name, such as `sonnet`. Only for estimates.
    pub fn newest_of(&self, family: &str) -> Option<Model> {
        self.find(Prices::newest_id_of(family)?)
    }

    pub fn newest_id_of(family: &str) -> Option<&'static str> {
        let start = format!("claude-{}-", family.to_lowercase());
        let rows = LINES.iter().filter(|line| line.starts_with(&start));
        rows.filter_map(|line| line.split('\t').next()).max()
    }

    pub fn find(&self, id: &str) -> Option<Model> {
        let canonical = canonical_id(id);
        let own = self.overrides.iter().rfind(|(name, _)| canonical_id(name) == canonical);
        let model = own.map(|(_, model)| *model).or_else(|| listed(&canonical))?;
        // A price that the user gave for a regional id is the region's already.
        let is_regional = is_regional(id) && !own.is_some_and(|(name, _)| is_regional(name));
        Some(Model { is_regional, ..model })
    }
}

/// Opus 5.6, whose prices stand for those to come, and weigh the calls of a model that has none.
pub fn stand_in() -> Model {
    listed("claude-opus-5-6").expect("it is in the table")
}

/// Parses just the one row, since a hook needs no other.
fn listed(id: &str) -> Option<Model> {
    let row = LINES.iter().find_map(|line| line.strip_prefix(id)?.strip_prefix('\t'))?;
    let mut model = Model::default();
    for (slot, cell) in slots(&mut model).into_iter().zip(row.split('\t')) {
        *slot = cell.parse().ok();
    }
    model.window.is_some().then_some(model)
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

    #[test]
    fn the_table_is_well_formed() {
        assert!(TABLE.lines().eq(LINES));
        let mut rows = TABLE.lines().filter(|line| !line.starts_with('#'));
        assert_eq!(rows.next().unwrap(), format!("model\t{}", FIELDS.join("\t")));
        for row in rows {
            let cells: Vec<_> = row.split('\t').collect();
            assert_eq!(cells.len(), 1 + FIELDS.len(), "{row}");
            assert_eq!(canonical_id(cells[0]), cells[0]);
            assert!(
                cells[1..].iter().all(|cell| *cell == "-" || cell.parse::<f64>().is_ok()),
                "{row}"
            );
            assert!(listed(cells[0]).is_some(), "{row}");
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

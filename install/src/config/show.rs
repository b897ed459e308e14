//! The settings in force, where each comes from, and what is wrong in the file.

use anyhow::{Context, Result};
use octet_cli::{self as cli, Format, Output};
use octet_common::{
    Home,
    settings::{self, Origin, Settings, Spec, as_text, catalog, same_key},
    text,
};
use octet_pricing::Prices;
use serde::Serialize;
use serde_json::{Map, Value};

use super::key::{Key, PRICES};

#[derive(Serialize)]
struct Row {
    key: String,
    value: Value,
    origin: &'static str,
    meaning: &'static str,
}

fn survey(home: &Home) -> Result<(Settings, Vec<Row>)> {
    let (settings, file) = load(home)?;
    let mut rows =
        catalog::ALL.iter().map(|spec| row(&settings, spec)).collect::<Result<Vec<_>>>()?;
    rows.extend(prices(&settings));
    name_strays(&settings, "", &file);
    Ok((settings, rows))
}

pub fn problems(home: &Home) -> Vec<String> {
    survey(home)
        .map_or_else(|error| vec![format!("{error:#}")], |(settings, _)| settings.problems())
}

#[derive(Serialize)]
struct Listing {
    file: String,
    settings: Vec<Row>,
    problems: Vec<String>,
}

impl Output for Listing {
    fn text(&self) -> String {
        let line = |Row { key, value, origin, meaning }: &Row| {
            let key = text::printable(key);
            let value = text::clip(&text::printable(&as_typed(value)), 40);
            format!("{key}\t{value}\t{origin}\t{meaning}")
        };
        let header = "KEY\tVALUE\tORIGIN\tMEANING".to_owned();
        cli::table::from_tabbed([header].into_iter().chain(self.settings.iter().map(line)))
    }
}

impl Output for Row {
    fn text(&self) -> String {
        as_text(&self.value)
    }
}

pub fn all(home: &Home, format: Format) -> Result<()> {
    let (settings, rows) = survey(home)?;
    let file = home.config().display().to_string();
    let listing = Listing { file, settings: rows, problems: settings.problems() };
    cli::show(&listing, format)?;
    if format == Format::Text {
        cli::note(&listing.problems.join("\n"));
    }
    Ok(())
}

pub fn one(home: &Home, key: &Key, format: Format) -> Result<()> {
    let (settings, _) = load(home)?;
    let found = match key {
        Key::Setting(spec) => Some(row(&settings, spec)?),
        Key::Price { .. } => prices(&settings).into_iter().rfind(|row| row.key == key.to_string()),
    };
    cli::note(&settings.problems().join("\n"));
    let row = found.with_context(|| format!("{key} is not overridden"))?;
    cli::show(&row, format)
}

/// Unlike a hook, fails on a file that cannot be read: the user is here to learn what is in it.
fn load(home: &Home) -> Result<(Settings, Map<String, Value>)> {
    let file = settings::read_config(&home.config())?.unwrap_or_default();
    Ok((Settings::load(home), file))
}

fn row(settings: &Settings, spec: &Spec) -> Result<Row> {
    let row = |value, origin| Row { key: spec.key.to_owned(), value, origin, meaning: spec.help };
    let check = |given: &str, place: &str, effect: &str| {
        let complain = |error| {
            settings
                .complain(format!("{place} is {:?}: {error:#}.{effect}", text::clip(given, 60)));
        };
        (spec.check)(given).map_err(complain).ok()
    };
    let (in_file, fallback) = (format!("{} in config.json", spec.key), " Using the default.");
    let found = match settings.given(spec.key) {
        Some((given, Origin::Config)) => {
            check(&given, &in_file, fallback).map(|value| row(value, "config"))
        }
        Some((given, Origin::Environment)) => {
            // A hook may start without this variable, and then the file counts.
            if let Some(hidden) = settings.section(spec.key) {
                check(&as_text(hidden), &in_file, "");
            }
            check(&given, &spec.variable(), fallback).map(|value| row(value, "environment"))
        }
        None => None,
    };
    Ok(found.unwrap_or(row((spec.check)(spec.default)?, "default")))
}

fn prices(settings: &Settings) -> Vec<Row> {
    let Some(models) = settings.section(PRICES) else { return Vec::new() };
    if let Err(error) = Prices::with_overrides(models) {
        settings.complain(format!("In config.json, {error:#}. No price is overridden."));
        return Vec::new();
    }
    let mut rows = Vec::new();
    for (model, fields) in models.as_object().into_iter().flatten() {
        for (field, value) in fields.as_object().into_iter().flatten() {
            let spelled = format!("{PRICES}.{model}.{field}");
            let key = spelled.parse().map_or(spelled, |key: Key| key.to_string());
            let meaning = "In place of the listed figure";
            rows.push(Row { key, value: value.clone(), origin: "config", meaning });
        }
    }
    rows
}

/// Complains of each key below `prefix` that nothing reads.
fn name_strays(settings: &Settings, prefix: &str, table: &Map<String, Value>) {
    for (name, value) in table {
        let key = format!("{prefix}{name}");
        let depth = prefix.matches('.').count();
        // The rest of each setting's key, for those that lead through this one.
        let mut rests = catalog::ALL.iter().filter_map(|spec| {
            let steps: Vec<_> = spec.key.split('.').collect();
            let (start, rest) = steps.split_at_checked(depth + 1)?;
            same_key(&start.join("."), &key).then_some(rest.len())
        });
        let problem = match (rests.next(), value) {
            (Some(0), _) | (Some(_), Value::Null) => continue,
            (None, _) if key == "version" || same_key(&key, PRICES) => continue,
            (Some(_), Value::Object(table)) => {
                name_strays(settings, &format!("{key}."), table);
                continue;
            }
            (Some(_), _) => "should be an object of settings",
            (None, _) if key.parse::<Key>().is_ok() => "should be nested, as config set writes it",
            (None, _) => "is not a setting",
        };
        settings.complain(format!("{key} in config.json {problem}. It is ignored."));
    }
}

/// A value as `octet config set` takes it.
pub fn as_typed(value: &Value) -> String {
    Some(as_text(value)).filter(|text| !text.is_empty()).unwrap_or("none".into())
}

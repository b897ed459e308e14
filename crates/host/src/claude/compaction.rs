//! The size at which Claude Code compacts. It does not report that size, so this follows its rule.

use octet_common::Tokens;
use octet_pricing::canonical_id;

use super::layers::{switch, variable};
use crate::{Compaction, Entry, Layer, Model, Origin, Scope, settings::layers::find_if};

const WINDOW: &str = "autoCompactWindow";
const BY_MODEL: &str = "modelSettings";

pub const OFF: [&str; 2] = ["DISABLE_AUTO_COMPACT", "DISABLE_COMPACT"];
pub const WINDOW_VARIABLE: &str = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";
pub const PERCENT: &str = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE";
pub const LONGEST_ANSWER: &str = "CLAUDE_CODE_MAX_OUTPUT_TOKENS";
pub const NO_LONG_WINDOW: &str = "CLAUDE_CODE_DISABLE_1M_CONTEXT";

/// The most that it keeps free for the summary, and what it keeps free besides.
const SUMMARY: u64 = 20_000;
const MARGIN: u64 = 13_000;
pub const USUAL_DISTANCE: u64 = SUMMARY + MARGIN;

const SMALLEST_WINDOW: u64 = 100_000;
const STANDARD_WINDOW: u64 = 200_000;
const LONG_WINDOW: u64 = 1_000_000;
/// The auto-compact window of the models that have a long window by default.
const DEFAULT_OF_LONG: u64 = 400_000;

/// The only models with a standard window that have an auto-compact window by default.
const STANDARD_WITH_A_DEFAULT: [&str; 2] = ["claude-opus-4-6", "claude-sonnet-4-6"];

/// Under `modelSettings`, a family's name stands for its newest model.
const ALIASES: [(&str, &str); 4] = [
    ("fable", "claude-fable-5-2"),
    ("opus", "claude-opus-5-6"),
    ("sonnet", "claude-sonnet-5-6"),
    ("haiku", "claude-haiku-5-5"),
];

/// How far below its auto-compact window the host compacts.
struct Distance {
    for_summary: u64,
    /// Of what the summary leaves of the window.
    percent: Option<f64>,
    origins: Vec<Origin>,
}

impl Distance {
    fn read(layers: &[Layer]) -> Distance {
        let mut distance = Distance { for_summary: SUMMARY, percent: None, origins: Vec::new() };
        if let Some(origin) = variable(layers, PERCENT)
            && let Ok(percent) = origin.text().trim().parse::<f64>()
            && 0.0 < percent
            && percent <= 100.0
        {
            distance.percent = Some(percent);
            distance.origins.push(origin);
        }
        if let Some(origin) = variable(layers, LONGEST_ANSWER)
            && let Ok(tokens @ 1..SUMMARY) = origin.text().trim().parse()
        {
            distance.for_summary = tokens;
            distance.origins.push(origin);
        }
        distance
    }

    fn threshold_of(&self, window: u64) -> u64 {
        // A window under the host's least can only come from an override of ours.
        let usual = window - (self.for_summary + MARGIN).min(window / 3);
        let rest = window.saturating_sub(self.for_summary) as f64;
        let early = self.percent.map(|percent| (rest * percent / 100.0) as u64);
        usual.min(early.unwrap_or(usual)).max(1)
    }

    fn window_for(&self, threshold: u64) -> u64 {
        let by_percent = self.percent.map(|percent| (threshold as f64 * 100.0 / percent).ceil());
        self.for_summary + (threshold + MARGIN).max(by_percent.unwrap_or_default() as u64)
    }

    fn remark(&self, threshold: u64) -> String {
        let window = self.window_for(threshold);
        match self.origins.first() {
            None => format!("Claude Code compacts {} below this", Tokens(window - threshold)),
            Some(origin) => format!("with {origin}, Claude Code compacts at {}", Tokens(threshold)),
        }
    }
}

pub fn in_force(layers: &[Layer], model: &Model) -> Compaction {
    let off = OFF.iter().find_map(|name| switch(layers, name));
    if let Some(origin) = off.or(find_if(layers, &["autoCompactEnabled"], false)) {
        return Compaction { at: None, is_chosen: false, origins: vec![origin] };
    }
    let distance = Distance::read(layers);
    let chosen = chosen_window(layers, model.id);
    let is_long = model.listed_window == Some(LONG_WINDOW);
    let default = (is_long && distance.percent.is_none()).then_some(DEFAULT_OF_LONG);
    let wanted = chosen.as_ref().and_then(size_in);
    let is_chosen = wanted.is_some() || distance.percent.is_some();
    let mut window = wanted.or(default).unwrap_or(model.window).min(model.window);

    let mut origins = Vec::from_iter(chosen);
    if let Some(origin) = switch(layers, NO_LONG_WINDOW).filter(|_| window > STANDARD_WINDOW) {
        window = STANDARD_WINDOW;
        origins.push(origin);
    }
    if wanted.is_none() && lacks_a_default(model, window) {
        return Compaction { at: Some(window), is_chosen: false, origins };
    }
    let at = Some(distance.threshold_of(window));
    origins.extend(distance.origins);
    Compaction { at, is_chosen, origins }
}

/// With no auto-compact window, the host compacts only once the context no longer fits.
fn lacks_a_default(model: &Model, window: u64) -> bool {
    let has_one = window == STANDARD_WINDOW && STANDARD_WITH_A_DEFAULT.contains(&model.id);
    model.listed_window == Some(STANDARD_WINDOW) && !has_one
}

pub fn entries(layers: &[Layer], threshold: u64, model: Option<&str>) -> Vec<Entry> {
    let Some(users) = layers.iter().find(|layer| layer.scope == Scope::User) else {
        return Vec::new();
    };
    let distance = Distance::read(layers);
    let window = distance.window_for(threshold);
    let keys: Vec<Vec<&str>> = match model {
        Some(id) => vec![vec![BY_MODEL, name_of(users, id).unwrap_or(id), WINDOW]],
        // `/autocompact` saves a window for one model, which beats the general one.
        None => {
            let own = users.names_in(BY_MODEL).map(|name| vec![BY_MODEL, name, WINDOW]);
            [vec![WINDOW]].into_iter().chain(own.filter(|key| users.find(key).is_some())).collect()
        }
    };
    let is_low_enough =
        |key: &[&str]| users.find(key).as_ref().and_then(size_in).is_some_and(|own| own <= window);
    let entry = |key: &Vec<&str>| Entry {
        remark: Some(distance.remark(threshold)),
        ..Entry::new(key, window)
    };
    keys.iter().filter(|key| !is_low_enough(key)).map(entry).collect()
}

/// In each file a model's own window beats the general one, and the variable beats them all.
fn chosen_window(layers: &[Layer], model: &str) -> Option<Origin> {
    let in_layer = |layer: &Layer| {
        let own = name_of(layer, model).and_then(|name| layer.find(&[BY_MODEL, name, WINDOW]));
        // For one model, `auto` asks for the host's default.
        own.filter(|origin| origin.value == "auto" || size_in(origin).is_some())
            .or_else(|| layer.find(&[WINDOW]).filter(|origin| size_in(origin).is_some()))
    };
    let by_variable = variable(layers, WINDOW_VARIABLE).filter(|origin| size_in(origin).is_some());
    by_variable.or_else(|| layers.iter().find_map(in_layer))
}

/// The host raises a variable that is too small, and ignores such a setting.
fn size_in(origin: &Origin) -> Option<u64> {
    if origin.key.last().is_some_and(|name| name == WINDOW_VARIABLE) {
        return Some(origin.text().parse::<Tokens>().ok()?.0.max(SMALLEST_WINDOW));
    }
    origin.value.as_u64().filter(|size| *size >= SMALLEST_WINDOW)
}

/// The name under which a file has settings for this model.
fn name_of<'a>(layer: &'a Layer, model: &str) -> Option<&'a str> {
    let exact = layer.names_in(BY_MODEL).find(|name| canonical_id(name) == model);
    exact.or_else(|| layer.names_in(BY_MODEL).find(|name| ALIASES.contains(&(name, model))))
}

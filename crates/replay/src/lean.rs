//! What a light setting takes out of every request of a conversation, and what that would have cost.

use octet_common::Tokens;
use octet_host::Builtin;
use octet_ledger::{Call, History, Log};
use octet_transcript::{
    Payer,
    record::{Part, PartKind},
};

use crate::{
    setting::Setting,
    thread::{BARE_REQUEST, Step},
};

/// Of the conversation that begins with `first`: what its log says, or else what the host usually sends.
pub fn tokens_left_out(history: &History, first: &Call, setting: &Setting) -> u64 {
    let log = history.log(first);
    let is_usual = first.payer == Payer::Main && first.usage.prompt() >= BARE_REQUEST;
    let usual = |builtins: &[Builtin], name: &str| {
        let builtin = builtins.iter().find(|it| is_usual && it.name == name);
        builtin.map_or(0, |it| it.bytes)
    };
    let bytes = match setting {
        Setting::NameOnly(skills) if lists_its_skills(log) => {
            descriptions(skills, |skill| bytes_of(log, PartKind::Skill, skill))
        }
        Setting::NameOnly(skills) => {
            descriptions(skills, |skill| usual(log.host.bundled_skills(), skill))
        }
        Setting::DeferTools(tools) if !is_itemised(log) => {
            descriptions(tools, |tool| usual(log.host.rare_tools(), tool))
        }
        Setting::DeferTools(tools) if has_tool_search(log) => {
            descriptions(tools, |tool| bytes_of(log, PartKind::Tools, tool))
        }
        Setting::NoPersonality => bytes_of(log, PartKind::SystemPrompt, Part::PERSONALITY),
        _ => 0,
    };
    // The parts never add up to more than the first request had.
    let itemised: u64 = log.facts.overhead.parts.iter().map(|part| part.bytes).sum();
    let scale = (first.usage.prompt() as f64 / Tokens::in_bytes(itemised).0 as f64).min(1.0);
    (Tokens::in_bytes(bytes).0 as f64 * scale) as u64
}

/// The overhead starts a request, so it is cached whenever anything is.
pub fn cost_of_carrying(step: &Step, tokens: u64) -> f64 {
    let usage = &step.call.usage;
    let cost = match usage.cache_read {
        0 => step.price.cold_cost(tokens, usage.cache_life().unwrap_or_default(), usage),
        _ => step.price.warm_cost(tokens, usage),
    };
    cost.unwrap_or_default()
}

/// Older hosts do not record their system prompt and tools.
fn is_itemised(log: &Log) -> bool {
    log.facts.overhead.parts.iter().any(|part| part.kind == PartKind::SystemPrompt)
}

/// Whether the session had this skill, or its log does not say.
pub fn may_list(log: &Log, skill: &str) -> bool {
    !lists_its_skills(log) || bytes_of(log, PartKind::Skill, skill) > 0
}

fn lists_its_skills(log: &Log) -> bool {
    is_itemised(log) || log.facts.overhead.parts.iter().any(|part| part.kind == PartKind::Skill)
}

fn has_tool_search(log: &Log) -> bool {
    bytes_of(log, PartKind::Tools, Part::TOOL_SEARCH) > 0
}

fn bytes_of(log: &Log, kind: PartKind, name: &str) -> u64 {
    let mut parts = log.facts.overhead.parts.iter();
    parts.find(|part| part.kind == kind && part.name == name).map_or(0, |part| part.bytes)
}

/// A line with the name stays of each.
fn descriptions(names: &[String], bytes_of: impl Fn(&str) -> u64) -> u64 {
    let description =
        |name: &String| bytes_of(name).saturating_sub(format!("- {name}\n").len() as u64);
    names.iter().map(description).sum()
}

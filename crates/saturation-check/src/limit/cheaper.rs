//! Which model a subagent of Claude Code would run on, and which would certainly cost less.
//!
//! Wherever the first cannot be told, there is no second: a guess could raise the price.

use std::path::{Path, PathBuf};

use octet_common::files;
use octet_host::Host;
use octet_notes::FrontMatter;
use octet_pricing::{Model, Prices, Usage, canonical_id};
use serde::Deserialize;

/// The mildest step down comes first.
const CHEAPER_FAMILIES: [Family; 2] = [Family::Sonnet, Family::Haiku];
/// Some models cost more above 100k or 200k tokens, so prices are compared on each side of those.
const PROMPT_SIZES: [u64; 3] = [20_000, 150_000, 400_000];
/// The model of an agent that runs on its parent's.
const INHERIT: &str = "inherit";
/// How deep definitions are looked for, since links may form a loop.
const MAX_DEPTH: u32 = 4;

/// A subagent that is about to start.
#[derive(Deserialize)]
pub struct Agent {
    /// The name of its definition.
    kind: String,
    provider: Provider,
    /// The model that the call names.
    model: Option<String>,
    parent_model: String,
    role: Role,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Provider {
    Engine,
    Project,
    User,
    /// A plugin, a flag or an administrator.
    #[serde(other)]
    Other,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Role {
    Subagent,
    Teammate,
    Workflow,
    Fork,
    Resumed,
}

/// What the running host's variables and settings say about models.
#[derive(Deserialize)]
pub struct Setup {
    project: PathBuf,
    subagent_model: Option<String>,
    force_subagent_model: Option<String>,
    no_small_models: Option<String>,
    workflow_model: Option<String>,
    fable_model: Option<String>,
    opus_model: Option<String>,
    sonnet_model: Option<String>,
    haiku_model: Option<String>,
    /// The host runs an agent on its parent's model in place of one that is not listed here.
    available_models: Option<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Family {
    Fable,
    Opus,
    Sonnet,
    Haiku,
}

impl Family {
    const ALL: [Family; 4] = [Family::Fable, Family::Opus, Family::Sonnet, Family::Haiku];

    fn name(self) -> &'static str {
        match self {
            Family::Fable => "fable",
            Family::Opus => "opus",
            Family::Sonnet => "sonnet",
            Family::Haiku => "haiku",
        }
    }

    fn of(model: &str) -> Option<Family> {
        let id = canonical_id(model);
        Family::ALL.into_iter().find(|family| id.contains(family.name()))
    }
}

pub struct Cheaper {
    pub family: &'static str,
    /// A whole id, since the host may read a family's name as a model with another price.
    pub id: String,
}

pub fn find(agent: &Agent, setup: &Setup, prices: &Prices) -> Option<Cheaper> {
    if !takes_another_model(agent, setup) {
        return None;
    }
    let present = present_model(agent, setup)?;
    let price = prices.find(&present)?;
    CHEAPER_FAMILIES.into_iter().find_map(|family| {
        let id = setup.model_of(family)?;
        let is_step_down = Family::of(&present) != Some(family)
            && setup.allows(&id)
            && always_costs_less(&prices.find(&id)?, &price);
        is_step_down.then_some(Cheaper { family: family.name(), id })
    })
}

fn takes_another_model(agent: &Agent, setup: &Setup) -> bool {
    if value(&setup.force_subagent_model).or(value(&setup.no_small_models)).is_some() {
        return false;
    }
    match agent.role {
        Role::Subagent | Role::Teammate => true,
        Role::Workflow => value(&setup.workflow_model).is_none(),
        Role::Fork | Role::Resumed => false,
    }
}

/// In the host's order: the call, the definition, `CLAUDE_CODE_SUBAGENT_MODEL`, the parent.
fn present_model(agent: &Agent, setup: &Setup) -> Option<String> {
    let own = match &agent.model {
        Some(model) => Some(model.clone()),
        None => definition(agent, &setup.project)?.model,
    };
    let name = own.as_deref().or(value(&setup.subagent_model)).unwrap_or(INHERIT);
    let id = canonical_id(name);
    let alias = Family::ALL.into_iter().find(|family| family.name() == id);
    // The name of the parent's own family means the parent's very model.
    if id == INHERIT || (alias.is_some() && alias == Family::of(&agent.parent_model)) {
        return Some(agent.parent_model.clone());
    }
    let model = match alias {
        Some(family) => setup.model_of(family)?,
        None => name.to_owned(),
    };
    setup.allows(&model).then_some(model)
}

#[derive(PartialEq)]
struct Definition {
    model: Option<String>,
}

fn definition(agent: &Agent, project: &Path) -> Option<Definition> {
    // A team has a default model of its own.
    if agent.role == Role::Teammate {
        return None;
    }
    let folder = match agent.provider {
        Provider::Engine => return built_in(agent),
        Provider::Other => return None,
        Provider::User => Host::Claude.folder().ok()?,
        Provider::Project => project.join(".claude"),
    };
    let mut found = definitions_in(&folder.join("agents"), &agent.kind, MAX_DEPTH);
    found.dedup();
    found.pop().filter(|_| found.is_empty())
}

fn built_in(agent: &Agent) -> Option<Definition> {
    let model = match (agent.kind.as_str(), Family::of(&agent.parent_model)) {
        ("general-purpose", _) => None,
        ("Plan", _) | ("Explore", Some(Family::Sonnet | Family::Haiku)) => Some(INHERIT),
        ("Explore", Some(Family::Opus | Family::Fable)) => Some(Family::Opus.name()),
        _ => return None,
    };
    Some(Definition { model: model.map(str::to_owned) })
}

/// A definition goes by the name in its front matter, whatever its file is called.
fn definitions_in(folder: &Path, name: &str, depth: u32) -> Vec<Definition> {
    let mut found = Vec::new();
    for path in std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()) {
        if path.is_dir() && depth > 0 {
            found.extend(definitions_in(&path, name, depth - 1));
        } else if path.is_file() && path.extension() == Some("md".as_ref()) {
            let text = files::read_text(&path).ok().flatten().unwrap_or_default();
            let (head, _) = FrontMatter::parse(&text);
            if head.word("name").as_deref() == Some(name) {
                // Unlike ours, the host's keys are case-sensitive.
                let model = head.word("model").filter(|_| head.keys().any(|key| key == "model"));
                found.push(Definition { model });
            }
        }
    }
    found
}

/// No kind of token costs more, at any size, and some cost less.
fn always_costs_less(model: &Model, than: &Model) -> bool {
    PROMPT_SIZES.into_iter().all(|size| {
        let usage = Usage::default().with_counts([size / 4; 5]);
        model.costs(&usage).zip(than.costs(&usage)).is_some_and(|(new, old)| {
            new != old && new.iter().zip(&old).all(|(new, old)| new <= old)
        })
    })
}

impl Setup {
    fn model_of(&self, family: Family) -> Option<String> {
        let own = match family {
            Family::Fable => &self.fable_model,
            Family::Opus => &self.opus_model,
            Family::Sonnet => &self.sonnet_model,
            Family::Haiku => &self.haiku_model,
        };
        value(own).or_else(|| Prices::newest_id_of(family.name())).map(str::to_owned)
    }

    /// A family's name allows all its models, unless the list also names some of them.
    fn allows(&self, model: &str) -> bool {
        let Some(available) = &self.available_models else { return true };
        let family = Family::of(model);
        let related = available.iter().filter(|entry| Family::of(entry) == family);
        let mut related = Vec::from_iter(related.map(|entry| canonical_id(entry)));
        related.dedup();
        related.contains(&canonical_id(model))
            || family.is_some_and(|family| related == [family.name()])
    }
}

/// The host takes an empty variable for one that is not set.
fn value(variable: &Option<String>) -> Option<&str> {
    variable.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// For a general-purpose agent under Opus, with these facts changed.
    fn cheaper(changes: Value) -> Option<String> {
        let mut facts = json!({
            "kind": "general-purpose", "provider": "engine", "role": "subagent",
            "parent_model": "claude-opus-5-6", "project": "nowhere",
        });
        facts.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let (agent, setup) = (Agent::deserialize(&facts), Setup::deserialize(&facts));
        find(&agent.unwrap(), &setup.unwrap(), &Prices::default()).map(|model| model.id)
    }

    #[test]
    fn an_agent_moves_to_the_next_family_in_which_nothing_costs_more() {
        for (changes, expected) in [
            (json!({}), "claude-sonnet-5-6"),
            (json!({"model": "Sonnet[1m]", "subagent_model": "opus"}), "claude-haiku-5-5"),
            (json!({"kind": "Plan", "subagent_model": "haiku"}), "claude-sonnet-5-6"),
            // That Sonnet reads its cache at a higher price than this Opus.
            (json!({"sonnet_model": "claude-sonnet-4-5"}), "claude-haiku-5-5"),
            (json!({"available_models": ["opus", "haiku"]}), "claude-haiku-5-5"),
        ] {
            assert_eq!(cheaper(changes.clone()).as_deref(), Some(expected), "{changes}");
        }
    }

    #[test]
    fn an_agent_stays_where_no_model_is_certainly_cheaper() {
        for changes in [
            json!({"model": "haiku"}),
            json!({"subagent_model": "claude-haiku-4-5"}),
            json!({"parent_model": "house-model"}),
            json!({"role": "fork"}),
            json!({"role": "resumed"}),
            json!({"provider": "some-plugin"}),
            json!({"provider": "project"}),
            json!({"kind": "claude-code-guide"}),
            json!({"subagent_model": "opus", "force_subagent_model": "1"}),
            json!({"model": "sonnet", "available_models": ["opus", "sonnet"]}),
            json!({"model": "sonnet", "haiku_model": "claude-opus-5"}),
        ] {
            assert_eq!(cheaper(changes.clone()), None, "{changes}");
        }
    }
}
